//! `klmcp bug`.

use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::bug::Request;

use super::print::print;
use super::target;
use crate::Outcome;
use crate::format::PrintReply;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A mail of the report or the fix, a syzbot id or URL, a Bugzilla URL, a CVE id, or a commit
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
    let commit = target::commit_in_checkout(service, id)?;
    print(screen, *format, &service.run(&Request::new(commit.as_ref().unwrap_or(id)))?)?;
    Ok(Outcome::Done)
}
