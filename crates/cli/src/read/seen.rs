//! `klmcp seen`: `lore_seen_before` on a file, the arguments or standard input.

use std::path::Path;

use clap::Args;
use klmcp_server::{MAX_PASTED_BYTES, Reply, Service};
use serde_json::{Value, json};

use super::{input, limit, outcome, print};
use crate::Outcome;
use crate::format::Print;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A file with a trace or a diff, or the text itself [default: standard input]
    #[arg(value_name = "FILE|TEXT")]
    text: Vec<String>,
    /// Which crash in the text [default: its diff if it has one, else 1]
    #[arg(long, value_name = "N")]
    crash: Option<usize>,
    /// The most threads to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value = "5", value_parser = limit)]
    limit: usize,
    #[command(flatten)]
    print: Print,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { text, crash, limit, print: Print { format } } = arguments;
    let request: Value = json!({ "text": read(text)?, "crash": crash, "limit": limit });
    let reply: Reply = service.call("lore_seen_before", &request)?;
    print(screen, *format, &reply)?;
    Ok(outcome(&reply, "hits"))
}

fn read(words: &[String]) -> anyhow::Result<String> {
    let is_path = |word: &str| {
        Path::new(word).exists() || !(word.contains(char::is_whitespace) || word.contains("+0x"))
    };
    let path: Option<&Path> = match words {
        [] => None,
        [path] if is_path(path) => Some(Path::new(path)),
        words => return Ok(words.join(" ")),
    };
    input::text(path, MAX_PASTED_BYTES, "a file or a text")
}
