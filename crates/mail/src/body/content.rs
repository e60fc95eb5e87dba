//! The decoded parts of a mail, joined into one text.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use bstr::ByteVec;

use super::flowed::{Flowed, stuffing};
use super::{Attachment, clearsign, footer};
use crate::identity::{LiteralPart, LiteralText};
use crate::text::ends_lines_in_cr;
use crate::written::Written;
use crate::{Defect, normalize};

/// Where a part's text comes from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    #[default]
    Body,
    File,
    AttachedMail,
}

/// Where one MIME part, or one file of an archive, lies in the text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Part {
    pub(crate) span: Range<usize>,
    pub(crate) origin: Origin,
}

/// One part, with its charset decoded.
#[derive(Debug, Default)]
pub(super) struct Decoded<'a> {
    /// The literal reading, which [cite keys](crate::identity) are computed from.
    pub(super) literal: Cow<'a, str>,
    /// The repaired reading, if any repair applies.
    pub(super) repaired: Option<Cow<'a, str>>,
    pub(super) flowed: Option<Flowed>,
    pub(super) origin: Origin,
}

/// The decoded content of a mail.
#[derive(Debug, Default)]
pub(crate) struct Content {
    pub(crate) text: String,
    /// `text` before [`normalize`], if that changed anything. Both have the same lines.
    pub(crate) written: Option<String>,
    pub(crate) parts: Vec<Part>,
    pub(crate) literal_parts: Vec<LiteralPart>,
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) had_footer: bool,
    pub(crate) defects: BTreeSet<Defect>,
    /// Whether the last part holds an attached mail's headers, so that its body extends that part.
    pub(super) is_introduced: bool,
    /// How many parts had more than white space in their literal reading.
    pub(super) parts_with_words: usize,
}

impl Content {
    /// Treats input that is not a mail as a single plain-text part.
    pub(crate) fn verbatim(raw: &[u8]) -> Content {
        let mut content = Content::default();
        content.push(Decoded { literal: String::from_utf8_lossy(raw), ..Decoded::default() });
        content.normalized()
    }

    pub(super) fn push(&mut self, Decoded { literal, repaired, flowed, origin }: Decoded<'_>) {
        let start = self.text.len();
        self.had_footer |= self.append(&literal, flowed.is_some());
        self.parts_with_words += usize::from(!self.text[start..].trim_ascii_start().is_empty());
        let mut replaced: Option<String> = None;
        if let Some(repaired) = repaired {
            replaced = Some(self.text.split_off(start));
            self.append(&repaired, flowed.is_some());
        }
        if let Some(plain) = without_wrapping(&self.text[start..], flowed) {
            replaced = replaced.or_else(|| Some(self.text[start..].to_owned()));
            self.text.replace_range(start.., &plain);
        }

        let span = start..self.text.len();
        let text = replaced.map_or(LiteralText::Span(span.clone()), LiteralText::Replaced);
        self.literal_parts.push(LiteralPart { text, is_attached: origin != Origin::Body });
        match self.parts.last_mut() {
            _ if span.is_empty() => return,
            Some(last) if self.is_introduced && origin != Origin::Body => last.span.end = span.end,
            _ => self.parts.push(Part { span, origin }),
        }
        self.is_introduced = false;
    }

    /// Normalizes the text and adjusts the parts' spans. Call it once, after the last `push`.
    pub(super) fn normalized(mut self) -> Content {
        if let Cow::Owned(normal) = normalize(&self.text) {
            let written = std::mem::replace(&mut self.text, normal);
            // Normalizing keeps the line breaks, so spans can be mapped line by line.
            let mut spans = Written::new(&written, Some(&self.text));
            let mut end: usize = 0;
            for part in &mut self.parts {
                part.span = end..end + spans.get(part.span.clone()).len();
                end = part.span.end;
            }
            self.written = Some(written);
        }
        self
    }

    /// Appends a text with LF line ends, a final newline and no list footer. Returns whether it had a footer.
    fn append(&mut self, text: &str, is_flowed: bool) -> bool {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let rewritten = ends_lines_in_cr(text.as_bytes()).then(|| text.replace('\r', "\n"));
        let text = rewritten.as_deref().unwrap_or(text);
        let start = self.text.len();
        self.text.reserve(text.len() + 1);
        if is_flowed || memchr::memchr(b'\r', text.as_bytes()).is_some() {
            for line in text.lines().map(|line| line.trim_end_matches('\r')) {
                self.text.push_str(&line[if is_flowed { stuffing(line.as_bytes()) } else { 0 }..]);
                self.text.push('\n');
            }
        } else if !text.is_empty() {
            self.text.push_str(text.strip_suffix('\n').unwrap_or(text));
            self.text.push('\n');
        }

        let end = start + footer::strip(&self.text[start..]).len();
        let had_footer = end < self.text.len();
        self.text.truncate(end);
        had_footer
    }
}

/// `text` without inline PGP armor and soft line breaks. `None` if it has neither.
fn without_wrapping(text: &str, flowed: Option<Flowed>) -> Option<String> {
    let unsigned = clearsign::unwrap(text.as_bytes());
    let joined = flowed.map(|flowed| flowed.join(unsigned.as_deref().unwrap_or(text.as_bytes())));
    joined.or(unsigned).filter(|plain| plain.len() < text.len()).map(Vec::into_string_lossy)
}
