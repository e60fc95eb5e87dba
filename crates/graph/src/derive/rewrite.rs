//! Finds the later patch that has taken the place of one which no revision is linked to.
//!
//! These signs are too weak to join two series. They are only asked of a patch that would otherwise
//! stay open, and so can take nothing from one that was applied.

use klmcp_datadir::DocId;

use super::assemble::ONE_SENDING;
use super::context::{Context, Node};
use crate::facts::Key;
use crate::{DAY, Result};

/// Work that is taken up again after this long is new work.
const MAX_GAP: u32 = 540 * DAY;
/// Within this time, a patch to the same place answers the review of the last one.
const SOON: u32 = 30 * DAY;
/// The share of their words at which two titles are alike, and nearly the same.
const ALIKE_WORDS: f32 = 0.5;
const SAME_WORDS: f32 = 0.8;
/// Who takes over another person's patch keeps this share of its lines, and no fewer than these.
const KEPT_SHARE: f32 = 0.5;
const MIN_KEPT_LINES: usize = 5;

/// The keys that a patch and its rewrite share one of.
pub(super) fn keys(patch: &Node) -> impl Iterator<Item = Key> {
    patch.file_keys().chain(patch.line_keys())
}

/// Whether a rewrite may be sent at `later`, of a patch that was sent at `earlier`.
pub(super) fn is_in_time(earlier: u32, later: u32) -> bool {
    later.checked_sub(earlier).is_some_and(|gap| gap > ONE_SENDING && gap <= MAX_GAP)
}

/// The first rewrite of `patch`.
pub(super) fn find(context: &Context<'_>, patch: &Node) -> Result<Option<DocId>> {
    let mut later = Vec::new();
    for key in keys(patch) {
        for doc in context.few(key)?.unwrap_or_default() {
            let row = context.tiers.metadata.row(doc)?;
            later.extend(is_in_time(patch.row.date, row.date).then_some((row.date, row.key, doc)));
        }
    }
    later.sort_unstable();
    later.dedup();
    for (.., doc) in later {
        if is_rewrite(patch, &*context.node(doc)?) {
            return Ok(Some(doc));
        }
    }
    Ok(None)
}

/// Whether `later` does the work of `earlier` anew, leaving aside when they were sent.
pub(super) fn is_rewrite(earlier: &Node, later: &Node) -> bool {
    let Some((old, new)) = earlier.diff.as_ref().zip(later.diff.as_ref()) else { return false };
    let is_revert = later.mentions.iter().any(|one| one.relation == crate::Relation::Revert);
    let (lines, place) = (old.changes.overlap(&new.changes), old.share_of_place(new));
    let words = earlier.words.overlap(&later.words).likeness();
    let (is_own, has_file) =
        (earlier.author.is(later.author), old.files.overlap(&new.files).shared > 0);
    let is_soon = later.stated_date.saturating_sub(earlier.stated_date) <= SOON;
    if !later.is_patch || is_revert {
        return false;
    }
    // Squashed with the patch before it, it may seem to build on itself.
    if is_own && has_file && earlier.title == later.title && is_soon {
        return true;
    }
    if !has_file || new.builds_on(old) {
        return false;
    }
    let is_taken_over = lines.shared >= MIN_KEPT_LINES
        && lines.share_of_ours() >= KEPT_SHARE
        && old.is_at_same_place(new);
    let is_next = later.version.unwrap_or(1) > earlier.version.unwrap_or(1);
    let is_reworked = (words >= SAME_WORDS && (place > 0.0 || lines.shared > 1))
        || (words >= ALIKE_WORDS && place >= 0.3 && lines.shared > 0)
        || (is_soon && place >= 0.5 && lines.shared > 0)
        || (is_soon && place > 0.0 && (words >= ALIKE_WORDS || (is_next && words >= 0.25)));
    is_taken_over || (is_own && is_reworked)
}
