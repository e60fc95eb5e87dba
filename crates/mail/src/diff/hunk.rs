//! One hunk: an `@@` line and the lines under it.

use std::ops::Range;

use super::salvage;
use crate::body::is_version;
use crate::text::{Line, Lines, identifiers};

/// Macros for which a hunk heading's function is the first argument, not the macro's name.
const DEFINING_MACROS: [&str; 7] = [
    "SYSCALL_DEFINE",
    "COMPAT_SYSCALL_DEFINE",
    "BPF_CALL_",
    "EXPORT_SYMBOL",
    "TRACE_EVENT",
    "DEFINE_",
    "DECLARE_",
];
/// Annotations that take arguments and may precede a function's name.
const ATTRIBUTES: [&str; 5] = ["__attribute__", "__printf", "__aligned", "__section", "pub"];

/// One hunk. All ranges are offsets into [`Mail::text`](crate::Mail::text).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hunk {
    /// The text after the second `@@`, trimmed. It has a line break if a mail program wrapped it.
    pub heading: Range<usize>,
    /// The whole lines under the `@@` line.
    pub lines: Range<usize>,
    /// Whether the lines do not match the counts of the `@@` line, or a mail program altered them.
    /// Lines without a marker, such as the rest of a wrapped line, count as prose.
    pub damaged: bool,
    /// Where the `@@` line starts.
    pub(super) start: usize,
}

/// A hunk, and how many lines it adds and removes.
#[derive(Debug)]
pub(super) struct CountedHunk {
    pub(super) hunk: Hunk,
    pub(super) insertions: u32,
    pub(super) deletions: u32,
}

/// How many old and new lines of a hunk are still expected. Negative if there were too many.
#[derive(Debug, Clone, Copy)]
pub(super) struct Due {
    pub(super) old: i64,
    pub(super) new: i64,
}

impl Due {
    /// For an `@@` line without counts: only a line without a marker ends such a hunk.
    const UNKNOWN: Due = Due { old: i64::MAX, new: i64::MAX };

    /// Reads `@@ -1,2 +3,4 @@`.
    fn parse(line: &str) -> Option<Due> {
        let count = |side: &str| -> Option<i64> {
            let (first, count) = side.split_once(',').unwrap_or((side, "1"));
            first.parse::<u32>().and(count.parse::<u32>()).ok().map(i64::from)
        };
        let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
        Some(Due { old: count(old)?, new: count(rest.split([' ', '@']).next()?)? })
    }

    fn is_met(self) -> bool {
        self.old <= 0 && self.new <= 0
    }
}

impl Hunk {
    /// Reads a hunk if `lines` is at one. An `@@` line needs no counts if it `follows_diff`, which
    /// admits sketches written by hand and the combined diffs of merges.
    pub(super) fn read(lines: &mut Lines<'_>, follows_diff: bool) -> Option<CountedHunk> {
        let counts = Due::parse(lines.peek()?.text);
        let header =
            lines.next_if(|line| counts.is_some() || (follows_diff && line.starts_with("@@")))?;
        let mut due = counts.unwrap_or(Due::UNKNOWN);
        let (mut insertions, mut deletions): (u32, u32) = (0, 0);
        let top = lines.clone();

        // Empty lines are context that lost its space, but only if the hunk goes on after them.
        let mut ahead = lines.clone();
        while !due.is_met()
            && let Some(line) = ahead.next()
        {
            match line.text.as_bytes().first() {
                None | Some(b' ') => due = Due { old: due.old - 1, new: due.new - 1 },
                Some(b'+') => {
                    due.new -= 1;
                    insertions = insertions.saturating_add(1);
                }
                Some(b'-') if !ends_hunk(line.text, &ahead, due) => {
                    due.old -= 1;
                    deletions = deletions.saturating_add(1);
                }
                Some(b'\\') if line.text.starts_with("\\ ") => {}
                _ => break,
            }
            if !line.text.is_empty() || due.is_met() {
                *lines = ahead.clone();
            }
        }
        if lines.rest().starts_with("\\ ") {
            lines.next();
        }

        let mut damaged = !header.text.starts_with("@@@") && (due.old, due.new) != (0, 0);
        let mut heading = heading(header);
        if let Some(counts) = counts {
            let mut second = top.clone();
            let is_spaced =
                second.next_if(str::is_empty).is_some() && salvage::is_double_spaced(&second);
            let end = if damaged || is_spaced {
                salvage::end_of_damaged(top.clone(), counts)
            } else {
                salvage::end_of_overrun(lines.clone())
            };
            damaged |= salvage::is_last_line_wrapped(lines.clone());
            if end > lines.offset() {
                damaged = true;
                heading.end = wrapped_heading_end(header, &top).unwrap_or(heading.end);
                while lines.offset() < end
                    && let Some(line) = lines.next()
                {
                    insertions = insertions.saturating_add(line.text.starts_with('+').into());
                    deletions = deletions.saturating_add(line.text.starts_with('-').into());
                }
            }
        }
        let hunk =
            Hunk { heading, lines: header.end..lines.offset(), damaged, start: header.start };
        Some(CountedHunk { hunk, insertions, deletions })
    }

