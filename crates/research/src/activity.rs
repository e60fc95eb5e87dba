//! Who has worked on a file, a function or anything else that selects a set of patches.

use std::collections::BTreeSet;
use std::sync::Arc;

use globset::GlobSet;
use klmcp_datadir::DocId;
use klmcp_mail::{FileDiff, Mail};
use klmcp_metadata::{DateKey, Direction, Kind, Lookup};
use klmcp_query_router::{Result, State};
use roaring::{MultiOps, RoaringBitmap};

use crate::contributor::Area;
use crate::{Posting, Progress, Research, Series, paths};

/// Files with fewer patches than this do not show well enough who reviews them.
const MIN_HISTORY: u64 = 30;
/// So many of the newest patches to their folder stand in.
const MAX_OF_FOLDER: usize = 200;
/// So many mails are read ahead, of up to this size. They may not be needed, so they must cost little.
const READ_AHEAD: usize = 256;
const READ_AHEAD_BYTES: u32 = 64 << 10;

/// The patches that touch some file, function or the like, without backports and bots' mail.
pub struct Activity<'a> {
    pub(crate) research: &'a Research<'a>,
    patches: RoaringBitmap,
    backports: u64,
    /// Replies from after this time do not count.
    end: u32,
    /// For a diff, what its people are ranked by.
    pub(crate) areas: Vec<Area>,
}

/// One series among an activity's patches.
#[derive(Debug)]
#[non_exhaustive]
pub struct Topic {
    /// All its revisions, including those outside the activity.
    pub series: Arc<Series>,
    /// Its last revision that is part of the activity.
    pub posting: Arc<Posting>,
    /// The activity's patches of other revisions that nothing has replaced, such as those that were applied
    /// before the rest was sent again. Each is a revision, and a place among its patches.
    pub earlier: Vec<(Arc<Posting>, usize)>,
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
        let backports = submitted.len() - patches.len();
        Ok(Self { research, backports, patches, end: u32::MAX, areas: Vec::new() })
    }

    /// The activity among `docs` on the files of `diff` and on their `other_names`. If those have had
    /// few patches, it is that on their folders.
    pub fn of_diff(
        research: &'a Research<'a>,
        docs: &RoaringBitmap,
        diff: &Mail,
        other_names: &BTreeSet<String>,
    ) -> Result<Self> {
        let all = Self::new(research, docs)?.patches;
        let mut paths: BTreeSet<&str> = diff.files().flat_map(FileDiff::paths).collect();
        // Every subsystem touches that file, so it says nothing of this one.
        if paths.len() > 1 {
            paths.remove("MAINTAINERS");
        }
        paths.extend(other_names.iter().map(String::as_str));
        let area = |path: &str, weight: f32| -> Result<Area> {
            Ok(Area { patches: research.touching(&[format!("/{path}")])? & &all, weight })
        };
        let mut areas = paths.iter().map(|path| area(path, 1.0)).collect::<Result<Vec<_>>>()?;
        let mut patches = areas.iter().map(|area| &area.patches).union();

        let hunks = diff.files().flat_map(|file| &file.hunks);
        let functions: BTreeSet<&str> =
            hunks.filter_map(|hunk| hunk.function(&diff.text)).collect();
        for name in research.budget.each(&functions) {
            let found = research.index().lookup(&Lookup::Function((*name).to_owned()))?;
            let weight = paths.len() as f32 / functions.len() as f32 / 2.0;
            areas.push(Area { patches: found & &patches, weight });
        }
        if patches.len() < MIN_HISTORY {
            let folders: BTreeSet<&str> =
                paths.iter().filter_map(|it| Some(it.rsplit_once('/')?.0)).collect();
            for folder in &folders {
                let mut area = area(folder, paths.len() as f32 / folders.len() as f32)?;
                area.patches = research.first(MAX_OF_FOLDER, Direction::Newest, &area.patches);
                patches |= &area.patches;
                areas.push(area);
            }
        }
        research.budget.check_time()?;
        Ok(Self { research, patches, backports: 0, end: u32::MAX, areas })
    }

    /// Leaves out the replies from after `end`, a Unix time, when people are counted.
    pub fn until(self, end: u32) -> Self {
        Self { end, ..self }
    }

    pub(crate) fn is_in_time(&self, date: u32) -> bool {
        date <= self.end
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

    /// Reads the mail of the `limit` [topics](Self::topics) that follow `after`. Most topics have too
    /// little mail to keep several cores busy, so this is faster than to read each in its turn.
    pub fn read_ahead(&self, after: Option<DateKey>, limit: usize) -> Result<()> {
        let (research, graph) = (self.research, self.research.graph()?);
        let (mut series, mut docs) = (RoaringBitmap::new(), Vec::new());
        for (_, doc) in
            research.index().by_date(&self.patches, Direction::Newest, after).take(READ_AHEAD)
        {
            let Some(own) = research.revision_of(doc)? else { continue };
            if series.len() >= limit as u64 || docs.len() >= READ_AHEAD {
                break;
            } else if series.insert(own.series.0) {
                for lead in graph.series(own.series)?.into_iter().take(READ_AHEAD) {
                    let Some(revision) = graph.revision(lead)? else { continue };
                    docs.extend(research.to_read(&revision, research.wants_discussion)?);
                }
            }
        }
        let is_small = |&id: &u32| {
            research.index().row(DocId(id)).is_ok_and(|row| row.size <= READ_AHEAD_BYTES)
        };
        research.messages(&docs.into_iter().take(READ_AHEAD).filter(is_small).collect()).map(drop)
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
        let own: RoaringBitmap = posting.patches.iter().map(|patch| patch.message.doc.0).collect();
        let (graph, mut earlier) = (self.research.graph()?, Vec::new());
        for other in self.research.budget.each(&series.revisions).map(|revision| &revision.posting)
        {
            for (at, patch) in other.patches.iter().enumerate() {
                let doc = patch.message.doc;
                if patch.carried_from.is_none()
                    && self.patches.contains(doc.0)
                    && graph.state(doc)?.is_some_and(|state| state != State::Superseded)
                    && !own.contains(doc.0)
                {
                    earlier.push((Arc::clone(other), at));
                }
            }
        }
        self.research.budget.check_time()?;
        Ok(Some(Topic {
            earlier,
            progress: self.research.progress(series.latest())?,
            series,
            posting,
            position,
        }))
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
