//! Detects quoted text, in the styles that mail programs produce.
//!
//! A line that is surely quoted is left out of the prose. Where a quote has no markers, the writer
//! may have answered inside it, so its text is *in doubt*: it is searchable as prose, but verdicts,
//! trailers and authors are taken only from the sender's own words.

mod attribution;
mod header_block;
mod marks;
mod unmarked;

pub(super) use marks::{Marks, Voice};
pub(super) use unmarked::Unmarked;

use crate::{Person, Subject};

/// The header data that quote detection needs.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Envelope<'a> {
    pub(crate) subject: &'a Subject,
    pub(crate) sender: &'a Person,
    /// Whether the mail answers another. The subject is not enough: some archives remove `Re:`.
    pub(crate) is_answer: bool,
}
