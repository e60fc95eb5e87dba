//! `klmcp review`.

use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::review::Request;

use super::print::print;
use super::target::{self, Target};
use crate::Outcome;
use crate::format::PrintReply;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: Target,
    /// Only the comments that have had neither an answer nor a change
    #[arg(long)]
    open: bool,
    #[command(flatten)]
    print: PrintReply,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { target: Target { typed }, open, print: PrintReply { format } } = arguments;
    let mut request = Request::of_message(target::message_id(service, screen, typed)?);
    request.open = *open;
    print(screen, *format, &service.run(&request)?)?;
    Ok(Outcome::Done)
}
