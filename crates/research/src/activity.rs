//! Who has worked on a file, a function or anything else that a set of patches stands for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use globset::GlobSet;
use klmcp_datadir::DocId;
use klmcp_mail::{Person, Trailer};
use klmcp_metadata::{DateKey, Direction, Kind, Lookup};
use klmcp_query_router::{Message, Result};
use roaring::RoaringBitmap;

use crate::{Posting, Research, Series, paths};

/// The series of so many patches are worked out together. Most pages need them all.
const PATCHES_AHEAD: usize = 15;

/// The patches of a subject, without the backports among them.
pub struct Activity<'a> {
    research: &'a Research<'a>,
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

/// What one person did. A patch counts once, however many revisions it had.
#[derive(Debug)]
#[non_exhaustive]
pub struct Contributor {
    /// Their name and latest address.
    pub person: Person,
    /// The patches that they wrote.
    pub patches: usize,
    /// By a trailer's name, the patches that name them in it, or that they gave it in a reply.
    pub trailers: BTreeMap<&'static str, usize>,
}

impl Contributor {
    /// The trailers that are counted. Other names are free text.
    pub const TRAILERS: [&str; 7] = [
        "reviewed-by",
        "acked-by",
        "tested-by",
        "reported-by",
        "suggested-by",
        "co-developed-by",
        "nacked-by",
    ];
}

impl<'a> Activity<'a> {
    /// The activity that the patches among `docs` make up.
    pub fn new(research: &'a Research<'a>, docs: &RoaringBitmap) -> Result<Self> {
        let of_kind = |kind: Kind| research.index().lookup(&Lookup::Kind(kind));
        let submitted: RoaringBitmap = (of_kind(Kind::Patch)? & docs) - of_kind(Kind::Bot)?;
        let patches: RoaringBitmap = &submitted - of_kind(Kind::Backport)?;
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
        let mut shown: RoaringBitmap = RoaringBitmap::new();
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
        self.research.index().by_date(&ours, Direction::Newest, None).next().map(|(_, doc)| doc)
    }

    fn newest(&self, most: usize) -> RoaringBitmap {
        let newest_first = self.research.index().by_date(&self.patches, Direction::Newest, None);
        newest_first.take(most).map(|(_, doc)| doc.0).collect()
    }

    /// The files that its newest `most` patches touch. With `like`, a path, folder or glob, only
    /// those that it stands for.
    pub fn files(&self, most: usize, like: Option<&str>) -> Result<BTreeSet<String>> {
        let patches: Vec<Arc<Message>> = self.research.messages(&self.newest(most))?;
        let files = patches.iter().flat_map(|patch| patch.mail.files());
        let like: Option<GlobSet> = like.map(paths::matcher);
        let is_wanted = |path: &&str| like.as_ref().is_none_or(|like| like.is_match(path));
        Ok(files.flat_map(|file| file.paths()).filter(is_wanted).map(str::to_owned).collect())
    }

    /// The people of its newest `most` patches, the busiest first.
    pub fn people(&self, most: usize) -> Result<Vec<Contributor>> {
        let newest: RoaringBitmap = self.newest(most);
        let mut tallies: Vec<Tally> = Vec::new();
        for posting in self.research.reviewed(&newest)?.iter().rev() {
            self.research.budget.check_time()?;
            for patch in posting.sent().filter(|patch| newest.contains(patch.message.doc.0)) {
                let title: String = patch.mail().subject.title_words();
                Tally::of(patch.author(), &mut tallies).patches.insert(title.clone());
                let given = posting.credits(patch).into_iter().map(|credit| credit.trailer);
                for Trailer { name, person, .. } in patch.mail().trailers.iter().chain(given) {
                    if let Some(person) = person
                        && let Some(name) = Contributor::TRAILERS.into_iter().find(|it| it == name)
                    {
                        Tally::of(person, &mut tallies)
                            .trailers
                            .entry(name)
                            .or_default()
                            .insert(title.clone());
                    }
                }
            }
        }
        let mut people: Vec<Contributor> = tallies.into_iter().map(Tally::finish).collect();
        people.sort_by_key(|one| {
            std::cmp::Reverse(one.patches + one.trailers.values().sum::<usize>())
        });
        Ok(people)
    }
}

/// A contributor's patches, by title.
#[derive(Default)]
struct Tally {
    person: Person,
    patches: BTreeSet<String>,
    trailers: BTreeMap<&'static str, BTreeSet<String>>,
}

impl Tally {
    fn of<'a>(person: &Person, tallies: &'a mut Vec<Self>) -> &'a mut Self {
        let is_named_so = |known: &Person| {
            !person.name.is_empty() && known.name.eq_ignore_ascii_case(&person.name)
        };
        let is_them = |tally: &Self| {
            (tally.person.address == person.address && !person.address.is_empty())
                || is_named_so(&tally.person)
        };
        match tallies.iter().position(is_them) {
            Some(known) => &mut tallies[known],
            None => tallies.push_mut(Self { person: person.clone(), ..Self::default() }),
        }
    }

    fn finish(self) -> Contributor {
        let trailers = self.trailers.into_iter().map(|(name, titles)| (name, titles.len()));
        Contributor {
            person: self.person,
            patches: self.patches.len(),
            trailers: trailers.collect(),
        }
    }
}
