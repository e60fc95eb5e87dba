//! The container that all our files share: magic, a format version and named sections.
//!
//! `frame.rs` has the layout. Every byte that a [`FileReader`] hands out has been compared with a
//! checksum, unless the caller asks for it [unchecked](FileReader::unchecked) or the file is too old
//! to [have any](FileReader::has_checksums).

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use bytemuck::Pod;

use crate::frame::{self, Contents, Frame, Header};
use crate::paged::{PAGE_BYTES, PageSums};
use crate::{Access, Bytes, Column, Error, NewFile, Paged, Result};

const ALIGNMENT: usize = 8;

/// A kind of file, and the newest version of it that the caller knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub(crate) kind: [u8; 4],
    pub(crate) version: u32,
}

impl Format {
    /// `kind` is part of the magic, so that files of different kinds cannot be confused. `version`
    /// must fit in 16 bits.
    pub const fn new(kind: [u8; 4], version: u32) -> Self {
        Self { kind, version }
    }
}

/// Writes a file from front to back. It is unreadable until [`finish`](Self::finish).
#[derive(Debug)]
pub struct FileWriter {
    path: PathBuf,
    out: BufWriter<NewFile>,
    header: Header,
    written: usize,
    section_start: usize,
    sums: PageSums,
    contents: Contents,
}

impl FileWriter {
    /// Creates a file at `path`. Fails if one exists, because readers may have it mapped.
    pub fn create(path: &Path, format: Format) -> Result<Self> {
        let file = NewFile::create(path)?;
        let mut writer = Self {
            path: path.to_owned(),
            out: BufWriter::with_capacity(1 << 16, file),
            header: frame::header(format),
            written: 0,
            section_start: 0,
            sums: PageSums::default(),
            contents: Contents::new(),
        };
        writer.write(&frame::header(format))?;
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
        let offset = self.written - self.section_start;
        self.write(bytes)?;
        self.sums.update(bytes);
        Ok(offset as u64)
    }

    /// Reads back the bytes at `range` of the section that is being written.
    pub fn read_back(&mut self, range: Range<usize>) -> Result<Vec<u8>> {
        let mut bytes: Vec<u8> = vec![0; range.len()];
        let offset = (self.section_start + range.start) as u64;
        let read = self
            .out
            .flush()
            .and_then(|()| File::open(&self.path)?.read_exact_at(&mut bytes, offset));
        read.map(|()| bytes).map_err(Error::io(&self.path))
    }

    /// Ends the current section, which holds everything appended since the last one, and names it.
    pub fn end_section(&mut self, name: &str) -> Result<()> {
        self.contents.insert(name.to_owned(), (self.section_start, self.written));
        self.pad()?;
        let sums = std::mem::take(&mut self.sums).finish();
        self.write(bytemuck::cast_slice(&sums))?;
        self.pad()?;
        self.section_start = self.written;
        Ok(())
    }

    /// Completes the file. [`Writer::add`](crate::Writer::add) makes it durable.
    pub fn finish(mut self) -> Result<()> {
        let trailer = frame::trailer(&self.header, &self.contents, self.written as u64)
            .map_err(|cause| Error::io(&self.path)(cause.into()))?;
        self.write(&trailer)?;
        self.out.flush().map_err(Error::io(&self.path))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.write_all(bytes).map_err(Error::io(&self.path))?;
        self.written += bytes.len();
        Ok(())
    }

    fn pad(&mut self) -> Result<()> {
        self.write(&[0; ALIGNMENT][..self.written.next_multiple_of(ALIGNMENT) - self.written])
    }
}

/// A finished file, mapped into memory. Opening checks its header and its table of sections.
#[derive(Clone, Debug)]
pub struct FileReader {
    bytes: Bytes,
    frame: Frame,
}

impl FileReader {
    /// Opens a file of `format`'s kind, in that version or an older one.
    pub fn open(path: &Path, format: Format) -> Result<Self> {
        Self::open_for(Access::Normal, path, format)
    }

