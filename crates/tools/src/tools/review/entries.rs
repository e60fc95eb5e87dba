//! What `lore_review` lists beside the comments.

use klmcp_query_router::{CommitLookup, Resolved, State};
use klmcp_research::{LooseTag, Posting};
use schemars::JsonSchema;
use serde::Serialize;

use super::comment::place;
use crate::ToolError;
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::common::Common;
use crate::parts::{Cited, is_default, person, trailer_line, write_list};
use crate::text::MailText;

const FINDING_BYTES: usize = 600;
/// The state of what the archive knows nothing of.
const UNKNOWN: &str = "unknown";

/// The `base-commit:` of the latest revision.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Base {
    pub commit: MailText,
    /// `applied` if a git tree has it or mail names it, else `unknown`.
    pub state: &'static str,
    /// The git trees that have it.
    #[serde(skip_serializing_if = "is_default")]
    pub trees: Vec<String>,
}

impl Base {
    pub(super) fn of(call: &Call<'_>, posting: &Posting) -> Result<Option<Self>, ToolError> {
        let Some(id) = posting.members().find_map(|member| member.mail().base_commit.as_ref())
        else {
            return Ok(None);
        };
        let resolved = call.snapshot.resolve(id, call.budget)?;
        let is_known = matches!(resolved, Resolved::Posted(_) | Resolved::Unposted { .. });
        let commits = call.snapshot.commits(&CommitLookup::Id(id.clone()))?;
        Ok(Some(Self {
            commit: MailText::field(id),
            state: if is_known { State::Applied.name() } else { UNKNOWN },
            trees: commits.into_iter().map(|commit| commit.tree).collect(),
        }))
    }

    pub(super) fn write(&self, out: &mut Body) {
        out.push("  base: ").mark(Tone::Key, &self.commit).push(", ");
        out.mark(Tone::of_state(self.state), self.state).push('\n');
        write_list("    in", &self.trees, out);
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Prerequisite {
    /// `message-id`, `change-id`, `patch-id` or `link`.
    pub named_by: &'static str,
    pub id: MailText,
    /// As in lore_patch_status, or `unknown`.
    pub state: &'static str,
    /// Its cover or first patch.
    #[serde(flatten)]
    pub message: Option<Cited>,
    #[serde(skip_serializing_if = "is_default")]
    pub subject: MailText,
}

impl Prerequisite {
    pub(super) fn new(found: &klmcp_research::Prerequisite) -> Self {
        let message = found.message.as_deref();
        Self {
            named_by: found.kind,
            id: MailText::field(&found.id),
            state: found.state.map_or(UNKNOWN, State::name),
            message: message.map(Cited::new),
            subject: MailText::field(message.map_or("", |message| &message.mail.subject.raw)),
        }
    }

    pub(super) fn write(&self, out: &mut Body) {
        out.push("  prerequisite: ").mark(Tone::of_state(self.state), self.state).push(", ");
        match &self.message {
            Some(message) => message.write(out.push(&self.subject).push(' ')),
            None => out.push(format!("{} {}", self.named_by, self.id)),
        }
        .push('\n');
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    #[serde(flatten)]
    pub message: Cited,
    pub from: MailText,
    pub version: u32,
    pub patch: u32,
    /// It reports an error or a warning.
    pub failed: bool,
    pub finding: MailText,
}

impl Check {
    pub(super) fn new(check: &klmcp_research::Check<'_>, common: &Common) -> Self {
        Self {
            message: Cited::new(check.reply),
            from: person(&check.reply.mail.sender),
            version: check.posting.version,
            patch: check.member.index,
            failed: check.is_failure,
            finding: MailText::clipped(&check.finding.join("\n"), common.cap(FINDING_BYTES)),
        }
    }

    pub(super) fn write(&self, out: &mut Body) {
        out.push(format!("  {} ", place(self.version, self.patch))).mark(Tone::Sender, &self.from);
        self.message.write(out.push(' '));
        if self.failed {
            out.push(", ").mark(Tone::Bad, "failed");
        }
        out.push('\n').quote("    ", &self.finding);
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Tag {
    pub trailer: MailText,
    /// The reply that gave it, or the last patch that carried it.
    #[serde(flatten)]
    pub message: Cited,
    pub version: u32,
    pub patches: Vec<u32>,
    /// `same_diff` (so probably overlooked), `diff_changed`, `patch_dropped` or `given_since`.
    pub reason: &'static str,
}

impl Tag {
    pub(super) fn new(tag: &LooseTag<'_>) -> Self {
        Self {
            trailer: trailer_line(tag.trailer),
            message: Cited::new(tag.source),
            version: tag.version,
            patches: tag.patches.clone(),
            reason: tag.reason.name(),
        }
    }

    pub(super) fn write(&self, out: &mut Body) {
        out.push(format!("  {}, {} ", self.trailer, self.reason));
        self.message.write(out).push('\n');
        write_list(&format!("    for v{}, patches", self.version), &self.patches, out);
    }
}
