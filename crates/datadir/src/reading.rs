//! Verifies a whole file against its SHA-256, a chunk at a time, bypassing the page cache.
//!
//! The cache is bypassed because searches need the index to stay in it, and because the point is to
//! test the disk. `read` is used because, unlike a mapping, it survives a bad sector.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::verify::WRONG_CHECKSUM;
use crate::{Error, FileEntry, Result};

const PIECE_BYTES: usize = 1 << 20;
/// Direct reads need a buffer that is aligned to the device's blocks.
const ALIGNMENT: usize = 4096;
/// `EIO`, which has this number on every Unix and no `ErrorKind`.
const DEVICE_ERROR: i32 = 5;

pub(crate) struct Reading {
    pub(crate) entry: FileEntry,
    path: PathBuf,
    file: File,
    buffer: Vec<u8>,
    hasher: Sha256,
    pub(crate) done: u64,
}

impl Reading {
    pub(crate) fn start(path: PathBuf, entry: FileEntry) -> Result<Self> {
        let file = open_direct(&path).or_else(|_| File::open(&path));
        let file = file.map_err(|cause| failure(&path, cause))?;
        let size = file.metadata().map_err(|cause| failure(&path, cause))?.len();
        if size != entry.size {
            let reason = if size < entry.size { "it is cut short" } else { "it is too long" };
            return Err(Error::corrupt(&path, reason));
        }
        let piece = PIECE_BYTES.min((size as usize).next_multiple_of(ALIGNMENT));
        let buffer = vec![0; piece + ALIGNMENT];
        Ok(Self { entry, path, file, buffer, hasher: Sha256::new(), done: 0 })
    }

    /// Reads the next chunk. Returns `true` once the whole file is read and its checksum matches.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        let start = self.buffer.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        let end = start + self.buffer.len() - ALIGNMENT;
        let piece = &mut self.buffer[start..end];
        let count = match self.file.read(piece) {
            // Some file systems open a file for direct reads, and then refuse them.
            Err(cause) if cause.kind() == io::ErrorKind::InvalidInput => File::open(&self.path)
                .and_then(|mut plain| {
                    plain.seek(SeekFrom::Start(self.done))?;
                    self.file = plain;
                    self.file.read(piece)
                }),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => return Ok(false),
            other => other,
        };
        let count = count.map_err(|cause| failure(&self.path, cause))?;
        self.hasher.update(&piece[..count]);
        self.done += count as u64;
        if count > 0 && self.done < self.entry.size {
            return Ok(false);
        }
        if data_encoding::HEXLOWER.encode(&self.hasher.finalize_reset()) != self.entry.sha256 {
            return Err(Error::corrupt(&self.path, WRONG_CHECKSUM));
        }
        Ok(true)
    }

    pub(crate) fn finish(mut self) -> Result<()> {
        while !self.advance()? {}
        Ok(())
    }
}

#[cfg(target_os = "linux")]
fn open_direct(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    File::options().read(true).custom_flags(libc::O_DIRECT).open(path)
}

#[cfg(not(target_os = "linux"))]
fn open_direct(_: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

fn failure(path: &Path, cause: io::Error) -> Error {
    if cause.kind() == io::ErrorKind::NotFound {
        Error::Missing(path.to_owned())
    } else if cause.raw_os_error() == Some(DEVICE_ERROR) {
        Error::corrupt(path, "the disk cannot read it")
    } else {
        Error::io(path)(cause)
    }
}
