//! Writes one new segment.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use bytemuck::Zeroable;
use klmcp_datadir::{FileWriter, RecordId};
use rayon::prelude::*;
use zstd::bulk::Compressor;
use zstd::dict::EncoderDictionary;
use zstd::zstd_safe::CParameter;

use crate::layout::{BlockRow, CopyRow, FORMAT, RemovalRow, dictionary_section};
use crate::{BlobId, Error, NewCopy, Place, Result, dictionary};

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
    /// By the index of their list.
    encoders: BTreeMap<u32, Encoder>,
}

struct Encoder {
    bytes: Vec<u8>,
    dictionary: EncoderDictionary<'static>,
}

impl SegmentWriter {
    /// Starts a segment whose first copy gets the id `first`: the store's
    /// [`next_id`](crate::Store::next_id).
    pub fn create(path: &Path, first: RecordId) -> Result<Self> {
        Ok(Self {
            file: FileWriter::create(path, FORMAT)?,
            first: first.0,
            lists: Vec::new(),
            blocks: Vec::new(),
            copies: Vec::new(),
            removals: Vec::new(),
            encoders: BTreeMap::new(),
        })
    }

    /// The id that the next copy will get.
    pub fn next_id(&self) -> RecordId {
        RecordId(self.first + self.copies.len() as u32)
    }

    /// Stores copies of one list under consecutive ids, and returns the first. No block spans two
    /// calls, so pass a few megabytes at a time. A list's name holds no NUL.
    pub fn append(&mut self, list: &str, copies: &[NewCopy]) -> Result<RecordId> {
        let first: RecordId = self.next_id();
        let end: u32 = narrow(first.0 as usize + copies.len(), "the number of copies")?;
        self.put(list, copies, (first.0..end).map(RecordId))?;
        Ok(first)
    }

    /// Stores copies under the given ids. Every id below them must be filled before the end.
    pub(crate) fn put(
        &mut self,
        list: &str,
        copies: &[NewCopy],
        ids: impl IntoIterator<Item = RecordId>,
    ) -> Result<()> {
        let list: u32 = self.list_index(list);
        self.prepare_encoder(list, copies)?;
        let encoder: Option<&Encoder> = self.encoders.get(&list);
        let mut slots = ids.into_iter().map(|id| (id.0 - self.first) as usize);

        let blocks: Vec<&[NewCopy]> = split_into_blocks(copies);
        let frames: Vec<Vec<u8>> = blocks
            .par_iter()
            .map(|block| compress(block, encoder))
            .collect::<io::Result<_>>()
            .map_err(Error::Compression)?;

        for (block, frame) in blocks.iter().zip(&frames) {
            let mut offset: u32 = 0;
            for (copy, slot) in block.iter().zip(&mut slots) {
                let end: u32 = narrow(offset as usize + copy.raw.len(), "a mail's size")?;
                self.copies.resize(self.copies.len().max(slot + 1), CopyRow::zeroed());
                self.copies[slot] = CopyRow {
                    blob: copy.blob.0,
                    epoch: copy.place.epoch,
                    position: copy.place.position,
                    archived: copy.archived,
                    block: self.blocks.len() as u32,
                    offset,
                    length: end - offset,
                };
                offset = end;
            }
            self.blocks.push(BlockRow {
                offset: self.file.append(frame)?,
                packed_length: narrow(frame.len(), "a mail's size")?,
                length: offset,
                list,
                has_dictionary: encoder.is_some().into(),
            });
        }
        Ok(())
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
        for (&list, encoder) in &self.encoders {
            self.file.section(&dictionary_section(list as usize), &encoder.bytes)?;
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

    fn prepare_encoder(&mut self, list: u32, copies: &[NewCopy]) -> Result<()> {
        if !self.encoders.contains_key(&list)
            && let Some(bytes) = dictionary::train(copies)
        {
            let dictionary: EncoderDictionary<'static> =
                EncoderDictionary::try_copy(&bytes, LEVEL).map_err(Error::Compression)?;
            self.encoders.insert(list, Encoder { bytes, dictionary });
        }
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
