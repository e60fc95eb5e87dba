//! What can go wrong with a pattern or a segment.

use std::io;

use klmcp_datadir::DocId;

/// The result of an operation of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// A pattern that is refused, or a failure to write or read a segment.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The regex is malformed.
    #[error("invalid regex at byte {offset}: {message}")]
    RegexSyntax {
        /// Where the fault starts, in bytes from the start of the source.
        offset: usize,
        /// What is wrong there.
        message: String,
    },
    /// The regex is well formed, but over a size cap. The text says which, and what to change.
    #[error("the regex is too complex: {0}")]
    RegexComplexity(String),
    /// Every match of the regex would have a line break in it, and lines are searched one by one.
    #[error("the regex holds a line break, and so can never match")]
    LineBreak,
    /// A document's id is not above all those before it, within a segment or across segments.
    #[error("document {} is out of order: ids must ascend", .0.0)]
    OutOfOrder(DocId),
    /// The segment has run out of chunk numbers.
    #[error("the segment is full; start another")]
    SegmentFull,
    /// zstd failed, as it does when memory runs out.
    #[error("zstd failed: {0}")]
    Compression(io::Error),
    /// A segment cannot be written or read.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
}
