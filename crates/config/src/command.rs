//! A program's full command line definition.

use clap::{Command, CommandFactory};

/// The `Command` of `P` with `--config` added. Generate man pages and shell completions from this.
pub fn command<P: CommandFactory>() -> Command {
    P::command().arg(crate::file::option())
}
