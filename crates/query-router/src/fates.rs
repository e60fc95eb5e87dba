//! What became of a patch takes threads, series and notices to tell, which this crate knows nothing
//! of. So the terms that ask it are answered through a trait.

use klmcp_datadir::DocId;

use crate::{Budget, Cap, Result, Snapshot};

/// What became of a patch: the first of these that holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum State {
    /// It was taken into a tree.
    Applied,
    /// A later revision replaces it.
    Superseded,
    /// It has an explicit NAK.
    Rejected,
    /// It has a Reviewed-by or an Acked-by.
    Reviewed,
    /// Another person has replied.
    Discussed,
    /// None of these is known.
    #[default]
    Unanswered,
}

impl State {
    /// Every state, in order.
    pub const ALL: &[Self] = &[
        Self::Applied,
        Self::Superseded,
        Self::Rejected,
        Self::Reviewed,
        Self::Discussed,
        Self::Unanswered,
    ];

    /// Its name, in queries and replies.
    pub fn name(self) -> &'static str {
        match self {
            Self::Applied => "applied",
            Self::Superseded => "superseded",
            Self::Rejected => "rejected",
            Self::Reviewed => "reviewed",
            Self::Discussed => "discussed",
            Self::Unanswered => "unanswered",
        }
    }
}

/// The state of one patch.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The patch.
    pub patch: DocId,
    /// Its state.
    pub state: State,
    /// The caps that may have made that wrong.
    pub caps: Vec<Cap>,
}

/// Answers `applied:` and `state:`. See [`Archive::with_fates`](crate::Archive::with_fates).
pub trait Fates: std::fmt::Debug + Sync {
    /// The postings that became a commit whose id starts with the hex digits `commit`.
    fn became(&self, snapshot: &Snapshot, commit: &str, budget: &Budget) -> Result<Vec<DocId>>;

    /// The state of `patch`, and of any others that cost little more to tell.
    fn states(&self, snapshot: &Snapshot, patch: DocId, budget: &Budget) -> Result<Vec<Verdict>>;
}
