//! Builds one segment of each tier from parsed copies. Ingest and reindex share it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use klmcp_datadir::{DocId, RecordId, Tier, Writer};
use klmcp_graph::FactsWriter;
use klmcp_mail::{EXTRACTION_VERSION, Mail};
use klmcp_metadata::{CiteKey, Term, ThreadId};
use klmcp_store::{Removals, Store, StoredCopy};
use roaring::RoaringBitmap;

use crate::parsed::Parsed;
use crate::text_tiers::TextTiers;
use crate::withdrawn::Withdrawn;
use crate::{Report, Result, cover, cut};

/// How many messages are parsed at a time when they are indexed anew.
const REBUILD_BATCH: usize = 256;

pub(crate) struct Indexer {
    metadata: klmcp_metadata::SegmentWriter,
    index_path: PathBuf,
    parquet_path: PathBuf,
    text: TextTiers,
    facts: FactsWriter,
    facts_path: PathBuf,
    /// Messages to index again from their copies. Like `late_covers`, this needs to read the store,
    /// and so waits until the store's new segment is complete.
    outdated: RoaringBitmap,
    /// Each cover that arrived after one of its patches, with that patch.
    late_covers: Vec<(DocId, RecordId)>,
    /// The Message-IDs that several messages share. One of them may be a truncated copy.
    shared_ids: BTreeSet<String>,
    copies: usize,
    bytes: usize,
}

impl Indexer {
    pub(crate) fn new(writer: &mut Writer) -> Result<Self> {
        let earlier = writer.paths(Tier::Metadata, klmcp_metadata::EXTENSION);
        let version: &mut u32 = &mut writer.pending().extraction_version;
        *version =
            if earlier.is_empty() { EXTRACTION_VERSION } else { EXTRACTION_VERSION.min(*version) };
        let earlier = klmcp_metadata::Index::open(&earlier)?;
        let first = DocId(earlier.segment_ids().last().map_or(0, |ids| ids.end));
        let facts_path = writer.new_file(Tier::Graph, klmcp_graph::FACTS_EXTENSION);
        Ok(Self {
            facts: FactsWriter::create(&facts_path, first)?,
            facts_path,
            metadata: klmcp_metadata::SegmentWriter::new(earlier),
            index_path: writer.new_file(Tier::Metadata, klmcp_metadata::EXTENSION),
            parquet_path: writer.new_file(Tier::Metadata, klmcp_metadata::PARQUET_EXTENSION),
            text: TextTiers::new(writer)?,
            outdated: RoaringBitmap::new(),
            late_covers: Vec::new(),
            shared_ids: BTreeSet::new(),
            copies: 0,
            bytes: 0,
        })
    }

    /// Whether the segment has reached the size that bounds our memory.
    pub(crate) fn is_full(&self, max_copies: usize) -> bool {
        /// Twice the mean size of a mail, so that this limit binds only where mail is large.
        const BYTES_PER_COPY: usize = 20 << 10;
        self.copies >= max_copies || self.bytes >= max_copies.saturating_mul(BYTES_PER_COPY)
    }

    /// Indexes copies that were never indexed before, and counts them in `report`.
    pub(crate) fn add(
        &mut self,
        copies: Vec<(RecordId, Parsed)>,
        report: &mut Report,
    ) -> Result<()> {
        for (_, parsed) in &copies {
            self.copies += 1;
            self.bytes += parsed.bytes;
            for defect in &parsed.mail.defects {
                *report.defects.entry(defect.name()).or_default() += 1;
            }
        }
        report.messages += self.index(copies)?;
        Ok(())
    }

    /// The shown copy of the message that `parsed` is a further copy of, if it is one.
    pub(crate) fn shown_copy(&self, parsed: &Parsed) -> Result<Option<RecordId>> {
        let doc = self.metadata.any_with(Term::key(parsed.entry.key()))?;
        Ok(doc.map(|doc| self.metadata.row(doc)).transpose()?.map(|row| row.record))
    }

    /// Notes the messages that lose a copy to `removals`.
    pub(crate) fn withdraw(&mut self, store: &Store, removals: &Removals) -> Result<()> {
        let mut reader = store.reader();
        for copy in removals.lists().flat_map(|list| store.copies_on(list)) {
            let StoredCopy { id, list, blob, place, is_erased, .. } = copy?;
            if is_erased || !removals.cancels(list, blob, place) {
                continue;
            }
            let key = CiteKey::of(&Mail::parse(reader.skim(id)?));
            if let Some(doc) = self.metadata.any_with(Term::key(key))? {
                self.outdate_thread_of(doc)?;
            }
        }
        Ok(())
    }

    /// Marks the whole thread of `doc` for reindexing. Overlays can only add, and a message that
    /// loses a copy may have joined two threads or given files to a cover.
    pub(crate) fn outdate_thread_of(&mut self, doc: DocId) -> Result<()> {
        self.outdated |= self.metadata.all_with(Term::thread(self.metadata.row(doc)?.thread))?;
        Ok(())
    }

    /// Writes the segments and adds them to the next commit. `store` holds every copy given.
    pub(crate) fn finish(
        self,
        store: &Store,
        withdrawn: &Withdrawn,
        writer: &mut Writer,
    ) -> Result<()> {
        Ok(self
            .write(store, withdrawn)?
            .iter()
            .try_for_each(|(tier, path)| writer.add(*tier, path))?)
    }

