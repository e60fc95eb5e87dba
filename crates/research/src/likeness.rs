//! How alike two patches are, by their changed lines.

use std::hash::{BuildHasher, Hash};

use foldhash::HashSet;
use foldhash::fast::FixedState;
use klmcp_mail::Mail;
use klmcp_query_router::Budget;

/// Patches with other titles are one patch if they share this much of their changed lines.
pub(crate) const SAME_PATCH: f32 = 0.4;

/// The lines that patches add and remove, wherever they stand.
#[derive(Debug)]
pub(crate) struct Changes(HashSet<u64>);

impl Changes {
    /// It lacks lines if the time runs out.
    pub(crate) fn of<'a>(patches: impl IntoIterator<Item = &'a Mail>, budget: &Budget) -> Self {
        let lines = budget
            .each_cheap(patches.into_iter().flat_map(Mail::diff_lines))
            .map(|(_, line)| line.split_at(1));
        // A lone brace is in every patch.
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

/// From 0 for sets with nothing in common, or nothing at all, to 1 for equal ones.
pub(crate) fn overlap<T: Eq + Hash>(one: &HashSet<T>, other: &HashSet<T>) -> f32 {
    2.0 * one.intersection(other).count() as f32 / (one.len() + other.len()).max(1) as f32
}