    /// Like [`open`](Self::open), for another kind of access.
    pub fn open_for(access: Access, path: &Path, format: Format) -> Result<Self> {
        let file = Self::map(path, access)?;
        let Format { kind, version: found } = file.format();
        if kind != format.kind {
            return Err(file.corrupt("its magic is wrong"));
        }
        if found <= format.version {
            Ok(file)
        } else if file.has_checksums() {
            Err(Error::NewerFormat { path: path.to_owned(), found, supported: format.version })
        } else {
            // Every later release writes checksums, so a high version without them is damage.
            Err(file.corrupt("its version is wrong"))
        }
    }

    /// Opens a file of whatever kind and version, to copy or inspect its sections.
    pub fn open_any(path: &Path) -> Result<Self> {
        Self::map(path, Access::Normal)
    }

    fn map(path: &Path, access: Access) -> Result<Self> {
        let bytes = Bytes::map(path, access)?;
        Ok(Self { frame: Frame::read(&bytes)?, bytes })
    }

    /// Its kind, and the version that it was written in.
    pub fn format(&self) -> Format {
        self.frame.format
    }

    /// Whether the sections have checksums. Files from release 0.1.0 have none, and can only be
    /// verified with [`FileEntry::check`](crate::FileEntry::check).
    pub fn has_checksums(&self) -> bool {
        self.frame.has_checksums
    }

    /// Turns off checksum verification, for a caller that verifies the data by other means.
    #[must_use]
    pub fn without_checksums(mut self) -> Self {
        self.frame.has_checksums = false;
        self
    }

    /// The whole file, unchecked.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// A `Corrupt` error that names this file.
    pub fn corrupt(&self, reason: impl ToString) -> Error {
        self.bytes.corrupt(reason)
    }

    /// The names of the sections, in alphabetical order.
    pub fn section_names(&self) -> impl Iterator<Item = &str> {
        self.frame.contents.keys().map(String::as_str)
    }

    /// Whether there is a section of that name.
    pub fn has(&self, name: &str) -> bool {
        self.frame.contents.contains_key(name)
    }

    /// The section of that name, verified in full now. Use [`paged`](Self::paged) for large ones.
    pub fn section(&self, name: &str) -> Result<Bytes> {
        let section: Paged<u8> = self.paged(name)?;
        section.all()?;
        Ok(section.unchecked().clone())
    }

    /// The section of that name, as an array whose pages are each verified on first read.
    pub fn paged<T: Pod>(&self, name: &str) -> Result<Paged<T>> {
        let (start, end) = self.place(name)?;
        let bytes = self.bytes.narrow(start..end)?;
        let sums = self.has_checksums().then(|| {
            let first = end.next_multiple_of(ALIGNMENT);
            let length = bytes.len().div_ceil(PAGE_BYTES) * size_of::<u32>();
            Column::new(self.bytes.narrow(first..first + length)?)
        });
        let sums = sums.transpose()?;
        Paged::new(bytes, sums)
    }

    /// The section of that name, unverified, for contents with their own checksums (zstd frames).
    pub fn unchecked(&self, name: &str) -> Result<Bytes> {
        let (start, end) = self.place(name)?;
        self.bytes.narrow(start..end)
    }

    fn place(&self, name: &str) -> Result<(usize, usize)> {
        let place = self.frame.contents.get(name).copied();
        place.ok_or_else(|| self.corrupt(format_args!("it has no section `{name}`")))
    }

    /// The section of that name, as an array, verified in full now.
    pub fn column<T: Pod>(&self, name: &str) -> Result<Column<T>> {
        Column::new(self.section(name)?)
    }

    /// The one value that the section of that name holds.
    pub fn value<T: Pod>(&self, name: &str) -> Result<T> {
        bytemuck::try_pod_read_unaligned(&self.section(name)?)
            .map_err(|_| self.corrupt(format_args!("its section `{name}` has the wrong size")))
    }
}
