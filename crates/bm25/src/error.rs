//! What can go wrong with a query or a segment.

use klmcp_datadir::DocId;

/// The result of an operation of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A query that is refused, or a failure to write or read a segment.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An exact answer was asked for a [phrase](crate::Text::is_phrase).
    #[error("the index has no positions, so a phrase must be confirmed against the text")]
    Phrase,
    /// A document's id is not above all those before it, within a segment or across segments.
    #[error("document {} is out of order: ids must ascend", .0.0)]
    OutOfOrder(DocId),
    /// A segment cannot be written or read.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
}
