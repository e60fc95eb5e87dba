//! Collects the lines that are searchable as prose, and the subset that the sender wrote.

use std::ops::Range;

use super::quote::{Marks, Voice};
use super::signature;
use crate::Person;
use crate::text::Lines;

/// Ranges of whole lines, sorted and never adjacent: all prose, and the sender's own.
#[derive(Debug, Default)]
pub(crate) struct Prose {
    pub(crate) all: Vec<Range<usize>>,
    pub(crate) own: Vec<Range<usize>>,
}

/// The state needed to decide who wrote each line of one part.
#[derive(Debug)]
pub(super) struct Voices<'a> {
    pub(super) sender: &'a Person,
    pub(super) marks: Marks<'a>,
    /// From this offset on, indented lines may be quoted.
    pub(super) indented_from: Option<usize>,
    /// The mails that are cited between scissors or quoted without marks, in order.
    pub(super) excerpts: Vec<Range<usize>>,
}

impl Prose {
    /// Adds the prose in `gap`, a stretch of one part without diff lines.
    pub(super) fn collect<'a>(
        &mut self,
        text: &'a str,
        gap: Range<usize>,
        voices: &mut Voices<'a>,
    ) {
        let mut lines = Lines::new(text, gap);
        while let Some(line) = lines.next() {
            let is_past = |start: Option<usize>| start.is_some_and(|start| start <= line.start);
            let next = voices.excerpts.partition_point(|excerpt| excerpt.end <= line.start);
            let is_in_excerpt = is_past(voices.excerpts.get(next).map(|excerpt| excerpt.start));
            let voice = voices.marks.voice(line.text, is_in_excerpt);
            if voice == Voice::Quoted || signature::skip(line.text, &mut lines, voices.sender) {
                continue;
            }
            extend(&mut self.all, line.start..line.end);
            let is_indented = is_past(voices.indented_from) && line.text.starts_with([' ', '\t']);
            let is_in_doubt = voice == Voice::InDoubt || is_in_excerpt || is_indented;
            if !is_in_doubt {
                extend(&mut self.own, line.start..line.end);
            }
        }
    }
}

fn extend(runs: &mut Vec<Range<usize>>, range: Range<usize>) {
    match runs.last_mut() {
        Some(last) if last.end == range.start => last.end = range.end,
        _ => runs.push(range),
    }
}
