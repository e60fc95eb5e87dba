//! What can go wrong with a model or a segment.

use klmcp_datadir::DocId;

/// The result of an operation of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to write or read a model or a segment.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A segment does not start where the one before it ends.
    #[error("the vectors from document {} on do not follow those before them", .0.0)]
    OutOfOrder(DocId),
    /// A file cannot be written or read.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
}
