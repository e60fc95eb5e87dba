//! `klmcp show`.

use clap::Args;
use klmcp_server::{Reply, Service, choices};
use serde_json::json;

use super::mail::Destination;
use super::{Target, remarking};
use crate::Outcome;
use crate::format::MailFormat;
use crate::terminal::Screen;

const TOOL: &str = "lore_message";

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: Target,
    /// Without diffs, as archived, or only its decoded text [default: with headers and diffs]
    #[arg(long, value_parser = choices(TOOL, "view").to_vec())]
    view: Option<String>,
    #[command(flatten)]
    to: Destination,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { target: Target { message_id }, view, to } = arguments;
    let view: Option<&str> = view.as_deref();
    let is_text = to.prints(MailFormat::Text);
    // The tool leaves diffs out to spare a model; a person expects the whole mail.
    let asked: Option<&str> = view.or(is_text.then_some("decoded"));
    let reply: Reply = service.call(TOOL, &json!({ "message_id": message_id, "view": asked }))?;
    let field = |name: &str| reply.structured[name].as_str().unwrap_or_default();
    // Programs read these two, so no heading or bar may come into them.
    match view.filter(|_| is_text) {
        Some("raw") => remarking(screen, &reply).mail(&service.raw(field("cite_key"))?)?,
        Some("decoded") if !screen.is_watched() => {
            remarking(screen, &reply).mail(field("text").as_bytes())?;
        }
        _ => to.outlet(service).send(screen, &reply, "")?,
    }
    Ok(Outcome::Done)
}
