//! Finds the later patch that has taken the place of one which no revision is linked to.
//!
//! These signs are too weak to join two series. They are only asked of a patch that would otherwise
//! stay open, and so can take nothing from one that was applied.

use klmcp_datadir::DocId;
use klmcp_mail::Overlap;

use super::assemble::ONE_SENDING;
use super::context::{Context, Node};
use crate::facts::{ALIKE_WORDS, ERA, Key};
use crate::{DAY, Relation, Result};

/// Within this time, a patch to the same place answers the review of the last one.
const SOON: u32 = 30 * DAY;
/// A higher version that comes sooner than this was sent along with the patch.
const QUICKEST_FIX: u32 = 300;
/// The share of their words at which two titles are related, and at which they are nearly the same.
const RELATED_WORDS: f32 = 0.25;
const SAME_WORDS: f32 = 0.8;
/// The shares of its context at which a patch is near another, overlaps it, is mostly at its place,
/// and is at the same place.
const NEAR_PLACE: f32 = 0.25;
const OVERLAPPING_PLACE: f32 = 0.4;
const LIKE_PLACE: f32 = 0.5;
const SAME_PLACE: f32 = 0.8;
/// The share of its lines at which a patch is repeated, whatever the title.
const SAME_LINES: f32 = 0.8;
/// Who takes over another person's patch keeps this share of its lines, and no fewer than these.
const KEPT_SHARE: f32 = 0.5;
const MIN_KEPT_LINES: usize = 5;

/// The keys of the patches that `patch` may be a rewrite of. Those with its title are left out, as
/// any change of `patch` reaches them anyway.
pub(super) fn keys_of_earlier(patch: &Node) -> impl Iterator<Item = Key> {
    patch.file_keys(-1).chain(patch.file_keys(0)).chain(patch.line_keys())
}

/// The first rewrite of `patch`. One `is_due` if its author has promised it, or has got a NAK.
pub(super) fn find(context: &Context<'_>, patch: &Node, is_due: bool) -> Result<Option<DocId>> {
    let mut keys: Vec<Key> = patch.line_keys().chain([Key::Title(patch.title)]).collect();
    let mut docs: Vec<DocId> = Vec::new();
    for (own, next) in patch.file_keys(0).zip(patch.file_keys(1)) {
        // A new patch of the next era reaches this one by `own`, unless that key is commonplace.
        if let Some(holders) = context.few(own)? {
            docs.extend(holders);
            keys.push(next);
        }
    }
    for key in keys {
        docs.extend(context.few(key)?.unwrap_or_default());
    }
    docs.sort_unstable();
    docs.dedup();
    let mut later = Vec::new();
    for doc in docs {
        let (date, key) = context.tiers.metadata.date_and_key(doc)?;
        later.extend((date > patch.row.date).then_some((date, key, doc)));
    }
    later.sort_unstable();
    for (.., doc) in later {
        if is_rewrite(patch, &*context.node(doc)?, is_due) {
            return Ok(Some(doc));
        }
    }
    Ok(None)
}

