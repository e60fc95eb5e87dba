//! Derives the records from the facts.
//!
//! The unit of work is a *family*: the threads that are connected by any possible link. Whether two
//! mails may be linked depends on their two threads alone, and is symmetric, so a family is the same
//! from wherever it is explored. All choices between links are made inside it. What it takes from
//! outside (notices, mentions, commits and later patches) is found by key, and [`dirty`] knows which
//! threads each change can reach in that way.

mod assemble;
mod bug;
mod context;
mod dirty;
mod family;
mod link;
mod memo;
mod posting;
mod rewrite;
mod rival;
mod shipping;
mod shortlog;
mod sources;
mod unthreaded;
mod verdict;
mod witness;

use std::path::PathBuf;

use klmcp_datadir::DocId;
use klmcp_metadata::Index;
use klmcp_trees::Trees;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use crate::facts::Key;
use crate::record::Record;
use crate::storage::{Packed, RecordsWriter};
use crate::{Graph, Result};
use bug::DirtyBugs;
use context::{Context, SharedCache};
use family::Family;

/// So many threads are explored at a time, which bounds the memory of the caches.
const BATCH_THREADS: usize = 2048;

/// What has changed since the records were last derived.
#[derive(Debug, Default)]
pub struct Changes {
    /// The messages that are new.
    pub added: RoaringBitmap,
    /// The other live messages that have moved to another thread, or have become covers or ceased to be.
    pub amended: RoaringBitmap,
    /// The messages that are no longer live. Their facts must still be there.
    pub removed: RoaringBitmap,
    /// The numbers of the commits that have joined or left a tree.
    pub commits: RoaringBitmap,
}

/// The tiers that records are derived from, as they are after the changes.
#[derive(Clone, Copy)]
pub struct Deriver<'a> {
    /// The facts of all messages, and the records so far.
    pub graph: &'a Graph,
    /// Which messages are live, and their dates and threads.
    pub metadata: &'a Index,
    /// The git trees.
    pub trees: &'a Trees,
}

/// Where the new records go: a file for each round of deriving that changes any. Only the first is
/// always written.
pub type Outputs = [PathBuf; 3];

/// What a round of deriving patches leaves for later rounds to look at.
#[derive(Default)]
struct Pending {
    bugs: DirtyBugs,
    /// The spots of the patches that are or were applied, and whose records have changed.
    spots: Vec<Key>,
}

impl Pending {
    fn append(&mut self, mut other: Self) {
        self.bugs.append(other.bugs);
        self.spots.append(&mut other.spots);
    }
}

