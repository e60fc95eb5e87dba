//! Where a saved search's matches go.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fmt};

use klmcp_datadir::Error as FileError;
use klmcp_metadata::CiteKey;
use serde::{Deserialize, Serialize};

use super::command::{Fault, feed};
use super::record::Definition;
use crate::{Error, Maildir, Result};

/// Secret variables that are hidden from commands, which read untrusted mail and may be agents.
const SECRETS: [&str; 5] = [
    "KLMCP_CREDENTIAL",
    "KLMCP_CURSOR_KEY",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
];

/// A Maildir or a command, with absolute paths so that it means the same to every later process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Destination {
    /// A file in `new/` for each mail.
    #[non_exhaustive]
    Maildir {
        /// Its absolute path.
        path: PathBuf,
    },
    /// A run of `sh -c` for each mail, which is its standard input.
    #[non_exhaustive]
    Command {
        /// The command line as the user wrote it. Nothing is ever substituted into it.
        line: String,
        /// Where it runs.
        folder: PathBuf,
        /// What `~` stands for.
        home: Option<PathBuf>,
    },
}

impl Destination {
    /// The Maildir at `path`, which is resolved against the working directory and need not exist.
    pub fn maildir(path: &Path) -> Result<Self> {
        Ok(Self::Maildir { path: std::path::absolute(path).map_err(FileError::io(path))? })
    }

    /// A line for `sh`, to be run with the current working directory and home folder.
    pub fn command(line: &str) -> Result<Self> {
        if line.trim().is_empty() {
            return Err(Error::EmptyCommand);
        }
        let folder = env::current_dir().map_err(FileError::io(Path::new(".")))?;
        Ok(Self::Command { line: line.to_owned(), folder, home: env::home_dir() })
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Maildir { path } => write!(formatter, "the Maildir {}", path.display()),
            Self::Command { line, folder, .. } => {
                write!(formatter, "the command `{line}` in {}", folder.display())
            }
        }
    }
}

/// Delivers the mail of one run.
pub(super) struct Deliverer<'a> {
    name: String,
    definition: &'a Definition,
    /// Opened lazily, at the first mail, because opening lists all its files.
    maildir: Option<Maildir>,
}

impl<'a> Deliverer<'a> {
    pub(super) fn new(name: String, definition: &'a Definition) -> Self {
        Self { name, definition, maildir: None }
    }

    pub(super) fn deliver(&mut self, key: CiteKey, mail: Vec<u8>) -> Result<()> {
        let Definition { destination, timeout, .. } = self.definition;
        match destination {
            // Don't recreate a folder that was moved: nobody would look in the new one.
            Destination::Maildir { path: folder } | Destination::Command { folder, .. }
                if !folder.is_dir() =>
            {
                Err(Error::DestinationGone(folder.clone()))
            }
            Destination::Maildir { path } => {
                let maildir = self.maildir.take().map_or_else(|| Maildir::create(path), Ok)?;
                self.maildir.insert(maildir).deliver(&key.to_string(), &mail).map(drop)
            }
            Destination::Command { line, folder, home } => {
                let mut command = Command::new("/bin/sh");
                command.arg("-c").arg(line).current_dir(folder);
                for secret in SECRETS {
                    command.env_remove(secret);
                }
                command.envs(home.as_ref().map(|home| ("HOME", home)));
                command.env("KLMCP_WATCH_NAME", &self.name).env("KLMCP_CITE_KEY", key.to_string());
                let key = key.to_string();
                feed(command, mail, Duration::from_secs(*timeout)).map_err(|fault| match fault {
                    Fault::Late => Error::CommandTimedOut { key, seconds: *timeout },
                    other => Error::CommandFailed { key, reason: other.to_string() },
                })
            }
        }
    }
}
