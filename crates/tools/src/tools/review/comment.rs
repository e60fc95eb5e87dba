//! A person's comment, as `lore_review` shows it.

use klmcp_research::{Place, Section, Since};
use schemars::JsonSchema;
use serde::Serialize;

use crate::body::{Body, Tone};
use crate::common::Common;
use crate::parts::{Cited, is_default, notable_role, person, role};
use crate::text::MailText;
use crate::tones::of_hunk_line;

/// How much of a comment is shown.
#[derive(Clone, Copy)]
pub(crate) struct Excerpts {
    text_bytes: usize,
    code_bytes: usize,
    answer_bytes: usize,
    has_url: bool,
}

impl Excerpts {
    /// For a comment with neither answer nor change.
    const OPEN: Self = Self { text_bytes: 1200, code_bytes: 400, ..Self::USUAL };
    /// For a comment that was answered, or whose code changed.
    pub(crate) const USUAL: Self =
        Self { text_bytes: 240, code_bytes: 120, answer_bytes: 160, has_url: true };
    /// Replaces `USUAL` when that makes the whole review fit in one reply.
    pub(super) const SHORT: Self =
        Self { text_bytes: 100, code_bytes: 60, answer_bytes: 60, has_url: false };
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Comment {
    pub message_id: MailText,
    /// Absent where the comment before is of the same mail, and from one that was shortened.
    #[serde(skip_serializing_if = "is_default")]
    pub lore_url: MailText,
    pub from: MailText,
    /// `maintainer`, `reviewer` or `none`; absent without a MAINTAINERS file.
    #[serde(skip_serializing_if = "is_default")]
    pub role: &'static str,
    pub version: u32,
    /// Its number in that version; 0 for the cover.
    pub patch: u32,
    /// Absent if it is about the message, or the whole patch.
    #[serde(skip_serializing_if = "is_default")]
    pub file: MailText,
    /// The lines of the diff or the message that it is about.
    #[serde(skip_serializing_if = "is_default")]
    pub code: MailText,
    /// A long one ends in …; lore_message has all of it.
    pub text: MailText,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// Whether those lines differ in the latest revision: a sign, and no proof. Absent if unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed: Option<bool>,
    /// The version that changed them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_in: Option<u32>,
    /// Neither answered nor changed.
    #[serde(skip_serializing_if = "is_default")]
    pub open: bool,
}

/// What the author said to a comment.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Answer {
    pub message_id: MailText,
    pub text: MailText,
}

impl Comment {
    pub(crate) fn new(
        comment: &klmcp_research::Comment<'_>,
        sections: Option<&[&Section]>,
        settled: Excerpts,
        common: &Common,
    ) -> Self {
        let excerpts = if comment.is_open() { Excerpts::OPEN } else { settled };
        let (file, mut lines): (&str, &[&str]) = match &comment.place {
            Place::Code { path, hunk, lines } => (path, &hunk[lines.clone()]),
            Place::Message(lines) => ("", lines),
            Place::Whole => ("", &[]),
        };
        // The last lines are the nearest to the comment.
        let bytes = common.cap(excerpts.code_bytes);
        while lines.len() > 1 && lines.iter().map(|line| line.len() + 2).sum::<usize>() > bytes {
            lines = &lines[1..];
        }
        let sender = &comment.reply.mail.sender;
        let Cited { message_id, lore_url } = Cited::new(comment.reply);
        Self {
            message_id,
            lore_url: if excerpts.has_url { lore_url } else { MailText::default() },
            from: person(sender),
            role: role(sender, sections),
            version: comment.posting.version,
            patch: comment.member.index,
            file: MailText::field(file),
            code: MailText::clipped(&lines.join("\n"), bytes),
            text: MailText::clipped(comment.text, common.cap(excerpts.text_bytes)),
            answer: comment.answer.map(|answer| Answer {
                message_id: MailText::field(&answer.reply.mail.message_id),
                text: MailText::clipped(answer.text, common.cap(excerpts.answer_bytes)),
            }),
            changed: comment.since.has_changed(),
            changed_in: match comment.since {
                Since::ChangedIn(version) => Some(version),
                Since::Unchanged | Since::Unknown => None,
            },
            open: comment.is_open(),
        }
    }

    pub(crate) fn write(&self, out: &mut Body) {
        let Self { message_id, from, role, version, patch, file, code, text, .. } = self;
        out.push(format!("  {} ", place(*version, *patch))).mark(Tone::Sender, from);
        out.extend(notable_role(role).map(|role| format!(" ({role})")));
        out.push(' ').mark(Tone::MessageId, format!("<{message_id}>")).push(", ");
        match (self.changed_in, self.changed) {
            (Some(version), _) => out.mark(Tone::Good, format!("changed in v{version}")),
            (None, Some(_)) => out.mark(Tone::Notable, "unchanged"),
            (None, None) => out.push("later patches are missing"),
        };
        out.extend((!is_default(file)).then(|| format!(", {file}")));
        out.push('\n');
        let is_diff = !is_default(file);
        out.quote_with("    ", code, |out, (_, line)| {
            let tone = of_hunk_line(line).filter(|_| is_diff).unwrap_or(Tone::Quote);
            out.mark(Tone::Quote, "> ").mark(tone, line);
        });
        out.quote("    ", text);
        if let Some(Answer { message_id, text }) = &self.answer {
            out.push("    answer ").mark(Tone::MessageId, format!("<{message_id}>")).push('\n');
            out.quote("      ", text);
        }
    }
}

/// As `v3 patch 2` or `v3 cover`.
pub(super) fn place(version: u32, patch: u32) -> String {
    if patch == 0 { format!("v{version} cover") } else { format!("v{version} patch {patch}") }
}
