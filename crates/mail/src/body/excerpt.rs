//! Finds mails or commits that are cited between scissors lines. Patches that start at scissors
//! are not excerpts.

use std::ops::Range;

use super::preamble::{OPENING_FIELDS, is_scissors};
use crate::text::{Line, Lines, starts_with_any, strip_prefix_folded};

/// The excerpts in `gap`, a stretch without diffs. Each starts at scissors above header fields.
pub(super) fn find(text: &str, gap: Range<usize>, diff_follows: bool) -> Vec<Range<usize>> {
    let lines = |range: Range<usize>| Lines::new(text, range);
    if !text[gap.clone()].contains("8<") && !text[gap.clone()].contains(">8") {
        return Vec::new();
    }
    let is_signed = |range: Range<usize>| lines(range).any(|line| is_sign_off(line.text));
    let scissors: Vec<Line<'_>> =
        lines(gap.clone()).filter(|line| is_scissors(line.text)).collect();
    let is_gap_signed = is_signed(gap.clone());
    let is_signed_below = scissors.last().is_some_and(|last| is_signed(last.end..gap.end));
    let mut excerpts: Vec<Range<usize>> = Vec::new();
    for (place, opening) in scissors.iter().enumerate() {
        let closing: Option<&Line<'_>> = scissors.get(place + 1);
        let end = closing.map_or(gap.end, |closing| closing.start);
        let first = lines(opening.end..end).find(|line| !line.is_blank());
        // Scissors can also separate a pasted message from its diff. The sign-off, which ends a
        // patch's message, tells the two cases apart.
        let starts_patch = diff_follows
            && (closing.is_none()
                || !is_gap_signed
                || (!is_signed_below && is_signed(opening.end..end)));
        if !starts_patch && first.is_some_and(|line| starts_with_any(line.text, &OPENING_FIELDS)) {
            excerpts.push(opening.start..end);
        }
    }
    excerpts
}

pub(super) fn is_sign_off(line: &str) -> bool {
    strip_prefix_folded(line, "signed-off-by:").is_some()
}
