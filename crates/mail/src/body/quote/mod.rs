//! The ways in which mail programs quote.
//!
//! A line that is surely quoted is left out of the prose. Where a quote has no mark, the writer may
//! have answered inside it, so its text is *in doubt*: prose that can be found, but not the sender's
//! own words, from which verdicts, trailers and authors come.

mod attribution;
mod header_block;
mod marks;
mod unmarked;

pub(super) use marks::{Marks, Voice};
pub(super) use unmarked::Unmarked;

use crate::{Person, Subject};

/// What the header says about a body.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Envelope<'a> {
    pub(crate) subject: &'a Subject,
    pub(crate) sender: &'a Person,
    /// Whether it answers another mail. Some archives take the `Re:` off a subject.
    pub(crate) is_answer: bool,
}
