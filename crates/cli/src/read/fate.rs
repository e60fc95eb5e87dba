//! `klmcp fate`.

use clap::Args;
use klmcp_server::Service;
use serde_json::{Value, json};

use super::print;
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
    let request: Value = json!({ if is_commit { "commit" } else { "message_id" }: id });
    print(screen, *format, &service.call("lore_patch_status", &request)?)?;
    Ok(Outcome::Done)
}
