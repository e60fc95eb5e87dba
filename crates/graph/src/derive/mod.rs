//! Derives the records from the facts.
//!
//! The unit of work is a *family*: the threads that are connected by any possible link. Whether two
//! mails may be linked depends on their two threads alone, and is symmetric, so a family is the same
//! from wherever it is explored. All choices between links are made inside it. What it takes from
//! outside (notices, mentions, commits and later patches) is found by key, and [`dirty`] knows which
//! threads each change can reach in that way.

mod assemble;
mod context;
mod dirty;
mod family;
mod link;
mod memo;
mod posting;
mod rewrite;
mod sources;
mod unthreaded;
mod verdict;
mod witness;

use std::path::Path;

use klmcp_datadir::DocId;
use klmcp_metadata::{Index, ThreadId};
use klmcp_trees::Trees;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use crate::record::Record;
use crate::storage::{Packed, RecordsWriter};
use crate::{Graph, Result};
use context::Context;

/// So many threads are explored at a time, which bounds the memory of the caches.
const BATCH_THREADS: usize = 2048;

/// What has changed since the records were last derived.
#[derive(Debug, Default)]
pub struct Changes {
    /// The messages that are new.
    pub added: RoaringBitmap,
    /// The other live messages whose rows may have changed.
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

impl Deriver<'_> {
    /// Writes the records that differ after `changes` to a new file at `path`.
    pub fn update(self, changes: &Changes, path: &Path) -> Result<()> {
        let mut writer = RecordsWriter::create(path)?;
        for doc in changes.removed.iter().map(DocId) {
            self.if_changed(doc, &Record::default())?.map(|gone| writer.add(gone)).transpose()?;
        }
        self.derive(dirty::threads(self, changes)?, writer)
    }

    /// Writes the records of all messages to a new file at `path`. The graph must have none yet.
    pub fn all(self, path: &Path) -> Result<()> {
        self.derive(self.threads_of(self.metadata.live())?, RecordsWriter::create(path)?)
    }

    fn derive(self, mut waiting: RoaringBitmap, mut writer: RecordsWriter) -> Result<()> {
        let mut done = RoaringBitmap::new();
        let giants = context::Giants::default();
        while !waiting.is_empty() {
            let context = Context::new(self, &giants);
            let families = family::explore(&context, waiting.iter().take(BATCH_THREADS).collect())?;
            let derived = families.par_iter().map(|family| {
                let mut packed = Vec::new();
                for (doc, record) in family.records(&context)? {
                    packed.extend(self.if_changed(doc, &record)?);
                }
                Ok((packed, family.former_relatives(self)?))
            });
            for (packed, relatives) in derived.collect::<Result<Vec<_>>>()? {
                packed.into_iter().try_for_each(|record| writer.add(record))?;
                waiting.extend(relatives.into_iter().map(|thread| thread.0));
            }
            done.extend(families.iter().flat_map(|family| family.thread_ids()).map(|id| id.0));
            waiting -= &done;
        }
        Ok(writer.finish()?)
    }

    fn if_changed(self, doc: DocId, record: &Record) -> Result<Option<Packed>> {
        let stored = self.graph.find(doc)?.map_or(&[][..], |(_, bytes)| bytes);
        Ok(Some(Packed::new(doc, record)).filter(|packed| packed.bytes != stored))
    }

    fn threads_of(self, docs: &RoaringBitmap) -> Result<RoaringBitmap> {
        docs.iter().map(|id| Ok(self.thread_of(DocId(id))?.0)).collect()
    }

    fn thread_of(self, doc: DocId) -> Result<ThreadId> {
        Ok(self.metadata.row(doc)?.thread)
    }
}
