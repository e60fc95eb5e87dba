//! `klmcp plan`: `lore_plan` on a file or standard input.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use klmcp_server::{MAX_PLAN_BYTES, Reply, Service};
use serde_json::{Value, json};

use super::{input, print};
use crate::Outcome;
use crate::format::Print;
use crate::terminal::Screen;

#[derive(Args)]
#[command(after_help = r#"Example:
  [{"id": "s", "tool": "lore_search", "args": {"query": "s:leak is:patch", "limit": 5}},
   {"tool": "lore_thread", "for_each": "${s.hits}", "args": {"message_id": "${item.cite_key}"},
    "select": ["total", "messages.from_addr"], "on_error": "continue"}]"#)]
pub(crate) struct Arguments {
    /// JSON: a list of steps, or an object with `steps` [default: standard input]
    file: Option<PathBuf>,
    #[command(flatten)]
    print: Print,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { file, print: Print { format } } = arguments;
    let text: String = input::text(file.as_deref(), MAX_PLAN_BYTES, "a file with a plan")?;
    let request: Value = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(request @ Value::Object(_)) => request,
        // The tool reads a list from text too, and says what is wrong with any other.
        _ => json!({ "steps": text }),
    };
    let reply: Reply = service.call("lore_plan", &request)?;
    let printed: std::io::Result<()> = print(screen, *format, &reply);
    // Before a closed pipe is reported, since that counts as success.
    ensure!(
        reply.structured["stopped"] != true,
        "a step failed; with \"on_error\": \"continue\" the others go on"
    );
    Ok(printed.map(|()| Outcome::Done)?)
}
