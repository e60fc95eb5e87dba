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

use clap::Parser;

pub use command::command;
pub use error::{Error, Fault, Result};
pub use path::expand_home;

use crate::file::File;
use crate::keys::Keys;

/// Like [`Parser::parse_from`], with defaults from the configuration file. It too exits if the
/// command line is invalid or asks for help.
pub fn parse<P: Parser>(arguments: impl IntoIterator<Item = OsString>) -> Result<P> {
    parse_with(None, &arguments.into_iter().collect::<Vec<_>>())
}

/// Like [`parse`], for a program that acts as one `subcommand` of another and shares its file. Its
/// global options are at the top level and the rest in that table. Other tables are ignored.
pub fn parse_as<P: Parser>(
    subcommand: &str,
    arguments: impl IntoIterator<Item = OsString>,
) -> Result<P> {
    parse_with(Some(subcommand), &arguments.into_iter().collect::<Vec<_>>())
}

fn parse_with<P: Parser>(own_table: Option<&str>, arguments: &[OsString]) -> Result<P> {
    let mut command = command::<P>();
    // Help is printed here, before the file is read. Errors are deferred, because the file may
    // supply a missing argument.
    let typed = command.clone().ignore_errors(true).get_matches_from(arguments);
    if let Some(file) = File::find(&typed)? {
        let keys = Keys::new(command.clone(), own_table);
        command = defaults::apply(command, &keys, &file, &typed)?;
    }
    let matches = command.clone().get_matches_from(arguments);
    Ok(P::from_arg_matches(&matches).unwrap_or_else(|error| error.format(&mut command).exit()))
}
