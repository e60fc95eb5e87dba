//! A file of derived records.
//!
//! | Section | Holds |
//! |---|---|
//! | `records` | each [`Record`], in no order. An empty one says that a message has none any more |
//! | `rows` | a [`Row`] for each, by id |
//! | `docs` | the same ids, as a roaring bitmap |
//! | `state.NAME` | the patches in each state, likewise |
//! | `quoted` | the messages that its records hold text of, likewise |
//! | `commits.*` | the messages under the first digits of each commit's id |
//! | `labels.*` | the messages under each [`Label`](crate::Label) |
//! | `rules` | the version of the rules |

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use klmcp_datadir::{DocId, FileReader, FileWriter, Format, Paged, Result, Terms, TermsWriter};
use roaring::RoaringBitmap;
use serde::de::DeserializeOwned;

use super::{RULES, decode, encode, is_current};
use crate::record::Record;
use crate::{RULES_VERSION, State};

const FORMAT: Format = Format::new(*b"GRPH", 1);

/// The digits that every spelling of a commit's id has.
type Digits = [u8; 7];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    doc: u32,
    length: u32,
    start: u64,
}

/// A record, with what it is indexed under.
pub(crate) struct Packed {
    pub(crate) doc: DocId,
    pub(crate) bytes: Vec<u8>,
    state: Option<State>,
    commits: Vec<Digits>,
    labels: Vec<String>,
    quoted: Vec<DocId>,
}

impl Packed {
    pub(crate) fn new(doc: DocId, record: &Record) -> Self {
        let verdict = record.verdict.iter();
        let evidence = verdict.clone().flat_map(|one| one.evidence.iter().chain(&one.history));
        // An id may be from evidence that did not fit in the list.
        let namers = verdict.clone().flat_map(|one| &one.follow_ups).map(|&(doc, _)| doc);
        let bug = record.reported.bug.iter();
        let labels = record.labels.iter().cloned().chain(bug.clone().flat_map(|bug| bug.labels()));
        let namers = namers.chain(bug.flat_map(|bug| bug.quoted_mail()));
        Self {
            doc,
            labels: labels.map(|label| label.to_string()).collect(),
            bytes: if *record == Record::default() { Vec::new() } else { encode(record) },
            state: record.verdict.as_ref().filter(|_| record.is_listed).map(|one| one.state),
            commits: verdict
                .flat_map(|one| one.all_commits())
                .filter_map(|id| digits(id))
                .collect(),
            quoted: evidence.filter_map(|one| one.quoted_mail()).chain(namers).collect(),
        }
    }
}

fn digits(id: &str) -> Option<Digits> {
    id.as_bytes().first_chunk().copied()
}

pub(crate) struct RecordsWriter {
    file: FileWriter,
    rows: Vec<Row>,
    states: Vec<(u32, State)>,
    commits: Vec<(Digits, u32)>,
    labels: Vec<(String, u32)>,
    quoted: RoaringBitmap,
}

impl RecordsWriter {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        let (rows, states, commits, labels, quoted) = Default::default();
        Ok(Self { file: FileWriter::create(path, FORMAT)?, rows, states, commits, labels, quoted })
    }

    /// Adds a record. No message may have two.
    pub(crate) fn add(&mut self, record: Packed) -> Result<()> {
        let Packed { doc: DocId(doc), bytes, state, commits, labels, quoted } = record;
        self.rows.push(Row { doc, length: bytes.len() as u32, start: self.file.append(&bytes)? });
        self.states.extend(state.map(|state| (doc, state)));
        self.commits.extend(commits.into_iter().map(|digits| (digits, doc)));
        self.labels.extend(labels.into_iter().map(|label| (label, doc)));
        self.quoted.extend(quoted.into_iter().map(|doc| doc.0));
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<()> {
        let Self { mut file, mut rows, mut states, commits, labels, quoted } = self;
        file.end_section("records")?;
        rows.sort_unstable_by_key(|row| row.doc);
        file.section("rows", &rows)?;
        write_bitmap(&mut file, "docs", rows.iter().map(|row| row.doc).collect())?;
        states.sort_unstable();
        for &wanted in State::ALL {
            let docs = states.iter().filter(|&&(_, state)| state == wanted).map(|&(doc, _)| doc);
            write_bitmap(&mut file, &state_section(wanted), docs.collect())?;
        }
        write_bitmap(&mut file, "quoted", quoted)?;
        write_terms(&mut file, "commits", commits)?;
        write_terms(&mut file, "labels", labels)?;
        file.section(RULES, &[RULES_VERSION])?;
        file.finish()
    }
}

