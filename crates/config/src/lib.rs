//! Reads a TOML file as the defaults of a clap command line.
//!
//! Every option is defined once, on its command, and so is a key of the file: global options at the
//! top level, and a table for each subcommand. Flags and the environment win, as they do over any
//! default. A value may be a secret, so neither `--help` nor an error repeats one. This crate knows
//! no option but its own, `--config`.
//!
//! ```
//! #[derive(clap::Parser)]
//! struct Arguments {
//!     #[arg(long, default_value_t = 80)]
//!     port: u16,
//! }
//!
//! # let folder = tempfile::tempdir()?;
//! let file = folder.path().join("config.toml");
//! std::fs::write(&file, "[serve]\nport = \"${EXAMPLE_PORT:-8080}\"")?;
//!
//! let typed = ["server".into(), "--config".into(), file.into()];
//! let arguments: Arguments = klmcp_config::parse_as("serve", typed)?;
//! assert_eq!(arguments.port, 8080);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod command;
mod defaults;
mod error;
mod file;
mod keys;
mod path;
mod value;
mod variables;

use std::ffi::OsString;

use clap::{ArgMatches, Command, Parser};

pub use command::command;
pub use error::{Error, Fault, Result};
pub use path::expand_home;

use crate::file::File;
use crate::keys::Keys;

/// As [`Parser::parse_from`], with the defaults of the configuration file. Like it, this exits if
/// the command line itself is wrong, or asks for help.
pub fn parse<P: Parser>(arguments: impl IntoIterator<Item = OsString>) -> Result<P> {
    parse_with(None, &Vec::from_iter(arguments))
}

/// As [`parse`], for a program that is one `subcommand` of another and shares its file. Its global
/// options are at the top level and the others in that table. Other tables are passed over.
pub fn parse_as<P: Parser>(
    subcommand: &str,
    arguments: impl IntoIterator<Item = OsString>,
) -> Result<P> {
    parse_with(Some(subcommand), &Vec::from_iter(arguments))
}

fn parse_with<P: Parser>(own_table: Option<&str>, arguments: &[OsString]) -> Result<P> {
    let mut command: Command = command::<P>();
    // Help is given here, before the file is read. Errors wait: it may supply what is missing.
    let typed: ArgMatches = command.clone().ignore_errors(true).get_matches_from(arguments);
    if let Some(file) = File::find(&typed)? {
        let keys = Keys::new(command.clone(), own_table);
        command = defaults::apply(command, &keys, &file, &typed)?;
    }
    let matches: ArgMatches = command.clone().get_matches_from(arguments);
    Ok(P::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut command).exit()))
}
