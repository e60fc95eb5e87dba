//! The text form of a reply, and the marks that say how to style its parts.
//!
//! Marks are byte ranges kept apart from the text. So a model gets plain text, a terminal can
//! colour it, and no content of a mail can forge a mark.

use std::fmt::Display;
use std::ops::Range;

use crate::text::{MailText, push_printable};

/// The role of a part of a reply's text, from which a terminal picks its style.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tone {
    /// A subject, a label, or the header of a file's diff.
    Heading,
    /// Secondary detail: sizes, and the `|` before lines of mail.
    Dim,
    /// A Message-ID, with or without its brackets.
    MessageId,
    /// A cite key or a commit id.
    Key,
    /// Who sent a mail.
    Sender,
    /// What the query matched.
    Match,
    /// A line that a mail quotes.
    Quote,
    /// The `@@` line of a hunk.
    Hunk,
    /// A line that a diff adds.
    Added,
    /// A line that a diff removes.
    Removed,
    /// In a diff of two patches, the sign of a line that only the new one has.
    OnlyNew,
    /// In a diff of two patches, the sign of a line that only the old one has.
    OnlyOld,
    /// A state such as applied or reviewed.
    Good,
    /// A state such as changed or superseded.
    Notable,
    /// A state such as rejected or missing.
    Bad,
}

/// A part of [`Reply::body`](crate::Reply::body), within one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    /// Its byte range in the body.
    pub range: Range<usize>,
    /// How to style it.
    pub tone: Tone,
}

impl Tone {
    /// The tone of a line outside a diff.
    pub fn of_prose(line: &str) -> Option<Self> {
        line.starts_with('>').then_some(Self::Quote)
    }

    /// The tone for the name of a state.
    pub fn of_state(name: &str) -> Option<Self> {
        match name {
            "applied" | "reviewed" | "committed" | "added" | "ok" | "ready_to_apply" | "fixed" => {
                Some(Self::Good)
            }
            "superseded" | "queued" | "changed" | "unpaired" | "skipped" | "fix_posted" => {
                Some(Self::Notable)
            }
            "rejected" | "failed" | "dropped" | "open" => Some(Self::Bad),
            _ => None,
        }
    }
}

/// A builder of reply text and its marks. It escapes control characters.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub(crate) text: String,
    pub(crate) marks: Vec<Mark>,
}

impl Body {
    pub(crate) fn push(&mut self, text: impl Display) -> &mut Self {
        push_printable(&mut self.text, &text.to_string());
        self
    }

    /// Appends `text`, which must have no line break, and marks it with `tone`.
    pub(crate) fn mark(&mut self, tone: impl Into<Option<Tone>>, text: impl Display) -> &mut Self {
        let start = self.text.len();
        self.push(text);
        let range = start..self.text.len();
        let tone: Option<Tone> = tone.into().filter(|_| !range.is_empty());
        self.marks.extend(tone.map(|tone| Mark { range, tone }));
        self
    }

    /// Appends one line of mail and highlights the matches in it. `matches` are ranges of a larger
    /// text, sorted by start, and `line` begins at `offset` in that text.
    pub(crate) fn mark_matches(
        &mut self,
        tone: Option<Tone>,
        (offset, line): (usize, &str),
        matches: &[Range<usize>],
    ) -> &mut Self {
        let mut done: usize = 0;
        for found in matches {
            let [start, end] = [found.start, found.end]
                .map(|at| line.floor_char_boundary(at.saturating_sub(offset)).max(done));
            self.mark(tone, MailText::exact(&line[done..start]));
            self.mark(Tone::Match, MailText::exact(&line[start..end]));
            done = end;
        }
        self.mark(tone, MailText::exact(&line[done..]))
    }

    pub(crate) fn append(&mut self, other: &Self) {
        let shift = self.text.len();
        self.text.push_str(&other.text);
        self.marks.extend(other.marks.iter().map(|Mark { range, tone }| Mark {
            range: range.start + shift..range.end + shift,
            tone: *tone,
        }));
    }

    /// Prefixes each line with `|`, so that no mail can pose as a part of our own reply.
    pub(crate) fn quote(&mut self, indent: &str, text: &MailText) {
        self.quote_toned(indent, text, text.as_str().lines().map(Tone::of_prose));
    }

    /// As [`quote`](Self::quote), with a tone for each line.
    pub(crate) fn quote_toned(
        &mut self,
        indent: &str,
        text: &MailText,
        mut tones: impl Iterator<Item = Option<Tone>>,
    ) {
        self.quote_with(indent, text, |body, (_, line)| {
            body.mark(tones.next().flatten(), line);
        });
    }

    /// As [`quote`](Self::quote), but calls `write` to append each line, with its offset in `text`.
    pub(crate) fn quote_with(
        &mut self,
        indent: &str,
        text: &MailText,
        mut write: impl FnMut(&mut Self, (usize, &str)),
    ) {
        let mut offset: usize = 0;
        for (line, whole) in text.as_str().lines().zip(text.as_str().split_inclusive('\n')) {
            self.push(indent).mark(Tone::Dim, "|").push(if line.is_empty() { "" } else { " " });
            write(self, (offset, line));
            self.push('\n');
            offset += whole.len();
        }
    }
}

impl<T: Display> Extend<T> for Body {
    fn extend<I: IntoIterator<Item = T>>(&mut self, pieces: I) {
        for piece in pieces {
            self.push(piece);
        }
    }
}
