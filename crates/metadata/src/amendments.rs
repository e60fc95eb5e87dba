//! The rows of earlier segments that one segment has changed.
//!
//! Every third message of lore is a cross-post, and its later copies often amend its row. So
//! amendments are filtered as columns are: by blocks, and not by a look-up for each.

use std::ops::RangeInclusive;

use klmcp_datadir::Column;
use roaring::RoaringBitmap;

use crate::Measure;
use crate::layout::{Amendment, BLOCK_ROWS, bounds};

pub(crate) struct Amendments {
    /// In the order of their ids.
    rows: Column<Amendment>,
    pub(crate) ids: RoaringBitmap,
    /// For every [`BLOCK_ROWS`] rows, the bounds of the received times and of the sizes.
    blocks: Vec<[[u32; 2]; 2]>,
}

impl Amendments {
    pub(crate) fn new(rows: Column<Amendment>) -> Self {
        let block = |rows: &[Amendment]| {
            [bounds(rows.iter().map(|row| row.received)), bounds(rows.iter().map(|row| row.size))]
        };
        let blocks = rows.chunks(BLOCK_ROWS).map(block).collect();
        Self { ids: rows.iter().map(|row| row.id).collect(), blocks, rows }
    }

    pub(crate) fn get(&self, id: u32) -> Option<&Amendment> {
        self.ids.contains(id).then_some(())?;
        self.rows.get(self.rows.binary_search_by_key(&id, |row| row.id).ok()?)
    }

    /// Those for `docs`.
    pub(crate) fn of<'a>(
        &'a self,
        docs: &RoaringBitmap,
    ) -> impl Iterator<Item = &'a Amendment> + use<'a> {
        let mut rest: &[Amendment] = &self.rows;
        (docs & &self.ids).into_iter().filter_map(move |id| {
            if rest.first()?.id != id {
                rest = &rest[rest.partition_point(|row| row.id < id)..];
            }
            rest.split_off_first()
        })
    }

    /// Corrects `found`, which has those of `docs` whose `measure` lay in `range` before.
    pub(crate) fn correct(
        &self,
        found: &mut RoaringBitmap,
        measure: Measure,
        range: &RangeInclusive<u32>,
        docs: &RoaringBitmap,
    ) {
        let amended = docs & &self.ids;
        if measure == Measure::Date || amended.is_empty() {
            return;
        }
        let is_size = measure == Measure::Size;
        let is_within =
            |row: &Amendment| range.contains(if is_size { &row.size } else { &row.received });
        // It also has the ids between the rows, which `amended` lacks.
        let span = |rows: &[Amendment]| rows[0].id..=rows[rows.len() - 1].id;
        let mut inside = RoaringBitmap::new();
        for (rows, block) in self.rows.chunks(BLOCK_ROWS).zip(&self.blocks) {
            let [min, max] = block[usize::from(is_size)];
            if max < *range.start()
                || *range.end() < min
                || amended.range_cardinality(span(rows)) == 0
            {
                continue;
            }
            if range.contains(&min) && range.contains(&max) {
                inside.insert_range(span(rows));
            } else {
                let runs = rows.chunk_by(|one, next| is_within(one) == is_within(next));
                for run in runs.filter(|run| is_within(&run[0])) {
                    inside.insert_range(span(run));
                }
            }
        }
        *found -= &amended;
        *found |= amended & inside;
    }
}
