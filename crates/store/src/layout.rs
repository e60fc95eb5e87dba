//! The sections of a segment file.
//!
//! | Section | Holds |
//! |---|---|
//! | `data` | zstd frames with checksums, one per block; a block is mails of one list, or pieces cut out of them |
//! | `blocks`, `copies`, `removals` | the rows below |
//! | `aside.blocks`, `aside.spans` | what was cut out of the blocks, as `aside.rs` describes; absent if nothing was |
//! | `shared` | the copies that borrow their body, as `shared.rs` describes, by id; absent if none does |
//! | `dictionary.N` | the zstd dictionary of the list with index N, if it has one |
//! | `lists` | list names, each ended by a NUL; rows refer to them by index |
//! | `first` | the record id of the first copy; the others follow without gaps |

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use klmcp_datadir::Format;

/// Version 2 added the `aside` sections and version 3 `shared`, which older readers would silently ignore.
pub(crate) const FORMAT: Format = Format::new(*b"MAIL", 3);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BlockRow {
    pub(crate) offset: u64,
    pub(crate) packed_length: u32,
    pub(crate) length: u32,
    pub(crate) list: u32,
    /// 1 if it was compressed with its list's dictionary, else 0.
    pub(crate) has_dictionary: u32,
}

impl BlockRow {
    /// Where its frame is in `data`.
    pub(crate) fn range(&self) -> Range<usize> {
        self.offset as usize..(self.offset as usize).saturating_add(self.packed_length as usize)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CopyRow {
    pub(crate) blob: [u8; 20],
    pub(crate) epoch: u32,
    pub(crate) position: u32,
    pub(crate) archived: u32,
    pub(crate) block: u32,
    pub(crate) offset: u32,
    /// The copy's length without the bytes set aside or borrowed; 0 once the mail has been erased.
    pub(crate) length: u32,
}

impl CopyRow {
    /// Where it is in its block.
    pub(crate) fn range(&self) -> Range<usize> {
        self.offset as usize..self.offset as usize + self.length as usize
    }
}

/// Locates the pieces that were cut out of the mail block with the same index.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SpanRow {
    /// An index into `aside.blocks`.
    pub(crate) block: u32,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RemovalRow {
    pub(crate) blob: [u8; 20],
    pub(crate) list: u32,
    pub(crate) epoch: u32,
    pub(crate) position: u32,
}

/// The bytes that a copy borrows. They are counted from the ends, as a merge may set more aside.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SharedRow {
    pub(crate) id: u32,
    pub(crate) base: u32,
    /// How far before the end of the base they start.
    pub(crate) from_end: u32,
    pub(crate) length: u32,
    /// How many of the copy's own bytes follow them.
    pub(crate) tail: u32,
    /// Their CRC-32, so that a wrong base is an error and never altered mail.
    pub(crate) checksum: u32,
}

pub(crate) fn dictionary_section(list: usize) -> String {
    format!("dictionary.{list}")
}
