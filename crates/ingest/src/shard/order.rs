//! Decides whether a history is older or newer than the one that the archive has.
//!
//! Git cannot tell: the two share no ancestry after the first rewritten commit, and a rewrite keeps
//! the commit times. So we rely on two facts: upstream only grows, and a purge is never undone.

use klmcp_store::BlobId;

use super::comparison::{Comparison, Length};
use super::feed::Feed;
use super::stored::StoredShard;
use crate::marks;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    /// The history is the newer one, or the two do not conflict.
    Later,
    /// The history is newer, provided that its repository has only ever followed upstream. A mirror
    /// that reverted to a stale state looks the same, so a longer history from it may undo this.
    ProbablyLater,
    /// The history is shorter, or still has mail that has since been purged or edited.
    Earlier,
    Unknown,
}

/// Orders the compared history against the archive's. `is_same_source` means that the archive last
/// read the same repository, at an earlier time.
pub(super) fn of(
    comparison: &Comparison<'_>,
    past: &StoredShard<'_>,
    feed: &Feed<'_>,
    is_same_source: bool,
) -> Order {
    if comparison.length == Length::Shorter || !comparison.revived.is_empty() {
        return Order::Earlier;
    }
    let is_ahead = comparison.length == Length::Longer || !comparison.purged.is_empty();
    let offered = comparison.edits.iter().flat_map(|edit| &edit.offered).copied();
    let edited_out: Vec<BlobId> = offered.filter(|&blob| past.was_rewritten(blob)).collect();
    let any_is = |mark: fn(BlobId) -> BlobId| {
        edited_out.iter().any(|&blob| feed.baseline.removals.has_mark(feed.list, mark(blob)))
    };
    // It is safe to wait for proof here: the stored version has nothing that must be erased.
    let may_undo_a_deletion = comparison.edits.iter().any(|edit| edit.only_adds);
    if any_is(marks::to_erase) {
        Order::Earlier
    } else if any_is(marks::tentative) && !is_same_source {
        // Either the other repository went stale, or this one has grown without the edit.
        Order::Unknown
    } else if is_ahead || comparison.edits.is_empty() {
        Order::Later
    } else if is_same_source && edited_out.is_empty() && !may_undo_a_deletion {
        Order::ProbablyLater
    } else {
        Order::Unknown
    }
}
