//! Prints a tool's reply.

use std::io;

use klmcp_tools::Reply;
use serde::Serialize;

use crate::format::ReplyFormat;
use crate::terminal::Screen;

/// Prints a reply as the tool gives it.
pub(super) fn print(
    screen: &mut Screen,
    format: ReplyFormat,
    reply: &Reply<impl Serialize>,
) -> io::Result<()> {
    match format {
        ReplyFormat::Json => screen.json(reply),
        ReplyFormat::Markdown => with_remarks(screen, reply).text(&reply.markdown()),
        ReplyFormat::Text => with_remarks(screen, reply).body(reply),
    }
}

/// Has `screen` print the remarks of `reply` when it closes. JSON output has the
/// notes in it instead.
pub(super) fn with_remarks<'a, T>(screen: &'a mut Screen, reply: &Reply<T>) -> &'a mut Screen {
    screen.remarks.clone_from(&reply.remarks);
    if reply.common.next_cursor.is_some() {
        screen.remarks.push_str("note: there is more; --limit 0 shows all\n");
    }
    screen
}
