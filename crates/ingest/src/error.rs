//! What can go wrong in an ingest. Odd mail is no error: it is stored, and counted in the report.

use std::path::PathBuf;

/// The result of an ingest or a reindex.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to find, read or index mail.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data directory, or a source, could not be read or written.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] klmcp_store::Error),
    /// The metadata tier failed.
    #[error(transparent)]
    Metadata(#[from] klmcp_metadata::Error),
    /// The trigram tier failed.
    #[error(transparent)]
    Trigram(#[from] klmcp_trigram::Error),
    /// The BM25 tier failed.
    #[error(transparent)]
    Bm25(#[from] klmcp_bm25::Error),
    /// Nothing that can be ingested is at the path.
    #[error(
        "no public-inbox v2 shard in {0}; give a mirror (LIST/git/0.git below it), one list's \
         folder, or one shard"
    )]
    NoSource(PathBuf),
    /// The path does not say which list it holds.
    #[error("{0} does not say which list it holds; name it with --list")]
    UnnamedList(PathBuf),
    /// One name was given for several lists.
    #[error("{0} holds several lists, so --list cannot name it")]
    SeveralLists(PathBuf),
    /// A list's name could not be used in a query.
    #[error("{0:?} is no list name; use --list with letters, digits, `.`, `_`, `+` and `-`")]
    BadListName(String),
    /// A git repository could not be read.
    #[error("cannot read the shard: {0}")]
    Git(String),
    /// A git repository holds something other than public-inbox v2 mail.
    #[error("commit {0} has no file `m` or `d`, so this is no public-inbox v2 shard")]
    NotAShard(String),
    /// A shard has less history than was read from it before.
    #[error("it is older than the copy that was ingested before, and was left alone; update it")]
    StaleShard,
}

impl Error {
    pub(crate) fn git(cause: impl std::fmt::Display) -> Self {
        Self::Git(format!("{cause:#}"))
    }
}
