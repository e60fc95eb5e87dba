//! Builds one new segment in memory, on top of the existing ones.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;
use klmcp_datadir::{DocId, FileWriter, RecordId, TermsWriter};
use roaring::RoaringBitmap;

use crate::columns::Columns;
use crate::layout::{FORMAT, Header};
use crate::parquet_file::{self, Message, Record};
use crate::term::{Field, KeyList};
use crate::{Entry, Error, Index, Kind, Result, Row, Term, ThreadId, paths, people};

/// Adds messages, and facts about old or new messages. Its look-ups cover the earlier segments as
/// well as its own contents.
pub struct SegmentWriter {
    base: Index,
    columns: Columns,
    records: Vec<Record>,
    /// Ids are in insertion order, so a list may be unsorted and have duplicates.
    postings: HashMap<Box<[u8]>, Vec<u32>>,
}

impl SegmentWriter {
    /// Starts the segment that follows those of `base`.
    pub fn new(base: Index) -> Self {
        let next_thread: u32 = base.segments.last().map_or(0, |last| last.next_thread);
        let header = Header { first_id: base.next_id(), next_thread };
        let columns = Columns { header, ..Columns::default() };
        Self { base, columns, records: Vec::new(), postings: HashMap::default() }
    }

    /// The live messages that hold `term`.
    pub fn all_with(&self, term: Term) -> Result<RoaringBitmap> {
        let mut docs = self.base.with_key(term.as_bytes())? & self.base.live();
        docs.extend(self.own_postings(term));
        Ok(docs - &self.columns.tombstones)
    }

    /// Any one live message that holds `term`. It tries this segment first, to avoid a full read.
    pub fn any_with(&self, term: Term) -> Result<Option<DocId>> {
        let own =
            self.own_postings(term).iter().rev().find(|&&id| !self.columns.tombstones.contains(id));
        Ok(match own {
            Some(&id) => Some(DocId(id)),
            None => self.all_with(term)?.max().map(DocId),
        })
    }

    /// The current row of a message.
    pub fn row(&self, doc: DocId) -> Result<Row> {
        match (self.slot(doc), self.columns.amended.get(&doc.0)) {
            (Some(slot), _) => Ok(self.columns.rows[slot]),
            (None, Some(row)) => Ok(*row),
            (None, None) => self.base.row(doc),
        }
    }

    /// Every copy of a message, the shown one first.
    pub fn copies(&self, doc: DocId) -> Result<Vec<RecordId>> {
        let mut records: Vec<RecordId> = match self.slot(doc) {
            Some(slot) => vec![self.columns.rows[slot].record],
            None => self.base.copies(doc)?,
        };
        let own = self.columns.copies.range([doc.0, 0]..=[doc.0, u32::MAX]);
        records.extend(own.map(|&[_, record]| RecordId(record)));
        Ok(records)
    }

    /// A thread that has no messages yet. There are never more threads than messages.
    pub fn new_thread(&mut self) -> ThreadId {
        self.columns.header.next_thread += 1;
        ThreadId(self.columns.header.next_thread - 1)
    }

    /// Adds a message, shown as the copy `record` from which `entry` was made.
    pub fn add(&mut self, entry: Entry, record: RecordId, thread: ThreadId) -> Result<DocId> {
        let id = self.columns.header.first_id.checked_add(self.columns.rows.len() as u32);
        let doc = DocId(id.filter(|&id| id < u32::MAX).ok_or(Error::OutOfIds)?);
        let Entry { key, rank, date, received, size, is_cover, .. } = entry;
        self.columns.rows.push(Row { key, record, rank, date, received, size, thread, is_cover });
        self.post(doc, entry.shown_keys.iter().chain(entry.copy_keys.iter()));
        self.post(doc, [Term::thread(thread).as_bytes()]);
        self.records.push(entry.record);
        Ok(doc)
    }

    /// Gives a message the list, recipients, references, time and size of another copy.
    pub fn add_copy(&mut self, doc: DocId, entry: Entry, record: RecordId) -> Result<()> {
        self.amend(doc, |row| {
            row.received = row.received.min(entry.received);
            row.size = row.size.min(entry.size);
        })?;
        self.columns.copies.insert([doc.0, record.0]);
        self.post(doc, entry.copy_keys.iter());
        if let Some(slot) = self.slot(doc) {
            self.records[slot].add_copy(entry.record);
        }
        Ok(())
    }

