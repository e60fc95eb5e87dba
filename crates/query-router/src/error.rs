//! What can go wrong with a query.

/// The result of a query.
pub type Result<T> = std::result::Result<T, Error>;

/// Why there is no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The query is malformed, or has an invalid value.
    #[error(transparent)]
    QueryParse(ParseError),
    /// A regex needs a larger automaton than is allowed.
    #[error(transparent)]
    RegexComplexity(ParseError),
    /// The query is past a limit on length, nesting or terms.
    #[error(transparent)]
    TooLarge(ParseError),
    /// Several commits start with a short id.
    #[error("{id} is ambiguous; give one of {}", ids.join(", "))]
    AmbiguousCommit {
        /// As it was given.
        id: String,
        /// The commits.
        ids: Vec<String>,
    },
    /// The budget ran out before there was a first result to resume from.
    #[error("the deadline came before there was anything to return; ask for less at once")]
    OutOfTime,
    /// The answer takes more memory than the budget allows.
    #[error(
        "this needs more than the {} MiB of memory that a call may hold; ask about less mail at \
         once, or leave a huge thread out with -thread:ID",
        max_bytes >> 20
    )]
    OutOfMemory {
        /// The cap.
        max_bytes: usize,
    },
    /// Two revisions have more patches than the limit for pairing them.
    #[error(
        "revisions of over {0} patches are not compared; give `old` and `new` as single patches"
    )]
    TooManyPatches(usize),
    /// A cap truncated an answer that cannot be marked as incomplete.
    #[error("{0}; narrow the query so that it leaves that mail out")]
    Incomplete(crate::Cuts),
    /// The archive has no graph tier yet, and no temporary one is ready.
    #[error(
        "an older klmcp built this archive, so it does not store series and states; {0}. \
         `klmcp reindex`, or any other command that writes, stores them"
    )]
    NoGraph(String),
    /// The cursor ranks by the scores of an earlier generation, or belongs to another order.
    #[error(
        "the archive has changed since this cursor was made; search again without it, or sort by date"
    )]
    StaleCursor,
    /// The data directory could not be read.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] klmcp_store::Error),
    /// The metadata tier failed.
    #[error(transparent)]
    Metadata(#[from] klmcp_metadata::Error),
    /// The trigram tier failed.
    #[error(transparent)]
    Trigram(#[from] klmcp_trigram::Error),
    /// The BM25 tier failed.
    #[error(transparent)]
    Bm25(#[from] klmcp_bm25::Error),
    /// The vectors tier failed.
    #[error(transparent)]
    Vectors(#[from] klmcp_vectors::Error),
}

impl From<klmcp_graph::Error> for Error {
    fn from(error: klmcp_graph::Error) -> Self {
        error.flatten()
    }
}

impl Error {
    /// Whether time or memory ran out, in which case earlier results are still valid.
    pub fn is_over_budget(&self) -> bool {
        matches!(self, Self::OutOfTime | Self::OutOfMemory { .. })
    }
}

/// A fault in a query: where it is, what it is and what to write instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {problem}; {fix}")]
#[non_exhaustive]
pub struct ParseError {
    /// Counted in characters, from 1.
    pub column: usize,
    /// What is wrong.
    pub problem: String,
    /// How to put it right.
    pub fix: String,
}

impl ParseError {
    pub(crate) fn new(column: usize, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { column, problem: problem.into(), fix: fix.into() }
    }
}

/// Returns a `QueryParse` error.
pub(crate) fn malformed<T>(
    column: usize,
    problem: impl Into<String>,
    fix: impl Into<String>,
) -> Result<T> {
    Err(Error::QueryParse(ParseError::new(column, problem, fix)))
}
