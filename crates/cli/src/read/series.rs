//! `klmcp series`.

use clap::Args;
use klmcp_tools::series::Request;
use klmcp_tools::{Mailbox, Service};

use super::mail::Destination;
use super::target::{self, Target};
use crate::Outcome;
use crate::format::MailFormat;
use crate::terminal::Screen;

#[derive(Args)]
#[command(
    after_help = "With --format mboxrd, it prints the patches of the revision that is named, \
    with the trailers\nthat replies gave them:\n\n  klmcp series ID --format mboxrd | git am"
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: Target,
    /// Only this revision: a number, or latest
    #[arg(long, value_name = "N")]
    revision: Option<String>,
    #[command(flatten)]
    to: Destination,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { target: Target { typed }, revision, to } = arguments;
    let mut request = Request::new(target::message_id(service, screen, typed)?);
    request.version = revision.clone();
    if to.prints(MailFormat::Mboxrd) {
        let Mailbox { bytes, remarks, .. } = service.mailbox(&request)?;
        screen.remarks = remarks;
        screen.mail(&bytes)?;
    } else {
        let reply = service.run(&request)?;
        to.outlet(service).send(screen, &reply, &reply.output.versions)?;
    }
    Ok(Outcome::Done)
}
