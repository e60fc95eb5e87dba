//! Who has worked on a file, a function or anything else that a set of patches stands for.

use std::collections::BTreeSet;
use std::sync::Arc;

use globset::GlobSet;
use klmcp_datadir::DocId;

use klmcp_metadata::{DateKey, Direction, Kind};
use klmcp_query_router::{Message, Result};
use roaring::RoaringBitmap;

use crate::{Posting, Research, Series, paths};

/// The series of so many patches are worked out together. Most pages need them all.
const PATCHES_AHEAD: usize = 15;

/// The patches of a subject, without the backports among them.
pub struct Activity<'a> {
    pub(crate) research: &'a Research<'a>,
    patches: RoaringBitmap,
    backports: u64,
}

/// One series among an activity's patches.
#[derive(Debug)]
#[non_exhaustive]
pub struct Topic {
    /// All its revisions, also those that are no part of the activity.
    pub series: Arc<Series>,
    /// The last revision that is.
    pub posting: Arc<Posting>,
    /// Resumes the list of topics after this one.
    pub position: DateKey,
}

impl<'a> Activity<'a> {
    /// The activity that the patches among `docs` make up.
    pub fn new(research: &'a Research<'a>, docs: &RoaringBitmap) -> Result<Self> {
        let submitted: RoaringBitmap =
            (research.of_kind(Kind::Patch)? & docs) - research.of_kind(Kind::Bot)?;
        let patches: RoaringBitmap = &submitted - research.of_kind(Kind::Backport)?;
        Ok(Self { research, backports: submitted.len() - patches.len(), patches })
    }

    /// Its patches, with every revision counted.
    pub fn patches(&self) -> &RoaringBitmap {
        &self.patches
    }

    /// How many backports were left out.
    pub fn backports(&self) -> u64 {
        self.backports
    }

    /// Its series, the most recently active first, from the one that follows `after`.
    pub fn topics(&self, after: Option<DateKey>) -> impl Iterator<Item = Result<Topic>> {
        let newest_first = self.research.index().by_date(&self.patches, Direction::Newest, after);
        let mut shown = RoaringBitmap::new();
        newest_first
            .filter_map(move |(position, doc)| self.topic(position, doc, &mut shown).transpose())
    }

    /// The topic whose newest patch is `doc`, unless a newer patch stands for it.
    fn topic(
        &self,
        position: DateKey,
        doc: DocId,
        shown: &mut RoaringBitmap,
    ) -> Result<Option<Topic>> {
        if shown.contains(doc.0) {
            return Ok(None);
        }
        self.research.budget.check_time()?;
        if !self.research.is_linked(doc) {
            let rest: RoaringBitmap = &self.patches - &*shown;
            let next = self.research.index().by_date(&rest, Direction::Newest, Some(position));
            let ahead = next.take(PATCHES_AHEAD).map(|(_, next)| next.0).chain([doc.0]);
            self.research.link(self.research.postings(&ahead.collect())?)?;
        }
        let Some(posting) = self.research.posting(doc)? else { return Ok(None) };
        let series: Arc<Series> = self.research.series(&posting)?;
        // On a later page, only the newer patch's own series can tell that this one was shown.
        if let Some(newest) = self.newest_in(&series).filter(|&newest| newest != doc)
            && let Some(newer) = self.research.posting(newest)?
            && let theirs = self.research.series(&newer)?
            && self.newest_in(&theirs) == Some(newest)
            && theirs.docs().contains(doc.0)
        {
            *shown |= theirs.docs();
            return Ok(None);
        }
        *shown |= series.docs();
        Ok(Some(Topic { series, posting, position }))
    }

    /// The newest patch of a series that is part of this activity.
    fn newest_in(&self, series: &Series) -> Option<DocId> {
        let ours: RoaringBitmap = series.docs() & &self.patches;
        self.research.first(1, Direction::Newest, &ours).min().map(DocId)
    }

    pub(crate) fn newest(&self, limit: usize) -> RoaringBitmap {
        self.research.first(limit, Direction::Newest, &self.patches)
    }

    /// The files that its newest `limit` patches touch. With `like`, a path, folder or glob, only
    /// those that it stands for.
    pub fn files(&self, limit: usize, like: Option<&str>) -> Result<BTreeSet<String>> {
        let patches: Vec<Arc<Message>> = self.research.messages(&self.newest(limit))?;
        let budget = self.research.budget;
        let files = budget.each_cheap(patches.iter().flat_map(|patch| patch.mail.files()));
        let like: Option<GlobSet> = like.map(paths::matcher);
        let is_wanted = |path: &&str| like.as_ref().is_none_or(|like| like.is_match(path));
        let paths =
            files.flat_map(|file| file.paths()).filter(is_wanted).map(str::to_owned).collect();
        budget.check_time().map(|()| paths)
    }
}
