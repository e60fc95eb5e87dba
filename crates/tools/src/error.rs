//! Failures, and the one place where the libraries' errors get their protocol codes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use klmcp_metadata::Error as MetadataError;
use klmcp_query_router::Error as QueryError;

use crate::text::abridge;

/// An error message may quote its cause, such as a very long query.
const MAX_MESSAGE_BYTES: usize = 8 << 10;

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
    /// The deadline passed before there was anything to return.
    Deadline,
    /// The server is too busy for the call; the message says when to retry.
    Busy,
    /// Nothing has been ingested yet.
    NoArchive,
    /// The archive's files cannot be read.
    BadArchive,
    /// The archive differs from its lock file, and the lock is strict.
    Drift,
    /// A failure inside klmcp, such as a panic.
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
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {message}", code.name())]
#[non_exhaustive]
pub struct ToolError {
    /// What kind of failure it is.
    pub code: ErrorCode,
    /// The cause and the remedy. It never quotes mail.
    pub message: String,
    /// The Message-ID that was asked for, if the archive lacks that mail. lore may have it.
    pub absent_id: Option<String>,
}

impl ToolError {
    /// An error with `message`, made printable and cut to 8 KB.
    pub fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { code, message: abridge(&message.to_string(), MAX_MESSAGE_BYTES), absent_id: None }
    }
}

impl From<MetadataError> for ToolError {
    fn from(error: MetadataError) -> Self {
        QueryError::from(error).into()
    }
}

impl From<QueryError> for ToolError {
    fn from(error: QueryError) -> Self {
        let code = match &error {
            QueryError::QueryParse(_) => ErrorCode::QueryParse,
            QueryError::RegexComplexity(_) => ErrorCode::RegexComplexity,
            QueryError::TooLarge(_)
            | QueryError::OutOfMemory { .. }
            | QueryError::TooManyPatches(_)
            | QueryError::Incomplete(_) => ErrorCode::TooLarge,
            QueryError::AmbiguousCommit { .. } => ErrorCode::BadArgument,
            QueryError::OutOfTime => ErrorCode::Deadline,
            QueryError::NoGraph(_) => ErrorCode::Busy,
            QueryError::StaleCursor => ErrorCode::BadCursor,
            QueryError::File(klmcp_datadir::Error::NoArchive(_)) => ErrorCode::NoArchive,
            // These are the caller's mistakes. As `BadArchive`, they would be
            // logged with its input.
            QueryError::Metadata(MetadataError::Glob(_) | MetadataError::UnknownList(_)) => {
                ErrorCode::BadArgument
            }
            _ => ErrorCode::BadArchive,
        };
        Self::new(code, error)
    }
}

/// Runs `work`, and turns a panic into an error.
/// A call only reads, so one that panics leaves nothing half done for the next.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T, ToolError>) -> Result<T, ToolError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let remedy = "this call failed inside the server; if the index is damaged, `klmcp reindex` rebuilds it";
        Err(ToolError::new(ErrorCode::Internal, remedy))
    })
}
