//! Where a page of `lore_activity` starts. The pages of series come first, and then those of what
//! the first page had no room for beside them.

use std::fmt;

use jiff::Timestamp;
use klmcp_metadata::{CiteKey, DateKey};
use serde::Serialize;

use crate::room::Room;

#[derive(Clone, Copy)]
pub(super) struct Position {
    /// What relative dates count from on every page.
    pub(super) now: Timestamp,
    pub(super) people: Shown,
    pub(super) maintainers: Shown,
    pub(super) renamed: Shown,
    /// The last series that was shown, if there are more.
    pub(super) series: Option<DateKey>,
    /// Set if the page is to have only the other patches of the next series: the key of its newest
    /// patch, and how many were shown.
    pub(super) patches: Option<(CiteKey, usize)>,
}

/// How many entries of a list were shown, if there are more.
#[derive(Clone, Copy)]
pub(super) struct Shown(pub(super) Option<usize>);

impl Shown {
    /// The next entries that fit in `bytes`, each made from one of `all`.
    pub(super) fn next<T, Entry: Serialize, E>(
        &mut self,
        all: &[T],
        bytes: usize,
        mut make: impl FnMut(&T) -> Result<Entry, E>,
    ) -> Result<Vec<Entry>, E> {
        let shown = self.0.unwrap_or(all.len());
        let (mut room, mut entries) = (Room::new(bytes), Vec::new());
        for one in all.iter().skip(shown) {
            match make(one)? {
                entry if room.take(&entry) => entries.push(entry),
                _ => break,
            }
        }
        self.0 = Some(shown + entries.len()).filter(|&shown| shown < all.len());
        Ok(entries)
    }
}

impl Position {
    pub(super) fn first(now: Timestamp) -> Self {
        let [people, maintainers, renamed] = [Shown(Some(0)); 3];
        Self { now, people, maintainers, renamed, series: None, patches: None }
    }

    /// Where the patches of the series with the newest patch `key` go on, after so many were
    /// `shown`. That series follows `self.series`.
    pub(super) fn within(self, key: CiteKey, shown: usize) -> Self {
        let [people, maintainers, renamed] = [Shown(None); 3];
        Self { people, maintainers, renamed, patches: Some((key, shown)), ..self }
    }

    pub(super) fn has_more(self) -> bool {
        self.series.is_some()
            || [self.people, self.maintainers, self.renamed].iter().any(|list| list.0.is_some())
    }

    pub(super) fn parse(state: &str) -> Option<Self> {
        let fields: Vec<&str> = state.split('.').collect();
        let [now, people, maintainers, renamed, distance, key, newest, shown] = fields[..] else {
            return None;
        };
        let series = distance.parse().ok().zip(CiteKey::parse(key));
        Some(Self {
            now: Timestamp::from_second(now.parse().ok()?).ok()?,
            people: Shown(people.parse().ok()),
            maintainers: Shown(maintainers.parse().ok()),
            renamed: Shown(renamed.parse().ok()),
            series: series.map(|(distance, key)| DateKey { distance, key }),
            patches: CiteKey::parse(newest).zip(shown.parse().ok()),
        })
    }
}

impl fmt::Display for Position {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.now.as_second())?;
        for Shown(count) in [self.people, self.maintainers, self.renamed] {
            write!(out, ".{}", count.map(|count| count.to_string()).unwrap_or_default())?;
        }
        match self.series {
            Some(DateKey { distance, key }) => write!(out, ".{distance}.{key}")?,
            None => out.write_str("..")?,
        }
        match self.patches {
            Some((key, shown)) => write!(out, ".{key}.{shown}"),
            None => out.write_str(".."),
        }
    }
}
