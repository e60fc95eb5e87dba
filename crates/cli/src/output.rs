//! Results go to stdout and all else to stderr, and no control character to a terminal.

use std::io::{self, IsTerminal, Write};

use klmcp_server::printable;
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
    match io::stdout().is_terminal() {
        true => text(&printable(&String::from_utf8_lossy(bytes))),
        false => io::stdout().write_all(bytes),
    }
}

/// Prints to stderr, if anybody listens.
pub(crate) fn remark(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}
