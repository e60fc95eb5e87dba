//! Why a server could not start, or stopped.

use klmcp_tools::{ErrorCode, ToolError};

/// Why a server could not start, or stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// The home folder is unknown, so a default path or a `~` cannot be resolved.
    #[error("cannot find your home folder; give --data-dir")]
    NoHome,
    /// An I/O operation failed. The string says which.
    #[error("cannot {0}: {1}")]
    Io(String, std::io::Error),
    /// The system gave no random bytes.
    #[error(transparent)]
    CursorKey(#[from] klmcp_tools::KeyError),
    /// The MAINTAINERS file cannot be parsed.
    #[error("{0}: {1}")]
    Maintainers(std::path::PathBuf, klmcp_research::MaintainersError),
    /// The lock file cannot be used.
    #[error(transparent)]
    Lock(#[from] klmcp_provenance::InventoryError),
    /// The collector's address is invalid. It is not quoted, as it may hold a secret.
    #[error("--otlp-endpoint: {0}")]
    Collector(&'static str),
    /// `--strict` was given without `--lock`.
    #[error("--strict needs --lock FILE")]
    NoLock,
    /// The archive differs from its lock file, and the lock is strict.
    #[error("{0}")]
    Drift(String),
    /// The client did not speak MCP.
    #[error("the MCP session failed: {0}")]
    Session(String),
}

/// The error of a call whose thread or task is gone.
pub(crate) fn stopping() -> ToolError {
    ToolError::new(ErrorCode::Internal, "the server is stopping")
}
