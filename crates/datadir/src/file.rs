//! The container that all our files share: magic, a format version and named sections.
//!
//! ```text
//! "KLMC" kind:[u8;4] version:u32 zero:u32
//! section bytes, each starting at a multiple of 8
//! contents: JSON, {"name": [start, end], ...}
//! offset of the contents:u64  "KLMC-END"
//! ```

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use bytemuck::Pod;

use crate::{Bytes, Column, Error, NewFile, Result};

const MAGIC: [u8; 4] = *b"KLMC";
const END: [u8; 8] = *b"KLMC-END";
const ALIGNMENT: usize = 8;

type Contents = BTreeMap<String, (usize, usize)>;

/// A kind of file, and the newest version of it that the caller knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    kind: [u8; 4],
    version: u32,
}

impl Format {
    /// `kind` completes the magic, so that no file is ever taken for one of another kind.
    pub const fn new(kind: [u8; 4], version: u32) -> Self {
        Self { kind, version }
    }
}

/// Writes a file from front to back. It is unreadable until [`finish`](Self::finish).
#[derive(Debug)]
pub struct FileWriter {
    path: PathBuf,
    out: BufWriter<NewFile>,
    written: usize,
    section_start: usize,
    contents: Contents,
}

impl FileWriter {
    /// Starts a file at `path`, where none may exist: readers may have it mapped.
    pub fn create(path: &Path, format: Format) -> Result<Self> {
        let file: NewFile = NewFile::create(path)?;
        let mut writer: Self = Self {
            path: path.to_owned(),
            out: BufWriter::with_capacity(1 << 16, file),
            written: 0,
            section_start: 0,
            contents: Contents::new(),
        };
        writer.append([MAGIC, format.kind, format.version.to_le_bytes(), [0; 4]].as_flattened())?;
        writer.section_start = writer.written;
        Ok(writer)
    }

    /// The file being written.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a whole section: bytes, or the values of a [`Column`].
    pub fn section<T: Pod>(&mut self, name: &str, values: &[T]) -> Result<()> {
        self.append(bytemuck::cast_slice(values))?;
        self.end_section(name)
    }

    /// Adds to a section that is written in pieces, and returns the piece's offset within it.
    pub fn append(&mut self, bytes: &[u8]) -> Result<u64> {
        let offset: usize = self.written - self.section_start;
        self.out.write_all(bytes).map_err(Error::io(&self.path))?;
        self.written += bytes.len();
        Ok(offset as u64)
    }

    /// Names all that was appended since the last section ended.
    pub fn end_section(&mut self, name: &str) -> Result<()> {
        self.contents.insert(name.to_owned(), (self.section_start, self.written));
        let padding: usize = self.written.next_multiple_of(ALIGNMENT) - self.written;
        self.append(&[0; ALIGNMENT][..padding])?;
        self.section_start = self.written;
        Ok(())
    }

    /// Completes the file. [`Writer::add`](crate::Writer::add) makes it durable.
    pub fn finish(mut self) -> Result<()> {
        let contents: Vec<u8> = serde_json::to_vec(&self.contents)
            .map_err(|cause| Error::io(&self.path)(cause.into()))?;
        let offset: u64 = self.written as u64;
        self.append(&contents)?;
        self.append([offset.to_le_bytes(), END].as_flattened())?;
        self.out.flush().map_err(Error::io(&self.path))
    }
}

/// A finished file, mapped into memory. Opening checks its frame, never its checksum.
#[derive(Clone, Debug)]
pub struct FileReader {
    bytes: Bytes,
    contents: Contents,
}

impl FileReader {
    /// Opens a file of `format`'s kind, in that version or an older one.
    pub fn open(path: &Path, format: Format) -> Result<Self> {
        let bytes: Bytes = Bytes::map(path)?;
        let header: &[[u8; 4]] = bytes.as_chunks().0;
        let found: u32 = match header {
            [MAGIC, kind, version, ..] if *kind == format.kind => u32::from_le_bytes(*version),
            _ => return Err(bytes.corrupt("its magic is wrong")),
        };
        if found > format.version {
            let supported: u32 = format.version;
            return Err(Error::NewerFormat { path: path.to_owned(), found, supported });
        }
        let (body, offset): (&[u8], &[u8; 8]) = bytes
            .strip_suffix(&END)
            .and_then(<[u8]>::split_last_chunk)
            .ok_or_else(|| bytes.corrupt("it is cut short"))?;
        let contents: &[u8] = bytes.part(u64::from_le_bytes(*offset) as usize..body.len())?;
        let contents: Contents =
            serde_json::from_slice(contents).map_err(|cause| bytes.corrupt(cause))?;
        Ok(Self { bytes, contents })
    }

    /// An error that blames this file.
    pub fn corrupt(&self, reason: impl ToString) -> Error {
        self.bytes.corrupt(reason)
    }

    /// The names of the sections, in alphabetical order.
    pub fn section_names(&self) -> impl Iterator<Item = &str> {
        self.contents.keys().map(String::as_str)
    }

    /// Whether there is a section of that name.
    pub fn has(&self, name: &str) -> bool {
        self.contents.contains_key(name)
    }

    /// The section of that name.
    pub fn section(&self, name: &str) -> Result<Bytes> {
        match self.contents.get(name) {
            Some(&(start, end)) => self.bytes.narrow(start..end),
            None => Err(self.corrupt(format_args!("it has no section `{name}`"))),
        }
    }

    /// The section of that name, as an array.
    pub fn column<T: Pod>(&self, name: &str) -> Result<Column<T>> {
        Column::new(self.section(name)?)
    }

    /// The one value that the section of that name holds.
    pub fn value<T: Pod>(&self, name: &str) -> Result<T> {
        bytemuck::try_pod_read_unaligned(&self.section(name)?)
            .map_err(|_| self.corrupt(format_args!("its section `{name}` has the wrong size")))
    }
}
