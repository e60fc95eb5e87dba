//! `klmcp seen`: `lore_seen_before` on a file, the arguments or standard input.

use std::path::Path;

use anyhow::Context;
use clap::Args;
use klmcp_tools::Service;
use klmcp_tools::seen_before::{MAX_PASTED_BYTES, Request};

use super::input;
use super::options::limit;
use super::print::print;
use crate::Outcome;
use crate::format::PrintReply;
use crate::terminal::Screen;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A file with a description, a trace, a diff or several patches, or the text itself [default: standard input]
    #[arg(value_name = "FILE|TEXT")]
    text: Vec<String>,
    /// Find mail like this one, in place of a text
    #[arg(long, value_name = "MESSAGE_ID", conflicts_with_all = ["text", "crash"])]
    like: Option<String>,
    /// Only mail that matches this query, of all years
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
    query: Option<String>,
    /// Which crash in the text [default: its diff if it has one, else 1]
    #[arg(long, value_name = "N")]
    crash: Option<usize>,
    /// The most threads to print; 0 for all
    #[arg(long, env = "KLMCP_LIMIT", value_name = "N", default_value = "5", value_parser = limit)]
    limit: usize,
    #[command(flatten)]
    print: PrintReply,
}

pub(super) fn run(
    service: &Service,
    screen: &mut Screen,
    arguments: &Arguments,
) -> anyhow::Result<Outcome> {
    let Arguments { text, like, query, crash, limit, print: PrintReply { format } } = arguments;
    let mut request = match like {
        Some(id) => Request::like(id),
        None => Request::new(read(text)?),
    };
    request.query.clone_from(query);
    (request.crash, request.limit) = (crash.map(|number| number.to_string()), *limit);
    let reply = service.run(&request)?;
    print(screen, *format, &reply)?;
    Ok(Outcome::found(!reply.output.hits.is_empty()))
}

fn read(words: &[String]) -> anyhow::Result<String> {
    let is_path = |word: &str| {
        // Chinese and Japanese have no spaces between words.
        let is_unspaced = !word.is_ascii() && !word.contains(['/', '.']);
        let is_text = word.contains(char::is_whitespace) || word.contains("+0x") || is_unspaced;
        Path::new(word).exists() || !is_text
    };
    let path: Option<&Path> = match words {
        [] => None,
        [path] if is_path(path) => Some(Path::new(path)),
        words => return Ok(words.join(" ")),
    };
    let text = input::text(path, MAX_PASTED_BYTES, "a file or a text");
    if path.is_some_and(|path| !path.exists()) {
        return text.context("one word is taken for a file; give more words, or pipe it in");
    }
    text
}
