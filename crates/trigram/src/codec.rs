//! One zstd frame for each chunk, through contexts that each thread keeps.
//!
//! There is no trained dictionary: it would hold pieces of documents that must be erasable.

use std::cell::Cell;
use std::io;

use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{self, CParameter};

/// On chunks this small, higher levels cost much time and save little space.
const LEVEL: i32 = 1;

/// A buffer that one huge line has grown beyond this size is not kept.
const MAX_KEPT_BYTES: usize = 1 << 20;
/// A zstd block takes four bytes at least, and stands for 128 KiB at most.
const MAX_EXPANSION: u64 = (128 << 10) / 4;

thread_local! {
    static COMPRESSOR: Cell<Option<Compressor<'static>>> = const { Cell::new(None) };
    static DECOMPRESSOR: Cell<Option<Decompressor<'static>>> = const { Cell::new(None) };
    static TEXT: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub(crate) fn compress(text: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor: Compressor<'_> = COMPRESSOR.take().map_or_else(new_compressor, Ok)?;
    let frame: Vec<u8> = compressor.compress(text)?;
    COMPRESSOR.set(Some(compressor));
    Ok(frame)
}

fn new_compressor() -> io::Result<Compressor<'static>> {
    let mut compressor = Compressor::new(LEVEL)?;
    // Without a checksum, a damaged chunk may decode to other text and hide a match.
    compressor.set_parameter(CParameter::ChecksumFlag(true))?;
    Ok(compressor)
}

/// Lends the text of `frame` to `read`.
pub(crate) fn with_text<T>(frame: &[u8], read: impl FnOnce(&[u8]) -> T) -> io::Result<T> {
    let size: Option<u64> = zstd_safe::get_frame_content_size(frame).ok().flatten();
    let Some(size) = size.filter(|size| size / MAX_EXPANSION <= frame.len() as u64) else {
        return Err(io::Error::other("a chunk has no valid header"));
    };
    let mut text: Vec<u8> = TEXT.take();
    text.clear();
    text.try_reserve(size as usize)?;
    let mut decompressor: Decompressor<'_> =
        DECOMPRESSOR.take().map_or_else(Decompressor::new, Ok)?;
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
