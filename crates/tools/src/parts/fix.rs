//! The fix of a bug, as replies show it.

use klmcp_mail::lore_url;
use klmcp_query_router::{Message, State};
use klmcp_research::Fix;
use schemars::JsonSchema;
use serde::Serialize;

use super::summary::{Brief, Cited};
use crate::body::{Body, Tone};
use crate::text::MailText;
use crate::time::day;

/// A mail, with enough to tell it and to cite it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Dated {
    #[serde(flatten)]
    pub message: Brief,
    pub date: String,
    pub lore_url: MailText,
}

impl Dated {
    pub(crate) fn new(message: &Message) -> Self {
        Self {
            message: Brief::new(message),
            date: day(message.row.date),
            lore_url: MailText::field(&lore_url(&message.mail.message_id)),
        }
    }

    pub(crate) fn write<'a>(&self, out: &'a mut Body) -> &'a mut Body {
        self.message.write(None, out.push(format!("{} ", self.date)))
    }
}

/// The posting of a fix; if the archive has none, the mail that names it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FixEntry {
    #[serde(flatten)]
    pub mail: Option<Dated>,
    /// The link to the bug, as `closes`, `syz_fix` or `fixes_culprit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<&'static str>,
    /// That it fixes this bug: high, medium, or low for a mere candidate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<&'static str>,
    /// As in lore_patch_status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The title of a fix whose posting the archive lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent_title: Option<MailText>,
    /// Another mail, which gives the link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown_by: Option<Cited>,
}

impl FixEntry {
    pub(crate) fn new(fix: &Fix) -> Self {
        let mail = fix.posting.as_ref().or(fix.shown_by.as_ref());
        let other = fix.shown_by.as_ref().filter(|it| mail.is_some_and(|mail| mail.doc != it.doc));
        Self {
            mail: mail.map(|mail| Dated::new(mail)),
            why: fix.link.map(|(sign, _)| sign.name()),
            confidence: fix.link.map(|(_, confidence)| confidence.name()),
            state: fix.state.map(State::name),
            commit: fix.commits.first().cloned(),
            absent_title: fix.posting.is_none().then(|| MailText::field(&fix.title)),
            shown_by: other.map(|mail| Cited::new(mail)),
        }
    }

    pub(crate) fn write(&self, out: &mut Body) {
        out.push("  ").mark(Tone::Good, "fix");
        out.extend(self.why.zip(self.confidence).map(|(why, sure)| format!(" ({why}, {sure})")));
        out.push(": ");
        if let Some(state) = self.state {
            out.mark(Tone::of_state(state), state).push(", ");
        }
        if let Some(commit) = &self.commit {
            out.mark(Tone::Key, commit).push(", ");
        }
        if let Some(title) = &self.absent_title {
            out.extend((!title.as_str().is_empty()).then(|| format!("\"{title}\", ")));
            out.push("not in the archive").extend(self.mail.as_ref().map(|_| ", named in "));
        }
        self.mail.iter().for_each(|mail| _ = mail.write(out));
        self.shown_by.iter().for_each(|mail| _ = mail.write(out.push(", by ")));
        out.push('\n');
    }
}
