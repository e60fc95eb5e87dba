//! One `@@` line and the lines that it counts.

use std::ops::Range;

use crate::body::is_version;
use crate::text::{Line, Lines, identifiers};

/// Macros whose first argument, not their own name, is what a heading refers to.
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
    /// The text after the second `@@`, trimmed.
    pub heading: Range<usize>,
    /// The whole lines under the `@@` line.
    pub lines: Range<usize>,
    /// Whether the lines miss the counts of the `@@` line, usually because a mail client wrapped
    /// one. The hunk then ends there, and the rest of it is prose.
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

/// How many lines of each side are still due. Negative if there were too many.
#[derive(Debug, Clone, Copy)]
struct Due {
    old: i64,
    new: i64,
}

impl Due {
    /// For an `@@` line without counts: only a line without a marker ends such a hunk.
    const UNKNOWN: Due = Due { old: i64::MAX, new: i64::MAX };

    /// Reads `@@ -1,2 +3,4 @@`.
    fn parse(line: &str) -> Option<Due> {
        let count = |side: &str| -> Option<i64> {
            let (first, count): (&str, &str) = side.split_once(',').unwrap_or((side, "1"));
            first.parse::<u32>().and(count.parse::<u32>()).ok().map(i64::from)
        };
        let (old, rest): (&str, &str) = line.strip_prefix("@@ -")?.split_once(" +")?;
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
        let counts: Option<Due> = Due::parse(lines.peek()?.text);
        let header: Line<'_> =
            lines.next_if(|line| counts.is_some() || (follows_diff && line.starts_with("@@")))?;
        let mut due: Due = counts.unwrap_or(Due::UNKNOWN);
        let (mut insertions, mut deletions): (u32, u32) = (0, 0);

        // Empty lines are context that lost its space, but only if the hunk goes on after them.
        let mut ahead: Lines<'_> = lines.clone();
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

        let damaged: bool = !header.text.starts_with("@@@") && (due.old, due.new) != (0, 0);
        let hunk: Hunk = Hunk {
            heading: heading(header),
            lines: header.end..lines.offset(),
            damaged,
            start: header.start,
        };
        Some(CountedHunk { hunk, insertions, deletions })
    }

    /// The function, type or variable that the heading names. `text` is [`Mail::text`](crate::Mail::text).
    pub fn function<'a>(&self, text: &'a str) -> Option<&'a str> {
        let heading: &str = text.get(self.heading.clone())?;
        let mut pieces: std::str::Split<'a, char> = heading.split('=').next()?.split('(');
        let mut before: &str = pieces.next()?;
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
        let is_type: bool =
            identifiers(before).any(|word| matches!(word, "struct" | "union" | "enum"));
        let name: &str = identifiers(before.split(['[', '{']).next()?).last()?;
        let is_name: bool = !matches!(name, "struct" | "union" | "enum");
        (is_name && (is_type || heading.trim_end().ends_with('{'))).then_some(name)
    }
}

fn heading(header: Line<'_>) -> Range<usize> {
    let after: &str =
        header.text.trim_start_matches('@').split_once("@@").map_or("", |(_, after)| after);
    let after: &str = after.trim_start_matches('@').trim_start();
    let start: usize = header.start + header.text.len() - after.len();
    start..start + after.trim_end().len()
}

/// Whether a line that starts with `-` is no removal, although the counts call for more lines.
fn ends_hunk(line: &str, after: &Lines<'_>, due: Due) -> bool {
    if !line.starts_with("--") {
        return false;
    }
    let mut following = after.clone().map(|line| line.text);
    let next: &str = following.next().unwrap_or_default();
    if matches!(line, "--" | "-- ") {
        let would_complete: bool = (due.old, due.new) == (1, 0);
        let goes_on: bool = next.is_empty() || next.starts_with([' ', '+', '-', '\\']);
        return is_version(next) || !(would_complete || goes_on);
    }
    line.starts_with("--- ")
        && next.starts_with("+++ ")
        && following.next().is_some_and(|line| line.starts_with("@@ -"))
}
