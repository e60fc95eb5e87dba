//! The body: decoded to one text, then divided into prose and patches.

mod am;
mod clearsign;
mod content;
mod entity;
mod excerpt;
mod flowed;
mod footer;
mod html;
mod inflate;
pub(crate) mod lineage;
mod mime;
mod multipart;
mod preamble;
mod prose;
mod quote;
mod signature;
mod sniff;
mod trailer;
mod transfer;

use std::ops::Range;

pub use am::{diff_as_sent, patch_mails};
pub(crate) use content::Content;
pub use inflate::MAX_INFLATED_BYTES;
pub(crate) use mime::decode;
pub use mime::{Attachment, has_compressed_parts};
pub(crate) use quote::Envelope;
pub(crate) use signature::is_version;
pub use trailer::Trailer;
pub(crate) use trailer::trailers;

use crate::diff::{self, FileDiff, Patch};
use crate::person::Person;
use crate::written::Written;
use content::{Origin, Part};
use preamble::Preamble;
use prose::{Prose, Voices};
use quote::{Marks, Unmarked};

/// The body, divided into prose and patches.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub(crate) prose: Prose,
    pub(crate) patches: Vec<Patch>,
    pub(crate) authors: Vec<Person>,
    /// The span of each part, cut off where an unmarked quote may hold somebody else's diffs.
    pub(crate) own_parts: Vec<Range<usize>>,
}

impl Layout {
    pub(crate) fn of(content: &Content, envelope: Envelope<'_>) -> Layout {
        let mut layout = Layout::default();
        let mut written =
            content.written.as_deref().map(|written| Written::new(&content.text, Some(written)));
        for part in &content.parts {
            layout.add_part(&content.text, part, envelope, written.as_mut());
        }
        layout
    }

    fn add_part(
        &mut self,
        text: &str,
        part: &Part,
        envelope: Envelope<'_>,
        written: Option<&mut Written<'_>>,
    ) {
        let mut span = part.span.clone();
        let mut files = diff::scan(text, span.clone());
        let is_attached = part.origin != Origin::Body;
        if files.is_empty() && is_attached {
            span.start += sniff::config_length(&text[span.clone()]);
        }
        // An attachment holds no quotes made by a mail program, so it is not read as an answer.
        let envelope = Envelope { is_answer: envelope.is_answer && !is_attached, ..envelope };
        let Unmarked { closed, start, has_own_diffs, indented_from } = match part.origin {
            Origin::Body => Unmarked::find(text, span.clone(), &files, envelope),
            Origin::AttachedMail if files.is_empty() => {
                Unmarked { start: Some(span.start), ..Unmarked::default() }
            }
            Origin::AttachedMail | Origin::File => Unmarked::default(),
        };
        let open_quote = start.unwrap_or(span.end)..span.end;
        let own = span.start..if has_own_diffs { span.end } else { open_quote.start };
        if files.last().is_some_and(|file| file.span.end > own.end) {
            files = diff::scan(text, own.clone());
        }
        if let Some(written) = written {
            files.iter_mut().for_each(|file| file.find_padding(written));
        }

        let excerpts =
            merged([excerpts(text, own.clone(), &files), closed, vec![open_quote]].concat());
        let marks = Marks::new(text, span.clone(), envelope);
        let mut voices = Voices { sender: envelope.sender, marks, indented_from, excerpts };
        self.add_prose(text, span, &files, &mut voices);

        // Some people open a reply with the `From:` of the mail they answer.
        let is_reply = envelope.subject.is_reply;
        let trust_top = match files.first() {
            Some(file) => {
                !is_reply || is_attached || !text[own.start..file.span.start].contains("\n>")
            }
            None => !is_reply && self.own_parts.is_empty(),
        };
        self.add_patches(text, own.clone(), files, trust_top, &voices.excerpts);
        self.own_parts.push(own);
    }

    /// Collects the prose outside file headers and hunks, including text within a damaged diff.
    fn add_prose<'a>(
        &mut self,
        text: &'a str,
        part: Range<usize>,
        files: &[FileDiff],
        voices: &mut Voices<'a>,
    ) {
        let mut start = part.start;
        for piece in files.iter().flat_map(|file| file.pieces(text)) {
            self.prose.collect(text, start..piece.start, voices);
            start = piece.end;
        }
        self.prose.collect(text, start..part.end, voices);
    }

    /// Groups the files of one part into patches, each with the headers and message before it.
    fn add_patches(
        &mut self,
        text: &str,
        part: Range<usize>,
        files: Vec<FileDiff>,
        trust_top: bool,
        excerpts: &[Range<usize>],
    ) {
        let mut start = part.start;
        for file in files {
            let is_first = start == part.start;
            let preamble =
                Preamble::read(text, start..file.span.start, is_first && trust_top, true, excerpts);
            start = file.span.end;
            self.authors.extend(preamble.authors);
            match self.patches.last_mut() {
                Some(patch) if !is_first && !preamble.starts_patch => {
                    patch.span.end = file.span.end;
                    patch.files.push(file);
                }
                _ => self.patches.push(Patch {
                    span: file.span.clone(),
                    message: preamble.message,
                    author: preamble.block.author,
                    title: preamble.block.title,
                    files: vec![file],
                }),
            }
        }
        let is_top = start == part.start && trust_top;
        self.authors.extend(Preamble::read(text, start..part.end, is_top, false, excerpts).authors);
    }
}

fn excerpts(text: &str, part: Range<usize>, files: &[FileDiff]) -> Vec<Range<usize>> {
    let mut excerpts: Vec<Range<usize>> = Vec::new();
    let mut start = part.start;
    for file in files {
        excerpts.extend(excerpt::find(text, start..file.span.start, true));
        start = file.span.end;
    }
    excerpts.extend(excerpt::find(text, start..part.end, false));
    excerpts
}

/// Sorts `runs`, and merges those that overlap or touch.
fn merged(mut runs: Vec<Range<usize>>) -> Vec<Range<usize>> {
    runs.sort_by_key(|run| run.start);
    runs.dedup_by(|next, last| {
        let overlaps = next.start <= last.end;
        if overlaps {
            last.end = last.end.max(next.end);
        }
        overlaps
    });
    runs
}
