//! What can go wrong in the store.

use std::io;

use klmcp_datadir::RecordId;

/// The result of an operation on the store.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to read or write the store.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A segment file could not be read or written.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
    /// No segment holds the record.
    #[error("the store has no record {}; run `klmcp reindex`", .0.0)]
    NoSuchRecord(RecordId),
    /// zstd failed to compress.
    #[error("cannot compress mail: {0}")]
    Compression(io::Error),
    /// A number does not fit the format's 32 bits.
    #[error("{0} exceeds what the store's format can hold")]
    TooLarge(&'static str),
}
