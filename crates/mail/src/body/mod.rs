//! The body: decoded to one text, then divided into prose and patches.

mod am;
mod entity;
mod footer;
mod html;
pub(crate) mod lineage;
mod mime;
mod multipart;
mod preamble;
mod prose;
mod trailer;
mod transfer;

use std::ops::Range;

pub use am::{diff_as_sent, patch_mails};
pub use mime::Attachment;
pub(crate) use mime::{Content, Part};
pub(crate) use prose::is_version;
pub use trailer::Trailer;
pub(crate) use trailer::trailers;

use crate::diff::{self, FileDiff, Patch};
use crate::person::Person;
use preamble::Preamble;

/// What the lines of a body are.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub(crate) prose: Vec<Range<usize>>,
    pub(crate) patches: Vec<Patch>,
    pub(crate) authors: Vec<Person>,
}

impl Layout {
    pub(crate) fn of(content: &Content, is_reply: bool) -> Layout {
        let text: &str = &content.text;
        let mut layout: Layout = Layout::default();
        for (place, part) in content.parts.iter().enumerate() {
            let files: Vec<FileDiff> = diff::scan(text, part.span.clone());
            if files.is_empty()
                && part.is_attached
                && prose::is_kernel_config(&text[part.span.clone()])
            {
                continue;
            }
            layout.add_prose(text, part, &files);
            // Some people open a reply with the `From:` of the mail they answer.
            let trust_top: bool = match files.first() {
                Some(file) => {
                    !is_reply
                        || part.is_attached
                        || !text[part.span.start..file.span.start].contains("\n>")
                }
                None => !is_reply && place == 0,
            };
            layout.add_patches(text, part, files, trust_top);
        }
        layout
    }

    /// Whatever lies between file headers and hunks may be prose, also within a damaged diff.
    fn add_prose(&mut self, text: &str, part: &Part, files: &[FileDiff]) {
        let mut start: usize = part.span.start;
        for piece in files.iter().flat_map(FileDiff::pieces) {
            prose::collect(text, start..piece.start, true, &mut self.prose);
            start = piece.end;
        }
        prose::collect(text, start..part.span.end, false, &mut self.prose);
    }

    /// Groups the files of one part into patches, each with the headers and message before it.
    fn add_patches(&mut self, text: &str, part: &Part, files: Vec<FileDiff>, trust_top: bool) {
        let mut start: usize = part.span.start;
        for file in files {
            let is_first: bool = start == part.span.start;
            let preamble: Preamble =
                Preamble::read(text, start..file.span.start, is_first && trust_top, true);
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
        let is_top: bool = start == part.span.start && trust_top;
        self.authors.extend(Preamble::read(text, start..part.span.end, is_top, false).authors);
    }
}
