//! Trains the word vectors, and gives each message its vector in the commit that adds it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use klmcp_datadir::{DocId, RecordId, Tier, Writer};
use klmcp_mail::Mail;
use klmcp_metadata::{CiteKey, Index, Kind, Lookup};
use klmcp_store::{Reader, Store};
use klmcp_vectors::{Basis, Code, EXTENSION, MODEL_EXTENSION, Model, Passages, SegmentWriter};
use rayon::prelude::*;

use crate::merge::open_metadata;
use crate::segment::open_store;
use crate::{Ingest, Progress, Result, upgrade};

/// Fewer messages teach too little.
const MIN_MESSAGES: u64 = 3000;
/// The sample has this many messages, and one in [`SAMPLED_SHARE`] of the archive besides.
const BASE_SAMPLE: usize = 24_000;
const SAMPLED_SHARE: usize = 6;
/// Bounds the time and the memory of training, whatever the archive's size.
const MAX_SAMPLE: usize = 200_000;
/// The most ids in one file. It bounds what a merge or an erasure rewrites.
const MAX_FILE_IDS: usize = 1 << 20;
/// Smaller files count as having this many ids, so that they merge early.
const MIN_FILE_IDS: usize = 256;
/// So many messages are encoded at a time.
const BATCH_IDS: usize = 8192;

impl Ingest<'_> {
    /// Trains anew on the mail whose date is before `end`, in Unix seconds, and encodes all mail. An
    /// evaluation can so ask about mail that the model has never seen.
    pub fn train_vectors_before(&self, end: u32) -> Result<()> {
        let mut writer = self.lock_existing()?;
        self.train(&mut writer, end)?;
        Ok(writer.commit()?)
    }

    /// Trains and commits if the archive has become large enough, or has grown by half since the last
    /// time. So each message is encoded about three times in all.
    pub(crate) fn train_if_due(&self, writer: &mut Writer) -> Result<()> {
        let trained_at = open_model(writer)?.map(|model| model.basis()).transpose()?;
        let due = trained_at.map_or(MIN_MESSAGES, |basis| basis.population * 3 / 2);
        if open_metadata(writer)?.live().len() >= due && !upgrade::is_replica(writer) {
            self.train(writer, u32::MAX)?;
            writer.commit()?;
        }
        Ok(())
    }

    /// Replaces the whole tier, with nothing if the archive is too small.
    pub(crate) fn train(&self, writer: &mut Writer, end: u32) -> Result<()> {
        let old =
            [MODEL_EXTENSION, EXTENSION].map(|kind| writer.paths(Tier::Vectors, kind)).concat();
        let (store, metadata) = (open_store(writer)?, open_metadata(writer)?);
        let mut new: Vec<PathBuf> = Vec::new();
        if metadata.live().len() >= MIN_MESSAGES {
            let ids = 0..next_id(&metadata);
            let sample: Vec<RecordId> = sample(&metadata, end)?;
            (self.progress)(Progress::Found {
                name: "vectors",
                steps: (sample.len() + ids.len()) as u64,
            });
            let basis = Basis {
                sample: sample.iter().map(|id| id.0).collect(),
                population: metadata.live().len(),
            };
            let path = writer.new_file(Tier::Vectors, MODEL_EXTENSION);
            klmcp_vectors::train(read(&store, &sample)?).write(&path, &basis)?;
            (self.progress)(Progress::Done(sample.len() as u64));
            let encoder =
                Encoder { model: Model::open(&path)?, store: &store, metadata: &metadata };
            new = [vec![path], encoder.write(ids, writer, self.progress)?].concat();
        }
        writer.retire(&old)?;
        Ok(new.iter().try_for_each(|path| writer.add(Tier::Vectors, path))?)
    }

    /// Leaves nothing in the tier of the copies in `doomed`, or of those that are erased already. A
    /// model that was trained on one of them is trained anew. Returns whether anything changed.
    pub(crate) fn forget_in_vectors(
        &self,
        writer: &mut Writer,
        doomed: &BTreeSet<RecordId>,
    ) -> Result<bool> {
        let Some(model) = open_model(writer)? else { return Ok(false) };
        let store = open_store(writer)?;
        for record in model.basis()?.sample.into_iter().map(RecordId) {
            if doomed.contains(&record) || store.copy(record)?.is_erased {
                return self.train(writer, u32::MAX).map(|()| true);
            }
        }
        let (metadata, index) = (open_metadata(writer)?, open_index(writer)?);
        let mut has_changed = false;
        for (number, ids) in index.segment_ids().into_iter().enumerate() {
            for id in ids.collect::<roaring::RoaringBitmap>() - metadata.live() {
                if index.code(DocId(id))? != Code::default() {
                    merge(writer, number..number + 1)?;
                    has_changed = true;
                    break;
                }
            }
        }
        Ok(has_changed)
    }

    /// Merges a file with those after it once they have half as many ids, and returns whether it did.
    pub(crate) fn merge_vectors_if_due(&self, writer: &mut Writer) -> Result<bool> {
        let sizes: Vec<usize> = open_index(writer)?
            .segment_ids()
            .iter()
            .map(|ids| ids.len().max(MIN_FILE_IDS))
            .collect();
        let is_due = |&at: &usize| {
            let later: usize = sizes[at + 1..].iter().sum();
            sizes[at] <= 2 * later && sizes[at] + later <= MAX_FILE_IDS
        };
        let Some(start) = (0..sizes.len()).find(is_due) else { return Ok(false) };
        merge(writer, start..sizes.len()).map(|()| true)
    }
}

