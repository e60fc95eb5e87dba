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

impl Error {
    /// Its cause, as the error of a crate that has variants of its own for these.
    pub fn flatten<E>(self) -> E
    where
        E: From<klmcp_datadir::Error> + From<klmcp_metadata::Error> + From<klmcp_store::Error>,
    {
        match self {
            Self::File(cause) => cause.into(),
            Self::Metadata(cause) => cause.into(),
            Self::Store(cause) => cause.into(),
        }
    }
}
