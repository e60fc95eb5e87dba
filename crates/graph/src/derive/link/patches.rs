//! Whether one patch is a revision of another, judged from those two alone.

use crate::DAY;
use crate::derive::context::Node;

/// The share of changed lines at which two patches with another sign in common are the same.
pub(in crate::derive) const ALIKE_LINES: f32 = 0.4;
/// The same, where they have only their author and their place in common.
const SAME_LINES: f32 = 0.6;
/// A patch that has this share of its lines in another was split off it, or squashed into it.
const CONTAINED: f32 = 0.7;
/// Fewer lines in common are no sign of a split or a squash.
const MIN_CONTAINED_LINES: usize = 3;
/// Within this time the same title under a higher version is the same work.
pub(super) const SEASON: u32 = 180 * DAY;
/// Within this time it is so even under the same version.
pub(super) const FORTNIGHT: u32 = 14 * DAY;

/// How sure it is that two patches are the same, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
    /// The later was sent in reply, under the same number.
    Replaced,
    TitleAndDiff,
    Title,
    PatchId,
    /// Their lines are alike, apart from so many in a hundred.
    Lines(u8),
    /// Each is the only patch of its revision.
    Alone,
}

impl Match {
    pub(super) fn by_lines(likeness: f32) -> Self {
        Self::Lines((100.0 - 100.0 * likeness) as u8)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kinship {
    Same(Match),
    /// The later is a part of the earlier, or has it as a part.
    Reworked,
}

/// How two patches are related. Two people often send the same small fix, so only patches of one
/// author are related without a link between their series.
pub(super) fn kinship(earlier: &Node, later: &Node) -> Option<Kinship> {
    let (old, new) = earlier.diff.as_ref().zip(later.diff.as_ref())?;
    let is_same_author = earlier.author.is(later.author)
        || (earlier.title == later.title && earlier.sender.is(later.sender));
    if !is_same_author || !earlier.is_patch || !later.is_patch {
        return None;
    }
    let is_twin = earlier.has_same_diff(later);
    let has_same_title = earlier.titles().any(|title| later.titles().any(|own| own == title));
    let lines = || old.changes.overlap(&new.changes);
    let gap = later.row.date.saturating_sub(earlier.row.date);
    if is_twin {
        return Some(Kinship::Same(if has_same_title {
            Match::TitleAndDiff
        } else {
            Match::PatchId
        }));
    }
    if has_same_title {
        let is_resent = gap <= FORTNIGHT || (later.version > earlier.version && gap <= SEASON);
        let is_rewritten = || is_resent && old.is_at_same_place(new) && !new.builds_on(old);
        return (lines().likeness() >= ALIKE_LINES || is_rewritten())
            .then_some(Kinship::Same(Match::Title));
    }
    // The same mechanical change is often made in one place after another.
    if gap > 2 * SEASON || !old.is_at_same_place(new) || new.builds_on(old) {
        return None;
    }
    let (lines, files) = (lines(), old.files.overlap(&new.files));
    if lines.likeness() >= SAME_LINES
        && files.likeness() >= 0.5
        && (lines.shared > 1 || earlier.has_like_title(later))
    {
        return Some(Kinship::Same(Match::by_lines(lines.likeness())));
    }
    let is_contained = lines.share_of_ours().max(lines.share_of_theirs()) >= CONTAINED;
    (is_contained && lines.shared >= MIN_CONTAINED_LINES && gap <= SEASON)
        .then_some(Kinship::Reworked)
}
