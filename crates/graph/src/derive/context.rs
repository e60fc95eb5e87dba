//! Reads facts for one batch of work, and caches what is asked for more than once.

use std::ops::Deref;
use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_metadata::{CiteKey, Row, ThreadId};

use super::Deriver;
use super::assemble::Thread;
use super::memo::Memo;
use super::shortlog::EntryCache;
use super::sources::SourceCache;
use super::unthreaded::Run;
use super::verdict::ClaimCache;
use crate::facts::{Facts, Key};
use crate::{Result, Threaded};

/// A line, or a link, that more mails than this have in common tells nothing about any of them.
pub(super) const MAX_HOLDERS: usize = 100;

/// A message.
#[derive(Debug)]
pub(super) struct Node {
    pub(super) doc: DocId,
    pub(super) row: Row,
    facts: Facts,
}

/// Orders mail by date. Ties go by cite key, since ids depend on the order of ingest.
pub(super) type Order = (u32, CiteKey);

/// The messages of one key, oldest first.
pub(super) type Holders = Arc<[(Order, DocId)]>;

impl Node {
    pub(super) fn order(&self) -> Order {
        (self.row.date, self.row.key)
    }

    /// Whether it is a person's cover or patch.
    pub(super) fn is_submission(&self) -> bool {
        (self.is_patch || self.row.is_cover) && !self.is_bot
    }
}

impl Deref for Node {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl Threaded for Arc<Node> {
    type Id = u64;

    fn id(&self) -> &u64 {
        &self.facts.id
    }

    fn other_ids(&self) -> &[u64] {
        &self.facts.other_ids
    }

    fn parent(&self) -> Option<&u64> {
        self.facts.parent.as_ref()
    }

    fn references(&self) -> &[u64] {
        &self.facts.references
    }
}

/// The cache that all batches share. It has the longest lists and what is made of them, which are
/// too costly to work out again in each batch.
#[derive(Default)]
pub(super) struct SharedCache {
    holders: Memo<Key, Holders>,
    pub(super) claims: ClaimCache,
}

pub(super) struct Context<'a> {
    pub(super) tiers: Deriver<'a>,
    pub(super) shared: &'a SharedCache,
    nodes: Memo<DocId, Arc<Node>>,
    threads: Memo<ThreadId, Arc<Thread>>,
    pub(super) runs: Memo<DocId, Arc<Run>>,
    pub(super) claims: ClaimCache,
    pub(super) sources: SourceCache,
    pub(super) shortlogs: EntryCache,
}

impl<'a> Context<'a> {
    pub(super) fn new(tiers: Deriver<'a>, shared: &'a SharedCache) -> Self {
        let (nodes, threads, runs, claims, sources, shortlogs) = Default::default();
        Self { tiers, shared, nodes, threads, runs, claims, sources, shortlogs }
    }

    pub(super) fn node(&self, doc: DocId) -> Result<Arc<Node>> {
        self.nodes.get_or(doc, || self.read(doc).map(Arc::new))
    }

    /// Like [`node`](Self::node), without the cache.
    pub(super) fn read(&self, doc: DocId) -> Result<Node> {
        Ok(Node { doc, row: self.tiers.metadata.row(doc)?, facts: self.tiers.graph.facts(doc)? })
    }

    pub(super) fn thread(&self, id: ThreadId) -> Result<Arc<Thread>> {
        self.threads.get_or(id, || {
            let docs = self.tiers.metadata.thread(id)?;
            let nodes = docs.iter().map(|id| self.node(DocId(id))).collect::<Result<_>>()?;
            Ok(Arc::new(Thread::assemble(id, nodes)))
        })
    }

    /// The live messages that have `key`, or `None` if there are more than `limit`.
    pub(super) fn up_to(&self, limit: usize, key: Key) -> Result<Option<Vec<DocId>>> {
        let mut docs = Vec::new();
        self.tiers.graph.each_holder(key, |id| {
            docs.extend(self.tiers.metadata.live().contains(id).then_some(DocId(id)));
            docs.len() <= limit
        })?;
        Ok(Some(docs).filter(|docs| docs.len() <= limit))
    }

    /// The live messages that have `key`, unless it is [commonplace](MAX_HOLDERS).
    pub(super) fn few(&self, key: Key) -> Result<Option<Vec<DocId>>> {
        self.up_to(MAX_HOLDERS, key)
    }

    /// The live messages that have any of `keys`, each once. Commonplace keys are passed over.
    pub(super) fn few_of_any(&self, keys: impl Iterator<Item = Key>) -> Result<Vec<DocId>> {
        let keys: Vec<Key> = keys.collect();
        self.tiers.graph.prefetch(keys.iter().copied());
        let mut docs: Vec<DocId> = Vec::new();
        for key in keys {
            docs.extend(self.few(key)?.unwrap_or_default());
        }
        docs.sort_unstable();
        docs.dedup();
        Ok(docs)
    }

    /// All live messages that have `key`.
    pub(super) fn holders(&self, key: Key) -> Result<Holders> {
        let sorted = |docs: Vec<DocId>| -> Result<Holders> {
            let with_order = |doc: DocId| Ok((self.tiers.metadata.date_and_key(doc)?, doc));
            let mut holders = docs.into_iter().map(with_order).collect::<Result<Vec<_>>>()?;
            holders.sort_unstable();
            Ok(holders.into())
        };
        match self.few(key)? {
            Some(docs) => sorted(docs),
            None => (self.shared.holders)
                .get_or(key, || sorted(self.up_to(usize::MAX, key)?.unwrap_or_default())),
        }
    }
}
