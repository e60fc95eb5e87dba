//! Results go to stdout, and all else to stderr. No control character may reach a terminal.

use std::io::{self, ErrorKind, Write};

use klmcp_tools::printable;
use serde::Serialize;

/// Prints text that is free of control characters already.
pub(crate) fn text(text: &str) -> io::Result<()> {
    io::stdout().write_all(text.as_bytes())
}

/// Prints JSON on one line.
pub(crate) fn json(value: &impl Serialize) -> io::Result<()> {
    text(&json_line(value)?)
}

pub(crate) fn json_line(value: &impl Serialize) -> io::Result<String> {
    Ok(printable(&serde_json::to_string(value)?) + "\n")
}

/// Prints to stderr, and ignores write errors.
pub(crate) fn remark(text: &str) {
    io::stderr().write_all(text.as_bytes()).ok();
}

/// Whether `error` is a broken pipe: the reader, such as `head` or a pager, has all that it wants.
pub(crate) fn is_cut_off(error: &anyhow::Error) -> bool {
    error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe)
}