    /// The ranges that cover the `@@` line and the diff lines, without stray lines between them.
    pub(super) fn pieces<'a>(&self, text: &'a str) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let (mut start, end) = (Some(self.start), self.lines.end);
        let lines = Lines::new(text, if self.damaged { self.lines.clone() } else { 0..0 });
        let mut strays = lines
            .filter(|line| !line.text.is_empty() && !line.text.starts_with(['+', '-', ' ', '\\']));
        std::iter::from_fn(move || {
            let stray: Option<Line<'_>> = strays.next();
            let piece = start?..stray.map_or(end, |stray| stray.start);
            start = stray.map(|stray| stray.end);
            Some(piece)
        })
    }

    /// The function, type or variable that the heading names. `text` is [`Mail::text`](crate::Mail::text).
    pub fn function<'a>(&self, text: &'a str) -> Option<&'a str> {
        let heading = text.get(self.heading.clone())?;
        let mut pieces: std::str::Split<'a, char> = heading.split('=').next()?.split('(');
        let mut before = pieces.next()?;
        for after in pieces {
            match identifiers(before).last() {
                Some(name) if DEFINING_MACROS.iter().any(|prefix| name.starts_with(prefix)) => {
                    return identifiers(after).next();
                }
                // In `int (*handler)(void)` the name is inside the first parentheses.
                Some(name) if !ATTRIBUTES.contains(&name) && !after.starts_with('*') => {
                    return Some(name);
                }
                _ => before = after,
            }
        }
        let is_type = identifiers(before).any(|word| matches!(word, "struct" | "union" | "enum"));
        let name: &str = identifiers(before.split(['[', '{']).next()?).last()?;
        let is_name = !matches!(name, "struct" | "union" | "enum");
        (is_name && (is_type || heading.trim_end().ends_with('{'))).then_some(name)
    }
}

fn heading(header: Line<'_>) -> Range<usize> {
    let after = header.text.trim_start_matches('@').split_once("@@").map_or("", |(_, after)| after);
    let after = after.trim_start_matches('@').trim_start();
    let start = header.start + header.text.len() - after.len();
    start..start + after.trim_end().len()
}

/// Where the heading ends, if its function name was wrapped onto the next line.
fn wrapped_heading_end(header: Line<'_>, below: &Lines<'_>) -> Option<usize> {
    let is_open = !heading(header).is_empty() && !header.text.contains(['(', '{', ':', ';']);
    let next: Line<'_> = below.peek().filter(|_| is_open)?;
    let is_rest =
        next.text.starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '_' | '*'));
    is_rest.then(|| next.start + next.text.trim_end().len())
}

/// Whether a line that starts with `-` is a signature separator or a file header rather than a
/// removal, and so ends the hunk although more lines are expected.
pub(super) fn ends_hunk(line: &str, after: &Lines<'_>, due: Due) -> bool {
    if !line.starts_with("--") {
        return false;
    }
    let mut following = after.clone().map(|line| line.text);
    let next: &str = following.next().unwrap_or_default();
    if matches!(line, "--" | "-- ") {
        let would_complete = (due.old, due.new) == (1, 0);
        let goes_on = next.is_empty() || next.starts_with([' ', '+', '-', '\\']);
        return is_version(next) || !(would_complete || goes_on);
    }
    line.starts_with("--- ")
        && next.starts_with("+++ ")
        && following.next().is_some_and(|line| line.starts_with("@@ -"))
}
