//! Finds the place in a patch that a comment is about, from the quote above it.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashMap;
use klmcp_mail::{Mail, identifiers};
use klmcp_query_router::Budget;

use super::{Comment, is_telling, squeeze, unquoted};
use crate::trim::Passage;

/// So many of the last lines of a quote are read.
const MAX_QUOTED_LINES: usize = 40;
/// A line that a patch has more often is tried in so many places.
const MAX_CANDIDATES: usize = 64;
/// A comment is about the lines above it, back to so many distinctive changed ones ...
const TELLING_LINES: usize = 2;
/// ... but no further than this.
const MAX_LINES: usize = 8;

/// What in a cover or a patch a comment is about.
#[derive(Clone, Debug)]
pub enum Place<'a> {
    /// Lines of its diff.
    Code {
        /// Their file.
        path: &'a str,
        /// Them and the nearby lines of their hunk, with their markers.
        hunk: Vec<&'a str>,
        /// Which of those.
        lines: Range<usize>,
    },
    /// These lines of its commit message or its cover letter, as they were quoted.
    Message(Vec<&'a str>),
    /// All of it.
    Whole,
}

struct Line<'a> {
    path: &'a str,
    text: &'a str,
    /// Where its hunk is among all lines.
    hunk: Range<usize>,
}

/// The lines of a diff.
struct Lines<'a> {
    all: Vec<Line<'a>>,
    /// Those that are not blank, each in the form of a quoted line and with its number.
    keys: Vec<(String, usize)>,
    /// Where each key is among the keys.
    places: HashMap<String, Vec<usize>>,
}

/// Locates the comments on one mail.
pub(super) struct Places<'a, 'b> {
    mail: &'a Mail,
    budget: &'b Budget,
    /// Most mail gets no comment, so these are made on demand.
    lines: OnceCell<Lines<'a>>,
    prose: OnceCell<String>,
    /// The key at which the last comment was. Reviewers go through a patch in order.
    last: usize,
}

impl<'a, 'b> Places<'a, 'b> {
    pub(super) fn new(mail: &'a Mail, budget: &'b Budget) -> Self {
        Self { mail, budget, lines: OnceCell::new(), prose: OnceCell::new(), last: 0 }
    }

    /// The place of the comment `text`, which is in `passage` and comes after the `earlier` ones.
    pub(super) fn of(
        &mut self,
        passage: &Passage<'a>,
        text: &str,
        earlier: &[Comment<'a>],
    ) -> Place<'a> {
        let quote: Vec<&str> = passage.quote().take(MAX_QUOTED_LINES).collect();
        let keys: Vec<String> = quote.iter().map(|line| unquoted(line)).collect();
        let lines = self.lines.get_or_init(|| Lines::of(self.mail, self.budget));
        let prose = self.prose.get_or_init(|| prose_of(self.mail));
        for (at, key) in keys.iter().enumerate() {
            if let Some((end, length)) = lines.align(&keys[at..], self.last) {
                self.last = end;
                return lines.place(end, length, text);
            }
            if key.starts_with("@@") || key.starts_with("+++") {
                return Place::Whole;
            }
            if is_telling(key) && prose.contains(key) {
                let is_ours = |&(_, key): &(&&str, &String)| prose.contains(key);
                let quoted = quote[at..].iter().zip(&keys[at..]).take_while(is_ours);
                let quoted = quoted.map(|(line, _)| line.trim_start_matches(['>', ' ']));
                let mut quoted: Vec<&str> = quoted.take(TELLING_LINES + 1).collect();
                quoted.reverse();
                return Place::Message(quoted);
            }
        }
        // A discussion that has cut the code from its quotes is about what it began with.
        let is_quoted = |comment: &&Comment<'a>| {
            let text = squeeze(comment.text);
            keys.iter().any(|key| is_telling(key) && text.contains(key))
        };
        let quoted = earlier.iter().rev().take(MAX_CANDIDATES).find(is_quoted);
        quoted.map_or(Place::Whole, |comment| comment.place.clone())
    }
}

/// The prose of a mail, without white space.
pub(super) fn prose_of(mail: &Mail) -> String {
    mail.prose_runs().map(|(_, run)| squeeze(run)).collect()
}

impl<'a> Lines<'a> {
    fn of(mail: &'a Mail, budget: &Budget) -> Self {
        let mut all: Vec<Line<'a>> = Vec::new();
        for file in mail.files() {
            let path = file.path().unwrap_or_default();
            for hunk in budget.each_cheap(&file.hunks) {
                let lines = || mail.text[hunk.lines.clone()].lines();
                let hunk = all.len()..all.len() + lines().count();
                all.extend(lines().map(|text| Line { path, text, hunk: hunk.clone() }));
            }
        }
        let keys =
            budget.each_cheap(all.iter().zip(0..)).map(|(line, at)| (unquoted(line.text), at));
        let keys: Vec<(String, usize)> = keys.filter(|(key, _)| !key.is_empty()).collect();
        let mut places: HashMap<String, Vec<usize>> = HashMap::default();
        for (at, (key, _)) in budget.each_cheap(keys.iter().enumerate()) {
            places.entry(key.clone()).or_default().push(at);
        }
        Self { all, keys, places }
    }

    /// The key at which `quote` ends, and for how many lines they agree. `quote` has its last line
    /// first. Of equal places, the first from `from` on is taken.
    fn align(&self, quote: &[String], from: usize) -> Option<(usize, usize)> {
        let places = self.places.get(quote.first()?)?;
        let (before, after) = places.split_at(places.partition_point(|&at| at < from));
        let length = |end: usize| {
            let above = self.keys[..=end].iter().rev().zip(quote);
            above.take_while(|((key, _), quoted)| key == *quoted).count()
        };
        let found = after.iter().chain(before).take(MAX_CANDIDATES).map(|&end| (end, length(end)));
        let best = found.min_by_key(|&(_, length)| std::cmp::Reverse(length));
        best.filter(|&(_, length)| length > 1 || is_telling(&quote[0]) || quote[0].starts_with('+'))
    }

    /// What the comment `text` is about, below `length` quoted lines that end at the key `end`.
    fn place(&self, end: usize, length: usize, text: &str) -> Place<'a> {
        let last = self.keys[end].1;
        let Line { path, hunk, .. } = &self.all[last];
        let first = self.keys[end + 1 - length].1.max(hunk.start);
        let is_changed = |at: usize| self.all[at].text.starts_with(['+', '-']);
        let mut start = last;
        let mut telling: usize = 0;
        for at in (first..=last).rev().take(MAX_LINES) {
            let line = self.all[at].text;
            // A blank line ends a paragraph of code.
            if telling == TELLING_LINES || (telling > 0 && line.trim_end().len() <= 1) {
                break;
            }
            start = at;
            telling += usize::from(is_changed(at) && is_telling(line));
        }
        // Some quote a whole function, and name what they mean.
        let names: Vec<&str> =
            identifiers(text).filter(|name| name.contains('_')).take(MAX_CANDIDATES).collect();
        let is_named = |at: usize| identifiers(self.all[at].text).any(|name| names.contains(&name));
        if !(start..=last).any(is_named) {
            start =
                (first..start).rev().find(|&at| is_changed(at) && is_named(at)).unwrap_or(start);
        }
        // A hunk can be a whole new file, and only what is near matters.
        let near =
            start.saturating_sub(MAX_LINES).max(hunk.start)..hunk.end.min(last + 1 + MAX_LINES);
        Place::Code {
            path,
            lines: start - near.start..last + 1 - near.start,
            hunk: self.all[near].iter().map(|line| line.text).collect(),
        }
    }
}
