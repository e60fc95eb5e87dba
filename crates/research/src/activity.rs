//! Who has worked on a file, a function or anything else that selects a set of patches.

use std::collections::BTreeSet;
use std::sync::Arc;

use globset::GlobSet;
use klmcp_datadir::DocId;

use klmcp_metadata::{DateKey, Direction, Kind};
use klmcp_query_router::Result;
use roaring::RoaringBitmap;

use crate::{Posting, Progress, Research, Series, paths};

/// The patches that touch some file, function or the like, without backports and bots' mail.
pub struct Activity<'a> {
    pub(crate) research: &'a Research<'a>,
    patches: RoaringBitmap,
    backports: u64,
}

/// One series among an activity's patches.
#[derive(Debug)]
#[non_exhaustive]
pub struct Topic {
    /// All its revisions, including those outside the activity.
    pub series: Arc<Series>,
    /// Its last revision that is part of the activity.
    pub posting: Arc<Posting>,
    /// How far its latest revision has come.
    pub progress: Progress,
    /// Resumes the list of topics after this one.
    pub position: DateKey,
}

impl<'a> Activity<'a> {
    /// The activity made up of the patches among `docs`.
    pub fn new(research: &'a Research<'a>, docs: &RoaringBitmap) -> Result<Self> {
        let submitted = (research.of_kind(Kind::Patch)? & docs) - research.of_kind(Kind::Bot)?;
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

    /// The topic whose newest patch is `doc`. `None` if a newer patch already
    /// represents its series.
    fn topic(
        &self,
        position: DateKey,
        doc: DocId,
        shown: &mut RoaringBitmap,
    ) -> Result<Option<Topic>> {
        if shown.contains(doc.0) {
            return Ok(None);
        }
        let Some(place) = self.research.graph()?.place(doc)? else { return Ok(None) };
        let docs = self.research.series_group(doc)?;
        *shown |= &docs;
        // `shown` is empty on a later page, where an earlier one may have had the series.
        if !self.research.first(1, Direction::Newest, &(docs & &self.patches)).contains(doc.0) {
            return Ok(None);
        }
        let Some(posting) = self.research.postings(&[place.revision])?.pop() else {
            return Ok(None);
        };
        let series = self.research.series(&posting)?;
        let latest = series.revisions.last().map_or(&posting, |revision| &revision.posting);
        Ok(Some(Topic { progress: self.research.progress(latest)?, series, posting, position }))
    }

    pub(crate) fn newest(&self, limit: usize) -> RoaringBitmap {
        self.research.first(limit, Direction::Newest, &self.patches)
    }

    /// The files that its newest `limit` patches touch; with `like` (a path, folder or glob), only
    /// those that match.
    pub fn files(&self, limit: usize, like: Option<&str>) -> Result<BTreeSet<String>> {
        let patches = self.research.messages(&self.newest(limit))?;
        let budget = self.research.budget;
        let files = budget.each_cheap(patches.iter().flat_map(|patch| patch.mail.files()));
        let like: Option<GlobSet> = like.map(paths::matcher);
        let is_wanted = |path: &&str| like.as_ref().is_none_or(|like| like.is_match(path));
        let paths =
            files.flat_map(|file| file.paths()).filter(is_wanted).map(str::to_owned).collect();
        budget.check_time().map(|()| paths)
    }
}
