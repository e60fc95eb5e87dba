//! The series among a set of patches, by who must act next. No mail is read for that.

mod turn;
mod waits;

use klmcp_datadir::DocId;
use klmcp_graph::{Head, Intent};
use klmcp_metadata::CiteKey;
use klmcp_query_router::{Result, State};
use roaring::RoaringBitmap;

pub use turn::Turn;
pub use waits::{Wait, Waits};

use crate::Research;

/// The series that have any of a set of patches.
#[derive(Debug)]
#[non_exhaustive]
pub struct Queue {
    /// By turn, and then the latest first.
    pub rows: Vec<Queued>,
    /// How long the revisions that have those patches waited.
    pub waits: Waits,
}

/// One series, at its latest revision.
#[derive(Debug)]
#[non_exhaustive]
pub struct Queued {
    /// The cover or the first patch of that revision.
    pub lead: DocId,
    /// Its cite key.
    pub key: CiteKey,
    /// When it was sent.
    pub date: u32,
    /// Its version.
    pub version: u32,
    /// How many revisions the series has had.
    pub revisions: usize,
    /// Who must act next.
    pub turn: Turn,
    /// How many patches of it the archive has.
    pub patches: usize,
    /// How many of its patches the archive lacks.
    pub absent: usize,
    /// How many of its patches are waiting with a Reviewed-by or an Acked-by.
    pub reviewed: usize,
    /// The last reply by a person.
    pub last_reply: Option<DocId>,
    /// How many replies only ask for attention.
    pub pings: usize,
    /// How many errors and warnings robots have reported.
    pub failures: usize,
}

/// A reply to a revision.
struct Reply {
    doc: DocId,
    date: u32,
    head: Head,
    is_by_author: bool,
    /// The number of the patch that it is about, or 0 for the cover.
    index: u32,
}

impl Research<'_> {
    /// The series that have any of `patches`.
    pub fn queue(&self, patches: &RoaringBitmap) -> Result<Queue> {
        let graph = self.graph()?;
        let (mut firsts, mut placed) = (RoaringBitmap::new(), RoaringBitmap::new());
        let mut waits = waits::Tally::default();
        for id in self.budget.each_cheap(patches) {
            if placed.contains(id) {
                continue;
            }
            let Some(place) = graph.place(DocId(id))? else { continue };
            let Some(revision) = graph.revision(place.revision)? else { continue };
            placed.extend(revision.patches.iter().map(|patch| patch.doc.0));
            firsts.insert(revision.series.0);
            waits.add(self, place.revision, &revision)?;
        }
        let mut rows: Vec<Queued> = Vec::new();
        for first in firsts {
            self.memory.grow(2 * size_of::<Queued>())?;
            rows.extend(self.queued(&graph.series(DocId(first))?)?);
        }
        self.budget.check_time()?;
        rows.sort_unstable_by_key(|row| (row.turn, std::cmp::Reverse(row.date), row.key));
        Ok(Queue { rows, waits: waits.finish() })
    }

    /// The row of the series whose revisions have these `leads`.
    fn queued(&self, leads: &[DocId]) -> Result<Option<Queued>> {
        let graph = self.graph()?;
        let Some(&lead) = leads.last() else { return Ok(None) };
        let Some(revision) = graph.revision(lead)? else { return Ok(None) };
        let patches = self.patches_of(lead)?;
        let mut states: Vec<(u32, State)> = Vec::new();
        for patch in &patches {
            states.extend(graph.state(patch.doc)?.map(|state| (patch.index, state)));
        }
        if patches.is_empty() {
            states.extend(graph.verdict(lead)?.map(|verdict| (0, verdict.state)));
        }
        let replies = self.replies(lead, revision.cover.iter().chain(&patches))?;
        let count = |intent: Intent| replies.iter().filter(|it| it.head.intent == intent).count();
        let row = self.index().row(lead)?;
        Ok(Some(Queued {
            lead,
            key: row.key,
            date: row.date,
            version: revision.version,
            revisions: leads.len(),
            turn: Turn::of(&states, &replies),
            patches: patches.len(),
            absent: (revision.total as usize).saturating_sub(patches.len()),
            reviewed: states.iter().filter(|&&(_, state)| state == State::Reviewed).count(),
            last_reply: replies.iter().rfind(|it| !it.head.intent.is_automated()).map(|it| it.doc),
            pings: count(Intent::Ping),
            failures: count(Intent::Failure),
        }))
    }

    /// The replies to `members` of the revision `lead`, oldest first.
    fn replies<'m>(
        &self,
        lead: DocId,
        members: impl Iterator<Item = &'m klmcp_graph::Member>,
    ) -> Result<Vec<Reply>> {
        let graph = self.graph()?;
        let sender = graph.head(lead)?.sender;
        let mut replies: Vec<(CiteKey, Reply)> = Vec::new();
        for member in members.filter(|member| !member.replies.is_empty()) {
            let author = graph.head(member.doc)?.author;
            for &doc in self.budget.each_cheap(&member.replies) {
                let (head, row) = (graph.head(doc)?, self.index().row(doc)?);
                let is_by_author = head.sender.is(sender) || head.sender.is(author);
                replies.push((
                    row.key,
                    Reply { doc, date: row.date, head, is_by_author, index: member.index },
                ));
            }
        }
        replies.sort_unstable_by_key(|(key, reply)| (reply.date, *key));
        Ok(replies.into_iter().map(|(_, reply)| reply).collect())
    }
}