/// Whether `later` does the work of `earlier` anew. `is_due` only ever turns a no into a yes, so a
/// caller that does not know passes `true`.
pub(super) fn is_rewrite(earlier: &Node, later: &Node, is_due: bool) -> bool {
    let Some((old, new)) = earlier.diff.as_ref().zip(later.diff.as_ref()) else { return false };
    let is_next = later.version.unwrap_or(1) > earlier.version.unwrap_or(1);
    let gap = later.row.date.saturating_sub(earlier.row.date);
    let is_sent_apart = gap > ONE_SENDING || (is_next && gap > QUICKEST_FIX);
    let is_revert = later.mentions.iter().any(|one| one.relation == Relation::Revert);
    if !later.is_patch || earlier.is_backport || is_revert || !is_sent_apart {
        return false;
    }
    let (is_own, is_soon) = (earlier.author.is(later.author), gap <= SOON);
    // The author's own resend is a revision already, or else was sent by mistake.
    if is_own && is_soon && earlier.has_same_diff(later) {
        return false;
    }
    let has_file = old.has_common_file(new);
    // Squashed with the patch before it, it may seem to build on itself.
    if is_own && earlier.title == later.title && (is_next || (has_file && is_soon)) {
        return true;
    }
    if !has_file || new.builds_on(old) {
        return false;
    }
    let pair = Pair {
        lines: old.changes.overlap(&new.changes),
        words: earlier.words.overlap(&later.words).likeness(),
        place: old.share_of_place(new),
        later_place: new.share_of_place(old),
        has_same_base: old.has_same_base(new),
        is_next,
        is_soon,
    };
    let keeps_lines = pair.lines.shared >= MIN_KEPT_LINES
        && pair.lines.share_of_ours() >= KEPT_SHARE
        && old.is_at_same_place(new);
    if !is_own {
        // After years, the same lines can be needed again for another purpose.
        return keeps_lines && pair.is_taken_over() && (gap <= ERA || pair.words >= ALIKE_WORDS);
    }
    let is_alternative = || is_due && is_soon && pair.is_alternative(earlier, later);
    keeps_lines || (gap <= ERA && (pair.is_reworked() || is_alternative()))
}

/// What an earlier patch and a later one to the same file have in common.
struct Pair {
    lines: Overlap,
    /// The likeness of their titles.
    words: f32,
    /// The share of the earlier patch's context that the later has, and the reverse.
    place: f32,
    later_place: f32,
    has_same_base: bool,
    /// The later has a higher version.
    is_next: bool,
    is_soon: bool,
}

impl Pair {
    /// Whether another person's patch, which has many of the lines, makes the same change. One that
    /// only moves them, or repeats them for another device, does not.
    fn is_taken_over(&self) -> bool {
        (self.lines.share_of_ours() >= SAME_LINES && self.place >= SAME_PLACE)
            || (self.words >= ALIKE_WORDS && self.place >= OVERLAPPING_PLACE)
    }

    /// Whether one author's two patches are for the same purpose. The more their titles differ, the
    /// more of their place they must share.
    fn is_reworked(&self) -> bool {
        let Self { words, place, is_soon, .. } = *self;
        let has_line = self.lines.shared > 0;
        let has_like_title = words >= ALIKE_WORDS || (self.is_next && words >= RELATED_WORDS);
        let is_in_place = place >= SAME_PLACE || (has_line && self.later_place >= LIKE_PLACE);
        (words >= SAME_WORDS
            && (place >= NEAR_PLACE || self.lines.shared > 1 || (has_line && place > 0.0)))
            || (words >= ALIKE_WORDS && place >= NEAR_PLACE && has_line)
            || ((is_soon || self.has_same_base) && place >= LIKE_PLACE && has_line)
            || (is_soon && has_like_title && is_in_place)
    }

    /// Whether `later` may be what its author has promised in place of `earlier`.
    fn is_alternative(&self, earlier: &Node, later: &Node) -> bool {
        // In a series, the next version or a like title is as likely to be that of other work.
        let is_alone = earlier.total.unwrap_or(1) == 1 && later.total.unwrap_or(1) <= 2;
        let is_in_place = (self.lines.shared > 0
            && self.place.max(self.later_place) >= OVERLAPPING_PLACE)
            || (is_alone && (self.place > 0.0 || self.has_same_base));
        let is_numbered_next = later.version == earlier.version.unwrap_or(1).checked_add(1);
        let is_linked = later.citations.iter().any(|citation| citation.id == earlier.id);
        let signs = [is_in_place, self.words >= RELATED_WORDS, is_numbered_next, is_linked];
        signs.into_iter().filter(|&sign| sign).count() > 1
            && (is_alone || is_in_place || is_linked || self.lines.share_of_ours() >= KEPT_SHARE)
    }
}
