//! Writes one new segment.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use bytemuck::Zeroable;
use klmcp_datadir::{FileWriter, RecordId};
use rayon::prelude::*;
use zstd::dict::{DecoderDictionary, EncoderDictionary};

use crate::layout::{
    BlockRow, CopyRow, FORMAT, RemovalRow, SharedRow, SpanRow, dictionary_section,
};
use crate::pack::{self, Block, Frame, LEVEL, Pack, Unpacked};
use crate::reader::decompress;
use crate::{Aside, BlobId, Error, NewCopy, Place, Reader, Result, Store, dictionary};

/// Appends copies and removals to a new segment file, compressing on every core.
pub struct SegmentWriter {
    file: FileWriter,
    first: u32,
    lists: Vec<String>,
    blocks: Vec<BlockRow>,
    pick: Aside,
    aside_blocks: Vec<BlockRow>,
    spans: Vec<SpanRow>,
    copies: Vec<CopyRow>,
    removals: Vec<RemovalRow>,
    shared: BTreeMap<u32, SharedRow>,
    /// Keyed by the index in `lists`.
    encoders: BTreeMap<u32, Encoder>,
}

struct Encoder {
    bytes: Vec<u8>,
    dictionary: EncoderDictionary<'static>,
    decoder: DecoderDictionary<'static>,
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
            pick: |_| Vec::new(),
            aside_blocks: Vec::new(),
            spans: Vec::new(),
            copies: Vec::new(),
            removals: Vec::new(),
            shared: BTreeMap::new(),
            encoders: BTreeMap::new(),
        })
    }

    /// Stores the parts of each mail that `pick` selects separately, so that
    /// [`Reader::skim`](crate::Reader::skim) need not decompress them.
    pub fn setting_aside(self, pick: Aside) -> Self {
        Self { pick, ..self }
    }

    /// The id that the next copy will get.
    pub fn next_id(&self) -> RecordId {
        RecordId(self.first + self.copies.len() as u32)
    }

    /// Stores copies of one list under consecutive ids, and returns the first id. No block spans
    /// two calls, so pass a few megabytes at a time. `list` must not contain a NUL.
    pub fn append(&mut self, list: &str, copies: &[NewCopy]) -> Result<RecordId> {
        self.append_sharing(list, copies, &[], &Store::default())
    }

    /// Like [`append`](Self::append). `likes` may name, for each copy, an earlier one of the same mail,
    /// in this segment or in the `earlier` ones. What their bodies have in common is then not stored
    /// again, so only a part of the header may be [set aside](Self::setting_aside).
    pub fn append_sharing(
        &mut self,
        list: &str,
        copies: &[NewCopy],
        likes: &[Option<RecordId>],
        earlier: &Store,
    ) -> Result<RecordId> {
        let first = self.next_id();
        let end = narrow(first.0 as usize + copies.len(), "the number of copies")?;
        let mut reader = earlier.reader();
        let mut unpacked: Vec<Unpacked<'_>> = copies.iter().map(|copy| (copy, None)).collect();
        for (((copy, shared), like), id) in unpacked.iter_mut().zip(likes).zip(first.0..) {
            *shared = match *like {
                Some(like) if like.0 < self.first => {
                    share_earlier(id, copy, like, earlier, &mut reader)
                }
                Some(like) if like < first => {
                    self.share_own(id, copy, like, earlier, &mut reader)?
                }
                _ => None,
            };
        }
        self.put(list, &unpacked, (first.0..end).map(RecordId))?;
        Ok(first)
    }

    /// What `copy` can borrow from `like`, which is in this segment, or from the base of that.
    fn share_own(
        &mut self,
        id: u32,
        copy: &NewCopy,
        like: RecordId,
        earlier: &Store,
        reader: &mut Reader<'_>,
    ) -> Result<Option<SharedRow>> {
        let base = self.shared.get(&like.0).map_or(like.0, |row| row.base);
        let Some(slot) = base.checked_sub(self.first) else {
            return Ok(share_earlier(id, copy, RecordId(base), earlier, reader));
        };
        let row: &CopyRow = &self.copies[slot as usize];
        let block: &BlockRow = &self.blocks[row.block as usize];
        let encoder = self.encoders.get(&block.list).filter(|_| block.has_dictionary == 1);
        let (packed, mut bytes) = (self.file.read_back(block.range())?, Vec::new());
        decompress(&packed, block, encoder.map(|it| &it.decoder), &mut bytes)
            .map_err(|reason| Error::Compression(io::Error::other(reason)))?;
        Ok(SharedRow::find(id, &copy.raw, base, &bytes[row.range()]))
    }

    /// Stores copies under the given ids. Every lower id must be filled before `finish`.
    pub(crate) fn put(
        &mut self,
        list: &str,
        copies: &[Unpacked<'_>],
        ids: impl IntoIterator<Item = RecordId>,
    ) -> Result<()> {
        let list = self.list_index(list);
        let packs: Vec<Pack<Vec<u8>>> =
            pack::divide(copies).into_par_iter().map(|some| Pack::new(some, self.pick)).collect();
        self.prepare_encoder(list, &packs)?;
        let dictionary = self.encoders.get(&list).map(|encoder| &encoder.dictionary);
        let has_dictionary = dictionary.is_some();
        let packs = packs.into_par_iter().map(|pack| pack.compress(dictionary));
        let packs: Vec<Pack<Frame>> =
            packs.collect::<io::Result<_>>().map_err(Error::Compression)?;

        let mut copies = copies.iter().zip(ids);
        for pack in packs {
            for Block { content, ends, pieces } in &pack.blocks {
                let mut offset: u32 = 0;
                for (&end, ((copy, shared), id)) in ends.iter().zip(&mut copies) {
                    self.shared.extend(shared.map(|row| (id.0, row)));
                    let slot = (id.0 - self.first) as usize;
                    let end = narrow(end, "a mail's size")?;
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
                self.blocks.push(write(&mut self.file, content, list, has_dictionary)?);
                let block = self.aside_blocks.len() as u32;
                self.spans.push(SpanRow {
                    block,
                    start: pieces.start as u32,
                    end: pieces.end as u32,
                });
            }
            self.aside_blocks.push(write(&mut self.file, &pack.pieces, list, false)?);
        }
        Ok(())
    }

    /// Records that `list` removed `blob` at `place`. The bytes stay; see [`Removals`](crate::Removals).
    pub fn remove(&mut self, list: &str, blob: BlobId, place: Place) {
        let list = self.list_index(list);
        let Place { epoch, position } = place;
        self.removals.push(RemovalRow { blob: blob.0, list, epoch, position });
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result<()> {
        self.file.end_section("data")?;
        self.file.section("first", &[self.first])?;
        self.file.section("blocks", &self.blocks)?;
        if self.aside_blocks.iter().any(|block| block.length > 0) {
            self.file.section("aside.blocks", &self.aside_blocks)?;
            self.file.section("aside.spans", &self.spans)?;
        }
        self.file.section("copies", &self.copies)?;
        self.file.section("removals", &self.removals)?;
        if !self.shared.is_empty() {
            self.file.section("shared", &self.shared.into_values().collect::<Vec<_>>())?;
        }
        let lists: String = self.lists.iter().flat_map(|list| [list, "\0"]).collect();
        self.file.section("lists", lists.as_bytes())?;
        for (&list, encoder) in &self.encoders {
            self.file.section(&dictionary_section(list as usize), &encoder.bytes)?;
        }
        Ok(self.file.finish()?)
    }

    fn list_index(&mut self, list: &str) -> u32 {
        let known = self.lists.iter().position(|name| name == list);
        known.unwrap_or_else(|| {
            self.lists.push(list.to_owned());
            self.lists.len() - 1
        }) as u32
    }

    fn prepare_encoder(&mut self, list: u32, packs: &[Pack<Vec<u8>>]) -> Result<()> {
        if !self.encoders.contains_key(&list)
            && let Some(bytes) = dictionary::train(packs.iter().flat_map(Pack::mails))
        {
            let dictionary =
                EncoderDictionary::try_copy(&bytes, LEVEL).map_err(Error::Compression)?;
            let decoder = DecoderDictionary::try_copy(&bytes).map_err(Error::Compression)?;
            self.encoders.insert(list, Encoder { bytes, dictionary, decoder });
        }
        Ok(())
    }
}

/// What `copy` can borrow from `like`, or from the base of that. Damage to old mail must not keep new
/// mail out, so a base that cannot be read lends nothing.
fn share_earlier(
    id: u32,
    copy: &NewCopy,
    like: RecordId,
    earlier: &Store,
    reader: &mut Reader<'_>,
) -> Option<SharedRow> {
    let base = earlier.locate(like).ok()?.0.shared(like).ok()?.map_or(like.0, |row| row.base);
    SharedRow::find(id, &copy.raw, base, reader.skim(RecordId(base)).ok()?)
}

fn write(
    file: &mut FileWriter,
    frame: &Frame,
    list: u32,
    has_dictionary: bool,
) -> Result<BlockRow> {
    Ok(BlockRow {
        offset: file.append(&frame.bytes)?,
        packed_length: narrow(frame.bytes.len(), "a mail's size")?,
        length: narrow(frame.length, "a mail's size")?,
        list,
        has_dictionary: has_dictionary.into(),
    })
}

fn narrow(value: usize, what: &'static str) -> Result<u32> {
    u32::try_from(value).map_err(|_| Error::TooLarge(what))
}
