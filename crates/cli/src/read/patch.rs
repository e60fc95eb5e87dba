//! `klmcp patch`.

use clap::Args;
use klmcp_server::{Reply, Service};
use serde_json::json;

use super::{Target, print, remarking};
use crate::Outcome;
use crate::format::{Format, Print};
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: Target,
    /// Only this file or directory
    #[arg(long)]
    file: Option<String>,
    #[command(flatten)]
    print: Print,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { target: Target { message_id }, file, print: Print { format } } = arguments;
    let reply: Reply =
        service.call("lore_patch", &json!({ "message_id": message_id, "file": file }))?;
    if *format == Format::Text && !screen.is_watched() {
        let diff: &str = reply.structured["diff"].as_str().unwrap_or_default();
        let raw: Vec<u8> = service.raw(reply.cite_keys.first().unwrap_or(message_id))?;
        let sent: Option<Vec<u8>> = klmcp_mail::diff_as_sent(&raw, diff);
        remarking(screen, &reply).mail(sent.as_deref().unwrap_or(diff.as_bytes()))?;
    } else {
        print(screen, *format, &reply)?;
    }
    Ok(Outcome::Done)
}
