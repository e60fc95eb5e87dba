//! The entries of the lists that `lore_bug` gives.

use klmcp_query_router::{BugState, Message};
use klmcp_research::{OnBranch, Reporter};
use schemars::JsonSchema;
use serde::Serialize;

use crate::body::{Body, Tone};
use crate::parts::{Brief, Cited, Dated, is_default, person};
use crate::text::MailText;
use crate::tools::status::stage_name;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    #[serde(flatten)]
    pub mail: Dated,
    pub from: MailText,
    /// person, syzbot, kernel_test_robot or bugzilla.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<&'static str>,
    /// Of another bug.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'static str>,
}

impl Report {
    pub(super) fn new(message: &Message, by: Option<Reporter>, state: Option<BugState>) -> Self {
        Self {
            mail: Dated::new(message),
            from: person(&message.mail.sender),
            by: by.map(Reporter::name),
            state: state.map(BugState::name),
        }
    }

    pub(super) fn write(&self, out: &mut Body) {
        out.push("  ");
        if let Some(state) = self.state {
            out.mark(Tone::of_state(state), state).push(", ");
        }
        self.mail.write(out).push(", ").mark(Tone::Sender, &self.from).push('\n');
    }
}

/// The words or the command that closed the bug, or gave up on it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Said {
    #[serde(flatten)]
    pub report: Report,
    pub quote: MailText,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Introduced {
    pub commit: String,
    #[serde(skip_serializing_if = "is_default")]
    pub title: MailText,
    /// The first release with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<MailText>,
    pub confidence: &'static str,
    pub said_in: Cited,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub posting: Option<Brief>,
}

impl Introduced {
    pub(super) fn new(culprit: &klmcp_research::Introduced) -> Self {
        Self {
            commit: culprit.commit.clone(),
            title: MailText::field(&culprit.title),
            version: culprit.version.as_deref().map(MailText::field),
            confidence: culprit.confidence.name(),
            said_in: Cited::new(&culprit.said_in),
            posting: culprit.posting.as_deref().map(Brief::new),
        }
    }

    pub(super) fn write(&self, out: &mut Body) {
        out.push("  ").extend(self.version.iter().map(|version| format!("{version}, ")));
        out.mark(Tone::Key, &self.commit);
        out.extend((!is_default(&self.title)).then(|| format!(" \"{}\"", self.title)));
        self.said_in.write(out.push(format!(" ({}), by ", self.confidence))).push('\n');
        self.posting
            .iter()
            .for_each(|posting| _ = posting.write(None, out.push("    posted as ")).push('\n'));
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Branch {
    /// As 6.6, or mainline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<MailText>,
    /// The first release with the fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<MailText>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// announced, committed, queued, posted or failed.
    pub kind: &'static str,
    #[serde(flatten)]
    pub mail: Option<Cited>,
}

impl Branch {
    pub(super) fn new(on: &OnBranch) -> Self {
        Self {
            branch: on.branch.as_deref().map(MailText::field),
            version: on.version.as_deref().map(MailText::field),
            commit: on.commit.clone(),
            kind: on.stage.map_or("announced", stage_name),
            mail: on.message.as_deref().map(Cited::new),
        }
    }

    pub(super) fn write(&self, out: &mut Body) {
        out.push(format!(
            "  {}: ",
            self.branch.as_ref().map_or("a stable branch", MailText::as_str)
        ));
        out.extend(self.version.iter().map(|version| format!("{version}, ")));
        self.commit.iter().for_each(|commit| _ = out.mark(Tone::Key, commit).push(", "));
        out.mark(Tone::of_state(self.kind), self.kind);
        self.mail.iter().for_each(|mail| _ = mail.write(out.push(' ')));
        out.push('\n');
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cve {
    pub id: String,
    /// published, rejected, or reissued after a rejection.
    pub status: &'static str,
    /// Its announcement, or its rejection.
    #[serde(flatten)]
    pub mail: Dated,
}

impl Cve {
    pub(super) fn new(cve: &klmcp_research::Cve) -> Self {
        Self {
            id: cve.announcement.id.clone(),
            status: cve.standing.name(),
            mail: Dated::new(&cve.message),
        }
    }

    pub(super) fn write(&self, out: &mut Body) {
        out.push(format!("  {}, ", self.id))
            .mark(Tone::of_state(self.status), self.status)
            .push(", ");
        self.mail.write(out).push('\n');
    }
}
