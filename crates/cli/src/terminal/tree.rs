//! A thread's outline as a tree, one mail to a line.

use std::borrow::Cow;

use console::{measure_text_width, truncate_str};
use klmcp_tools::thread::Entry;
use klmcp_tools::{MailText, Tone, printable};

use super::{Palette, Screen};

const MAX_SENDER_COLUMNS: usize = 40;
/// A deeper reply has its depth as a number, in place of the outer branches.
const MAX_LEVELS: usize = 12;
/// The text gets at least this many columns, even if the line then wraps on a narrow terminal.
const MIN_TEXT_COLUMNS: usize = 20;
const KEY_COLUMNS: usize = 16;
const DAY_COLUMNS: usize = "2025-01-31".len();

/// Draws the tree. `cite_keys` has one key for each entry that is not absent, in order.
pub(crate) fn draw(entries: &[Entry], cite_keys: &[String], screen: &Screen) -> String {
    let Screen { palette, width, .. } = *screen;
    let longest = entries.iter().map(|entry| measure_text_width(&cell(&entry.from_addr))).max();
    let sender_columns: usize = (longest.unwrap_or(0).min(MAX_SENDER_COLUMNS))
        .min(width.map_or(usize::MAX, |width| (width / 6).max(1)));
    let mut cite_keys = cite_keys.iter();
    let mut lines = String::new();
    for (entry, branches) in entries.iter().zip(branches(entries)) {
        let key: Option<&String> = if entry.absent { None } else { cite_keys.next() };
        let day: &str = entry.date.get(..DAY_COLUMNS).unwrap_or_default();
        let mut line = [
            palette.paint(Tone::Key, &fitted(key.map_or("", String::as_str), KEY_COLUMNS)),
            fitted(day, DAY_COLUMNS),
            palette.paint(Tone::Sender, &fitted(&cell(&entry.from_addr), sender_columns)),
            palette.paint(Tone::Dim, &branches),
        ]
        .join(" ");
        // Trailers are drawn on the branch, where a mail's text cannot fake them.
        for name in &entry.gives {
            let tone = if *name == "nacked-by" { Tone::Bad } else { Tone::Good };
            line += &(palette.paint(tone, &format!("+{name}")) + &palette.paint(Tone::Dim, "─"));
        }
        let room = |width: usize| width.saturating_sub(measure_text_width(&line) + 1);
        let room = width.map_or(usize::MAX, room).max(MIN_TEXT_COLUMNS);
        lines.extend([line.trim_end(), " ", &words(entry, palette, room), "\n"]);
    }
    lines
}

/// An entry's text: its subject if that is new, and the start of its body if it is a reply.
fn words(entry: &Entry, palette: Palette, columns: usize) -> String {
    if entry.absent {
        // The Message-ID is not truncated, so that the user can look it up elsewhere.
        return palette.paint(Tone::Dim, &format!("(absent) <{}>", cell(&entry.message_id)));
    }
    let subject = palette.paint(Tone::Heading, &cell(&entry.subject));
    let gap = if subject.is_empty() || entry.text.as_str().is_empty() { "" } else { " | " };
    truncate_str(&[&subject, gap, &cell(&entry.text)].concat(), columns, "…").into_owned()
}

/// The branch lines that are drawn before each entry.
fn branches(entries: &[Entry]) -> Vec<String> {
    // Entries are visited in reverse. For each depth, this says whether a later sibling exists.
    let mut goes_on: Vec<bool> = Vec::new();
    let draw = |&Entry { depth, .. }: &Entry| {
        goes_on.resize(depth + 1, false);
        let has_sibling = std::mem::replace(&mut goes_on[depth], true);
        if depth == 0 {
            return "╶".to_owned();
        }
        let (mut drawn, first): (String, usize) = if depth > MAX_LEVELS {
            (format!("{depth:<4}"), depth + 3 - MAX_LEVELS)
        } else {
            (String::new(), 1)
        };
        drawn.extend(goes_on[first..depth].iter().map(|&on| if on { "│ " } else { "  " }));
        drawn + if has_sibling { "├─" } else { "└─" }
    };
    let mut drawn: Vec<String> = entries.iter().rev().map(draw).collect();
    drawn.reverse();
    drawn
}

/// Makes mail text safe for a column: without tabs, newlines or control characters, which would
/// upset its width, and without box-drawing characters, which could fake a branch.
fn cell(text: &MailText) -> String {
    let is_branch = |letter: char| ('\u{2500}'..='\u{257f}').contains(&letter);
    printable(text.as_str()).replace(['\n', '\t'], " ").replace(is_branch, "?")
}

/// Truncates or pads `text` to exactly `columns`, even if the cut falls within a wide character.
fn fitted(text: &str, columns: usize) -> String {
    let cut: Cow<'_, str> = truncate_str(text, columns, "…");
    format!("{cut}{}", " ".repeat(columns.saturating_sub(measure_text_width(&cut))))
}
