//! Writes every section of an index file except its dictionary.

use std::collections::{BTreeMap, BTreeSet};

use bytemuck::Pod;
use klmcp_datadir::FileWriter;
use roaring::RoaringBitmap;

use crate::layout::{Amendment, BLOCK_ROWS, Block, Header};
use crate::{Result, Row};

/// The sections that `layout.rs` describes, in memory.
#[derive(Default)]
pub(crate) struct Columns {
    pub(crate) header: Header,
    pub(crate) rows: Vec<Row>,
    pub(crate) copies: BTreeSet<[u32; 2]>,
    pub(crate) amended: BTreeMap<u32, Row>,
    pub(crate) overlaid: RoaringBitmap,
    pub(crate) tombstones: RoaringBitmap,
}

impl Columns {
    pub(crate) fn write(&self, file: &mut FileWriter) -> Result<()> {
        file.section("header", &[self.header])?;
        self.write_column(file, "key", |row| row.key.0)?;
        self.write_column(file, "record", |row| row.record.0)?;
        self.write_column(file, "rank", |row| row.rank.0)?;
        self.write_column(file, "date", |row| row.date)?;
        self.write_column(file, "received", |row| row.received)?;
        self.write_column(file, "size", |row| row.size)?;
        self.write_column(file, "thread", |row| row.thread.0)?;
        self.write_column(file, "cover", |row| u8::from(row.is_cover))?;
        file.section("blocks", &self.rows.chunks(BLOCK_ROWS).map(Block::of).collect::<Vec<_>>())?;
        file.section("copies", &self.copies.iter().copied().collect::<Vec<_>>())?;
        let amendments = self.amended.iter().map(|(&id, row)| Amendment::of(id, row));
        file.section("amendments", &amendments.collect::<Vec<_>>())?;
        file.section("overlaid", &self.overlaid.iter().collect::<Vec<_>>())?;
        Ok(file.section("tombstones", &self.tombstones.iter().collect::<Vec<_>>())?)
    }

    fn write_column<T: Pod>(
        &self,
        file: &mut FileWriter,
        name: &str,
        of: fn(&Row) -> T,
    ) -> Result<()> {
        Ok(file.section(name, &self.rows.iter().map(of).collect::<Vec<_>>())?)
    }
}
