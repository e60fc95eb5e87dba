//! The people of an activity, and what each of them did.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_mail::{Person, Trailer};
use klmcp_query_router::Result;
use roaring::RoaringBitmap;

use crate::{Activity, Posting};

/// What one person did. A patch counts once, however many revisions it had.
#[derive(Debug)]
#[non_exhaustive]
pub struct Contributor {
    /// Their name and latest address.
    pub person: Person,
    /// The patches that they wrote.
    pub patches: usize,
    /// For each trailer name, the number of patches that credit them in it, or that they gave
    /// it to in a reply.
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

impl Activity<'_> {
    /// The people of its newest `limit` patches, the busiest first.
    pub fn people(&self, limit: usize) -> Result<Vec<Contributor>> {
        let newest = self.newest(limit);
        let (budget, mut tallies) = (self.research.budget, Vec::<Tally>::new());
        let memory = budget.reservation();
        for (posting, patch) in self.reviewed(&newest)? {
            budget.check_time()?;
            let patch = &posting.patches[patch];
            let title = patch.mail().subject.title_words();
            Tally::of(patch.author(), &mut tallies).patches.insert(title.clone());
            let given = posting.credits(patch, budget)?.into_iter().map(|credit| credit.trailer);
            for Trailer { name, person, .. } in patch.mail().trailers.iter().chain(given) {
                if let Some(person) = person
                    && let Some(name) = Contributor::TRAILERS.into_iter().find(|it| it == name)
                {
                    budget.check_time()?;
                    memory.grow(title.len())?;
                    Tally::of(person, &mut tallies)
                        .trailers
                        .entry(name)
                        .or_default()
                        .insert(title.clone());
                }
            }
        }
        let mut people: Vec<Contributor> = tallies.into_iter().map(Tally::finish).collect();
        people.sort_by_key(|one| Reverse(one.patches + one.trailers.values().sum::<usize>()));
        Ok(people)
    }

    /// Each of `patches` as a place in its posting, the newest posting first. The postings lack
    /// their other patches and the replies without a trailer, since reading mail takes most of a
    /// call's time.
    fn reviewed(&self, patches: &RoaringBitmap) -> Result<Vec<(Arc<Posting>, usize)>> {
        let (research, graph) = (self.research, self.research.graph()?);
        let mut leads = RoaringBitmap::new();
        for id in research.budget.each_cheap(patches) {
            leads.extend(graph.place(DocId(id))?.map(|place| place.revision.0));
        }
        let mut revisions = Vec::new();
        for lead in research.budget.each_cheap(leads) {
            revisions.extend(graph.revision(DocId(lead))?);
        }
        let mut docs = RoaringBitmap::new();
        for revision in &mut revisions {
            revision.patches.retain(|patch| patches.contains(patch.doc.0));
            revision.amends = None;
            docs.extend(revision.docs().map(|doc| doc.0));
        }
        if !research.snapshot.is_reindex_advised() {
            docs -= research.mere_discussion()?;
        }
        research.messages(&docs)?;
        let mut postings: Vec<Arc<Posting>> = Vec::new();
        for revision in research.budget.each(&revisions) {
            postings.extend(research.with_mail(revision, &docs)?.map(Arc::new));
        }
        research.budget.check_time()?;
        postings.sort_by_key(|posting| Reverse((posting.lead().row.date, posting.lead().row.key)));
        let places = |posting: Arc<Posting>| {
            (0..posting.patches.len()).map(move |at| (Arc::clone(&posting), at))
        };
        Ok(postings.into_iter().flat_map(places).collect())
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
