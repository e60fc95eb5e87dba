//! Failures, and the one place where the libraries' errors get their protocol codes.

use klmcp_metadata::Error as MetadataError;
use klmcp_query_router::Error as QueryError;

use crate::text::abridge;

/// A message quotes its cause, which may be a very long query.
const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// Why a server could not start, or stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServeError {
    /// There is no folder to look for the archive in.
    #[error("cannot find your home folder; give --data-dir")]
    NoHome,
    /// The operating system refused.
    #[error("cannot {0}: {1}")]
    Io(String, std::io::Error),
    /// The MAINTAINERS file is none.
    #[error("{0}: {1}")]
    Maintainers(std::path::PathBuf, klmcp_research::MaintainersError),
    /// The lock file cannot be used.
    #[error(transparent)]
    Lock(#[from] klmcp_query_router::InventoryError),
    /// The collector's address is of no use. It is not quoted, as it may hold a secret.
    #[error("--otlp-endpoint: {0}")]
    Collector(&'static str),
    /// There is nothing to be strict about.
    #[error("--strict needs --lock FILE")]
    NoLock,
    /// The archive is not as its lock file says, and the lock is strict.
    #[error("{0}")]
    Drift(String),
    /// The client did not speak MCP.
    #[error("the MCP session failed: {0}")]
    Session(String),
}

/// The stable name of a kind of failed call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorCode {
    /// An argument is missing, unknown or of the wrong kind.
    BadArgument,
    /// The query is malformed.
    QueryParse,
    /// A regex is over the size cap.
    RegexComplexity,
    /// The input is past a stated limit.
    TooLarge,
    /// The archive does not have what was named.
    NotFound,
    /// The cursor was altered, belongs to another call or server, or is stale.
    BadCursor,
    /// The deadline came before there was anything to return.
    Deadline,
    /// The server has no room for the call now; the message says when to retry.
    Busy,
    /// Nothing has been ingested yet.
    NoArchive,
    /// The archive's files cannot be read.
    BadArchive,
    /// The archive is not as its lock file says, and the lock is strict.
    Drift,
    /// A fault of ours.
    Internal,
}

impl ErrorCode {
    /// The code as callers see it.
    pub fn name(self) -> &'static str {
        match self {
            Self::BadArgument => "bad_argument",
            Self::QueryParse => "query_parse",
            Self::RegexComplexity => "regex_complexity",
            Self::TooLarge => "too_large",
            Self::NotFound => "not_found",
            Self::BadCursor => "bad_cursor",
            Self::Deadline => "deadline",
            Self::Busy => "busy",
            Self::NoArchive => "no_archive",
            Self::BadArchive => "bad_archive",
            Self::Drift => "drift",
            Self::Internal => "internal",
        }
    }
}

/// A failed call: `code: what went wrong; the remedy`.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", code.name())]
#[non_exhaustive]
pub struct ToolError {
    /// What kind of failure it is.
    pub code: ErrorCode,
    /// The cause and the remedy. It never quotes mail.
    pub message: String,
}

impl ToolError {
    pub(crate) fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { code, message: abridge(&message.to_string(), MAX_MESSAGE_BYTES) }
    }

    pub(crate) fn stopping() -> Self {
        Self::new(ErrorCode::Internal, "the server is stopping")
    }
}

impl From<MetadataError> for ToolError {
    fn from(error: MetadataError) -> Self {
        QueryError::from(error).into()
    }
}

impl From<QueryError> for ToolError {
    fn from(error: QueryError) -> Self {
        let code: ErrorCode = match &error {
            QueryError::QueryParse(_) => ErrorCode::QueryParse,
            QueryError::RegexComplexity(_) => ErrorCode::RegexComplexity,
            QueryError::TooLarge(_)
            | QueryError::OutOfMemory { .. }
            | QueryError::TooManyPatches(_)
            | QueryError::Incomplete(_) => ErrorCode::TooLarge,
            QueryError::AmbiguousCommit { .. } => ErrorCode::BadArgument,
            QueryError::OutOfTime => ErrorCode::Deadline,
            QueryError::StaleCursor => ErrorCode::BadCursor,
            QueryError::File(klmcp_datadir::Error::NoArchive(_)) => ErrorCode::NoArchive,
            // These quote the caller, and what is wrong with the archive is logged.
            QueryError::Metadata(MetadataError::Glob(_) | MetadataError::UnknownList(_)) => {
                ErrorCode::BadArgument
            }
            _ => ErrorCode::BadArchive,
        };
        Self::new(code, error)
    }
}
