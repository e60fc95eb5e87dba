//! `klmcp series`.

use clap::Args;
use klmcp_server::{Mailbox, Reply, Service};
use serde_json::{Value, json};

use super::Target;
use super::mail::Destination;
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
    let Arguments { target: Target { message_id }, revision, to } = arguments;
    if to.prints(MailFormat::Mboxrd) {
        let Mailbox { bytes, remarks, .. } = service.mailbox(message_id, revision.as_deref())?;
        screen.remarks = remarks;
        screen.mail(&bytes)?;
    } else {
        let request: Value = json!({ "message_id": message_id, "version": revision });
        let reply: Reply = service.call("lore_series_versions", &request)?;
        to.outlet(service).send(screen, &reply, "versions")?;
    }
    Ok(Outcome::Done)
}
