//! Explores families of threads, and makes the records of all their mail.

use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::Deriver;
use super::assemble::Thread;
use super::context::Context;
use super::link::{AllSeries, Apart, Lineages, PatchRef, Ties, ties_of};
use super::posting::{Part, Posting};
use super::{shipping, verdict};
use crate::forest::leader;
use crate::record::Record;
use crate::{Member, Place, Result, Revision};

/// The threads that possible links connect.
pub(super) struct Family(Vec<(Arc<Thread>, Ties)>);

/// The families of the threads `seeds`.
pub(super) fn explore(context: &Context<'_>, seeds: RoaringBitmap) -> Result<Vec<Family>> {
    let mut found: Vec<(Arc<Thread>, Ties)> = Vec::new();
    let mut frontier: Vec<u32> = seeds.iter().collect();
    let mut seen = seeds;
    while !frontier.is_empty() {
        let visit = |&id: &u32| {
            let thread = context.thread(ThreadId(id))?;
            ties_of(context, &thread).map(|ties| (thread, ties))
        };
        let visited: Vec<_> = frontier.par_iter().map(visit).collect::<Result<_>>()?;
        let linked = visited.iter().flat_map(|(_, ties)| &ties.threads);
        frontier = linked.map(|thread| thread.0).filter(|&id| seen.insert(id)).collect();
        found.extend(visited);
    }

    let number: HashMap<ThreadId, usize> = found.iter().map(|it| it.0.id).zip(0..).collect();
    let mut leaders: Vec<usize> = (0..found.len()).collect();
    for (at, (_, ties)) in found.iter().enumerate() {
        for other in ties.threads.iter().filter_map(|thread| number.get(thread)) {
            let root = leader(&mut leaders, at);
            let other = leader(&mut leaders, *other);
            leaders[other] = root;
        }
    }
    let mut families: Vec<Family> = found.iter().map(|_| Family(Vec::new())).collect();
    for (at, thread) in found.into_iter().enumerate() {
        families[leader(&mut leaders, at)].0.push(thread);
    }
    families.retain(|family| !family.0.is_empty());
    Ok(families)
}

impl Family {
    pub(super) fn thread_ids(&self) -> impl Iterator<Item = ThreadId> {
        self.threads().map(|thread| thread.id)
    }

    pub(super) fn threads(&self) -> impl Iterator<Item = &Thread> {
        self.0.iter().map(|(thread, _)| &**thread)
    }

    /// The threads that were in one family with any of these when they were last derived. A link
    /// to them may have ended.
    pub(super) fn former_relatives(&self, tiers: Deriver<'_>) -> Result<Vec<ThreadId>> {
        let nodes = self.threads().flat_map(|thread| &thread.nodes);
        let leads = nodes.filter(|node| node.is_submission() || node.is_offer() || !node.is_reply);
        former_relatives(tiers, leads.map(|node| node.doc))
    }

    /// A record for each of its messages.
    pub(super) fn records(&self, context: &Context<'_>) -> Result<HashMap<DocId, Record>> {
        let nodes = self.threads().flat_map(|thread| &thread.nodes);
        let mut records: HashMap<DocId, Record> =
            nodes.map(|it| (it.doc, Record::default())).collect();
        self.judge(context, &mut records)?;
        shipping::label(
            context,
            self.0.iter().flat_map(|(thread, _)| &thread.nodes),
            &mut records,
        )?;
        Ok(records)
    }

