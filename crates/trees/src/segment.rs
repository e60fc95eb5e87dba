//! One file of the pool. Its records are numbered from 0.
//!
//! | Section | Holds |
//! |---|---|
//! | `texts` | zstd frames of 32 records each, a [`Text`] to a line as a JSON array |
//! | `starts` | the offset of each frame, and the end of the last |
//! | `rows` | a [`Row`] for each record |
//! | `keys.*` | the records of each key |

use std::path::Path;

use bytemuck::{Pod, Zeroable};
use klmcp_datadir::{Bytes, FileReader, Format, Paged, Result, Terms};

use crate::Commit;
use crate::lookup::id_key;

pub(crate) const FORMAT: Format = Format::new(*b"CMTS", 1);
pub(crate) const BLOCK_RECORDS: usize = 32;

/// What does not compress.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Row {
    id: [u8; 20],
    /// Zeros for none.
    patch_id: [u8; 20],
    is_cut_off: u8,
}

impl Row {
    pub(crate) fn of(commit: &Commit) -> Self {
        let patch_id: [u8; 20] = commit.patch_id.unwrap_or_default();
        Self { id: commit.id, patch_id, is_cut_off: commit.is_cut_off.into() }
    }
}

/// Time, author, subject, links, fixes, reverts and upstream.
type Text = (i64, String, String, Vec<String>, Vec<String>, Vec<String>, Vec<String>);

pub(crate) struct Segment {
    rows: Paged<Row>,
    starts: Paged<u64>,
    pub(crate) texts: Bytes,
    pub(crate) keys: Terms,
}

/// The block that was last unpacked, for the records that follow in it.
#[derive(Default)]
pub(crate) struct Block {
    number: Option<usize>,
    lines: Vec<u8>,
}

impl Segment {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = FileReader::open(path, FORMAT)?;
        let (rows, starts): (Paged<Row>, Paged<u64>) = (file.paged("rows")?, file.paged("starts")?);
        if starts.len() != rows.len().div_ceil(BLOCK_RECORDS) + 1 {
            return Err(file.corrupt("its sections differ in length"));
        }
        Ok(Self {
            rows,
            starts,
            texts: file.unchecked("texts")?,
            keys: Terms::open(&file, "keys")?,
        })
    }

    pub(crate) fn len(&self) -> u32 {
        self.rows.len() as u32
    }

    /// The last record of a commit, and whether it is cut off.
    pub(crate) fn find(&self, id: &[u8; 20]) -> Result<Option<(u32, bool)>> {
        let Some(postings) = self.keys.get(&id_key(id))? else { return Ok(None) };
        for record in postings.to_bitmap()?.iter().rev() {
            let row: &Row = self.rows.get(record as usize)?;
            if row.id == *id {
                return Ok(Some((record, row.is_cut_off != 0)));
            }
        }
        Ok(None)
    }

    /// `block` is new, or was last used with this segment.
    pub(crate) fn read(&self, record: u32, block: &mut Block) -> Result<Commit> {
        let lacking = || self.texts.corrupt("it lacks a record");
        let row: &Row = self.rows.get(record as usize)?;
        let number: usize = record as usize / BLOCK_RECORDS;
        if block.number != Some(number) {
            let ends: &[u64] = self.starts.slice(number..number + 2)?;
            let frame: &[u8] = self.texts.part(ends[0] as usize..ends[1] as usize)?;
            block.lines =
                zstd::decode_all(frame).map_err(|cause| self.texts.mark_damaged(cause))?;
            block.number = Some(number);
        }
        let mut lines = block.lines.split(|&byte| byte == b'\n');
        let line: &[u8] = lines.nth(record as usize % BLOCK_RECORDS).ok_or_else(lacking)?;
        let (time, author, subject, links, fixes, reverts, upstream): Text =
            serde_json::from_slice(line).map_err(|cause| self.texts.corrupt(cause))?;
        Ok(Commit {
            id: row.id,
            patch_id: Some(row.patch_id).filter(|id| *id != [0; 20]),
            is_cut_off: row.is_cut_off != 0,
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
