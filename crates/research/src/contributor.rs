//! The people of an activity, and what each of them did.

use std::collections::{BTreeMap, BTreeSet};

use klmcp_mail::{Person, Trailer};
use klmcp_query_router::Result;
use roaring::RoaringBitmap;

use crate::Activity;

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

impl Activity<'_> {
    /// The people of its newest `limit` patches, the busiest first.
    pub fn people(&self, limit: usize) -> Result<Vec<Contributor>> {
        let newest: RoaringBitmap = self.newest(limit);
        let (budget, mut tallies) = (self.research.budget, Vec::<Tally>::new());
        let memory = budget.reservation();
        for posting in self.research.reviewed(&newest)?.iter().rev() {
            for patch in posting.sent().filter(|patch| newest.contains(patch.message.doc.0)) {
                budget.check_time()?;
                let title: String = patch.mail().subject.title_words();
                Tally::of(patch.author(), &mut tallies).patches.insert(title.clone());
                let given =
                    posting.credits(patch, budget)?.into_iter().map(|credit| credit.trailer);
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
