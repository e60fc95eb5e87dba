//! The cursor that resumes a count.

use std::fmt;

use jiff::Timestamp;

/// A position in a count: a share (a range of ids), and an offset into its groups.
///
/// It is valid only in the generation that it was made for. It is not signed, and does not
/// identify its query.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CountCursor {
    pub(super) now: Timestamp,
    pub(super) generation: u64,
    /// The number of matches with ids below `from`.
    pub(super) before: u64,
    pub(super) from: u32,
    pub(super) to: u32,
    /// How many groups of this share earlier pages returned.
    pub(super) given: usize,
    /// Whether a cap cut short an earlier share, and so the total.
    pub(super) is_cut: bool,
}

impl CountCursor {
    /// Reads a cursor as it is displayed.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<&str> = text.split('.').collect();
        let [now, generation, before, from, to, given, is_cut] = parts[..] else { return None };
        Some(Self {
            now: Timestamp::from_second(now.parse().ok()?).ok()?,
            generation: generation.parse().ok()?,
            before: before.parse().ok()?,
            from: from.parse().ok()?,
            to: to.parse().ok()?,
            given: given.parse().ok()?,
            is_cut: is_cut == "1",
        })
    }
}

impl fmt::Display for CountCursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { now, generation, before, from, to, given, is_cut } = self;
        let is_cut = u8::from(*is_cut);
        write!(formatter, "{}.{generation}.{before}.{from}.{to}.{given}.{is_cut}", now.as_second())
    }
}
