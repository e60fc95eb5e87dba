//! All files of the tier together.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use klmcp_datadir::{DocId, OpenFiles};
use klmcp_metadata::Index;
use roaring::RoaringBitmap;
use serde::de::DeserializeOwned;

use crate::facts::{Facts, Head, Key};
use crate::record::{Record, Reported, Upkeep};
use crate::storage::{FactsFile, Packed, RecordsFile, RecordsWriter};
use crate::{Label, Mention, Place, Result, Revision, State, Verdict};

/// The graph tier as of one set of files. The default is the empty tier.
#[derive(Default)]
pub struct Graph {
    facts: Vec<Arc<FactsFile>>,
    records: Vec<Arc<RecordsFile>>,
    /// The patches in each of [`State::ALL`].
    states: [OnceLock<RoaringBitmap>; State::ALL.len()],
}

impl Graph {
    /// Opens the files of facts and of records, each oldest first.
    pub fn open(facts: &[PathBuf], records: &[PathBuf]) -> Result<Self> {
        Self::open_among(facts, records, &OpenFiles::default())
    }

    /// Like [`open`](Self::open), but shares the `files` that are open already.
    pub fn open_among(facts: &[PathBuf], records: &[PathBuf], files: &OpenFiles) -> Result<Self> {
        let facts = facts.iter().map(|path| files.get(path, FactsFile::open));
        let records = records.iter().map(|path| files.get(path, RecordsFile::open));
        Ok(Self {
            facts: facts.collect::<klmcp_datadir::Result<_>>()?,
            records: records.collect::<klmcp_datadir::Result<_>>()?,
            states: Default::default(),
        })
    }

    /// The same tier with one more file of records.
    pub(crate) fn with_records(&self, path: &Path) -> Result<Self> {
        let newest = Arc::new(RecordsFile::open(path)?);
        let records = self.records.iter().cloned().chain([newest]).collect();
        Ok(Self { facts: self.facts.clone(), records, states: Default::default() })
    }

    /// Whether today's rules made it, for an index of so many `segments`. If not, nothing may be
    /// read from it, and it must be built anew.
    pub fn is_current(&self, segments: usize) -> bool {
        self.facts.len() == segments
            && self.facts.iter().all(|file| file.is_current)
            && self.records.iter().all(|file| file.is_current)
    }

    /// The first damage that any read has found.
    pub fn damage(&self) -> Option<klmcp_datadir::Error> {
        let facts = self.facts.iter().map(|file| &file.facts);
        let mut sections = facts.chain(self.records.iter().map(|file| &file.records));
        sections.find_map(|section| section.unchecked().damage())
    }

    /// The patches in `state`. Backports have no state of their own.
    pub fn in_state(&self, state: State) -> Result<&RoaringBitmap> {
        let known = &self.states[state as usize];
        if let Some(docs) = known.get() {
            return Ok(docs);
        }
        let docs = self.newest(|file| file.in_state(state))?;
        Ok(known.get_or_init(|| docs))
    }

    /// The messages that have `label`.
    pub fn labelled(&self, label: &Label) -> Result<RoaringBitmap> {
        let key = label.to_string();
        self.newest(|file| file.labelled(&key))
    }

    /// The CVEs and the stable branches of a message.
    pub fn labels(&self, doc: DocId) -> Result<Vec<Label>> {
        Ok(self.decode_record::<(Upkeep, Reported, Vec<Label>)>(doc)?.2)
    }

    /// The messages that are in the `set` of the file that has their newest record.
    fn newest(
        &self,
        set: impl Fn(&RecordsFile) -> klmcp_datadir::Result<RoaringBitmap>,
    ) -> Result<RoaringBitmap> {
        let mut docs = RoaringBitmap::new();
        for file in &self.records {
            if !docs.is_empty() {
                docs -= file.docs()?;
            }
            docs |= set(file)?;
        }
        Ok(docs)
    }

    /// The state of a patch; `None` for other mail and for backports. This reads no record.
    pub fn state(&self, doc: DocId) -> Result<Option<State>> {
        for &state in State::ALL {
            if self.in_state(state)?.contains(doc.0) {
                return Ok(Some(state));
            }
        }
        Ok(None)
    }

    /// What became of a patch, a pull request or the series of a cover letter.
    pub fn verdict(&self, doc: DocId) -> Result<Option<Verdict>> {
        Ok(self.record(doc)?.verdict)
    }

    /// The revision that a message is part of, or a reply to.
    pub fn place(&self, doc: DocId) -> Result<Option<Place>> {
        Ok(self.record(doc)?.place)
    }

    /// The revision that `lead` leads.
    pub fn revision(&self, lead: DocId) -> Result<Option<Revision>> {
        Ok(self.record(lead)?.revision)
    }

    /// The leads of all revisions of a series, oldest first. `first` is [`Revision::series`].
    pub fn series(&self, first: DocId) -> Result<Vec<DocId>> {
        let leads = self.record(first)?.series;
        Ok(if leads.is_empty() { vec![first] } else { leads })
    }

    /// The commits that a message names.
    pub fn mentions(&self, doc: DocId) -> Result<Vec<Mention>> {
        Ok(self.facts(doc)?.mentions)
    }

    pub(crate) fn holders(&self, key: Key) -> Result<RoaringBitmap> {
        let mut docs = RoaringBitmap::new();
        self.each_holder(key, |id| {
            docs.insert(id);
            true
        })?;
        Ok(docs)
    }

