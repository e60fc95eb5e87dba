//! `klmcp` on a terminal and in a shell.

mod colour;
mod formats;
mod layout;
mod manual;
mod pager;

use std::process::Command;

use crate::support::{Pty, klmcp};

const COVER: &str = "extent-cache-v3-0@example.org";

const PATCH: &str = "truncate-fix.devi@example.org";

fn demo(arguments: &[&str]) -> Command {
    let mut command = klmcp();
    command.arg("--demo").args(arguments);
    command
}

/// What a terminal of so many columns is sent, with no pager.
fn shown(command: &mut Command, columns: usize) -> String {
    Pty::start(command.arg("--no-pager"), columns).finish().1
}

/// The pieces of `text` that have the colour with these parameters.
fn painted<'a>(text: &'a str, colour: &str) -> Vec<&'a str> {
    let start = colour.split(';').map(|code| format!("\x1b[{code}m")).collect::<String>();
    let pieces =
        text.split("\x1b[0m").filter_map(|piece| piece.find('\x1b').map(|at| &piece[at..]));
    pieces
        .filter_map(|piece| piece.strip_prefix(&start))
        .filter(|rest| !rest.contains('\x1b'))
        .collect()
}
