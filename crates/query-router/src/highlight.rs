//! Finds every match of a query's words in a hit's subject and snippet, for highlighting.

use std::ops::Range;

use klmcp_bm25::{Scope, Text};

use crate::plan::Plan;
use crate::{Budget, Hit, Result, Snapshot};

/// Only this much of a subject is searched. No real subject is longer.
const MAX_SUBJECT_BYTES: usize = 500;

/// Finds the words of one query. The ranges that it returns are sorted by start, and may overlap.
#[derive(Debug)]
pub struct Highlighter {
    words: Vec<(Text, Scope)>,
}

impl Snapshot {
    /// A highlighter for the hits of `query`.
    pub fn highlighter(&self, query: &str, budget: &Budget) -> Result<Highlighter> {
        Ok(Highlighter { words: Plan::new(self, query, self.now(), budget)?.words() })
    }
}

impl Highlighter {
    /// The matches in the subject as it was written.
    pub fn in_subject(&self, hit: &Hit) -> Vec<Range<usize>> {
        let subject: &str = &hit.message.mail.subject.raw;
        let start: &str = &subject[..subject.floor_char_boundary(MAX_SUBJECT_BYTES)];
        self.find(start, |scope| scope != Scope::Prose, None)
    }

    /// The matches in the snippet, counted from its start. [`Hit::highlight`] is one of them.
    pub fn in_snippet(&self, Hit { message, snippet, highlight, .. }: &Hit) -> Vec<Range<usize>> {
        let chosen: Option<Range<usize>> =
            highlight.as_ref().map(|found| found.start - snippet.start..found.end - snippet.start);
        self.find(&message.mail.text[snippet.clone()], |scope| scope != Scope::Subject, chosen)
    }

    fn find(
        &self,
        text: &str,
        is_sought: impl Fn(Scope) -> bool,
        known: Option<Range<usize>>,
    ) -> Vec<Range<usize>> {
        let mut matches: Vec<Range<usize>> = known.into_iter().collect();
        for (word, _) in self.words.iter().filter(|(_, scope)| is_sought(*scope)) {
            let mut done: usize = 0;
            while let Some(found) = word.find(&text[done..]).filter(|found| !found.is_empty()) {
                matches.push(done + found.start..done + found.end);
                done += found.end;
            }
        }
        matches.sort_by_key(|found| found.start);
        matches
    }
}
