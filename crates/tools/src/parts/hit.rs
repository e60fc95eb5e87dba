//! A search hit, as replies show it.

use std::ops::Range;

use klmcp_datadir::Tier;
use klmcp_mail::{Mail, lore_url};
use klmcp_query_router::{Highlighter, Message};
use schemars::JsonSchema;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::summary::Stats;
use crate::body::{Body, Tone};
use crate::text::MailText;
use crate::time::timestamp;
use crate::tones::Tones;

/// These limits, and the limit on each field's length, ensure that one hit always fits in a reply.
const MAX_TAGS: usize = 12;
const MAX_TAG_BYTES: usize = 40;
const MAX_LISTS: usize = 40;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    pub message_id: MailText,
    /// Names this message on every machine; any `message_id` argument takes it.
    pub cite_key: String,
    pub from_addr: MailText,
    pub from_name: MailText,
    pub subject: MailText,
    pub date: String,
    pub list: String,
    pub cross_posted_to: Vec<String>,
    pub lore_url: MailText,
    pub subject_tags: Vec<MailText>,
    pub is_cover_letter: bool,
    /// N of vN; 1 for a posting that names none, 0 for other mail.
    pub series_version: u32,
    /// n of n/N; 1 for a lone patch, 0 for other mail.
    pub series_index: u32,
    pub has_patch: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_stats: Option<Stats>,
    /// As in lore_patch_status or, for a report, in lore_bug.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'static str>,
    pub snippet: Snippet,
    /// For a cover that stands for its series: the mail of it that matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched: Option<Matched>,
    /// The index tiers in which it matched.
    pub tier_provenance: Vec<&'static str>,
    /// False if only another message of its thread matches.
    pub is_exact_match: bool,
    /// In `subject`, for a reader who sees them.
    #[serde(skip)]
    pub subject_matches: Vec<Range<usize>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Matched {
    pub cite_key: String,
    pub subject: MailText,
    pub snippet: Snippet,
}

/// `length` bytes at `offset` of the decoded text, and their SHA-256.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Snippet {
    pub offset: usize,
    pub length: usize,
    pub sha256: String,
    pub text: MailText,
    /// Of each line.
    #[serde(skip)]
    pub tones: Vec<Option<Tone>>,
    /// In `text`, in the order of their starts.
    #[serde(skip)]
    pub matches: Vec<Range<usize>>,
}

impl Hit {
    pub(crate) fn new(found: &klmcp_query_router::Hit, highlighter: Option<&Highlighter>) -> Self {
        let mut hit =
            Self::of(&found.message, found.snippet.clone(), &found.tiers, found.is_exact_match);
        if let Some(highlighter) = highlighter {
            hit.subject_matches = highlighter.in_subject(found);
            hit.snippet.matches = highlighter.in_snippet(found);
        }
        hit
    }

    /// The hit that shows `cover` in place of this one.
    pub(crate) fn under(self, cover: &Message) -> Self {
        let Self { cite_key, subject, snippet, tier_provenance, .. } = self;
        let matched = Some(Matched { cite_key, subject, snippet });
        Self { tier_provenance, matched, ..Self::of(cover, 0..0, &[], false) }
    }

    pub(crate) fn with_state(self, state: Option<&'static str>) -> Self {
        Self { state, ..self }
    }

    /// For a message that was found by other means than a query.
    pub(crate) fn of(
        message: &Message,
        snippet: Range<usize>,
        tiers: &[Tier],
        is_exact_match: bool,
    ) -> Self {
        let Message { mail, row, lists, .. } = message;
        let tags = mail.subject.tags.iter().take(MAX_TAGS);
        Self {
            message_id: MailText::field(&mail.message_id),
            cite_key: row.key.to_string(),
            from_addr: MailText::field(&mail.sender.address),
            from_name: MailText::field(&mail.sender.name),
            subject: MailText::field(&mail.subject.raw),
            date: timestamp(row.date),
            list: lists.first().cloned().unwrap_or_default(),
            cross_posted_to: lists.iter().skip(1).take(MAX_LISTS).cloned().collect(),
            lore_url: MailText::field(&lore_url(&mail.message_id)),
            subject_tags: tags.map(|tag| MailText::clipped(tag, MAX_TAG_BYTES)).collect(),
            is_cover_letter: row.is_cover,
            series_version: mail
                .subject
                .version
                .unwrap_or((row.is_cover || mail.is_patch()).into()),
            series_index: mail.subject.index.unwrap_or(mail.is_patch().into()),
            has_patch: mail.has_patch(),
            patch_stats: mail.stats().map(Stats::from),
            state: None,
            snippet: Snippet::new(mail, snippet),
            matched: None,
            tier_provenance: tiers.iter().map(|tier| tier.name()).collect(),
            is_exact_match,
            subject_matches: Vec::new(),
        }
    }

    pub(crate) fn write(&self, out: &mut Body) {
        let Self { message_id, cite_key, from_addr, from_name, subject, date, list, .. } = self;
        let lists = self.cross_posted_to.iter().fold(list.clone(), |all, other| all + "," + other);
        let stats: String = self.patch_stats.map(|stats| format!(" ({stats})")).unwrap_or_default();
        out.mark_matches(Some(Tone::Heading), (0, subject.as_str()), &self.subject_matches);
        out.mark(Tone::Dim, stats);
        if let Some(state) = self.state {
            out.push(' ').mark(Tone::of_state(state), state);
        }
        out.push(format!("\n  {} ", &date[..10]));
        out.mark(Tone::Sender, format!("{from_name} <{from_addr}>")).push(format!(" {lists}\n  "));
        out.mark(Tone::MessageId, message_id).push(" [").mark(Tone::Key, cite_key).push("]\n");
        if let Some(Matched { cite_key, subject, .. }) = &self.matched {
            out.push("  matched in ")
                .push(subject)
                .push(" [")
                .mark(Tone::Key, cite_key)
                .push("]\n");
        }
        let snippet = self.matched.as_ref().map_or(&self.snippet, |matched| &matched.snippet);
        let mut tones = snippet.tones.iter().copied();
        out.quote_with("  ", &snippet.text, |out, line| {
            out.mark_matches(tones.next().flatten(), line, &snippet.matches);
        });
    }
}

impl Snippet {
    fn new(mail: &Mail, range: Range<usize>) -> Self {
        let text: &str = &mail.text[range.clone()];
        let sha256 = data_encoding::HEXLOWER.encode(&Sha256::digest(text));
        Self {
            offset: range.start,
            length: range.len(),
            sha256,
            text: MailText::exact(text),
            tones: Tones::of(mail).lines(range).collect(),
            matches: Vec::new(),
        }
    }
}
