//! Answers the `applied:` and `state:` terms of a query.

use klmcp_datadir::DocId;
use klmcp_query_router::{Budget, Error, Fates, Result, Snapshot, Verdict};

use super::Resolved;
use crate::Research;

/// The patches of a series share most of the work, so this many are judged together.
const AT_ONCE: usize = 32;

/// What an [`Archive`](klmcp_query_router::Archive) needs for `applied:` and `state:`.
#[derive(Clone, Copy, Debug)]
pub struct Verdicts;

impl Fates for Verdicts {
    fn became(&self, snapshot: &Snapshot, commit: &str, budget: &Budget) -> Result<Vec<DocId>> {
        match Research::new(snapshot, budget).resolve(commit)? {
            Resolved::Commit(fate) => Ok(fate.patch.iter().map(|patch| patch.doc).collect()),
            Resolved::Ambiguous(ids) => Err(Error::AmbiguousCommit { id: commit.to_owned(), ids }),
            Resolved::Unknown => Ok(Vec::new()),
        }
    }

    fn states(&self, snapshot: &Snapshot, patch: DocId, budget: &Budget) -> Result<Vec<Verdict>> {
        let research: Research<'_> = Research::new(snapshot, budget);
        let Some(posting) = research.posting(patch)? else { return Ok(Vec::new()) };
        let asked: usize =
            posting.patches.iter().position(|one| one.message.doc == patch).unwrap_or(0);
        let first: usize = asked - asked % AT_ONCE;
        let others = (first..posting.patches.len().min(first + AT_ONCE)).filter(|&at| at != asked);
        let mut verdicts: Vec<Verdict> = Vec::new();
        // The one that was asked for goes first, so that a search gets on even if the budget ends.
        for at in std::iter::once(asked).chain(others).filter(|&at| at < posting.patches.len()) {
            let state = match research.state(&posting, at) {
                Err(error) if error.is_over_budget() && at != asked => break,
                fate => fate?.state,
            };
            let patch: DocId = posting.patches[at].message.doc;
            verdicts.push(Verdict { patch, state, caps: budget.cuts().caps().collect() });
        }
        Ok(verdicts)
    }
}
