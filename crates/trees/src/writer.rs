//! Writes a segment of the pool.

use std::io;
use std::path::Path;

use klmcp_datadir::{Error, FileWriter, Result, TermsWriter};
use zstd::bulk::Compressor;

use crate::lookup::{Key, keys};
use crate::segment::{BLOCK_RECORDS, FORMAT, Row};
use crate::{Commit, Content};

/// Writes one segment. It holds about 300 bytes for each commit until it is finished.
pub struct SegmentWriter {
    file: FileWriter,
    compressor: Compressor<'static>,
    block: Vec<u8>,
    starts: Vec<u64>,
    rows: Vec<Row>,
    sample_starts: Vec<u64>,
    samples: Vec<u32>,
    keys: Vec<(Key, u32)>,
}

impl SegmentWriter {
    /// Starts a segment at `path`, where no file may exist.
    pub fn create(path: &Path) -> Result<Self> {
        let compressor = || -> io::Result<Compressor<'static>> {
            let mut compressor = Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
            compressor.include_checksum(true)?;
            Ok(compressor)
        };
        Ok(Self {
            file: FileWriter::create(path, FORMAT)?,
            compressor: compressor().map_err(Error::io(path))?,
            block: Vec::new(),
            starts: vec![0],
            rows: Vec::new(),
            sample_starts: vec![0],
            samples: Vec::new(),
            keys: Vec::new(),
        })
    }

    /// Adds the next record.
    pub fn append(&mut self, commit: &Commit) -> Result<()> {
        let record = self.rows.len() as u32;
        self.rows.push(Row::of(commit));
        if let Some(Content { lines, files, authored }) = &commit.content {
            self.samples.extend([*authored, files.hashes().len() as u32]);
            self.samples.extend(files.hashes().iter().chain(lines.hashes()));
        }
        self.sample_starts.push(self.samples.len() as u64);
        self.keys.extend(keys(commit).map(|key| (key, record)));
        let Commit { time, author, subject, links, fixes, reverts, upstream, .. } = commit;
        let text = (time, author, subject, links, fixes, reverts, upstream);
        serde_json::to_writer(&mut self.block, &text)
            .map_err(|cause| Error::io(self.file.path())(cause.into()))?;
        self.block.push(b'\n');
        if self.rows.len().is_multiple_of(BLOCK_RECORDS) {
            self.end_block()?;
        }
        Ok(())
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result<()> {
        if !self.block.is_empty() {
            self.end_block()?;
        }
        self.file.end_section("texts")?;
        self.file.section("starts", &self.starts)?;
        self.file.section("rows", &self.rows)?;
        self.file.section("sample_starts", &self.sample_starts)?;
        self.file.section("samples", &self.samples)?;
        self.keys.sort_unstable();
        self.keys.dedup();
        let mut terms = TermsWriter::new(&mut self.file);
        for same in self.keys.chunk_by(|one, next| one.0 == next.0) {
            terms
                .insert(&same[0].0, &same.iter().map(|&(_, record)| record).collect::<Vec<_>>())?;
        }
        terms.finish("keys")?;
        self.file.finish()
    }

    fn end_block(&mut self) -> Result<()> {
        let frame = self.compressor.compress(&self.block).map_err(Error::io(self.file.path()))?;
        self.starts.push(self.file.append(&frame)? + frame.len() as u64);
        self.block.clear();
        Ok(())
    }
}