    /// Like [`finish`](Self::finish), but returns the files for the caller to add.
    pub(crate) fn write(
        mut self,
        store: &Store,
        withdrawn: &Withdrawn,
    ) -> Result<Vec<(Tier, PathBuf)>> {
        self.rebuild_outdated(store, withdrawn)?;
        for id in std::mem::take(&mut self.shared_ids) {
            self.fold_cut_messages(store, &id)?;
        }
        let mut reader = store.reader();
        for (doc, patch) in self.late_covers {
            self.metadata.add_to_cover(doc, &cover::files(&Mail::parse(reader.skim(patch)?)))?;
        }

        let (metadata, text) = rayon::join(
            || self.metadata.finish(&self.index_path, &self.parquet_path),
            || -> Result<_> {
                self.facts.finish()?;
                self.text.finish()
            },
        );
        metadata?;
        let own = [self.index_path, self.parquet_path].map(|path| (Tier::Metadata, path));
        Ok(own.into_iter().chain(text?).chain([(Tier::Graph, self.facts_path)]).collect())
    }

    /// Gives each outdated message a tombstone and, if a copy is left, a new id.
    fn rebuild_outdated(&mut self, store: &Store, withdrawn: &Withdrawn) -> Result<()> {
        let docs: Vec<DocId> = self.outdated.iter().map(DocId).collect();
        docs.iter().for_each(|&doc| self.metadata.remove(doc));
        let mut pending: Vec<&[DocId]> = docs.chunks(REBUILD_BATCH).rev().collect();
        while let Some(docs) = pending.pop() {
            let mut copies: Vec<StoredCopy<'_>> = Vec::new();
            for &doc in docs {
                for record in self.metadata.copies(doc)? {
                    copies.push(store.copy(record)?);
                }
            }
            copies.retain(|copy| !withdrawn.hides(copy));
            copies.sort_by_key(|copy| copy.id);
            let Some(mut parsed) = Parsed::from_store(store, &copies, docs.len() > 1)? else {
                pending.extend(docs.chunks(docs.len().div_ceil(2)).rev());
                continue;
            };
            // Index the best-ranked copy first, because a message shows its first copy.
            parsed.sort_by_key(|(_, parsed)| parsed.entry.rank());
            self.index(parsed)?;
        }
        Ok(())
    }

    /// Turns each truncated message with this Message-ID into a copy of the whole message. Its cite
    /// key then finds the whole one.
    fn fold_cut_messages(&mut self, store: &Store, id: &str) -> Result<()> {
        let docs = self.metadata.all_with(Term::message_id(id))?.into_iter().map(DocId);
        let candidates: Vec<cut::Candidate> =
            docs.map(|doc| Ok((doc, self.metadata.copies(doc)?))).collect::<Result<_>>()?;
        for (cut, whole) in cut::find(store, &candidates)? {
            let copies = self.metadata.copies(cut)?.into_iter().map(|record| store.copy(record));
            let copies: Vec<StoredCopy<'_>> = copies.collect::<klmcp_store::Result<_>>()?;
            self.metadata.remove(cut);
            let mut reader = store.reader();
            for copy in copies {
                let Parsed { entry, .. } = Parsed::read(&mut reader, &copy)?;
                self.metadata.add_term(whole, Term::key(entry.key()));
                self.metadata.add_copy(whole, entry, copy.id)?;
            }
        }
        Ok(())
    }

    /// Indexes the copies, and returns how many of them are new messages.
    fn index(&mut self, copies: Vec<(RecordId, Parsed)>) -> Result<u64> {
        let mut new: Vec<(DocId, Mail)> = Vec::with_capacity(copies.len());
        for (record, parsed) in copies {
            new.extend(self.index_metadata(record, parsed)?);
        }
        let count = new.len() as u64;
        self.text.add(new).map(|()| count)
    }

    /// Returns the message if it is new, and so needs its text indexed.
    fn index_metadata(
        &mut self,
        record: RecordId,
        parsed: Parsed,
    ) -> Result<Option<(DocId, Mail)>> {
        let Parsed { mail, entry, facts, links, offers, claims, .. } = parsed;
        let thread: ThreadId = links.join(&mut self.metadata)?;
        if let Some(doc) = self.metadata.any_with(Term::key(entry.key()))? {
            let row = self.metadata.row(doc)?;
            // Reindex if this copy ranks better, or matched the key of a folded-in truncated copy.
            if entry.rank() < row.rank || entry.key() != row.key {
                self.outdated.insert(doc.0);
            }
            self.metadata.add_copy(doc, entry, record)?;
            return Ok(None);
        }

        if self.metadata.any_with(Term::message_id(&mail.message_id))?.is_some() {
            self.shared_ids.insert(mail.message_id.clone());
        }
        let doc: DocId = self.metadata.add(entry, record, thread)?;
        self.facts.add(doc, &facts)?;
        for patch in self.holders(offers.iter().map(|tie| tie.claim))? {
            self.late_covers.push((doc, self.metadata.row(DocId(patch))?.record));
        }
        for cover in self.holders(claims.iter().map(|tie| tie.offer))? {
            self.metadata.add_to_cover(DocId(cover), &cover::files(&mail))?;
        }
        Ok(Some((doc, mail)))
    }

    fn holders(&self, mut terms: impl Iterator<Item = Term>) -> Result<RoaringBitmap> {
        terms.try_fold(RoaringBitmap::new(), |docs, term| Ok(docs | self.metadata.all_with(term)?))
    }
}
