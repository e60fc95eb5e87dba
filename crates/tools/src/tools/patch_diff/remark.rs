//! A reviewer's comment, as `lore_patch_diff` shows it.

use klmcp_research::Comment;
use schemars::JsonSchema;
use serde::Serialize;

use crate::body::{Body, Tone};
use crate::parts::is_default;
use crate::text::MailText;

const COMMENT_BYTES: usize = 400;
const QUOTE_BYTES: usize = 200;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Remark {
    pub from_addr: MailText,
    /// The cite_key of the mail that it is in.
    pub reply: String,
    #[serde(skip_serializing_if = "is_default")]
    pub quoted: MailText,
    pub text: MailText,
    /// The patch's author has answered it.
    pub answered: bool,
    /// Whether what it is about differs in the new revision: a sign, and no proof.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quoted_code_changed: Option<bool>,
}

impl Remark {
    pub(super) fn new(comment: Comment<'_>) -> Self {
        Self {
            from_addr: MailText::field(&comment.reply.mail.sender.address),
            reply: comment.reply.row.key.to_string(),
            quoted: MailText::clipped(&comment.quoted, QUOTE_BYTES),
            text: MailText::clipped(comment.text, COMMENT_BYTES),
            answered: comment.answer.is_some(),
            quoted_code_changed: comment.since.has_changed(),
        }
    }

    pub(super) fn write(&self, out: &mut Body) {
        let answered = if self.answered { "answered" } else { "not answered" };
        let code: &str = match self.quoted_code_changed {
            Some(true) => ", quoted code changed",
            Some(false) => ", quoted code unchanged",
            None => "",
        };
        out.push("  review by ").mark(Tone::Sender, &self.from_addr);
        out.push(" (").mark(Tone::Key, &self.reply).push("), ");
        out.mark((!self.answered).then_some(Tone::Notable), answered).push(format!("{code}:\n"));
        out.quote("  ", &self.quoted);
        out.quote("  ", &self.text);
    }
}