    /// Indexes one more term for a message.
    pub fn add_term(&mut self, doc: DocId, term: Term) {
        self.post(doc, [term.as_bytes()]);
    }

    /// Moves every message of the thread `from` into the thread `to`.
    pub fn merge_threads(&mut self, from: ThreadId, to: ThreadId) -> Result<()> {
        for doc in self.all_with(Term::thread(from))?.iter().map(DocId) {
            self.amend(doc, |row| row.thread = to)?;
            self.post(doc, [Term::thread(to).as_bytes()]);
        }
        Ok(())
    }

    /// Marks a message as the cover letter of a patch that touches `files`.
    pub fn add_to_cover(&mut self, doc: DocId, files: &[String]) -> Result<()> {
        self.amend(doc, |row| row.is_cover = true)?;
        let mut keys = KeyList::default();
        keys.push(Field::Kind, &[Kind::Cover.name()]);
        files.iter().for_each(|file| paths::push_keys(file, &mut keys));
        self.post(doc, keys.iter());
        if let Some(slot) = self.slot(doc) {
            self.records[slot].files.extend(files.iter().cloned());
        }
        Ok(())
    }

    /// Hides a message for good. Its id is never used again.
    pub fn remove(&mut self, doc: DocId) {
        self.columns.tombstones.insert(doc.0);
    }

    /// Writes the segment's two files.
    pub fn finish(mut self, index_path: &Path, parquet_path: &Path) -> Result<()> {
        let postings: HashMap<Box<[u8]>, Vec<u32>> = std::mem::take(&mut self.postings);
        let messages: Vec<Message<'_>> = (self.columns.header.first_id..=u32::MAX)
            .zip(self.columns.rows.iter().zip(&self.records))
            .filter(|(id, _)| !self.columns.tombstones.contains(*id))
            .map(|(id, (row, record))| (id, row, record))
            .collect();
        let (index, parquet) = rayon::join(
            || self.write_index(index_path, postings),
            || parquet_file::write(parquet_path, &messages),
        );
        index.and(parquet)
    }

    fn write_index(&self, path: &Path, postings: HashMap<Box<[u8]>, Vec<u32>>) -> Result<()> {
        let mut file = FileWriter::create(path, FORMAT)?;
        self.columns.write(&mut file)?;
        let directory: BTreeSet<Vec<u8>> = people::directory(postings.keys().map(AsRef::as_ref));
        let directory = directory.into_iter().map(|key| (key.into_boxed_slice(), Vec::new()));
        let mut postings: Vec<(Box<[u8]>, Vec<u32>)> =
            postings.into_iter().chain(directory).collect();
        postings.sort_unstable_by(|(one, _), (other, _)| one.cmp(other));
        let mut terms = TermsWriter::new(&mut file);
        for (key, mut ids) in postings {
            ids.sort_unstable();
            ids.dedup();
            terms.insert(&key, &ids)?;
        }
        terms.finish("terms")?;
        Ok(file.finish()?)
    }

    /// Where in this segment a message is, unless it belongs to an earlier one.
    fn slot(&self, doc: DocId) -> Option<usize> {
        let slot = doc.0.checked_sub(self.columns.header.first_id)? as usize;
        (slot < self.columns.rows.len()).then_some(slot)
    }

    fn own_postings(&self, term: Term) -> &[u32] {
        self.postings.get(term.as_bytes()).map_or(&[], Vec::as_slice)
    }

    fn post<'a>(&mut self, doc: DocId, keys: impl IntoIterator<Item = &'a [u8]>) {
        if doc.0 < self.columns.header.first_id {
            self.columns.overlaid.insert(doc.0);
        }
        for key in keys {
            match self.postings.get_mut(key) {
                Some(ids) if ids.last() == Some(&doc.0) => {}
                Some(ids) => ids.push(doc.0),
                None => drop(self.postings.insert(key.into(), vec![doc.0])),
            }
        }
    }

    fn amend(&mut self, doc: DocId, change: impl FnOnce(&mut Row)) -> Result<()> {
        let before = self.row(doc)?;
        let mut row = before;
        change(&mut row);
        match self.slot(doc) {
            Some(slot) => self.columns.rows[slot] = row,
            None if row != before => drop(self.columns.amended.insert(doc.0, row)),
            None => {}
        }
        Ok(())
    }
}
