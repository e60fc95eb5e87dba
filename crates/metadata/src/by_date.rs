//! Walking a set of messages in date order without sorting it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use klmcp_datadir::DocId;
use roaring::RoaringBitmap;

use crate::segment::Segment;
use crate::{CiteKey, Index};

/// The order in which dates are sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Latest date first.
    Newest,
    /// Earliest date first.
    Oldest,
}

/// A message's sort key in date order, lowest first. It contains no `DocId`, so it is valid in
/// every generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DateKey {
    /// The date, inverted for `Newest` so that lower always sorts first.
    pub distance: u32,
    /// Breaks ties.
    pub key: CiteKey,
}

impl Direction {
    /// The sort key of the message with this date and cite key.
    pub fn key(self, date: u32, key: CiteKey) -> DateKey {
        DateKey { distance: self.distance(date), key }
    }

    fn distance(self, date: u32) -> u32 {
        match self {
            Self::Newest => u32::MAX - date,
            Self::Oldest => date,
        }
    }
}

/// The iterator of [`Index::by_date`]. It reads a block only when it may hold the next message.
pub struct ByDate<'a> {
    segments: &'a [Arc<Segment>],
    docs: &'a RoaringBitmap,
    direction: Direction,
    after: Option<DateKey>,
    /// The blocks not yet read, as (minimum distance, segment index, start id, end id).
    closed: BinaryHeap<Reverse<(u32, usize, u32, u32)>>,
    open: BinaryHeap<Reverse<(DateKey, DocId)>>,
}

impl Index {
    /// Iterates over `docs` in date order, starting after the key `after`.
    ///
    /// A message whose date or key is damaged is not skipped. It sorts first in its block, reading
    /// its [row](Self::row) fails, and the index reports [`damage`](Self::damage).
    pub fn by_date<'a>(
        &'a self,
        docs: &'a RoaringBitmap,
        direction: Direction,
        after: Option<DateKey>,
    ) -> ByDate<'a> {
        let mut closed: Vec<Reverse<(u32, usize, u32, u32)>> = Vec::new();
        for (number, segment) in self.segments.iter().enumerate() {
            for (block, ids) in segment.blocks_of(docs) {
                let [one, other] = block.date.map(|date| direction.distance(date));
                if after.is_none_or(|after| after.distance <= one.max(other)) {
                    closed.push(Reverse((one.min(other), number, ids.start, ids.end)));
                }
            }
        }
        let open: BinaryHeap<Reverse<(DateKey, DocId)>> = BinaryHeap::new();
        ByDate { segments: &self.segments, docs, direction, after, closed: closed.into(), open }
    }
}

impl Iterator for ByDate<'_> {
    type Item = (DateKey, DocId);

    fn next(&mut self) -> Option<Self::Item> {
        while let Some(&Reverse((min_distance, segment, start, end))) = self.closed.peek() {
            if self.open.peek().is_some_and(|Reverse((next, _))| next.distance < min_distance) {
                break;
            }
            self.closed.pop();
            let segment: &Segment = &self.segments[segment];
            for id in self.docs.range(start..end) {
                let slot = segment.slot(id);
                let (Ok(&date), Ok(&key)) = (segment.date.get(slot), segment.key.get(slot)) else {
                    let earliest = DateKey { distance: min_distance, key: CiteKey([0; 10]) };
                    self.open.push(Reverse((earliest, DocId(id))));
                    continue;
                };
                let key = self.direction.key(date, CiteKey(key));
                if Some(key) > self.after {
                    self.open.push(Reverse((key, DocId(id))));
                }
            }
        }
        self.open.pop().map(|Reverse(next)| next)
    }
}
