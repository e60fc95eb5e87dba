//! Where a patch that is pasted or attached with its own headers starts.

use super::lines::{Line, is_blank};
use crate::body::excerpt::is_sign_off;
use crate::body::preamble::{OPENING_FIELDS, is_scissors, is_separator};
use crate::text::starts_with_any;

/// The index of the first header line of each pasted or attached patch.
pub(super) fn openings(lines: &[Line]) -> Vec<usize> {
    let mut starts: Vec<usize> = Vec::new();
    let mut offset: usize = 0;
    for before_hunk in lines.split_inclusive(|line| line.text.starts_with("@@ -")) {
        let is_signed = before_hunk.iter().any(|line| is_sign_off(&line.text));
        for (at, line) in before_hunk.iter().enumerate() {
            // Scissors can also enclose a log or a sample mail; then the sign-off is outside them.
            let is_excerpt = || {
                let mut below = before_hunk[at + 1..].iter().take_while(|l| !is_scissors(&l.text));
                is_signed && is_scissors(&line.text) && !below.any(|line| is_sign_off(&line.text))
            };
            starts.extend(opening(lines, offset + at).filter(|_| !is_excerpt()));
        }
        offset += before_hunk.len();
    }
    starts.dedup();
    starts
}

/// If line `at` introduces a pasted or attached patch, the index of its first header line.
fn opening(lines: &[Line], at: usize) -> Option<usize> {
    let is_field = |at: &usize| starts_with_any(&lines[*at].text, &OPENING_FIELDS);
    let Line { text, starts_part, .. } = &lines[at];
    if is_separator(text) || is_scissors(text) {
        return (at + 1..lines.len()).find(|&next| !is_blank(&lines[next])).filter(is_field);
    }
    Some(at).filter(|_| *starts_part && at > 0).filter(is_field)
}
