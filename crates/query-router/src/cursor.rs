//! Where a search goes on from.

use std::fmt;

use jiff::Timestamp;
use klmcp_metadata::{CiteKey, DateKey};

/// A message's place among the results: the lower comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    /// Falls as the score rises; 0 in date order.
    pub(crate) rank: u32,
    pub(crate) date: DateKey,
}

/// The last result seen, and the "now" of the first page.
///
/// In date order it is good in any later generation. Scores change with every commit, so by
/// relevance it is good in one. It is not signed, and says nothing of the query that it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub(crate) now: Timestamp,
    /// The generation whose scores it ranks by; 0, which has no mail, in date order.
    pub(crate) generation: u64,
    pub(crate) position: Position,
}

impl Cursor {
    /// Reads a cursor as it is displayed.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<&str> = text.split('.').collect();
        let [now, generation, rank, distance, key] = parts[..] else { return None };
        let date = DateKey { distance: distance.parse().ok()?, key: CiteKey::parse(key)? };
        Some(Self {
            now: Timestamp::from_second(now.parse().ok()?).ok()?,
            generation: generation.parse().ok()?,
            position: Position { rank: rank.parse().ok()?, date },
        })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { rank, date: DateKey { distance, key } } = self.position;
        write!(formatter, "{}.{}.{rank}.{distance}.{key}", self.now.as_second(), self.generation)
    }
}
