//! The sections of an index file.
//!
//! | Section | Holds |
//! |---|---|
//! | `header` | a [`Header`] |
//! | `key`, `record`, `rank`, `date`, `received`, `size`, `thread`, `cover` | one value for each id |
//! | `blocks` | a [`Block`] for every [`BLOCK_ROWS`] ids |
//! | `terms` | the dictionary of `term.rs`; postings may name ids of earlier segments |
//! | `copies` | `[id, record]` for each copy besides the shown one, ascending |
//! | `amendments` | an [`Amendment`] for each row of an earlier segment that changed, ascending |
//! | `overlaid` | the ids of earlier segments that have postings here |
//! | `tombstones` | the ids, of this segment or an earlier one, that are no longer shown |

use bytemuck::{Pod, Zeroable};
use klmcp_datadir::Format;

use crate::{Row, ThreadId};

pub(crate) const FORMAT: Format = Format::new(*b"META", 1);

pub(crate) const BLOCK_ROWS: usize = 256;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub(crate) first_id: u32,
    pub(crate) next_thread: u32,
}

/// The least and the greatest value of each ordered column, so that whole blocks can be skipped.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Block {
    pub(crate) date: [u32; 2],
    pub(crate) received: [u32; 2],
    pub(crate) size: [u32; 2],
}

impl Block {
    pub(crate) fn of(rows: &[Row]) -> Self {
        let bounds = |value: fn(&Row) -> u32| {
            bounds(rows.iter().filter(|&row| *row != Row::ERASED).map(value))
        };
        Self {
            date: bounds(|row| row.date),
            received: bounds(|row| row.received),
            size: bounds(|row| row.size),
        }
    }
}

/// The least and the greatest of `values`.
pub(crate) fn bounds(values: impl Iterator<Item = u32>) -> [u32; 2] {
    values.fold([u32::MAX, 0], |[min, max], value| [min.min(value), max.max(value)])
}

/// The columns that can change after a row was written. The newest amendment wins.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Amendment {
    pub(crate) id: u32,
    pub(crate) received: u32,
    pub(crate) size: u32,
    pub(crate) thread: u32,
    is_cover: u32,
}

impl Amendment {
    pub(crate) fn of(id: u32, row: &Row) -> Self {
        let Row { received, size, thread, is_cover, .. } = *row;
        Self { id, received, size, thread: thread.0, is_cover: is_cover.into() }
    }

    pub(crate) fn apply(&self, row: Row) -> Row {
        let Self { received, size, thread, is_cover, .. } = *self;
        Row { received, size, thread: ThreadId(thread), is_cover: is_cover != 0, ..row }
    }
}
