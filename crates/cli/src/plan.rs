//! `klmcp plan`: `lore_plan` on a file or standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use clap::Args;
use klmcp_server::{MOST_PLAN_BYTES, Reply, Service};
use serde_json::{Value, json};

use crate::tool::{Format, Print};
use crate::{Outcome, output};

#[derive(Args)]
#[command(after_help = r#"Example:
  [{"id": "s", "tool": "lore_search", "args": {"query": "s:leak is:patch", "limit": 5}},
   {"tool": "lore_thread", "for_each": "${s.hits}", "args": {"message_id": "${item.cite_key}"},
    "select": ["total", "messages.from_addr"], "on_error": "continue"}]"#)]
pub(crate) struct Plan {
    /// JSON: a list of steps, or an object with `steps` [default: standard input]
    file: Option<PathBuf>,
    #[command(flatten)]
    print: Print,
}

pub(crate) fn run(service: &Service, plan: &Plan) -> anyhow::Result<Outcome> {
    let text: String = match plan.file.as_ref().filter(|path| *path != "-") {
        Some(path) => File::open(path)
            .and_then(text_of)
            .with_context(|| format!("cannot read {}", path.display()))?,
        None => {
            ensure!(!io::stdin().is_terminal(), "give a file with a plan, or pipe one in");
            text_of(io::stdin())?
        }
    };
    let arguments: Value = match serde_json::from_str(text.trim_start_matches('\u{feff}')) {
        Ok(arguments @ Value::Object(_)) => arguments,
        // The tool reads a list from text too, and says what is wrong with any other.
        _ => json!({ "steps": text }),
    };
    let reply: Reply = service.call("lore_plan", &arguments)?;
    if plan.print.format == Format::Json {
        output::json(&reply.structured)?;
    } else {
        output::text(&reply.body)?;
        output::remark(&reply.remarks);
    }
    if reply.structured["stopped"] == true {
        bail!("a step failed; with \"on_error\": \"continue\" the others go on");
    }
    Ok(Outcome::Done)
}

/// Reads no more than it takes for the tool to refuse it.
fn text_of(source: impl Read) -> io::Result<String> {
    let mut bytes: Vec<u8> = Vec::new();
    source.take(MOST_PLAN_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
