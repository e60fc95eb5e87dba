//! Short forms of a mail, a person and a patch.

use std::fmt;

use klmcp_mail::{DiffStats, Mail, Person, Trailer, lore_url};
use klmcp_query_router::Message;
use schemars::JsonSchema;
use serde::Serialize;

use crate::body::{Body, Tone};
use crate::text::MailText;

/// Enough of a message to tell it, and to ask for more.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Brief {
    pub message_id: MailText,
    pub cite_key: String,
    pub subject: MailText,
}

impl Brief {
    pub(crate) fn new(Message { mail, row, .. }: &Message) -> Self {
        Self {
            message_id: MailText::field(&mail.message_id),
            cite_key: row.key.to_string(),
            subject: MailText::field(&mail.subject.raw),
        }
    }

    /// Writes the same text as `Display`, with the subject in `tone`.
    pub(crate) fn write<'a>(&self, tone: Option<Tone>, out: &'a mut Body) -> &'a mut Body {
        out.mark(tone, &self.subject)
            .push(' ')
            .mark(Tone::MessageId, format!("<{}>", self.message_id))
    }
}

impl fmt::Display for Brief {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} <{}>", self.subject, self.message_id)
    }
}

/// A message that a reply quotes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Cited {
    pub message_id: MailText,
    pub lore_url: MailText,
}

impl Cited {
    pub(crate) fn new(Message { mail, .. }: &Message) -> Self {
        Self {
            message_id: MailText::field(&mail.message_id),
            lore_url: MailText::field(&lore_url(&mail.message_id)),
        }
    }

    pub(crate) fn write<'a>(&self, out: &'a mut Body) -> &'a mut Body {
        out.mark(Tone::MessageId, format!("<{}>", self.message_id))
    }
}

pub(crate) fn person(person: &Person) -> MailText {
    MailText::field(&person.to_string())
}

pub(crate) fn trailer_line(trailer: &Trailer) -> MailText {
    MailText::field(&trailer.to_string())
}

/// What a mail's diffs touch.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PatchSummary {
    pub stats: Stats,
    /// `git patch-id --stable`; of the first patch, if the mail has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_id: Option<String>,
    pub files: Vec<TouchedFile>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TouchedFile {
    pub path: MailText,
    pub insertions: u32,
    pub deletions: u32,
}

impl TouchedFile {
    pub(crate) fn all(mail: &Mail) -> impl Iterator<Item = Self> {
        mail.files().map(|file| Self {
            path: MailText::field(file.path().unwrap_or_default()),
            insertions: file.insertions,
            deletions: file.deletions,
        })
    }
}

impl PatchSummary {
    /// `None` if the mail has no diff.
    pub(crate) fn new(mail: &Mail, files: Vec<TouchedFile>) -> Option<Self> {
        let stats: Stats = mail.stats()?.into();
        Some(Self { stats, patch_id: mail.patch_ids().into_iter().next(), files })
    }

    pub(crate) fn write(&self, out: &mut Body) {
        let id: String = self.patch_id.iter().map(|id| format!(", patch-id {id}")).collect();
        out.push(format!("Patch: {}", self.stats)).mark(Tone::Dim, id).push('\n');
        for TouchedFile { path, insertions, deletions } in &self.files {
            out.push(format!("  {path} ")).mark(Tone::Added, format!("+{insertions}"));
            out.push(' ').mark(Tone::Removed, format!("-{deletions}")).push('\n');
        }
    }
}

/// Writes `label: a, b, c` unless there are none.
pub(crate) fn write_list<T: fmt::Display>(
    label: &str,
    items: impl IntoIterator<Item = T>,
    out: &mut Body,
) {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if !items.is_empty() {
        out.push(format!("{label}: {}\n", items.join(", ")));
    }
}

/// Writes `items` under a heading, unless there are none.
pub(crate) fn write_section<T>(
    heading: &str,
    items: &[T],
    write: fn(&T, &mut Body),
    out: &mut Body,
) {
    if !items.is_empty() {
        out.push('\n').mark(Tone::Heading, format!("{heading}:")).push('\n');
    }
    items.iter().for_each(|item| write(item, out));
}

/// Writes each item on a line of its own.
pub(crate) fn write_lines<T: fmt::Display>(
    indent: &str,
    items: impl IntoIterator<Item = T>,
    out: &mut Body,
) {
    out.extend(items.into_iter().map(|item| format!("{indent}{item}\n")));
}

/// For `skip_serializing_if`.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Stats {
    pub files: u32,
    pub insertions: u32,
    pub deletions: u32,
}

impl From<DiffStats> for Stats {
    fn from(DiffStats { files, insertions, deletions, .. }: DiffStats) -> Self {
        Self { files, insertions, deletions }
    }
}

impl std::fmt::Display for Stats {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { files, insertions, deletions } = self;
        write!(out, "{files} file{} +{insertions} -{deletions}", if *files == 1 { "" } else { "s" })
    }
}