/// Encodes the messages that the index has gained, if there is a model.
pub(crate) fn follow_index(writer: &mut Writer) -> Result<()> {
    let Some(model) = open_model(writer)? else { return Ok(()) };
    let (store, metadata) = (open_store(writer)?, open_metadata(writer)?);
    let ids = open_index(writer)?.next_id().0..next_id(&metadata);
    let paths =
        Encoder { model, store: &store, metadata: &metadata }.write(ids, writer, &|_| {})?;
    Ok(paths.iter().try_for_each(|path| writer.add(Tier::Vectors, path))?)
}

fn open_model(writer: &Writer) -> Result<Option<Model>> {
    let paths = writer.paths(Tier::Vectors, MODEL_EXTENSION);
    Ok(paths.last().map(|path| Model::open(path)).transpose()?)
}

fn open_index(writer: &Writer) -> Result<klmcp_vectors::Index> {
    Ok(klmcp_vectors::Index::open(&writer.paths(Tier::Vectors, EXTENSION))?)
}

fn next_id(metadata: &Index) -> u32 {
    metadata.segment_ids().last().map_or(0, |ids| ids.end)
}

fn merge(writer: &mut Writer, run: Range<usize>) -> Result<()> {
    let old: &[PathBuf] = &writer.paths(Tier::Vectors, EXTENSION)[run];
    old.iter().try_for_each(|path| writer.check(path))?;
    let new = writer.new_file(Tier::Vectors, EXTENSION);
    klmcp_vectors::Index::open(old)?.merge(&new, open_metadata(writer)?.live())?;
    Ok(writer.replace(Tier::Vectors, old, &new)?)
}

/// The shown copies of the messages with the lowest cite keys, in that order. Keys are hashes, so this
/// is a fair draw that does not depend on the order of ingest. Backports would only repeat other mail.
fn sample(metadata: &Index, end: u32) -> Result<Vec<RecordId>> {
    let docs = metadata.live() - metadata.lookup(&Lookup::Kind(Kind::Backport))?;
    let size = MAX_SAMPLE.min(BASE_SAMPLE + docs.len() as usize / SAMPLED_SHARE);
    let mut drawn: Vec<(CiteKey, RecordId)> = Vec::new();
    for id in docs {
        let row = metadata.row(DocId(id))?;
        drawn.extend((row.date < end).then_some((row.key, row.record)));
        if drawn.len() > 2 * size {
            drawn.select_nth_unstable(size);
            drawn.truncate(size);
        }
    }
    drawn.sort_unstable();
    Ok(drawn.into_iter().take(size).map(|(_, record)| record).collect())
}

/// The passages of `records` in their order. They are read in the store's, as neighbours share blocks.
fn read(store: &Store, records: &[RecordId]) -> Result<Vec<Passages>> {
    let mut all: Vec<Passages> = vec![Passages::default(); records.len()];
    let mut jobs: Vec<(&RecordId, &mut Passages)> = records.iter().zip(&mut all).collect();
    jobs.sort_unstable_by_key(|(record, _)| **record);
    jobs.into_par_iter().with_min_len(64).try_for_each_init(
        || store.reader(),
        |reader, (record, slot)| passages(reader, *record).map(|read| *slot = read),
    )?;
    Ok(all)
}

fn passages(reader: &mut Reader<'_>, record: RecordId) -> Result<Passages> {
    Ok(Passages::of(&Mail::parse(reader.skim(record)?)))
}

struct Encoder<'a> {
    model: Model,
    store: &'a Store,
    metadata: &'a Index,
}

impl Encoder<'_> {
    /// Writes the files for `ids`, and returns them.
    fn write(
        &self,
        ids: Range<u32>,
        writer: &mut Writer,
        progress: &(dyn Fn(Progress<'_>) + Sync),
    ) -> Result<Vec<PathBuf>> {
        let mut paths: Vec<PathBuf> = Vec::new();
        for file_ids in pieces(ids, MAX_FILE_IDS) {
            let path = writer.new_file(Tier::Vectors, EXTENSION);
            let mut file = SegmentWriter::create(&path, DocId(file_ids.start))?;
            for batch in pieces(file_ids, BATCH_IDS) {
                let batch = batch.into_par_iter().with_min_len(64);
                let codes =
                    batch.map_init(|| self.store.reader(), |reader, id| self.code(reader, id));
                let codes: Vec<Code> = codes.collect::<Result<_>>()?;
                codes.iter().try_for_each(|code| file.push(code))?;
                progress(Progress::Done(codes.len() as u64));
            }
            file.finish()?;
            paths.push(path);
        }
        Ok(paths)
    }

    fn code(&self, reader: &mut Reader<'_>, id: u32) -> Result<Code> {
        if !self.metadata.live().contains(id) {
            return Ok(Code::default());
        }
        let words = passages(reader, self.metadata.row(DocId(id))?.record)?.whole();
        Ok(self.model.vector(&words)?.code())
    }
}

fn pieces(ids: Range<u32>, size: usize) -> impl Iterator<Item = Range<u32>> {
    ids.clone()
        .step_by(size)
        .map(move |start| start..ids.end.min(start.saturating_add(size as u32)))
}
