//! The mail that the operator has taken down, as hashes and nothing else.
//!
//! Redactions have their own file, of kind `TAKE`, so that they survive damage to any segment. The
//! sections `names` and `blobs` hold the two sets in ascending order.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use klmcp_datadir::{FileReader, FileWriter, Format};

use crate::{BlobId, Result};

const FORMAT: Format = Format::new(*b"TAKE", 1);

/// Takedowns. They apply to every list, permanently.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Redactions {
    /// Hashes of the caller's identifiers for a mail, to recognise copies that arrive later.
    pub names: BTreeSet<[u8; 32]>,
    /// The blob ids of the copies seen so far.
    pub blobs: BTreeSet<BlobId>,
}

impl Redactions {
    /// The extension of their file.
    pub const EXTENSION: &str = "redactions";

    /// Reads the union of the redaction files at `paths`.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut all = Self::default();
        for path in paths {
            let file = FileReader::open(path, FORMAT)?;
            all.names.extend(file.column::<[u8; 32]>("names")?.iter());
            all.blobs.extend(file.column::<[u8; 20]>("blobs")?.iter().copied().map(BlobId));
        }
        Ok(all)
    }

    /// Writes them to a new file.
    pub fn write(&self, path: &Path) -> Result<()> {
        let mut file = FileWriter::create(path, FORMAT)?;
        file.section("names", &self.names.iter().copied().collect::<Vec<_>>())?;
        file.section("blobs", &self.blobs.iter().map(|blob| blob.0).collect::<Vec<_>>())?;
        Ok(file.finish()?)
    }
}
