//! All that was said about a series, over all its revisions.

mod answer;
mod check;
mod comment;
mod content;
mod later;
mod nearby;
mod place;
mod prerequisite;
mod sought;
mod tag;

use klmcp_query_router::Result;

pub use answer::Answer;
pub use check::Check;
pub use comment::Comment;
pub use later::{Later, Since};
pub use nearby::lines_around;
pub use place::Place;
pub use prerequisite::Prerequisite;
pub use tag::{LooseTag, TagReason};

use crate::{Member, Posting, Research, Series};

/// The review of a series.
#[derive(Debug)]
#[non_exhaustive]
pub struct Review<'a> {
    /// What people said: the latest revision first, and in each the order of reading.
    pub comments: Vec<Comment<'a>>,
    /// What robots said, in the same order.
    pub checks: Vec<Check<'a>>,
}

impl Research<'_> {
    /// The review of `series`. This research must read [discussions](Self::new).
    pub fn review<'s>(&self, series: &'s Series) -> Result<Review<'s>> {
        let postings: Vec<&Posting> = series.revisions.iter().map(|one| &*one.posting).collect();
        let later = Later::new(&postings);
        let mut review = Review { comments: Vec::new(), checks: Vec::new() };
        for (at, &posting) in postings.iter().enumerate().rev() {
            let is_own = |member: &&Member| member.carried_from.is_none();
            for member in posting.members().filter(is_own) {
                review.comments.extend(self.comments(&later, at, member)?);
                review.checks.extend(self.checks(posting, member)?);
            }
        }
        Ok(review)
    }
}

/// Removes all white space, because quoting turns tabs into spaces and wraps lines anew.
fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// A line of a quote, or of what was quoted, in the form in which the two are compared.
fn unquoted(line: &str) -> String {
    squeeze(line.trim_start_matches(['>', ' ', '\t']))
}

/// Whether a line is distinctive. A `}` or an `#endif` locates nothing.
fn is_telling(line: &str) -> bool {
    const MIN_LETTERS: usize = 8;
    line.chars().filter(|letter| letter.is_alphanumeric()).nth(MIN_LETTERS - 1).is_some()
}

/// Directories move, so files are compared by their names.
pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}
