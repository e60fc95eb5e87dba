//! Collapses each group to one hit, without remembering which groups earlier pages showed.

use klmcp_datadir::DocId;
use roaring::RoaringBitmap;

use crate::order::Ranking;
use crate::plan::{Candidate, Matches};
use crate::{Budget, Grouping, Result, Snapshot};

pub(crate) struct Groups<'a> {
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) matches: &'a Matches<'a>,
    pub(crate) ranking: &'a Ranking<'a>,
    pub(crate) members: Grouping<'a>,
    pub(crate) budget: &'a Budget,
}

impl Groups<'_> {
    /// Whether the matching `doc` should be hidden because an earlier hit represents its group.
    pub(crate) fn hide(&self, doc: DocId) -> Result<bool> {
        self.budget.check_time()?;
        let leader: DocId = self.first_match(&(self.members)(doc)?)?.unwrap_or(doc);
        if leader == doc {
            return Ok(false);
        }
        // Inferred groups may be asymmetric, so hide `doc` only if the leader agrees. Showing a
        // group twice is better than not at all.
        let theirs = (self.members)(leader)?;
        Ok(theirs.contains(doc.0) && self.first_match(&theirs)? == Some(leader))
    }

    fn first_match(&self, group: &RoaringBitmap) -> Result<Option<DocId>> {
        for doc in self.ranking.sort(group)? {
            if self.matches.confirm(&mut Candidate::new(self.snapshot, doc, self.budget))? {
                return Ok(Some(doc));
            }
        }
        Ok(None)
    }
}
