//! Sets of messages that the index gives without any mail being read.

use std::cell::OnceCell;

use klmcp_metadata::{Direction, Kind, Lookup};
use klmcp_query_router::Result;
use roaring::RoaringBitmap;

use crate::Research;

/// Cached archive-wide sets, which are too expensive to look up for each posting.
pub(crate) struct Kinds {
    submissions: RoaringBitmap,
    backports: RoaringBitmap,
    mere_discussion: OnceCell<RoaringBitmap>,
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

    /// The replies that have no trailer at all.
    pub(crate) fn mere_discussion(&self) -> Result<&RoaringBitmap> {
        let known: &OnceCell<RoaringBitmap> = &self.kinds()?.mere_discussion;
        if let Some(docs) = known.get() {
            return Ok(docs);
        }
        let docs = self.of_kind(Kind::Reply)? - self.index().lookup(&Lookup::AnyTrailer)?;
        Ok(known.get_or_init(|| docs))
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
        Ok(self.kinds.get_or_init(|| Kinds {
            submissions,
            backports,
            mere_discussion: OnceCell::new(),
        }))
    }
}
