//! One hit for each group, without remembering which groups the earlier pages have shown.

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
    /// Whether an earlier hit stands for `doc`, which matches.
    pub(crate) fn hide(&self, doc: DocId) -> Result<bool> {
        self.budget.check_time()?;
        let leader: DocId = self.first_match(&(self.members)(doc)?)?.unwrap_or(doc);
        if leader == doc {
            return Ok(false);
        }
        // Groups that are inferred may not look the same from both ends. Showing one twice is
        // then better than not at all.
        let theirs: RoaringBitmap = (self.members)(leader)?;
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
