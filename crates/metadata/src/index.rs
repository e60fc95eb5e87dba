//! All segments together, with their overlays applied.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use klmcp_datadir::{DocId, OpenFiles, RecordId};
use roaring::{MultiOps, RoaringBitmap};

use crate::segment::Segment;
use crate::{CiteKey, Error, Result, Row, Term, ThreadId};

/// About this many rows of the thread column are scanned in the time of one dictionary look-up.
const ROWS_PER_LOOKUP: u64 = 100;

/// The metadata tier as of one set of segment files. The default is the empty tier.
#[derive(Default)]
pub struct Index {
    pub(crate) segments: Vec<Arc<Segment>>,
    live: RoaringBitmap,
    /// The ids that have an amendment, so that their column values are stale.
    pub(crate) amended: RoaringBitmap,
}

impl Index {
    /// Opens index files, oldest first.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        Self::open_among(paths, &OpenFiles::default())
    }

    /// Like [`open`](Self::open), but shares the `files` that are open already.
    pub fn open_among(paths: &[PathBuf], files: &OpenFiles) -> Result<Self> {
        let mut index = Self::default();
        for path in paths {
            let segment = files.get(path, Segment::open)?;
            if segment.ids.start != index.next_id() {
                let reason = "its rows do not follow on from the segment before";
                return Err(segment.key.unchecked().corrupt(reason).into());
            }
            index.live.insert_range(segment.ids.clone());
            index.live -= segment.tombstones.iter().collect::<RoaringBitmap>();
            index.amended |= &segment.amendments.ids;
            index.segments.push(segment);
        }
        Ok(index)
    }

    /// Every message that is shown: those without a tombstone.
    pub fn live(&self) -> &RoaringBitmap {
        &self.live
    }

    /// The first damage that any read has found.
    pub fn damage(&self) -> Option<klmcp_datadir::Error> {
        self.segments.iter().find_map(|segment| segment.key.unchecked().damage())
    }

    /// The row of a message.
    pub fn row(&self, doc: DocId) -> Result<Row> {
        let row = self.segment_of(doc)?.row(doc.0)?;
        if !self.amended.contains(doc.0) {
            return Ok(row);
        }
        let amendment =
            self.segments.iter().rev().find_map(|segment| segment.amendments.get(doc.0));
        Ok(amendment.map_or(row, |amendment| amendment.apply(row)))
    }

    /// The date and the cite key in the [row](Self::row) of a message, which are quicker to read alone.
    pub fn date_and_key(&self, doc: DocId) -> Result<(u32, CiteKey)> {
        let segment: &Segment = self.segment_of(doc)?;
        let slot: usize = segment.slot(doc.0);
        Ok((*segment.date.get(slot)?, CiteKey(*segment.key.get(slot)?)))
    }

    /// Likewise, its thread.
    pub fn thread_of(&self, doc: DocId) -> Result<ThreadId> {
        if self.amended.contains(doc.0) {
            return Ok(self.row(doc)?.thread);
        }
        let segment: &Segment = self.segment_of(doc)?;
        Ok(ThreadId(*segment.thread.get(segment.slot(doc.0))?))
    }

    fn segment_of(&self, doc: DocId) -> Result<&Segment> {
        let before = self.segments.partition_point(|segment| segment.ids.end <= doc.0);
        Ok(self.segments.get(before).ok_or(Error::NoSuchMessage(doc))?)
    }

    /// Every copy of a message, the shown one first.
    pub fn copies(&self, doc: DocId) -> Result<Vec<RecordId>> {
        let mut records: Vec<RecordId> = vec![self.row(doc)?.record];
        for copies in
            self.segments.iter().filter(|later| later.ids.end > doc.0).map(|it| &it.copies)
        {
            for at in copies.partition_point(|&[id, _]| id < doc.0)?..copies.len() {
                match *copies.get(at)? {
                    [id, record] if id == doc.0 => records.push(RecordId(record)),
                    _ => break,
                }
            }
        }
        Ok(records)
    }

    /// The messages of a thread.
    pub fn thread(&self, thread: ThreadId) -> Result<RoaringBitmap> {
        Ok(self.with_key(Term::thread(thread).as_bytes())? & &self.live)
    }

    /// All messages of every thread that holds one of `docs`.
    pub fn whole_threads(&self, docs: &RoaringBitmap) -> Result<RoaringBitmap> {
        let mut threads = RoaringBitmap::new();
        self.each_thread(docs, |_, thread| threads.extend([thread.0]))?;
        if threads.len() * ROWS_PER_LOOKUP * (self.segments.len() as u64) < self.live.len() {
            return threads.iter().map(|thread| self.thread(ThreadId(thread))).union();
        }
        let mut members = RoaringBitmap::new();
        self.each_thread(&self.live, |id, thread| {
            if threads.contains(thread.0) {
                members.insert(id);
            }
        })?;
        Ok(members)
    }

    fn each_thread(
        &self,
        docs: &RoaringBitmap,
        mut visit: impl FnMut(u32, ThreadId),
    ) -> Result<()> {
        let current = docs - &self.amended;
        for segment in &self.segments {
            for id in current.range(segment.ids.clone()) {
                visit(id, ThreadId(*segment.thread.get(segment.slot(id))?));
            }
        }
        let mut amended = docs & &self.amended;
        for Segment { amendments, .. } in self.segments.iter().rev().map(Arc::as_ref) {
            amendments.of(&amended).for_each(|row| visit(row.id, ThreadId(row.thread)));
            amended -= &amendments.ids;
        }
        Ok(())
    }

    pub(crate) fn next_id(&self) -> u32 {
        self.segments.last().map_or(0, |last| last.ids.end)
    }

    /// The postings of one key, including removed messages.
    pub(crate) fn with_key(&self, key: &[u8]) -> Result<RoaringBitmap> {
        let mut docs = RoaringBitmap::new();
        for segment in &self.segments {
            let Some(postings) = segment.terms.get(key)? else { continue };
            docs |= postings.to_bitmap()?;
        }
        Ok(docs)
    }

    /// The postings of the keys that start with `prefix` and are `wanted`, removed messages too.
    pub(crate) fn with_prefix(
        &self,
        prefix: &[u8],
        wanted: impl Fn(&[u8]) -> bool,
    ) -> Result<RoaringBitmap> {
        let mut lists: Vec<klmcp_datadir::Postings<'_>> = Vec::new();
        for segment in &self.segments {
            segment.terms.scan(prefix, |key, postings| {
                lists.extend(wanted(key).then_some(postings));
                Ok(())
            })?;
        }
        Ok(lists.iter().map(klmcp_datadir::Postings::to_bitmap).union()?)
    }

    pub(crate) fn keys_with_prefix(&self, prefix: &[u8]) -> Result<BTreeSet<Vec<u8>>> {
        let mut keys: BTreeSet<Vec<u8>> = BTreeSet::new();
        for segment in &self.segments {
            segment.terms.scan(prefix, |key, _| {
                keys.insert(key.to_vec());
                Ok(())
            })?;
        }
        Ok(keys)
    }
}
