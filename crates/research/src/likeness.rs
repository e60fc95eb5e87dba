//! How alike two patches are, by their changed lines.

use std::hash::{BuildHasher, Hash};

use foldhash::HashSet;
use foldhash::fast::FixedState;
use klmcp_mail::Mail;
use klmcp_query_router::Budget;

/// The likeness of changed lines at which patches with different titles count as the same patch.
pub(crate) const SAME_PATCH: f32 = 0.4;

/// The hashes of the lines that patches add and remove, regardless of position.
#[derive(Debug)]
pub(crate) struct Changes(HashSet<u64>);

impl Changes {
    /// The changed lines of `patches`. Incomplete if time runs out.
    pub(crate) fn of<'a>(patches: impl IntoIterator<Item = &'a Mail>, budget: &Budget) -> Self {
        let lines = budget
            .each_cheap(patches.into_iter().flat_map(Mail::diff_lines))
            .map(|(_, line)| line.split_at(1));
        // Skip lines such as a lone brace, which every patch has.
        let changed =
            lines.filter(|(marker, code)| *marker != " " && code.contains(char::is_alphanumeric));
        Self(
            changed
                .map(|(marker, code)| FixedState::default().hash_one((marker, code.trim())))
                .collect(),
        )
    }

    pub(crate) fn likeness(&self, other: &Self) -> f32 {
        overlap(&self.0, &other.0)
    }
}

/// The Dice coefficient: 0 for disjoint or empty sets, 1 for equal ones.
pub(crate) fn overlap<T: Eq + Hash>(one: &HashSet<T>, other: &HashSet<T>) -> f32 {
    2.0 * one.intersection(other).count() as f32 / (one.len() + other.len()).max(1) as f32
}
