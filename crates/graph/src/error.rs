//! What can go wrong in the graph tier.

/// The result of an operation on the graph tier.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to write, read or derive the graph tier.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
    /// The metadata tier failed.
    #[error(transparent)]
    Metadata(#[from] klmcp_metadata::Error),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] klmcp_store::Error),
}
