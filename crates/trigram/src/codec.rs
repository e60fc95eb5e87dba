//! Compresses each chunk as one zstd frame, using thread-local contexts.
//!
//! There is no trained dictionary: it would retain fragments of documents that must be erasable.

use std::cell::Cell;
use std::io;

use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{self, CParameter};

/// On chunks this small, higher levels cost much time and save little space.
const LEVEL: i32 = 1;

/// The thread's text buffer is freed if one huge line has grown it beyond this size.
const MAX_KEPT_BYTES: usize = 1 << 20;
/// The highest possible compression ratio: a zstd block of 4 bytes expands to at most 128 KiB.
const MAX_EXPANSION: u64 = (128 << 10) / 4;

thread_local! {
    static COMPRESSOR: Cell<Option<Compressor<'static>>> = const { Cell::new(None) };
    static DECOMPRESSOR: Cell<Option<Decompressor<'static>>> = const { Cell::new(None) };
    static TEXT: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub(crate) fn compress(text: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = COMPRESSOR.take().map_or_else(new_compressor, Ok)?;
    let frame = compressor.compress(text)?;
    COMPRESSOR.set(Some(compressor));
    Ok(frame)
}

fn new_compressor() -> io::Result<Compressor<'static>> {
    let mut compressor = Compressor::new(LEVEL)?;
    // Without a checksum, a damaged chunk may decode to other text and hide a match.
    compressor.set_parameter(CParameter::ChecksumFlag(true))?;
    Ok(compressor)
}

/// Decompresses `frame` into a reused buffer, and calls `read` on the text.
pub(crate) fn with_text<T>(frame: &[u8], read: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
    let size = zstd_safe::get_frame_content_size(frame).ok().flatten();
    let Some(size) = size.filter(|size| size / MAX_EXPANSION <= frame.len() as u64) else {
        return Err(io::Error::other("a chunk has no valid header"));
    };
    let mut text = TEXT.take();
    text.clear();
    text.try_reserve(size as usize)?;
    let mut decompressor = DECOMPRESSOR.take().map_or_else(Decompressor::new, Ok)?;
    decompressor.decompress_to_buffer(frame, &mut text)?;
    DECOMPRESSOR.set(Some(decompressor));
    let value: T = read(&text);
    if text.capacity() <= MAX_KEPT_BYTES {
        TEXT.set(text);
    }
    Ok(value)
}

#[test]
fn only_a_size_that_a_frame_could_hold_is_believed() {
    let densest = compress(&vec![0; 8 << 20]).unwrap();
    assert_eq!(with_text(&densest, <[u8]>::len).unwrap(), 8 << 20);
    // The magic, a header that states 2 GiB, and an empty last block.
    let boast = [0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0, 0, 0, 0x80, 1, 0, 0];
    assert!(with_text(&boast, <[u8]>::len).unwrap_err().to_string().contains("no valid header"));
}
