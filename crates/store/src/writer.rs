//! Writes one new segment.

use std::io;
use std::path::Path;

use foldhash::HashMap;
use klmcp_datadir::{Bytes, FileWriter, RecordId};
use rayon::prelude::*;
use zstd::bulk::Compressor;
use zstd::dict::EncoderDictionary;
use zstd::zstd_safe::CParameter;

use crate::layout::{
    BlockRow, CopyRow, DictionaryRow, FORMAT, NO_DICTIONARY, RemovalRow, dictionary_section,
};
use crate::{BlobId, Error, NewCopy, Place, Result, Store, dictionary};

const LEVEL: i32 = 3;
/// Larger blocks compress better, but every hit that is shown decompresses a whole one.
const BLOCK_BYTES: usize = 64 << 10;

/// Appends copies and removals to a new segment file, compressing on every core.
pub struct SegmentWriter {
    file: FileWriter,
    first: u32,
    lists: Vec<String>,
    blocks: Vec<BlockRow>,
    copies: Vec<CopyRow>,
    removals: Vec<RemovalRow>,
    /// The dictionaries of earlier segments, by list.
    inherited: HashMap<String, (u32, Bytes)>,
    trained: Vec<(DictionaryRow, Vec<u8>)>,
    encoders: HashMap<u32, Encoder>,
}

struct Encoder {
    id: u32,
    dictionary: EncoderDictionary<'static>,
}

impl SegmentWriter {
    /// Starts the segment that follows those of `store`.
    pub fn create(path: &Path, store: &Store) -> Result<Self> {
        let inherited =
            store.dictionaries().map(|(id, old)| (old.list.clone(), (id, old.bytes.clone())));
        Ok(Self {
            file: FileWriter::create(path, FORMAT)?,
            first: store.next_id().0,
            lists: Vec::new(),
            blocks: Vec::new(),
            copies: Vec::new(),
            removals: Vec::new(),
            inherited: inherited.collect(),
            trained: Vec::new(),
            encoders: HashMap::default(),
        })
    }

    /// Stores copies of one list under consecutive ids, and returns the first. No block spans two
    /// calls, so pass a few megabytes at a time. A list's name holds no NUL.
    pub fn append(&mut self, list: &str, copies: &[NewCopy]) -> Result<RecordId> {
        let first: u32 = self.first + self.copies.len() as u32;
        narrow(first as usize + copies.len(), "the number of copies")?;
        let list: u32 = self.list_index(list);
        self.prepare_encoder(list, first, copies)?;
        let encoder: Option<&Encoder> = self.encoders.get(&list);

        let blocks: Vec<&[NewCopy]> = split_into_blocks(copies);
        let frames: Vec<Vec<u8>> = blocks
            .par_iter()
            .map(|block| compress(block, encoder))
            .collect::<io::Result<_>>()
            .map_err(Error::Compression)?;

        for (block, frame) in blocks.iter().zip(&frames) {
            let mut offset: u32 = 0;
            for copy in *block {
                let end: u32 = narrow(offset as usize + copy.raw.len(), "a mail's size")?;
                self.copies.push(CopyRow {
                    blob: copy.blob.0,
                    epoch: copy.place.epoch,
                    position: copy.place.position,
                    archived: copy.archived,
                    block: self.blocks.len() as u32,
                    offset,
                    length: end - offset,
                });
                offset = end;
            }
            self.blocks.push(BlockRow {
                offset: self.file.append(frame)?,
                packed_length: narrow(frame.len(), "a mail's size")?,
                length: offset,
                list,
                dictionary: encoder.map_or(NO_DICTIONARY, |encoder| encoder.id),
            });
        }
        Ok(RecordId(first))
    }

    /// Records that `list` removed `blob` at `place`. The bytes stay; see [`Removals`](crate::Removals).
    pub fn remove(&mut self, list: &str, blob: BlobId, place: Place) {
        let list: u32 = self.list_index(list);
        let Place { epoch, position } = place;
        self.removals.push(RemovalRow { blob: blob.0, list, epoch, position });
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result<()> {
        self.file.end_section("data")?;
        self.file.section("first", &[self.first])?;
        self.file.section("blocks", &self.blocks)?;
        self.file.section("copies", &self.copies)?;
        self.file.section("removals", &self.removals)?;
        let lists: String = self.lists.iter().flat_map(|list| [list, "\0"]).collect();
        self.file.section("lists", lists.as_bytes())?;
        let rows: Vec<DictionaryRow> = self.trained.iter().map(|(row, _)| *row).collect();
        self.file.section("dictionaries", &rows)?;
        for (row, bytes) in &self.trained {
            self.file.section(&dictionary_section(row.id), bytes)?;
        }
        Ok(self.file.finish()?)
    }

    fn list_index(&mut self, list: &str) -> u32 {
        let known: Option<usize> = self.lists.iter().position(|name| name == list);
        known.unwrap_or_else(|| {
            self.lists.push(list.to_owned());
            self.lists.len() - 1
        }) as u32
    }

    fn prepare_encoder(&mut self, list: u32, first: u32, copies: &[NewCopy]) -> Result<()> {
        if self.encoders.contains_key(&list) {
            return Ok(());
        }
        let (id, bytes): (u32, &[u8]) = match self.inherited.get(&self.lists[list as usize]) {
            Some((id, bytes)) => (*id, bytes),
            None => {
                let Some((bytes, samples)) = dictionary::train(copies) else { return Ok(()) };
                let row: DictionaryRow = DictionaryRow { id: first, samples: samples as u32, list };
                (first, &self.trained.push_mut((row, bytes)).1)
            }
        };
        let dictionary: EncoderDictionary<'static> =
            EncoderDictionary::try_copy(bytes, LEVEL).map_err(Error::Compression)?;
        self.encoders.insert(list, Encoder { id, dictionary });
        Ok(())
    }
}

/// A large mail gets a block to itself, so that its neighbours stay quick to read.
fn split_into_blocks(mut copies: &[NewCopy]) -> Vec<&[NewCopy]> {
    let mut blocks: Vec<&[NewCopy]> = Vec::new();
    while !copies.is_empty() {
        let mut bytes: usize = 0;
        let fitting = copies.iter().take_while(|copy| {
            bytes += copy.raw.len();
            bytes <= BLOCK_BYTES
        });
        let (block, rest): (&[NewCopy], &[NewCopy]) = copies.split_at(fitting.count().max(1));
        blocks.push(block);
        copies = rest;
    }
    blocks
}

fn compress(block: &[NewCopy], encoder: Option<&Encoder>) -> io::Result<Vec<u8>> {
    let mut compressor: Compressor<'_> = match encoder {
        Some(encoder) => Compressor::with_prepared_dictionary(&encoder.dictionary)?,
        None => Compressor::new(LEVEL)?,
    };
    // A flipped bit must be an error, never different mail.
    compressor.set_parameter(CParameter::ChecksumFlag(true))?;
    let mails: Vec<&[u8]> = block.iter().map(|copy| copy.raw.as_slice()).collect();
    compressor.compress(&mails.concat())
}

fn narrow(value: usize, what: &'static str) -> Result<u32> {
    u32::try_from(value).map_err(|_| Error::TooLarge(what))
}
