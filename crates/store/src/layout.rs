//! The sections of a segment file.
//!
//! | Section | Holds |
//! |---|---|
//! | `data` | zstd frames with checksums, one per block; a block is whole mails of one list |
//! | `blocks`, `copies`, `removals`, `dictionaries` | the rows below |
//! | `dictionary.N` | the zstd dictionary with id N; later segments use it too |
//! | `lists` | list names, each ended by a NUL; rows refer to them by index |
//! | `first` | the record id of the first copy; the others follow without gaps |

use bytemuck::{Pod, Zeroable};
use klmcp_datadir::Format;

pub(crate) const FORMAT: Format = Format::new(*b"MAIL", 1);

/// The dictionary id of a block that was compressed without one.
pub(crate) const NO_DICTIONARY: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BlockRow {
    pub(crate) offset: u64,
    pub(crate) packed_length: u32,
    pub(crate) length: u32,
    pub(crate) list: u32,
    pub(crate) dictionary: u32,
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
    pub(crate) length: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RemovalRow {
    pub(crate) blob: [u8; 20],
    pub(crate) list: u32,
    pub(crate) epoch: u32,
    pub(crate) position: u32,
}

/// A dictionary quotes the mail it was trained on, so erasing mail needs to know which that was:
/// the `samples` records from `id` on.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DictionaryRow {
    pub(crate) id: u32,
    pub(crate) samples: u32,
    pub(crate) list: u32,
}

pub(crate) fn dictionary_section(id: u32) -> String {
    format!("dictionary.{id}")
}
