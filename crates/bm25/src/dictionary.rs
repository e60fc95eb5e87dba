//! Verifies the checksums of the pages of tantivy's term dictionary that a look-up will read.
//!
//! tantivy takes a dictionary as one slice, and verifying all of it would double the time to a
//! first answer. So each look-up is first made here, with checksums. A field's dictionary is:
//!
//! ```text
//! an fst from each term to its ordinal
//! length of the block table:u64  number of terms:u64
//! the block table: for each 256 terms, 39 bytes that start with the offset of their entries:u64
//! the entries
//! length of all since the fst:u64  version:u32  type:u32
//! ```

use std::io;
use std::ops::Range;
use std::sync::Arc;

use klmcp_datadir::{FileReader, Keys, Paged, Result};
use tantivy::directory::footer::Footer;
use tantivy::directory::{CompositeFile, FileSlice};

use crate::directory::{DICTIONARY, MAX_FRAMING_BYTES, Section};
use crate::schema::Field;
use crate::term::Lookup;

const BLOCK_TERMS: u64 = 256;
const BLOCK_ROW_BYTES: usize = 39;
/// Both the header of the block table and the dictionary's footer have this size.
const FRAMING_BYTES: usize = 16;

/// The dictionary of one field.
pub(crate) struct Dictionary {
    pages: Paged<u8>,
    ordinals: Keys,
    table: Range<usize>,
    entries: Range<usize>,
}

impl Dictionary {
    /// `None` if there is nothing more to check, or the file has no checksums.
    pub(crate) fn open(file: &FileReader, field: Field) -> io::Result<Option<Self>> {
        let name = file.section_names().find(|name| name.ends_with(DICTIONARY));
        let Some(name) = name.filter(|_| file.has_checksums()) else { return Ok(None) };
        let section = Section::open(file, name).map_err(io::Error::other)?;
        let pages = section.pages.clone();
        let (_, body) = Footer::extract_footer(FileSlice::new(Arc::new(section)))?;
        let Some(own) = CompositeFile::open(&body)?.open_read(field.id()) else { return Ok(None) };
        let own = own.read_bytes()?;
        // `read_bytes` has already verified a slice this small, and `fst` rejects the smallest.
        if own.len() <= MAX_FRAMING_BYTES {
            return Ok(None);
        }
        // A `FileSlice` does not say where in its file it is.
        let start = own.as_ptr().addr() - pages.unchecked().as_ptr().addr();
        Self::at(pages, start..start + own.len()).map(Some).map_err(io::Error::other)
    }

    fn at(pages: Paged<u8>, range: Range<usize>) -> Result<Self> {
        let end = range.end.saturating_sub(FRAMING_BYTES);
        let fst_end = end.saturating_sub(number(&pages, end)?);
        let table_start = fst_end + FRAMING_BYTES;
        let table_end = table_start.saturating_add(number(&pages, fst_end)?);
        Ok(Self {
            ordinals: Keys::open(pages.clone(), range.start..fst_end)?,
            table: table_start..table_end,
            entries: table_end..end,
            pages,
        })
    }

    /// Verifies every page that tantivy reads to find the terms of `lookup`.
    pub(crate) fn check(&self, lookup: &Lookup) -> Result<()> {
        let mut ordinals: Option<(u64, u64)> = None;
        match lookup {
            Lookup::Term(term) => ordinals = self.ordinals.get(term.as_bytes())?.map(|at| (at, at)),
            Lookup::Prefix(prefix) => self.ordinals.scan(prefix.as_bytes(), |_, at| {
                ordinals.get_or_insert((at, at)).1 = at;
                Ok(())
            })?,
        }
        let Some((first, last)) = ordinals else { return Ok(()) };
        let row = |block: u64| self.table.start + block as usize * BLOCK_ROW_BYTES;
        let rows = row(first / BLOCK_TERMS)..row(last / BLOCK_TERMS + 1);
        self.pages.slice(rows.clone())?;
        self.pages.slice(self.entries_of(rows.start)?..self.entries_of(rows.end)?).map(drop)
    }

    /// Verifies the dictionaries of all fields in full, before a merge.
    pub(crate) fn check_all(&self) -> Result<()> {
        self.pages.all().map(drop)
    }

    /// The start offset of the entries of the block whose table row is at offset `row`.
    fn entries_of(&self, row: usize) -> Result<usize> {
        if row < self.table.end {
            Ok(self.entries.start.saturating_add(number(&self.pages, row)?))
        } else {
            Ok(self.entries.end)
        }
    }
}

fn number(pages: &Paged<u8>, at: usize) -> Result<usize> {
    let bytes = pages.slice(at..at.saturating_add(size_of::<u64>()))?;
    Ok(bytes.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes) as usize))
}
