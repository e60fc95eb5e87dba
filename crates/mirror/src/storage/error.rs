//! What can go wrong with the storage of snapshots. Each message ends in the remedy.

use std::error::Error;

use crate::error::{quoted, root_cause};

/// A failure of storage. No variant holds a credential, or a control character from a server.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StorageError {
    /// The URL is of an unsupported form. It is not quoted, since it may hold a secret.
    #[error(
        "the URL is no folder, s3://BUCKET/PREFIX or https://HOST/PATH; it takes no query, user \
         name or password, as keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    )]
    BadLocation,
    /// A variable for S3 is wrong. Its value is not quoted.
    #[error("{name} {fault}")]
    BadVariable {
        /// The variable.
        name: &'static str,
        /// What is wrong, and the remedy.
        fault: &'static str,
    },
    /// A web server cannot be published to.
    #[error(
        "{0} can only be pulled from; publish to the folder or the s3:// bucket that it serves"
    )]
    ReadOnly(String),
    /// Another process is publishing to the folder.
    #[error("another klmcp is publishing to {0}; wait for it to finish")]
    Publishing(String),
    /// The storage did not answer, refused, or broke off.
    #[error("{place} failed ({cause}); check the URL, the keys and the network, and try again")]
    Failed {
        /// The storage.
        place: String,
        /// What went wrong.
        cause: String,
    },
    /// The pointer file exceeds its size limit.
    #[error("the snapshot.json of {0} is over 8 MiB, and so is none of ours; check the URL")]
    HugePointer(String),
    /// A folder could not be written.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
}

impl StorageError {
    /// A failure of the storage at `place`, for a `cause` that holds no credential.
    pub fn failed(place: &str, cause: &dyn Error) -> Self {
        Self::Failed { place: place.to_owned(), cause: quoted(&root_cause(cause)) }
    }
}
