//! Decides whether a history is from before or after the one that the archive has.
//!
//! Git cannot tell: the two share no ancestry from the first rewritten commit on, and a rewrite
//! keeps the commit times. What can is that upstream only grows, and that a purge is never undone.

use klmcp_store::BlobId;

use super::comparison::{Comparison, Length};
use super::feed::Feed;
use super::past::Past;
use crate::marks;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    /// It is the later one, or the two do not disagree.
    Later,
    /// It is later if its repository has only ever followed upstream. A mirror that fell back to a
    /// stale state looks the same, so a longer history from the same repository may undo this.
    ProbablyLater,
    /// It still has mail that has been purged or edited.
    Earlier,
    Unknown,
}

/// `is_same_source` says that the archive last read the same repository, at an earlier time.
pub(super) fn of(
    comparison: &Comparison<'_>,
    past: &Past<'_>,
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
        edited_out.iter().any(|&blob| feed.before.removals.has_mark(feed.list, mark(blob)))
    };
    // Waiting for proof costs nothing here, as the stored text has nothing that must be erased.
    let may_undo_a_deletion = comparison.edits.iter().any(|edit| edit.only_adds);
    if any_is(marks::condemned) {
        Order::Earlier
    } else if any_is(marks::tentative) && !is_same_source {
        // Either the other repository fell back, or this one has gone on without the edit.
        Order::Unknown
    } else if is_ahead || comparison.edits.is_empty() {
        Order::Later
    } else if is_same_source && edited_out.is_empty() && !may_undo_a_deletion {
        Order::ProbablyLater
    } else {
        Order::Unknown
    }
}
