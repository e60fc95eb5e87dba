//! `klmcp patch`.

use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::patch::Request;

use super::print::{print, with_remarks};
use super::target::{self, Target};
use crate::Outcome;
use crate::format::{PrintReply, ReplyFormat};
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: Target,
    /// Only this file or directory
    #[arg(long)]
    file: Option<String>,
    #[command(flatten)]
    print: PrintReply,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { target: Target { typed }, file, print: PrintReply { format } } = arguments;
    let mut request = Request::new(target::message_id(service, screen, typed)?);
    request.file = file.clone();
    let reply = service.run(&request)?;
    if *format == ReplyFormat::Text && !screen.is_for_human() {
        let diff = reply.output.diff.as_str().as_bytes();
        with_remarks(screen, &reply).mail(reply.output.diff_as_sent.as_deref().unwrap_or(diff))?;
    } else {
        print(screen, *format, &reply)?;
    }
    Ok(Outcome::Done)
}