    /// Puts the revisions and the verdicts into `records`.
    fn judge(&self, context: &Context<'_>, records: &mut HashMap<DocId, Record>) -> Result<()> {
        let parts = self.threads().flat_map(|thread| &thread.postings);
        let mut postings = parts.map(|part| context.whole(part)).collect::<Result<Vec<_>>>()?;
        postings.sort_unstable_by_key(|posting| posting.order());
        postings.dedup_by_key(|posting| posting.lead.doc);
        let formal = postings.len();
        postings.extend(self.threads().flat_map(|thread| &thread.offers).cloned());
        if postings.is_empty() {
            return Ok(());
        }
        postings[formal..].sort_unstable_by_key(|offer| offer.order());

        let mut place: HashMap<DocId, PatchRef> = HashMap::default();
        for (number, posting) in postings.iter().enumerate() {
            place.extend(posting.cover.iter().map(|cover| (cover.node.doc, (number, 0))));
            place.extend((0..).zip(&posting.patches).map(|(at, it)| (it.node.doc, (number, at))));
        }
        let ties = || self.0.iter().map(|(_, ties)| ties);
        let series = AllSeries::new(&postings, &place, ties(), &Apart::default());
        let lineages = Lineages::new(&series, &place, ties());
        if self.0.len() > 1 {
            let leads: Vec<DocId> = postings[..formal].iter().map(|one| one.lead.doc).collect();
            if let Some(&head) = leads.first() {
                for &lead in &leads {
                    records.entry(lead).or_default().upkeep.family_head = Some(head);
                }
                records.entry(head).or_default().family = leads;
            }
        }
        let linked = verdict::Linked { series: &series, lineages: &lineages, formal };
        let apart: Apart = verdict::judge(context, self, &linked, records)?;
        // The verdicts can show that two linked patches became different commits. Link again without them.
        let series = if apart.is_empty() {
            series
        } else {
            AllSeries::new(&postings, &place, ties(), &apart)
        };
        record_revisions(&series, formal, records);
        Ok(())
    }
}

/// The threads that were in one family with any of `docs` when they were last derived.
pub(super) fn former_relatives(
    tiers: Deriver<'_>,
    docs: impl Iterator<Item = DocId>,
) -> Result<Vec<ThreadId>> {
    let mut heads = RoaringBitmap::new();
    for doc in docs {
        heads.extend(tiers.graph.upkeep(doc)?.family_head.map(|head| head.0));
    }
    let mut threads = Vec::new();
    for head in heads {
        for lead in tiers.graph.record(DocId(head))?.family {
            // The record of a posting names the other threads that it has parts in.
            let revision = tiers.graph.revision(lead)?;
            let members = revision.iter().flat_map(Revision::members).map(|member| member.doc);
            for doc in members.filter(|doc| tiers.metadata.live().contains(doc.0)) {
                threads.push(tiers.metadata.thread_of(doc)?);
            }
        }
    }
    Ok(threads)
}

/// Records the first `formal` postings of `series`, and the place of all their mail.
fn record_revisions(series: &AllSeries<'_>, formal: usize, records: &mut HashMap<DocId, Record>) {
    let lead = |number: usize| series.postings[number].lead.doc;
    let member = |Part { node, index, replies, .. }: &Part| Member {
        doc: node.doc,
        index: *index,
        replies: replies.iter().map(|reply| reply.node.doc).collect(),
    };
    for numbers in series.series.iter().filter(|numbers| numbers[0] < formal) {
        for &number in numbers {
            let Posting { cover, patches, version, total, .. } = &*series.postings[number];
            let revision = Revision {
                cover: cover.as_ref().map(member),
                patches: patches.iter().map(member).collect(),
                version: *version,
                total: *total,
                amends: series.amends[number].map(lead),
                series: lead(numbers[0]),
                link: series.best_link[number].map(|(link, other)| (link, lead(other))),
                revises: series.revises[number].map(lead),
            };
            for member in revision.members() {
                let place = Some(Place { revision: lead(number), member: member.doc });
                for &doc in member.replies.iter().chain([&member.doc]) {
                    records.entry(doc).or_default().place = place;
                }
            }
            records.entry(lead(number)).or_default().revision = Some(revision);
        }
        if numbers.len() > 1 {
            records.entry(lead(numbers[0])).or_default().series =
                numbers.iter().copied().map(lead).collect();
        }
    }
}
