//! Sets of messages that the index gives without any mail being read.

use klmcp_metadata::{Direction, Kind, Lookup};
use klmcp_query_router::Result;
use roaring::RoaringBitmap;

use crate::Research;

/// Cached archive-wide sets, which are too expensive to look up for each posting.
pub(crate) struct Kinds {
    submissions: RoaringBitmap,
    backports: RoaringBitmap,
}

impl Research<'_> {
    pub(crate) fn of_kind(&self, kind: Kind) -> Result<RoaringBitmap> {
        Ok(self.index().lookup(&Lookup::Kind(kind))?)
    }

    /// The covers and patches among `docs`.
    pub(crate) fn submissions(&self, docs: RoaringBitmap) -> Result<RoaringBitmap> {
        Ok(docs & &self.kinds()?.submissions)
    }

    /// `docs` without the backports.
    pub(crate) fn originals(&self, docs: RoaringBitmap) -> Result<RoaringBitmap> {
        Ok(docs - &self.kinds()?.backports)
    }

    /// The covers and patches of `revision`, and the replies to them that are to be read.
    pub(crate) fn to_read(
        &self,
        revision: &klmcp_graph::Revision,
        wants_all: bool,
    ) -> Result<Vec<u32>> {
        let graph = self.graph()?;
        let mut docs: Vec<u32> = revision.members().map(|member| member.doc.0).collect();
        for &reply in self.budget.each_cheap(revision.members().flat_map(|member| &member.replies))
        {
            docs.extend((wants_all || graph.head(reply)?.has_trailer).then_some(reply.0));
        }
        self.budget.check_time().map(|()| docs)
    }

    /// At most `limit` of `docs`: the newest or the oldest, as `end` says.
    pub(crate) fn first(
        &self,
        limit: usize,
        end: Direction,
        docs: &RoaringBitmap,
    ) -> RoaringBitmap {
        self.index().by_date(docs, end, None).take(limit).map(|(_, doc)| doc.0).collect()
    }

    fn kinds(&self) -> Result<&Kinds> {
        if let Some(kinds) = self.kinds.get() {
            return Ok(kinds);
        }
        let submissions = self.of_kind(Kind::Patch)? | self.of_kind(Kind::Cover)?;
        let backports = self.of_kind(Kind::Backport)?;
        Ok(self.kinds.get_or_init(|| Kinds { submissions, backports }))
    }
}