    /// The live messages that have `key`, oldest first.
    pub(crate) fn in_order(&self, key: Key, metadata: &Index) -> Result<Vec<DocId>> {
        let docs = self.holders(key)? & metadata.live();
        let mut dated = Vec::new();
        for doc in docs.iter().map(DocId) {
            dated.push((metadata.date_and_key(doc)?, doc));
        }
        dated.sort_unstable();
        Ok(dated.into_iter().map(|(.., doc)| doc).collect())
    }

    /// Visits the messages that have `key`, removed ones too, for as long as `visit` returns true.
    pub(crate) fn each_holder(&self, key: Key, mut visit: impl FnMut(u32) -> bool) -> Result<()> {
        let hash = key.hash();
        // With a prefetch in every file first, the cache misses overlap.
        self.facts.iter().for_each(|file| file.prefetch(&[hash]));
        for file in &self.facts {
            if !file.holders(hash)?.all(&mut visit) {
                break;
            }
        }
        Ok(())
    }

    /// Makes the next look-ups of `keys` quicker.
    pub(crate) fn prefetch(&self, keys: impl Iterator<Item = Key>) {
        let hashes: Vec<u64> = keys.map(Key::hash).collect();
        self.facts.iter().for_each(|file| file.prefetch(&hashes));
    }

    pub(crate) fn facts(&self, doc: DocId) -> Result<Facts> {
        self.decode_facts(doc)
    }

    /// Who a message is from, and what it is for.
    pub fn head(&self, doc: DocId) -> Result<Head> {
        self.decode_facts(doc)
    }

    /// A hash of the words of a message's title.
    pub fn title(&self, doc: DocId) -> Result<u64> {
        Ok(self.decode_facts::<Facts>(doc)?.title)
    }

    /// The patches that rename a file. Removed ones may be among them.
    pub fn renames(&self) -> Result<RoaringBitmap> {
        self.holders(Key::Renames)
    }

    fn decode_facts<T: DeserializeOwned>(&self, doc: DocId) -> Result<T> {
        let mut files = self.facts.iter().rev();
        let file = files.find(|file| file.ids.contains(&doc.0));
        Ok(file.ok_or(klmcp_metadata::Error::NoSuchMessage(doc))?.facts(doc.0)?)
    }

    /// The newest record of `doc`, encoded, and the file that has it.
    pub(crate) fn find(&self, doc: DocId) -> Result<Option<(&RecordsFile, &[u8])>> {
        for file in self.records.iter().rev() {
            if let Some(bytes) = file.bytes(doc)? {
                return Ok(Some((file, bytes)));
            }
        }
        Ok(None)
    }

    pub(crate) fn record(&self, doc: DocId) -> Result<Record> {
        self.decode_record(doc)
    }

    pub(crate) fn upkeep(&self, doc: DocId) -> Result<Upkeep> {
        self.decode_record(doc)
    }

    pub(crate) fn reported(&self, doc: DocId) -> Result<Reported> {
        Ok(self.upkeep_and_reported(doc)?.1)
    }

    pub(crate) fn upkeep_and_reported(&self, doc: DocId) -> Result<(Upkeep, Reported)> {
        self.decode_record(doc)
    }

    fn decode_record<T: DeserializeOwned + Default>(&self, doc: DocId) -> Result<T> {
        Ok(self.find(doc)?.map_or(Ok(T::default()), |(file, bytes)| file.decode(bytes))?)
    }

    /// The messages whose verdicts name, or have named, a commit that starts like `id`.
    pub(crate) fn with_commit(&self, id: &str) -> Result<RoaringBitmap> {
        let mut docs = RoaringBitmap::new();
        for file in &self.records {
            docs |= file.with_commit(id)?;
        }
        Ok(docs)
    }

    /// Merges a run of its files of facts into a new one, which has only the `live` messages.
    pub fn merge_facts(&self, run: Range<usize>, live: &RoaringBitmap, path: &Path) -> Result<()> {
        Ok(FactsFile::merge(self.facts.get(run).unwrap_or_default(), live, path)?)
    }

    /// The number of records in each of its files of records.
    pub fn record_counts(&self) -> Vec<usize> {
        self.records.iter().map(|file| file.len()).collect()
    }

    /// The numbers of the files of records that hold text of any of `docs`.
    pub fn files_quoting(&self, docs: &RoaringBitmap) -> Result<Vec<usize>> {
        let mut numbers = Vec::new();
        for (number, file) in self.records.iter().enumerate().filter(|_| !docs.is_empty()) {
            numbers.extend((!file.quoted()?.is_disjoint(docs)).then_some(number));
        }
        Ok(numbers)
    }

    /// Merges a run of its files of records into a new one, without those that a later file
    /// overrides.
    pub fn merge_records(&self, run: Range<usize>, path: &Path) -> Result<()> {
        let mut writer = RecordsWriter::create(path)?;
        let mut overridden = RoaringBitmap::new();
        for (number, file) in self.records.iter().enumerate().skip(run.start).rev() {
            let docs = file.docs()?;
            for doc in (&docs - &overridden).iter().map(DocId).take_while(|_| number < run.end) {
                let bytes = file.bytes(doc)?.unwrap_or_default();
                // An empty record is needed only to override one in an earlier file.
                if !bytes.is_empty() || run.start > 0 {
                    writer.add(Packed::new(doc, &file.decode(bytes)?))?;
                }
            }
            overridden |= docs;
        }
        Ok(writer.finish()?)
    }
}
