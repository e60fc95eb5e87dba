//! What can go wrong with a data directory. Each message ends in the remedy.

use std::io;
use std::path::{Path, PathBuf};

use crate::Tier;

/// The result of an operation on a data directory or one of its files.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to read or write a data directory.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing was ever committed here.
    #[error("there is no archive in {0}; run `klmcp sync LIST` or `klmcp ingest PATH` to make one")]
    NoArchive(PathBuf),
    /// Mail is stored here, but the file that lists it is gone.
    #[error("{0} holds stored mail but no generation file; run `klmcp reindex` to rebuild it")]
    GenerationLost(PathBuf),
    /// Another process holds the writer lock.
    #[error("another klmcp is writing to {0}; wait for it to finish")]
    Locked(PathBuf),
    /// A file that the generation lists does not exist.
    #[error("{0} is missing; {remedy}", remedy = remedy(.0))]
    Missing(PathBuf),
    /// A file's contents are not what was written.
    #[error("{path} is damaged ({reason}); {}", remedy(.path))]
    Corrupt {
        /// The damaged file.
        path: PathBuf,
        /// What was found wrong.
        reason: String,
    },
    /// A later release wrote the file.
    #[error("{path} has format {found}, and this klmcp reads up to {supported}; upgrade klmcp")]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// Its format version.
        found: u32,
        /// The newest version that this release reads.
        supported: u32,
    },
    /// An I/O operation failed.
    #[error("{path}: {cause}{}", advice(.cause))]
    Io {
        /// What was being read or written.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}

impl Error {
    /// Damage found in the file at `path`.
    pub fn corrupt(path: &Path, reason: impl ToString) -> Self {
        Self::Corrupt { path: path.to_owned(), reason: reason.to_string() }
    }

    /// Names `path` in an I/O error, for use with [`Result::map_err`].
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

fn remedy(damaged: &Path) -> &'static str {
    if damaged.parent().is_some_and(|folder| folder.ends_with(Tier::Store.name())) {
        "restore it from a backup, or run `klmcp reindex --drop-damaged` and then sync or ingest \
         again; on a replica, run `klmcp pull --replace`"
    } else {
        "`klmcp reindex` rebuilds it from the store; on a replica, run `klmcp pull --replace`"
    }
}

fn advice(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "; what was committed is safe, so make room and run it again"
        }
        _ => "",
    }
}
