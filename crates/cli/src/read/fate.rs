//! `klmcp fate`.

use std::path::Path;

use clap::Args;
use klmcp_tools::status::{Output, Request};
use klmcp_tools::{Reply, Service};

use super::print::print;
use super::target;
use crate::Outcome;
use crate::checkout::Checkout;
use crate::format::PrintReply;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A commit id, Message-ID, lore URL or cite key; in a checkout also a ref, or a range such as
    /// origin..HEAD
    id: String,
    #[command(flatten)]
    print: PrintReply,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { id, print: PrintReply { format } } = arguments;
    if id.contains("..") && !target::is_mail(service, id) {
        let reply = service.origins(&Checkout::at(Path::new("."))?.range(id.trim())?)?;
        if reply.output.commits.is_empty() {
            screen.preface += "klmcp: the range has no commit, apart from any merges\n";
        }
        print(screen, *format, &reply)?;
        return Ok(Outcome::found(!reply.output.commits.is_empty()));
    }
    let reply = status(service, screen, id)?;
    print(screen, *format, &reply)?;
    Ok(Outcome::Done)
}

fn status(service: &Service, screen: &mut Screen, typed: &str) -> anyhow::Result<Reply<Output>> {
    let Some(id) = target::commit_in_checkout(service, typed)? else {
        let is_commit = typed.trim().bytes().all(|byte| byte.is_ascii_hexdigit());
        let request =
            if is_commit { Request::of_commit(typed) } else { Request::of_message(typed) };
        return Ok(service.run(&request)?);
    };
    match target::posting_of(service, screen, &id) {
        Ok(key) => Ok(service.run(&Request::of_message(key))?),
        // The archive may still know of its fixes and backports.
        Err(error) => service.run(&Request::of_commit(id)).map_err(|_| error),
    }
}
