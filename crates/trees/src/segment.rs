//! One file of the pool. Its records are numbered from 0.
//!
//! | Section | Holds |
//! |---|---|
//! | `texts` | zstd frames of 32 records each, a [`Text`] to a line as a JSON array |
//! | `starts` | the offset of each frame, and the end of the last |
//! | `rows` | a [`Row`] for each record |
//! | `samples` | for each record: its author date, the number of its files' hashes, those, and its lines' hashes |
//! | `sample_starts` | the offset of each record's samples, and the end of the last |
//! | `keys.*` | the records of each key |
//!
//! Version 1 has no samples.

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use klmcp_datadir::{Bytes, FileReader, Format, Paged, Result, Terms};

use crate::lookup::id_key;
use crate::{Commit, Content};

pub(crate) const FORMAT: Format = Format::new(*b"CMTS", 2);
pub(crate) const BLOCK_RECORDS: usize = 32;

/// The incompressible fields of a record.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Row {
    id: [u8; 20],
    /// All zeros if there is none.
    patch_id: [u8; 20],
    flags: u8,
}

const IS_CUT_OFF: u8 = 1;
const HAS_CONTENT: u8 = 2;
const IS_BACKPORT: u8 = 4;

impl Row {
    pub(crate) fn of(commit: &Commit) -> Self {
        let patch_id: [u8; 20] = commit.patch_id.unwrap_or_default();
        let flags = (u8::from(commit.is_cut_off) * IS_CUT_OFF)
            | (u8::from(commit.content.is_some()) * HAS_CONTENT)
            | (u8::from(commit.is_backport) * IS_BACKPORT);
        Self { id: commit.id, patch_id, flags }
    }
}

/// Time, author, subject, links, fixes, reverts and upstream.
type Text = (i64, String, String, Vec<String>, Vec<String>, Vec<String>, Vec<String>);

pub(crate) struct Segment {
    rows: Paged<Row>,
    starts: Paged<u64>,
    samples: Option<(Paged<u64>, Paged<u32>)>,
    pub(crate) texts: Bytes,
    pub(crate) keys: Terms,
}

/// Caches the last decompressed block, for reading further records from it.
#[derive(Default)]
pub(crate) struct Block {
    number: Option<usize>,
    lines: Vec<u8>,
}

impl Segment {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = FileReader::open(path, FORMAT)?;
        let (rows, starts) = (file.paged("rows")?, file.paged("starts")?);
        if starts.len() != rows.len().div_ceil(BLOCK_RECORDS) + 1 {
            return Err(file.corrupt("its sections differ in length"));
        }
        Ok(Self {
            rows,
            starts,
            samples: if file.has("samples") {
                Some((file.paged("sample_starts")?, file.paged("samples")?))
            } else {
                None
            },
            texts: file.unchecked("texts")?,
            keys: Terms::open(&file, "keys")?,
        })
    }

    pub(crate) fn len(&self) -> u32 {
        self.rows.len() as u32
    }

    /// The newest record of the commit `id`, and whether that lacks its changes.
    pub(crate) fn find(&self, id: &[u8; 20]) -> Result<Option<(u32, bool)>> {
        let Some(postings) = self.keys.get(&id_key(id))? else { return Ok(None) };
        for record in postings.to_bitmap()?.iter().rev() {
            let row = self.rows.get(record as usize)?;
            if row.id == *id {
                return Ok(Some((record, row.flags & HAS_CONTENT == 0)));
            }
        }
        Ok(None)
    }

    /// What a record changes. This is much quicker than to [`read`](Self::read) it.
    pub(crate) fn content(&self, record: u32) -> Result<Option<Content>> {
        let at = record as usize;
        let has_content = self.rows.get(at)?.flags & HAS_CONTENT != 0;
        let Some((starts, samples)) = self.samples.as_ref().filter(|_| has_content) else {
            return Ok(None);
        };
        let ends = starts.slice(at..at + 2)?;
        let own = samples.slice(ends[0] as usize..ends[1] as usize)?;
        let parts = own.split_first_chunk().and_then(|(&[authored, count], rest)| {
            Some((authored, rest.split_at_checked(count as usize)?))
        });
        let (authored, (files, lines)) =
            parts.ok_or_else(|| self.texts.corrupt("it lacks a sample"))?;
        let [files, lines] = [files, lines].map(|hashes| hashes.iter().copied().collect());
        Ok(Some(Content { lines, files, authored }))
    }

    /// Reads a record. `block` must be new, or last used with this segment.
    pub(crate) fn read(&self, record: u32, block: &mut Block) -> Result<Commit> {
        let lacking = || self.texts.corrupt("it lacks a record");
        let row = self.rows.get(record as usize)?;
        let number = record as usize / BLOCK_RECORDS;
        if block.number != Some(number) {
            let ends: &[u64] = self.starts.slice(number..number + 2)?;
            let frame = self.texts.part(ends[0] as usize..ends[1] as usize)?;
            block.lines =
                zstd::decode_all(frame).map_err(|cause| self.texts.mark_damaged(cause))?;
            block.number = Some(number);
        }
        let mut lines = block.lines.split(|&byte| byte == b'\n');
        let line = lines.nth(record as usize % BLOCK_RECORDS).ok_or_else(lacking)?;
        let (time, author, subject, links, fixes, reverts, upstream): Text =
            serde_json::from_slice(line).map_err(|cause| self.texts.corrupt(cause))?;
        Ok(Commit {
            id: row.id,
            patch_id: Some(row.patch_id).filter(|id| *id != [0; 20]),
            is_cut_off: row.flags & IS_CUT_OFF != 0,
            is_backport: row.flags & IS_BACKPORT != 0,
            content: self.content(record)?,
            time,
            author,
            subject,
            links,
            fixes,
            reverts,
            upstream,
        })
    }
}
