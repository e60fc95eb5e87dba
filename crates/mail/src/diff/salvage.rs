//! Finds the extent of a hunk that was wrapped or double-spaced, or whose counts are wrong.

use super::hunk::{Due, ends_hunk};
use crate::body::is_version;
use crate::text::{Lines, starts_with_any};

/// How many lines in a row may lack a marker.
const MAX_STRAY_LINES: usize = 12;
/// Line prefixes that end a hunk: another hunk, another file, a quote or a PGP block.
const ENDS: [&str; 6] = ["@@", "diff -", "Index: ", "> ", "-----Original", "-----BEGIN"];

/// The end offset of the damaged hunk that starts at `lines`. A line without a marker may be
/// context or the rest of a wrapped line, so `due` limits only the lines that have a marker.
pub(super) fn end_of_damaged(mut lines: Lines<'_>, mut due: Due) -> usize {
    let mut end = lines.offset();
    let (mut strays, mut after_empty): (usize, bool) = (0, false);
    let mut context: i64 = 0;
    while strays <= MAX_STRAY_LINES
        && let Some(line) = lines.next()
    {
        // The writer's own words may follow a hunk that was cut short.
        if starts_with_any(line.text, &ENDS)
            || (after_empty && (is_sentence(line.text) || is_capitalized(line.text)))
        {
            break;
        }
        let is_due = match line.text.as_bytes().first() {
            Some(b'+') => due.new > 0,
            Some(b'-')
                if ends_hunk(
                    line.text,
                    &lines,
                    Due { old: due.old - context, new: due.new - context },
                ) =>
            {
                break;
            }
            Some(b'-') => due.old > 0 && (strays == 0 || !is_signing(line.text)),
            Some(b' ') => context < due.old.min(due.new),
            _ => {
                (strays, after_empty) =
                    (strays + 1, line.text.is_empty() && !is_double_spaced(&lines));
                continue;
            }
        };
        if !is_due && line.text.starts_with(' ') && strays == 0 {
            continue;
        }
        if !is_due {
            break;
        }
        // The rest of a wrapped line may start with a space, so context must not use up the counts.
        context += i64::from(line.text.starts_with(' '));
        due.old -= i64::from(line.text.starts_with('-'));
        due.new -= i64::from(line.text.starts_with('+'));
        (end, strays, after_empty) = (line.end, 0, false);
    }
    end
}

/// The end offset of the extra changed lines after a hunk whose counts are too low.
pub(super) fn end_of_overrun(mut lines: Lines<'_>) -> usize {
    let start = lines.offset();
    let mut end = start;
    while let Some(line) = lines
        .next_if(|line| line.starts_with(['+', '-', ' ']) && !starts_with_any(line, &["--", "+++"]))
    {
        let is_words =
            is_sentence(line.text) || is_signing(line.text) || line.text.trim_end() == "+1";
        if is_words && end == start && !line.text.starts_with(' ') {
            break;
        }
        end = if line.text.starts_with(' ') { end } else { line.end };
    }
    end
}

/// Whether exactly one stray line lies between a hunk and the next diff or git's signature.
pub(super) fn is_last_line_wrapped(mut lines: Lines<'_>) -> bool {
    let is_stray = |line: &str| {
        !line.is_empty()
            && !line.starts_with(['-', '+', '@', '>', '='])
            && !starts_with_any(line, &ENDS)
            && !starts_with_any(line, &["base-commit:", "Only in "])
    };
    lines.next_if(is_stray).is_some()
        && (lines.rest().starts_with("diff --git ")
            || (lines.next_if(|line| line == "-- ").is_some()
                && lines.next_if(is_version).is_some()))
}

/// Whether the next lines alternate between diff lines and empty lines.
pub(super) fn is_double_spaced(lines: &Lines<'_>) -> bool {
    let mut following = lines.clone().map(|line| line.text);
    (0..2).all(|_| {
        following.next().is_some_and(|line| line.starts_with(['+', '-', ' ']))
            && following.next() == Some("")
    })
}

/// Whether a line, also after a bullet, reads like prose rather than code.
fn is_sentence(line: &str) -> bool {
    let text = line.trim_start_matches([' ', '+', '-', '*']);
    let is_bullet_or_plain = !line.starts_with(['+', '-']) || line[1..].starts_with(' ');
    is_bullet_or_plain
        && !line[..line.len() - text.len()].contains('*')
        && text.starts_with(char::is_alphabetic)
        && text.split_whitespace().nth(3).is_some()
        && !text.contains([';', '{', '}', '=', '*', '\t'])
        && !text.trim_end().ends_with(['(', ')'])
}

/// Whether a line starts with a capitalized word, as prose does and code rarely does.
fn is_capitalized(line: &str) -> bool {
    let mut letters = line.chars();
    letters.next().is_some_and(char::is_uppercase)
        && letters.next().is_some_and(|c| c.is_lowercase() || c == ' ')
}

/// Whether a line is a closing name such as `-Ada`, rather than a removal.
fn is_signing(line: &str) -> bool {
    line.strip_prefix('-').is_some_and(|name| {
        !name.is_empty() && name.chars().all(|c| c.is_alphabetic() || " .".contains(c))
    })
}
