//! Why a line is as it is: its commit, the posting of that, and the comments on its hunk.

use klmcp_mail::Mail;
use klmcp_research::{Research, lines_around};
use serde::Serialize;

use super::{Commit, Posted};
use crate::body::{Body, Tone};
use crate::parts::Brief;
use crate::question::Question;
use crate::time::day;
use crate::tools::review::{self, Comment, Excerpts};
use crate::{Reply, Service, ToolError};

/// The history of one line.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Why {
    #[serde(flatten)]
    pub commit: Posted,
    /// Those of its series, oldest first.
    pub revisions: Vec<Revision>,
    /// On the lines around it, in any revision; oldest first.
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Revision {
    pub version: u32,
    pub date: String,
    /// Its cover or first patch.
    #[serde(flatten)]
    pub message: Brief,
}

impl Service {
    /// The history of the line that `commit` has put into the file `path` under the number `line`.
    pub fn why(&self, commit: &Commit, path: &str, line: usize) -> Result<Reply<Why>, ToolError> {
        self.answer(&Question::new("why", &()), &self.budget(), |call| {
            let (research, mut common) = (Research::new(call.snapshot, call.budget), call.common());
            let mail = Mail::parse(&commit.patch);
            let origin = research.origin(&commit.id, &mail)?;
            let commit = Posted::new(call, commit, &mail, origin.as_ref(), &mut common)?;
            let mut output = Why { commit, revisions: Vec::new(), comments: Vec::new() };
            if let Some(posting) =
                origin.map(|it| research.posting(it.patch.doc)).transpose()?.flatten()
            {
                let series = research.series(&posting)?;
                let postings = series.revisions.iter().map(|revision| &revision.posting);
                output.revisions.extend(postings.map(|posting| Revision {
                    version: posting.version,
                    date: day(posting.lead().row.date),
                    message: Brief::new(posting.lead()),
                }));
                let (around, sections) =
                    (lines_around(&mail, path, line), review::sections(call, &series)?);
                let mut comments = research.review(&series)?.comments;
                let total = comments.len();
                comments.retain(|comment| comment.place.is_among(path, &around));
                comments.sort_by_key(|comment| comment.reply.row.date);
                let shown = comments
                    .iter()
                    .map(|it| Comment::new(it, sections.as_deref(), Excerpts::USUAL, &common));
                output.comments = shown.collect();
                common.note(format!(
                    "comments on these lines: {} of the series' {total}, which lore_review shows",
                    comments.len()
                ));
            }
            let body = output.text();
            call.with_cuts(Ok(Reply::new(output, common, body, "")))
        })
    }
}

impl Why {
    fn text(&self) -> Body {
        let mut out = Body::default();
        self.commit.write(&mut out);
        if !self.revisions.is_empty() {
            out.mark(Tone::Heading, "revisions:").push('\n');
        }
        for Revision { version, date, message } in &self.revisions {
            message.write(None, out.push(format!("  v{version} {date} "))).push('\n');
        }
        if !self.comments.is_empty() {
            out.mark(Tone::Heading, "comments:").push('\n');
        }
        self.comments.iter().for_each(|comment| comment.write(&mut out));
        out
    }
}
