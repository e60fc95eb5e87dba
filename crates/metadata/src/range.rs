//! Filtering by time or size.

use std::ops::RangeInclusive;

use roaring::RoaringBitmap;

use crate::{Index, Result};

/// A column that can be filtered by range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// [`Row::date`].
    Date,
    /// [`Row::received`].
    Received,
    /// [`Row::size`].
    Size,
}

impl Measure {
    fn pick<T>(self, date: T, received: T, size: T) -> T {
        match self {
            Self::Date => date,
            Self::Received => received,
            Self::Size => size,
        }
    }
}

impl Index {
    /// Those of `docs` whose `measure` lies in `range`.
    pub fn in_range(
        &self,
        measure: Measure,
        range: &RangeInclusive<u32>,
        docs: &RoaringBitmap,
    ) -> Result<RoaringBitmap> {
        if *range == (0..=u32::MAX) {
            return Ok(docs.clone());
        }
        let mut found = RoaringBitmap::new();
        for segment in &self.segments {
            let column = measure.pick(&segment.date, &segment.received, &segment.size);
            for (block, ids) in segment.blocks_of(docs) {
                let [min, max] = measure.pick(block.date, block.received, block.size);
                if range.contains(&min) && range.contains(&max) {
                    found.insert_range(ids);
                } else if min <= *range.end() && *range.start() <= max {
                    // Mail arrives almost in order, so the rows within the range come in few runs.
                    let values = column.slice(segment.slot(ids.start)..segment.slot(ids.end))?;
                    let mut end = ids.start;
                    for run in
                        values.chunk_by(|one, next| range.contains(one) == range.contains(next))
                    {
                        end += run.len() as u32;
                        if range.contains(&run[0]) {
                            found.insert_range(end - run.len() as u32..end);
                        }
                    }
                }
            }
        }
        found &= docs;
        for segment in &self.segments {
            segment.amendments.correct(&mut found, measure, range, docs);
        }
        Ok(found)
    }
}
