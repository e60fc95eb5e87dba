//! Finds and reads the file, and maps errors to its line numbers.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, value_parser};
use toml::Spanned;
use toml::de::{DeString, DeTable};

use crate::{Error, Fault, Result, expand_home};

/// The id and the long name of the option that names the file.
pub(crate) const OPTION: &str = "config";

pub(crate) fn option() -> Arg {
    Arg::new(OPTION)
        .long(OPTION)
        .env("KLMCP_CONFIG")
        .global(true)
        .value_name("PATH")
        // Not `PathBuf`, whose parser rejects the empty value that service files often set.
        .value_parser(value_parser!(OsString))
        .help("A TOML file of defaults [default: klmcp/config.toml in your config folder]")
}

pub(crate) struct File {
    /// Absolute.
    path: PathBuf,
    text: String,
}

impl File {
    /// Reads the file named by `--config`, else the user's default file if it exists.
    pub(crate) fn find(typed: &ArgMatches) -> Result<Option<Self>> {
        let given =
            typed.get_one::<OsString>(OPTION).filter(|given| !given.is_empty()).map(Path::new);
        let path: Option<PathBuf> = match given {
            Some(given) => Some(expand_home(given).unwrap_or_else(|| given.to_owned())),
            // `symlink_metadata`, so that a dangling link is reported rather than ignored.
            None => dirs::config_dir()
                .map(|folder| folder.join("klmcp/config.toml"))
                .filter(|path| path.symlink_metadata().is_ok()),
        };
        path.map(|path| Self::read(&path).map_err(|cause| Error::Unreadable { path, cause }))
            .transpose()
    }

    fn read(path: &Path) -> std::io::Result<Self> {
        Ok(Self { path: std::path::absolute(path)?, text: fs::read_to_string(path)? })
    }

    /// The folder against which the file's relative paths are resolved.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(crate) fn parse(&self) -> Result<DeTable<'_>> {
        // Avoid the error's own `Display`: it quotes the line, which may hold a secret.
        DeTable::parse(&self.text).map(Spanned::into_inner).map_err(|error| Error::Syntax {
            path: self.path.clone(),
            line: self.line(error.span().map_or(0, |span| span.start)),
            reason: error.message().to_owned(),
        })
    }

    pub(crate) fn blame(&self, key: &Spanned<DeString<'_>>, fault: Fault) -> Error {
        let line = self.line(key.span().start);
        Error::Key { path: self.path.clone(), line, key: key.get_ref().to_string(), fault }
    }

    fn line(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }
}
