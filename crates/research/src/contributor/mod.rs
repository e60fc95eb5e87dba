//! The people of an activity, and what each of them did.

mod odds;
mod tally;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_graph::{Identity, Intent};
use klmcp_mail::{Person, Trailer};
use klmcp_metadata::{Direction, Lookup, Role};
use klmcp_query_router::Result;
use roaring::RoaringBitmap;

pub(crate) use odds::Area;
use tally::{Tallies, Tally};

use crate::{Activity, Member, Posting, Research};

/// A reply or a review counts as 1 toward the odds of a reply to the next patch. Who only wrote the
/// patch counts as this.
const AUTHORS_SHARE: f32 = 0.15;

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
    /// Their replies to other people's patches and to the covers of those.
    pub replies: usize,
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

impl Research<'_> {
    /// The date of the last mail from `person`, on any list.
    pub fn last_active(&self, person: &Person) -> Result<Option<u32>> {
        if !person.address.contains('@') {
            return Ok(None);
        }
        let docs = self.index().lookup(&Lookup::Person(Role::From, person.address.clone()))?;
        for (_, doc) in self.index().by_date(&docs, Direction::Newest, None) {
            // Others may send their patches long after they have left.
            if self.graph()?.head(doc)?.sender.is(Identity::of(person)) {
                return Ok(Some(self.index().row(doc)?.date));
            }
        }
        Ok(None)
    }
}

impl Activity<'_> {
    /// The people of its newest `limit` patches. The busiest come first or, for
    /// [a diff](Self::of_diff), those who are likeliest to reply to it.
    pub fn people(&self, limit: usize) -> Result<Vec<Contributor>> {
        let (budget, mut tallies) = (self.research.budget, Tallies::default());
        let memory = budget.reservation();
        let mut leads: HashMap<DocId, (DocId, u32)> = HashMap::default();
        let mut repliers: HashMap<Identity, usize> = HashMap::default();
        for (posting, patch) in self.reviewed(&self.newest(limit))? {
            budget.check_time()?;
            let patch = &posting.patches[patch];
            let (doc, title) = (patch.message.doc, patch.mail().subject.title_words());
            leads.insert(doc, (posting.lead().doc, posting.lead().row.date));
            let author = tallies.of(patch.author());
            author.patches.insert(title.clone());
            author.takes_part(doc, AUTHORS_SHARE);
            let credits = posting.credits(patch, budget)?.into_iter();
            let given =
                credits.filter(|it| self.is_in_time(it.reply.row.date)).map(|it| it.trailer);
            for Trailer { name, person, .. } in patch.mail().trailers.iter().chain(given) {
                if let Some(person) = person
                    && let Some(name) = Contributor::TRAILERS.into_iter().find(|it| it == name)
                {
                    budget.check_time()?;
                    memory.grow(title.len())?;
                    let tally = tallies.of(person);
                    tally.trailers.entry(name).or_default().insert(title.clone());
                    tally.takes_part(
                        doc,
                        if Contributor::TRAILERS[..2].contains(&name) { 0.5 } else { 0.0 },
                    );
                }
            }
            self.count_replies(&posting, patch, &mut repliers, &mut tallies)?;
        }
        let odds = odds::of_each(self.research, &self.areas, &leads, &tallies.all)?;
        let mut people: Vec<(f32, Contributor)> =
            odds.into_iter().zip(tallies.all.into_iter().map(finish)).collect();
        let busyness =
            |one: &Contributor| one.patches + one.replies + one.trailers.values().sum::<usize>();
        people.sort_by(|one, other| {
            other.0.total_cmp(&one.0).then(busyness(&other.1).cmp(&busyness(&one.1)))
        });
        Ok(people.into_iter().map(|(_, one)| one).collect())
    }

    /// Counts other people's replies to `patch` and to its cover. Of each person, one header is
    /// read; `repliers` has the tallies of those.
    fn count_replies(
        &self,
        posting: &Posting,
        patch: &Member,
        repliers: &mut HashMap<Identity, usize>,
        tallies: &mut Tallies,
    ) -> Result<()> {
        let (research, graph) = (self.research, self.research.graph()?);
        let own = graph.head(patch.message.doc)?;
        let replies = posting.cover.iter().chain([patch]).flat_map(|member| &member.discussion);
        for &doc in research.budget.each_cheap(replies) {
            let head = graph.head(doc)?;
            if matches!(head.intent, Intent::Failure | Intent::Report | Intent::Ping)
                || head.sender.is(own.sender)
                || head.sender.is(own.author)
                || !self.is_in_time(research.index().row(doc)?.date)
            {
                continue;
            }
            let number = match repliers.get(&head.sender) {
                Some(&number) => number,
                None => {
                    let mail = research.snapshot.header_of(doc, research.budget)?.mail;
                    if mail.is_bot() {
                        continue;
                    }
                    *repliers.entry(head.sender).or_insert(tallies.number_of(&mail.sender))
                }
            };
            tallies.all[number].replies.insert(doc);
            tallies.all[number].takes_part(patch.message.doc, 1.0);
        }
        Ok(())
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
            docs.extend(research.to_read(revision, false)?);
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

fn finish(Tally { person, patches, trailers, replies, .. }: Tally) -> Contributor {
    let trailers = trailers.into_iter().map(|(name, titles)| (name, titles.len())).collect();
    Contributor { person, patches: patches.len(), trailers, replies: replies.len() }
}
