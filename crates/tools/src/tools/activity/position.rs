//! Where a page of `lore_activity` starts. The pages of series come first, and then those of any
//! people that the first page had no room for.

use std::fmt;

use jiff::Timestamp;
use klmcp_metadata::{CiteKey, DateKey};

#[derive(Clone, Copy)]
pub(super) struct Position {
    /// What relative dates count from on every page.
    pub(super) now: Timestamp,
    /// How many people were shown, if there are more.
    pub(super) people: Option<usize>,
    /// The last series that was shown, if there are more.
    pub(super) series: Option<DateKey>,
}

impl Position {
    pub(super) fn parse(state: &str) -> Option<Self> {
        let [now, people, distance, key] = state.split('.').collect::<Vec<&str>>()[..] else {
            return None;
        };
        let series = distance.parse().ok().zip(CiteKey::parse(key));
        Some(Self {
            now: Timestamp::from_second(now.parse().ok()?).ok()?,
            people: people.parse().ok(),
            series: series.map(|(distance, key)| DateKey { distance, key }),
        })
    }
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let people = self.people.map(|count| count.to_string()).unwrap_or_default();
        write!(out, "{}.{people}.", self.now.as_second())?;
        match self.series {
            Some(DateKey { distance, key }) => write!(out, "{distance}.{key}"),
            None => out.write_str("."),
        }
    }
}
