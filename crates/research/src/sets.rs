//! Sets of messages that the index gives without any mail being read.

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use klmcp_metadata::{Direction, Kind, Lookup, Measure, Role};
use klmcp_query_router::{Message, Result};
use roaring::RoaringBitmap;

use crate::Research;

/// Sets as large as the archive, which are too dear to look up for each posting.
pub(crate) struct Kinds {
    submissions: RoaringBitmap,
    backports: RoaringBitmap,
    original_submissions: RoaringBitmap,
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

    /// All covers and patches but the backports.
    pub(crate) fn original_submissions(&self) -> Result<&RoaringBitmap> {
        Ok(&self.kinds()?.original_submissions)
    }

    /// Replies that neither give a trailer nor sign a patch.
    pub(crate) fn mere_discussion(&self) -> Result<&RoaringBitmap> {
        let known: &OnceCell<RoaringBitmap> = &self.kinds()?.mere_discussion;
        if let Some(docs) = known.get() {
            return Ok(docs);
        }
        let docs: RoaringBitmap =
            self.of_kind(Kind::Reply)? - self.index().lookup(&Lookup::AnyTrailer)?;
        Ok(known.get_or_init(|| docs))
    }

    /// At most `limit` of `docs`, from one end of time.
    pub(crate) fn first(
        &self,
        limit: usize,
        end: Direction,
        docs: &RoaringBitmap,
    ) -> RoaringBitmap {
        self.index().by_date(docs, end, None).take(limit).map(|(_, doc)| doc.0).collect()
    }

    /// What the sender of `message` sent at these times, outside its thread.
    pub(crate) fn by_same_sender(
        &self,
        message: &Message,
        dates: &RangeInclusive<u32>,
    ) -> Result<RoaringBitmap> {
        let sent: RoaringBitmap = self
            .index()
            .lookup(&Lookup::Person(Role::From, format!("<{}>", message.mail.sender.address)))?;
        self.submissions(
            self.index().in_range(Measure::Date, dates, &sent)?
                - self.index().thread(message.row.thread)?,
        )
    }

    fn kinds(&self) -> Result<&Kinds> {
        if let Some(kinds) = self.kinds.get() {
            return Ok(kinds);
        }
        let submissions: RoaringBitmap = self.of_kind(Kind::Patch)? | self.of_kind(Kind::Cover)?;
        let backports: RoaringBitmap = self.of_kind(Kind::Backport)?;
        Ok(self.kinds.get_or_init(|| Kinds {
            original_submissions: &submissions - &backports,
            submissions,
            backports,
            mere_discussion: OnceCell::new(),
        }))
    }
}
