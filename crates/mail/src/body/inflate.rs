//! The text files in a compressed attachment or an archive.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::io::{self, Cursor, Read};

use bzip2::read::MultiBzDecoder;
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;
use sevenz_rust2::{ArchiveReader, Password};
use zip::ZipArchive;

use super::sniff;
use crate::Defect;

/// The maximum number of bytes inflated for one mail.
pub const MAX_INFLATED_BYTES: usize = 16 << 20;
/// Lines have their own limit, because many short lines cost far more to parse than their bytes.
const MAX_LINES: usize = 250_000;
const MAX_FILES: usize = 1000;
/// A `.tar.gz` with a `.gz` in it is three deep.
const MAX_DEPTH: usize = 3;
/// Enough for `xz -9` and `7z -mx9`, whose dictionaries take 64 MiB.
const MAX_DECODER_KIB: u32 = 80 << 10;
/// Bytes charged against the limit for starting a decoder that is expensive to set up.
const SLOW_START_BYTES: usize = 256 << 10;
/// How many bytes are needed to see every magic number. tar's ends last.
pub(super) const MAGIC_BYTES: usize = 262;
/// How much of a file is read to decide whether to read the rest.
const HEAD_BYTES: u64 = 16 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Gzip,
    Xz,
    Bzip2,
    Zstd,
    Zip,
    SevenZip,
    Tar,
}

impl Format {
    /// Detects the format from the magic number.
    pub(super) fn of(bytes: &[u8]) -> Option<Format> {
        Some(match bytes {
            [0x1f, 0x8b, 8, ..] => Format::Gzip,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Format::Xz,
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..] => Format::Bzip2,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Format::Zstd,
            [b'P', b'K', 3, 4, ..] => Format::Zip,
            [b'7', b'z', 0xbc, 0xaf, 0x27, 0x1c, ..] => Format::SevenZip,
            _ if bytes.get(257..MAGIC_BYTES) == Some(b"ustar") && bytes[..257].contains(&0) => {
                Format::Tar
            }
            _ => return None,
        })
    }
}

/// Inflates the attachments of one mail, all within the same limits.
#[derive(Debug, Default)]
pub(super) struct Inflater {
    bytes: Cell<usize>,
    lines: Cell<usize>,
    files: Cell<usize>,
}

/// What an attachment holds.
#[derive(Debug, Default)]
pub(super) struct Inflated {
    /// The text files. One that is damaged or past a limit is cut short.
    pub(super) files: Vec<Vec<u8>>,
    pub(super) defects: BTreeSet<Defect>,
}

impl Inflater {
    pub(super) fn inflate(&self, mut bytes: &[u8]) -> Inflated {
        let mut inflated = Inflated::default();
        self.read_file(&mut bytes, 0, &mut inflated);
        inflated
    }

    fn read_file(&self, file: &mut dyn Read, depth: usize, inflated: &mut Inflated) {
        if let Err(error) = self.try_read_file(file, depth, inflated) {
            let is_limit = self.is_spent() || error.kind() == io::ErrorKind::OutOfMemory;
            inflated.defects.insert(if is_limit {
                Defect::InflatedTooLarge
            } else {
                Defect::UndecodablePart
            });
        }
    }

    fn try_read_file(
        &self,
        file: &mut dyn Read,
        depth: usize,
        inflated: &mut Inflated,
    ) -> io::Result<()> {
        self.files.update(|files| files + 1);
        self.check()?;
        let mut head: Vec<u8> = Vec::new();
        let mut outcome: io::Result<usize> = file.take(HEAD_BYTES).read_to_end(&mut head);
        if let Some(format) = Format::of(&head) {
            if depth == MAX_DEPTH {
                return Err(io::ErrorKind::OutOfMemory.into());
            }
            self.unpack(format, &mut head.as_slice().chain(file), depth + 1, inflated)?;
        } else if sniff::text(&head).is_some() {
            outcome = outcome.and_then(|_| file.read_to_end(&mut head));
            inflated.files.push(head);
        }
        outcome.map(drop)
    }

    fn unpack(
        &self,
        format: Format,
        packed: &mut dyn Read,
        depth: usize,
        inflated: &mut Inflated,
    ) -> io::Result<()> {
        if !matches!(format, Format::Gzip | Format::Zip | Format::Tar) {
            self.bytes.update(|bytes| bytes + SLOW_START_BYTES);
        }
        let mut read = |decoder: &mut dyn Read| {
            self.read_file(&mut Metered { decoder, inflater: self }, depth, inflated);
        };
        match format {
            Format::Gzip => read(&mut MultiGzDecoder::new(packed)),
            Format::Xz => read(&mut XzReader::new_mem_limit(packed, true, MAX_DECODER_KIB)),
            Format::Bzip2 => read(&mut MultiBzDecoder::new(packed)),
            Format::Zstd => read(&mut zstd::Decoder::new(packed)?),
            Format::Zip => {
                let mut archive = ZipArchive::new(seekable(packed)?)?;
                // Office documents are zip files of markup.
                if ["[Content_Types].xml", "mimetype"]
                    .iter()
                    .all(|name| archive.index_for_name(name).is_none())
                {
                    for index in 0..archive.len() {
                        read(&mut archive.by_index(index)?);
                        self.check()?;
                    }
                }
            }
            Format::SevenZip => {
                let limit = MAX_DECODER_KIB as usize;
                let archive = ArchiveReader::new_with_memory_limit(
                    seekable(packed)?,
                    Password::empty(),
                    limit,
                );
                let mut archive = archive.map_err(io::Error::other)?;
                archive.set_thread_count(1);
                let entries = archive.for_each_entries(|_, decoder| {
                    read(decoder);
                    // The files share one stream, so the next starts where this one ends.
                    io::copy(&mut Metered { decoder, inflater: self }, &mut io::sink())?;
                    Ok(true)
                });
                entries.map_err(io::Error::other)?;
            }
            Format::Tar => {
                // Nothing is inflated here, so nothing is metered.
                for entry in tar::Archive::new(packed).entries()?.raw(true) {
                    let mut entry = entry?;
                    if entry.header().entry_type().is_file() {
                        self.read_file(&mut entry, depth, inflated);
                    }
                    self.check()?;
                }
            }
        }
        Ok(())
    }

    fn is_spent(&self) -> bool {
        self.bytes.get() > MAX_INFLATED_BYTES
            || self.lines.get() > MAX_LINES
            || self.files.get() > MAX_FILES
    }

    fn check(&self) -> io::Result<()> {
        if self.is_spent() { Err(io::ErrorKind::OutOfMemory.into()) } else { Ok(()) }
    }
}

fn seekable(packed: &mut dyn Read) -> io::Result<Cursor<Vec<u8>>> {
    let mut bytes: Vec<u8> = Vec::new();
    packed.read_to_end(&mut bytes)?;
    Ok(Cursor::new(bytes))
}

/// A reader that counts a decoder's output, and fails once a limit is exceeded.
struct Metered<'a> {
    decoder: &'a mut dyn Read,
    inflater: &'a Inflater,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inflater.check()?;
        // Small steps keep a read from going far past a limit.
        let step = buffer.len().min(HEAD_BYTES as usize);
        let length = self.decoder.read(&mut buffer[..step])?;
        let bytes: &[u8] = &buffer[..length];
        let count = |byte: u8| memchr::memchr_iter(byte, bytes).count();
        self.inflater.bytes.update(|total| total + length);
        self.inflater.lines.update(|total| total + count(b'\n').max(count(b'\r')));
        Ok(length)
    }
}