fn state_section(state: State) -> String {
    format!("state.{}", state.name())
}

/// Each of `pairs` is a term and a message that has it.
fn write_terms<T: Ord + AsRef<[u8]>>(
    file: &mut FileWriter,
    name: &str,
    mut pairs: Vec<(T, u32)>,
) -> Result<()> {
    pairs.sort_unstable();
    pairs.dedup();
    let mut terms = TermsWriter::new(file);
    for same in pairs.chunk_by(|one, next| one.0 == next.0) {
        terms.insert(same[0].0.as_ref(), &same.iter().map(|&(_, doc)| doc).collect::<Vec<_>>())?;
    }
    terms.finish(name)
}

fn write_bitmap(file: &mut FileWriter, name: &str, mut docs: RoaringBitmap) -> Result<()> {
    docs.optimize();
    let mut bytes: Vec<u8> = Vec::new();
    docs.serialize_into(&mut bytes).map_err(klmcp_datadir::Error::io(file.path()))?;
    file.section(name, &bytes)
}

pub(crate) struct RecordsFile {
    file: FileReader,
    pub(crate) is_current: bool,
    pub(crate) records: Paged<u8>,
    rows: Paged<Row>,
    commits: Terms,
    labels: Option<Terms>,
}

impl RecordsFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = FileReader::open(path, FORMAT)?;
        let is_current = is_current(&file)?;
        Ok(Self {
            is_current,
            // Nothing is read from a file of other rules, which may lack sections.
            labels: is_current.then(|| Terms::open(&file, "labels")).transpose()?,
            records: file.paged("records")?,
            rows: file.paged("rows")?,
            commits: Terms::open(&file, "commits")?,
            file,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// The encoded record of `doc`, if this file has one.
    pub(crate) fn bytes(&self, doc: DocId) -> Result<Option<&[u8]>> {
        // Most look-ups are for mail that is newer than the file.
        if self.rows.is_empty() || self.rows.get(self.rows.len() - 1)?.doc < doc.0 {
            return Ok(None);
        }
        let row = self.rows.get(self.rows.partition_point(|row| row.doc < doc.0)?)?;
        let start = row.start as usize;
        let range = start..start.saturating_add(row.length as usize);
        (row.doc == doc.0).then(|| self.records.slice(range)).transpose()
    }

    /// A record, or its first fields.
    pub(crate) fn decode<T: DeserializeOwned + Default>(&self, bytes: &[u8]) -> Result<T> {
        if bytes.is_empty() { Ok(T::default()) } else { decode(bytes, &self.records) }
    }

    /// The messages that it has a record for.
    pub(crate) fn docs(&self) -> Result<RoaringBitmap> {
        self.bitmap("docs")
    }

    pub(crate) fn in_state(&self, state: State) -> Result<RoaringBitmap> {
        self.bitmap(&state_section(state))
    }

    pub(crate) fn quoted(&self) -> Result<RoaringBitmap> {
        self.bitmap("quoted")
    }

    /// The messages whose records here name a commit that starts like `id`.
    pub(crate) fn with_commit(&self, id: &str) -> Result<RoaringBitmap> {
        let Some(digits) = digits(id) else { return Ok(RoaringBitmap::new()) };
        self.commits.get(&digits)?.map_or(Ok(RoaringBitmap::new()), |docs| docs.to_bitmap())
    }

    /// The messages whose records here have the label with this key.
    pub(crate) fn labelled(&self, key: &str) -> Result<RoaringBitmap> {
        let docs = self.labels.as_ref().map(|labels| labels.get(key.as_bytes())).transpose()?;
        docs.flatten().map_or(Ok(RoaringBitmap::new()), |docs| docs.to_bitmap())
    }

    fn bitmap(&self, name: &str) -> Result<RoaringBitmap> {
        let bytes = self.file.section(name)?;
        RoaringBitmap::deserialize_from(&*bytes).map_err(|cause| self.file.corrupt(cause))
    }
}
