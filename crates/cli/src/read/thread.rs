//! `klmcp thread`.

use clap::Args;
use klmcp_server::{Reply, Service, choices};
use serde::Deserialize;
use serde_json::json;

use super::mail::Destination;
use super::{Target, remarking};
use crate::Outcome;
use crate::format::MailFormat;
use crate::terminal::{Screen, tree};

const TOOL: &str = "lore_thread";

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: Target,
    /// A tree with a line for each mail, or what each one says
    #[arg(long, default_value = choices(TOOL, "view")[0])]
    #[arg(value_parser = choices(TOOL, "view").to_vec())]
    view: String,
    #[command(flatten)]
    to: Destination,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { target: Target { message_id }, view, to } = arguments;
    let reply: Reply = service.call(TOOL, &json!({ "message_id": message_id, "view": view }))?;
    if view == "outline" && to.prints(MailFormat::Text) {
        let entries: Vec<tree::Entry> = Vec::deserialize(&reply.structured["messages"])?;
        let tree: String = tree::draw(&entries, &reply.cite_keys, screen);
        remarking(screen, &reply).text(&tree)?;
    } else {
        to.outlet(service).send(screen, &reply, "messages")?;
    }
    Ok(Outcome::Done)
}
