//! `klmcp fate`.

use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::status::Request;

use super::print::print;
use crate::Outcome;
use crate::format::Print;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A commit id, Message-ID, lore URL or cite key
    id: String,
    #[command(flatten)]
    print: Print,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { id, print: Print { format } } = arguments;
    let is_commit = id.trim().bytes().all(|byte| byte.is_ascii_hexdigit());
    let request = if is_commit { Request::of_commit(id) } else { Request::of_message(id) };
    print(screen, *format, &service.run(&request)?)?;
    Ok(Outcome::Done)
}
