//! Results go to stdout and all else to stderr, and no control character to a terminal.

use std::io::{self, ErrorKind, Write};

use klmcp_server::printable;
use serde_json::Value;

/// Prints text that is free of control characters already.
pub(crate) fn text(text: &str) -> io::Result<()> {
    io::stdout().write_all(text.as_bytes())
}

/// Prints JSON on one line.
pub(crate) fn json(value: &Value) -> io::Result<()> {
    text(&json_line(value))
}

pub(crate) fn json_line(value: &Value) -> String {
    printable(&value.to_string()) + "\n"
}

/// Prints to stderr, if anybody listens.
pub(crate) fn remark(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}

/// Whether whoever reads our output, such as `head` or a pager, has all that it wants.
pub(crate) fn is_cut_off(error: &anyhow::Error) -> bool {
    error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe)
}
