//! One series, as `lore_queue` shows it.

use klmcp_mail::lore_url;
use klmcp_query_router::Error as QueryError;
use klmcp_research::{Queued, Research};
use schemars::JsonSchema;
use serde::Serialize;

use crate::body::{Body, Tone};
use crate::call::Call;
use crate::parts::{Brief, is_default, person};
use crate::text::MailText;
use crate::time::day;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Row {
    /// `needs_review`, `waits_for_author`, `ready_to_apply` or `done`.
    pub group: &'static str,
    /// The cover or first patch of the latest revision.
    #[serde(flatten)]
    pub latest: Brief,
    pub lore_url: MailText,
    pub from: MailText,
    pub date: String,
    pub age_days: u32,
    pub version: u32,
    pub revisions: usize,
    /// As in lore_patch_status.
    pub state: &'static str,
    /// Those of the latest revision that the archive has.
    pub patches: usize,
    /// Those that it lacks.
    #[serde(skip_serializing_if = "is_default")]
    pub absent: usize,
    /// Those that wait, and have a Reviewed-by or an Acked-by.
    pub reviewed: usize,
    pub applied: usize,
    /// Patches that were taken from earlier revisions.
    #[serde(skip_serializing_if = "is_default")]
    pub applied_earlier: usize,
    /// By a person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_reply: Option<LastReply>,
    #[serde(skip_serializing_if = "is_default")]
    pub pings: usize,
    /// Errors and warnings that robots reported.
    #[serde(skip_serializing_if = "is_default")]
    pub failures: usize,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LastReply {
    pub message_id: MailText,
    pub from: MailText,
    pub date: String,
}

impl Row {
    pub(super) fn new(
        call: &Call<'_>,
        research: &Research<'_>,
        row: &Queued,
    ) -> Result<Self, QueryError> {
        let header = |doc| call.snapshot.header_of(doc, call.budget);
        let (lead, progress) = (header(row.lead)?, research.progress_at(row.lead)?);
        let age = call.snapshot.now().as_second() - i64::from(row.date);
        Ok(Self {
            group: row.turn.name(),
            latest: Brief::new(&lead),
            lore_url: MailText::field(&lore_url(&lead.mail.message_id)),
            from: person(&lead.mail.sender),
            date: day(row.date),
            age_days: u32::try_from(age / 86_400).unwrap_or(0),
            version: row.version,
            revisions: row.revisions,
            state: progress.state.name(),
            patches: row.patches,
            absent: row.absent,
            reviewed: row.reviewed,
            applied: progress.applied,
            applied_earlier: progress.applied_earlier,
            last_reply: row.last_reply.map(header).transpose()?.map(|reply| LastReply {
                message_id: MailText::field(&reply.mail.message_id),
                from: person(&reply.mail.sender),
                date: day(reply.row.date),
            }),
            pings: row.pings,
            failures: row.failures,
        })
    }

    pub(super) fn write(&self, out: &mut Body) {
        self.latest.write(None, out.push("  ")).push("\n    ");
        out.mark(Tone::Sender, &self.from)
            .push(format!(", {}, days: {}, ", self.date, self.age_days));
        out.mark(Tone::of_state(self.state), self.state);
        let counts = [
            ("patches", self.patches),
            ("more that the archive lacks", self.absent),
            ("reviewed", self.reviewed),
            ("applied", self.applied),
            ("applied from earlier revisions", self.applied_earlier),
            ("pings", self.pings),
            ("robots' failures", self.failures),
        ];
        let counts = counts.into_iter().filter(|&(_, count)| count > 0);
        out.extend(counts.map(|(what, count)| format!(", {what}: {count}")));
        if let Some(LastReply { from, date, .. }) = &self.last_reply {
            out.push("\n    last reply: ").mark(Tone::Sender, from).push(format!(", {date}"));
        }
        out.push('\n');
    }
}
