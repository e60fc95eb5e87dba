//! `klmcp seen`: `lore_seen_before` on a file, the arguments or standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, ensure};
use clap::Args;
use klmcp_server::{MOST_PASTED_BYTES, Reply, Service};
use serde_json::{Value, json};

use crate::{Outcome, output};

#[derive(Args)]
pub(crate) struct Seen {
    /// A file with a trace or a diff, or the text itself [default: standard input]
    #[arg(value_name = "FILE|TEXT")]
    text: Vec<String>,
    /// Which crash in the text [default: its diff if it has one, else 1]
    #[arg(long, value_name = "N")]
    crash: Option<usize>,
    /// The most threads to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value_t = 5)]
    limit: usize,
    /// For people, or the tool's structured result
    #[arg(long, env = "KLMCP_FORMAT", default_value = "text", value_parser = ["text", "json"])]
    format: String,
}

pub(crate) fn run(service: &Service, seen: &Seen) -> anyhow::Result<Outcome> {
    let limit: usize = if seen.limit == 0 { usize::MAX } else { seen.limit };
    let arguments: Value = json!({ "text": seen.read()?, "crash": seen.crash, "limit": limit });
    let reply: Reply = service.call("lore_seen_before", &arguments)?;
    if seen.format == "json" {
        output::json(&reply.structured)?;
    } else {
        output::text(&reply.body)?;
        output::remark(&reply.remarks);
        if reply.structured.get("next_cursor").is_some() {
            output::remark("note: there is more; --limit 0 shows all\n");
        }
    }
    Ok(if reply.structured["hits"] == json!([]) { Outcome::NothingFound } else { Outcome::Done })
}

impl Seen {
    fn read(&self) -> anyhow::Result<String> {
        let is_path = |word: &str| {
            Path::new(word).exists()
                || !(word.contains(char::is_whitespace) || word.contains("+0x"))
        };
        match &self.text[..] {
            [] => {
                ensure!(!io::stdin().is_terminal(), "give a file or a text, or pipe one in");
                Ok(text_of(io::stdin())?)
            }
            [dash] if dash == "-" => Ok(text_of(io::stdin())?),
            [path] if is_path(path) => {
                File::open(path).and_then(text_of).with_context(|| format!("cannot read {path}"))
            }
            words => Ok(words.join(" ")),
        }
    }
}

/// Reads no more than it takes for the tool to refuse it. A serial console's noise is not UTF-8.
fn text_of(source: impl Read) -> io::Result<String> {
    let mut bytes: Vec<u8> = Vec::new();
    source.take(MOST_PASTED_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