impl Deriver<'_> {
    /// Writes the records that differ after `changes` to new files, and returns those.
    pub fn update<'p>(self, changes: &Changes, outputs: &'p Outputs) -> Result<&'p [PathBuf]> {
        let mut writer = RecordsWriter::create(&outputs[0])?;
        let (shared, mut pending) = (SharedCache::default(), Pending::default());
        let context = Context::new(self, &shared);
        for doc in changes.removed.iter().map(DocId) {
            if let Some(gone) = self.if_changed(doc, &Record::default())? {
                writer.add(gone)?;
            }
            let node = context.read(doc)?;
            pending.bugs.follow(&node);
            pending.spots.extend(node.spot_keys());
        }
        for numbers in changes.commits.iter().collect::<Vec<_>>().chunks(dirty::BATCH_COMMITS) {
            self.trees.numbered(numbers)?.iter().for_each(|it| pending.bugs.follow_commit(it));
        }
        let changed = &changes.added | &changes.amended;
        // While the archive has no other mail, there is nothing else to reach.
        let changed = Some(&changed).filter(|changed| !self.metadata.live().is_subset(changed));
        let threads = dirty::threads(self, changes)?;
        pending.append(self.patches(threads, changed, writer)?);
        self.later_rounds(pending, outputs)
    }

    /// Writes the records of all messages to new files, and returns those. The graph must have no
    /// records yet.
    pub fn all(self, outputs: &Outputs) -> Result<&[PathBuf]> {
        let threads = self.threads_of(self.metadata.live())?;
        let pending = self.patches(threads, None, RecordsWriter::create(&outputs[0])?)?;
        self.later_rounds(pending, outputs)
    }

    /// Derives the families of the `waiting` threads. `changed` has the mail that is new or amended,
    /// unless all is.
    fn patches(
        self,
        mut waiting: RoaringBitmap,
        changed: Option<&RoaringBitmap>,
        mut writer: RecordsWriter,
    ) -> Result<Pending> {
        let (shared, mut done, mut pending) =
            (SharedCache::default(), RoaringBitmap::new(), Pending::default());
        while !waiting.is_empty() {
            let context = Context::new(self, &shared);
            let families = family::explore(&context, waiting.iter().take(BATCH_THREADS).collect())?;
            let derived = families.par_iter().map(|family| {
                Ok((self.family(&context, family, changed)?, family.former_relatives(self)?))
            });
            for ((packed, own), relatives) in derived.collect::<Result<Vec<_>>>()? {
                packed.into_iter().try_for_each(|record| writer.add(record))?;
                pending.append(own);
                waiting.extend(relatives.into_iter().map(|thread| thread.0));
            }
            done.extend(families.iter().flat_map(|family| family.thread_ids()).map(|id| id.0));
            waiting -= &done;
        }
        writer.finish()?;
        Ok(pending)
    }

    /// The records of `family` that differ from those stored. What they say of bugs stays as it is.
    fn family(
        self,
        context: &Context<'_>,
        family: &Family,
        changed: Option<&RoaringBitmap>,
    ) -> Result<(Vec<Packed>, Pending)> {
        let (mut packed, mut pending) = (Vec::new(), Pending::default());
        let mut records = family.records(context)?;
        for node in family.threads().flat_map(|thread| &thread.nodes) {
            let (upkeep, reported) = self.graph.upkeep_and_reported(node.doc)?;
            let record = Record { reported, ..records.remove(&node.doc).unwrap_or_default() };
            pending.bugs.visit(context, node, record.reported.report.is_some())?;
            let new = self.if_changed(node.doc, &record)?;
            if new.is_some() && (upkeep.is_surely_applied || record.upkeep.is_surely_applied) {
                pending.spots.extend(node.spot_keys());
            }
            if changed.is_some_and(|changed| new.is_some() || changed.contains(node.doc.0)) {
                pending.bugs.follow(node);
            }
            packed.extend(new);
        }
        Ok((packed, pending))
    }

    /// Derives what rests on the verdicts in the first of `outputs`: the patches that others have
    /// [overtaken](rival), and then the bugs.
    fn later_rounds(self, pending: Pending, outputs: &Outputs) -> Result<&[PathBuf]> {
        let Pending { mut bugs, spots } = pending;
        let (mut graph, mut written) = (self.graph.with_records(&outputs[0])?, 1);
        let tiers = Deriver { graph: &graph, ..self };
        let threads = dirty::by_rivals(tiers, spots, &mut bugs)?;
        if !threads.is_empty() {
            let writer = RecordsWriter::create(&outputs[written])?;
            bugs.append(tiers.patches(threads, Some(&RoaringBitmap::new()), writer)?.bugs);
            graph = graph.with_records(&outputs[written])?;
            written += 1;
        }
        let packed = bug::derive(Deriver { graph: &graph, ..self }, bugs)?;
        if !packed.is_empty() {
            let mut writer = RecordsWriter::create(&outputs[written])?;
            packed.into_iter().try_for_each(|record| writer.add(record))?;
            writer.finish()?;
            written += 1;
        }
        Ok(&outputs[..written])
    }

    fn if_changed(self, doc: DocId, record: &Record) -> Result<Option<Packed>> {
        let stored = self.graph.find(doc)?.map_or(&[][..], |(_, bytes)| bytes);
        Ok(Some(Packed::new(doc, record)).filter(|packed| packed.bytes != stored))
    }

    fn threads_of(self, docs: &RoaringBitmap) -> Result<RoaringBitmap> {
        docs.iter().map(|id| Ok(self.metadata.thread_of(DocId(id))?.0)).collect()
    }
}
