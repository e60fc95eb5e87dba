//! A program's command line as its users have it.

use clap::{Command, CommandFactory};

/// That of `P`, with `--config`: what a man page or a shell's completions are to be made from.
pub fn command<P: CommandFactory>() -> Command {
    P::command().arg(crate::file::option())
}
