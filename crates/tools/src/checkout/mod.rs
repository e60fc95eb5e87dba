//! Questions about the commits of a git checkout. A server has none, so these are not tools.

mod why;

use klmcp_mail::{Mail, lore_url};
use klmcp_query_router::State;
use klmcp_research::{Origin, Research};
use serde::Serialize;

pub use self::why::{Revision, Why};
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::common::Common;
use crate::parts::Brief;
use crate::question::Question;
use crate::text::MailText;
use crate::{Reply, Service, ToolError};

/// A commit of a checkout.
#[derive(Clone, Debug)]
pub struct Commit {
    /// Its full id.
    pub id: String,
    /// What `git format-patch` makes of it.
    pub patch: Vec<u8>,
}

/// Where some commits were posted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Origins {
    pub commits: Vec<Posted>,
}

/// Where one commit was posted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Posted {
    pub commit: String,
    pub title: MailText,
    /// `posted`, `changed` if its lines differ from those that were posted, or `never_posted`.
    pub status: &'static str,
    #[serde(flatten)]
    pub posting: Option<Posting>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Posting {
    #[serde(flatten)]
    pub message: Brief,
    pub lore_url: MailText,
    pub version: u32,
    /// As in `lore_patch_status`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'static str>,
}

impl Service {
    /// For each of `commits`: whether it was posted, as which version, and what became of that.
    pub fn origins(&self, commits: &[Commit]) -> Result<Reply<Origins>, ToolError> {
        self.answer(&Question::new("origins", &()), &self.budget(), |call| {
            let (mut output, mut common) = (Origins { commits: Vec::new() }, call.common());
            for commit in commits {
                let research = Research::new(call.snapshot, call.budget);
                let mail = Mail::parse(&commit.patch);
                let origin = research.origin(&commit.id, &mail)?;
                output.commits.push(Posted::new(
                    call,
                    commit,
                    &mail,
                    origin.as_ref(),
                    &mut common,
                )?);
            }
            let mut body = Body::default();
            output.commits.iter().for_each(|commit| commit.write(&mut body));
            call.with_cuts(Ok(Reply::new(output, common, body, "")))
        })
    }
}

impl Posted {
    fn new(
        call: &Call<'_>,
        commit: &Commit,
        mail: &Mail,
        origin: Option<&Origin>,
        common: &mut Common,
    ) -> Result<Self, ToolError> {
        let (commit, title) = (commit.id.clone(), MailText::field(&mail.subject.title));
        let Some(Origin { patch, is_unchanged, .. }) = origin else {
            common.note(format!(
                "never posted means that no posting was found here. {}",
                call.holdings()?
            ));
            return Ok(Self { commit, title, status: "never_posted", posting: None });
        };
        let state = call.snapshot.state_of(patch)?;
        if state.is_some_and(State::is_open) {
            common.note(call.snapshot.trees_note());
        }
        // The version may stand in the cover alone.
        let revision = Research::new(call.snapshot, call.budget).revision_of(patch.doc)?;
        let posting = Posting {
            message: Brief::new(patch),
            lore_url: MailText::field(&lore_url(&patch.mail.message_id)),
            version: revision.map_or(patch.mail.subject.version.unwrap_or(1), |it| it.version),
            state: state.map(State::name),
        };
        let status = if *is_unchanged { "posted" } else { "changed" };
        Ok(Self { commit, title, status, posting: Some(posting) })
    }

    fn write(&self, out: &mut Body) {
        out.mark(Tone::Key, format!("{:.12}", self.commit)).push(' ');
        match &self.posting {
            None => out.mark(Tone::Bad, "never posted").push(format!(": {}", self.title)),
            Some(Posting { message, version, state, .. }) => {
                out.push(format!("posted as v{version}"));
                if self.status == "changed" {
                    out.push(", ").mark(Tone::Notable, "changed since");
                }
                if let Some(state) = state {
                    out.push(", ").mark(Tone::of_state(state), state);
                }
                out.push(format!(": {} ", self.title));
                out.mark(Tone::MessageId, format!("<{}>", message.message_id))
            }
        }
        .push('\n');
    }
}
