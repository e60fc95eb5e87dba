//! `klmcp plan`: `lore_plan` on a file or standard input.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use klmcp_tools::plan::{MAX_BYTES, Request};
use klmcp_tools::{Service, Tool};
use serde_json::Value;

use super::input;
use super::print::print;
use crate::Outcome;
use crate::format::PrintReply;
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
    print: PrintReply,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { file, print: PrintReply { format } } = arguments;
    let text = input::text(file.as_deref(), MAX_BYTES, "a file with a plan")?;
    let request = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(arguments @ Value::Object(_)) => Request::from_json(&arguments)?,
        // Pass any other text to the tool, which parses a list or says what is wrong.
        _ => Request::new(text),
    };
    let reply = service.run(&request)?;
    let printed: std::io::Result<()> = print(screen, *format, &reply);
    // Fail on a failed step before returning a write error, since a closed pipe counts as success.
    ensure!(
        !reply.output.stopped,
        "a step failed; with \"on_error\": \"continue\" the others go on"
    );
    Ok(printed.map(|()| Outcome::Done)?)
}
