//! Results go to stdout and all else to stderr, and no control character to a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use anyhow::Context;
use klmcp_datadir::DocId;
use klmcp_query_router::Snapshot;
use klmcp_server::{Service, printable};
use serde_json::Value;

/// Prints text that is free of control characters already.
pub(crate) fn text(text: &str) -> io::Result<()> {
    io::stdout().write_all(text.as_bytes())
}

/// Prints JSON on one line.
pub(crate) fn json(value: &Value) -> io::Result<()> {
    text(&(printable(&value.to_string()) + "\n"))
}

/// Prints mail: byte for byte to a pipe or a file, and defused to a terminal.
pub(crate) fn mail(bytes: &[u8]) -> io::Result<()> {
    match is_terminal() {
        true => text(&printable(&String::from_utf8_lossy(bytes))),
        false => io::stdout().write_all(bytes),
    }
}

/// The bytes of the message that a reply or a hit names, which JSON could not carry unchanged.
pub(crate) fn raw_mail(service: &Service, named: &Value) -> anyhow::Result<Vec<u8>> {
    let snapshot: Arc<Snapshot> = service.archive().snapshot()?;
    let doc: Option<u32> =
        snapshot.named(named["cite_key"].as_str().unwrap_or_default())?.docs.min();
    Ok(snapshot.raw(DocId(doc.context("the message has just been removed from the archive")?))?)
}

pub(crate) fn is_terminal() -> bool {
    io::stdout().is_terminal()
}

/// Prints to stderr, if anybody listens.
pub(crate) fn remark(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}
