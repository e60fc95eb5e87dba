//! Answers the `applied:` and `state:` terms of a query.

use klmcp_datadir::DocId;
use klmcp_query_router::{Budget, Error, Fates, Result, Snapshot, State};

use super::{Fate, Resolved};
use crate::Research;

/// The patches of a series share most of the work. This many keep a search near its deadline.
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

    fn states(&self, snapshot: &Snapshot, patch: DocId) -> Result<Vec<(DocId, State)>> {
        // A search looks at its own clock between candidates, and can resume only there.
        let budget: Budget = Budget::unlimited();
        let research: Research<'_> = Research::new(snapshot, &budget);
        let Some(posting) = research.posting(patch)? else { return Ok(Vec::new()) };
        let at: usize =
            posting.patches.iter().position(|one| one.message.doc == patch).unwrap_or(0);
        let first: usize = at - at % AT_ONCE;
        let fates: Vec<Fate> =
            research.states(&posting, first..posting.patches.len().min(first + AT_ONCE))?;
        Ok(fates.into_iter().filter_map(|fate| Some((fate.patch?.doc, fate.state))).collect())
    }
}
