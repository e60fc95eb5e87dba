//! A thread's outline as a tree, one mail to a line.

use std::borrow::Cow;

use console::{measure_text_width, truncate_str};
use klmcp_server::{Tone, printable};
use serde::Deserialize;

use super::{Palette, Screen};

const MAX_SENDER_COLUMNS: usize = 40;
/// A deeper reply has its depth as a number, in place of the outer branches.
const MAX_LEVELS: usize = 12;
/// If a narrow terminal leaves the text less, the line wraps.
const MIN_TEXT_COLUMNS: usize = 20;
const KEY_COLUMNS: usize = 16;
const DAY_COLUMNS: usize = "2025-01-31".len();

/// Of `lore_thread`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Entry {
    depth: usize,
    message_id: String,
    absent: bool,
    from_addr: String,
    date: String,
    subject: String,
    gives: Vec<String>,
    text: String,
}

/// `cite_keys` are those of the entries that are not absent.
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
            palette.paint(Tone::Aside, &branches),
        ]
        .join(" ");
        // On the branch, where no text of a mail can stand.
        for name in &entry.gives {
            let tone: Tone = if name == "nacked-by" { Tone::Bad } else { Tone::Good };
            line += &(palette.paint(tone, &format!("+{name}")) + &palette.paint(Tone::Aside, "─"));
        }
        let room = |width: usize| width.saturating_sub(measure_text_width(&line) + 1);
        let room: usize = width.map_or(usize::MAX, room).max(MIN_TEXT_COLUMNS);
        lines.extend([line.trim_end(), " ", &entry.words(palette, room), "\n"]);
    }
    lines
}

impl Entry {
    /// A new subject, and the start of a reply.
    fn words(&self, palette: Palette, columns: usize) -> String {
        if self.absent {
            // In full, to be sought elsewhere.
            return palette.paint(Tone::Aside, &format!("(absent) <{}>", cell(&self.message_id)));
        }
        let subject: String = palette.paint(Tone::Heading, &cell(&self.subject));
        let gap: &str = if subject.is_empty() || self.text.is_empty() { "" } else { " | " };
        truncate_str(&[&subject, gap, &cell(&self.text)].concat(), columns, "…").into_owned()
    }
}

/// What leads from the root to each entry.
fn branches(entries: &[Entry]) -> Vec<String> {
    // From the last entry up: at each depth, whether a later mail hangs on the same branch.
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

/// Mail text that takes its measured width, and cannot draw a branch of its own.
fn cell(text: &str) -> String {
    let is_branch = |letter: char| ('\u{2500}'..='\u{257f}').contains(&letter);
    printable(text).replace(['\n', '\t'], " ").replace(is_branch, "?")
}

/// Exactly `columns` wide, even where the cut falls within a wide letter.
fn fitted(text: &str, columns: usize) -> String {
    let cut: Cow<'_, str> = truncate_str(text, columns, "…");
    format!("{cut}{}", " ".repeat(columns.saturating_sub(measure_text_width(&cut))))
}
