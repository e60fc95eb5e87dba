//! What can go wrong in the metadata tier.

use std::path::PathBuf;

use klmcp_datadir::DocId;

/// The result of an operation on the metadata tier.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to write, read or query the metadata tier.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An index file could not be read or written.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
    /// A Parquet file could not be written.
    #[error("{path}: {reason}")]
    Parquet {
        /// The file.
        path: PathBuf,
        /// The library's reason.
        reason: String,
    },
    /// No segment has a row for the message.
    #[error("the metadata tier has no message {}; run `klmcp reindex`", .0.0)]
    NoSuchMessage(DocId),
    /// Every id has been used.
    #[error("the archive has run out of message ids; `klmcp reindex` renumbers it")]
    OutOfIds,
    /// A pattern for paths or names is not a valid glob.
    #[error("{0}")]
    Glob(String),
    /// No list of the archive has that name or List-Id.
    #[error("the archive has no list {0:?}")]
    UnknownList(String),
}
