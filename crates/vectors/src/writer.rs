//! Writes a segment: the codes of consecutive ids, with a blank one for each id that has none.

use std::path::Path;

use klmcp_datadir::{DocId, FileWriter, Format};

use crate::{Code, Result};

pub(crate) const FORMAT: Format = Format::new(*b"VECS", 1);
pub(crate) const FIRST_ID: &str = "first_id";
pub(crate) const CODES: &str = "codes";

/// Writes one segment from front to back.
#[derive(Debug)]
pub struct SegmentWriter(FileWriter);

impl SegmentWriter {
    /// Creates the file at `path`, for the ids from `first` on.
    pub fn create(path: &Path, first: DocId) -> Result<Self> {
        let mut file = FileWriter::create(path, FORMAT)?;
        file.section(FIRST_ID, &[first.0])?;
        Ok(Self(file))
    }

    /// Adds the code of the next id.
    pub fn push(&mut self, code: &Code) -> Result<()> {
        self.0.append(code.0.map(i16::to_le_bytes).as_flattened())?;
        Ok(())
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result<()> {
        self.0.end_section(CODES)?;
        Ok(self.0.finish()?)
    }
}
