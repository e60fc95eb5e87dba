//! `lore_thread`: the thread of a mail, as an outline or as text.

use std::collections::BTreeSet;

use klmcp_mail::{Mail, lore_url};
use klmcp_metadata::{Kind, Lookup};
use klmcp_query_router::{Error as QueryError, Message};
use klmcp_research::{Node, Outline, Thread, gist, trimmed_text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::body::{Body, Tone};
use crate::call::Call;
use crate::parts::{Stats, is_default};
use crate::text::MailText;
use crate::time::timestamp;
use crate::tool::Tool;
use crate::tools::series;
use crate::{Reply, ToolError};

/// The length of an outline's excerpt. The largest threads, of nearly 200 mails,
/// then take three pages.
const GIST_BYTES: usize = 60;
/// The most text shown of one mail, so that a long log does not crowd out the discussion.
const TEXT_BYTES: usize = 6000;
/// Deeper replies are not indented further.
const MAX_INDENT: usize = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A Message-ID, lore URL or cite_key.
    pub message_id: String,
    /// Default outline.
    #[serde(default)]
    pub view: View,
    /// next_cursor of the last reply; repeat the other arguments.
    pub cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum View {
    #[default]
    Outline,
    Text,
}

impl Request {
    pub fn new(message_id: impl Into<String>) -> Self {
        Self { message_id: message_id.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    /// Each is followed by its replies.
    pub messages: Vec<Entry>,
    /// The messages of the thread that the archive has.
    pub total: usize,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Entry {
    pub depth: usize,
    pub message_id: MailText,
    pub lore_url: MailText,
    /// It was answered, but the archive lacks it.
    #[serde(skip_serializing_if = "is_default")]
    pub absent: bool,
    /// Only where the Message-ID does not tell it from another mail.
    #[serde(skip_serializing_if = "is_default")]
    pub cite_key: String,
    #[serde(skip_serializing_if = "is_default")]
    pub from_addr: MailText,
    #[serde(skip)]
    pub from_name: MailText,
    /// Its cite key, whether or not that is shown.
    #[serde(skip)]
    pub key: String,
    #[serde(skip_serializing_if = "is_default")]
    pub date: String,
    /// Only where it is new: neither that of the mail answered nor that of the mail above.
    #[serde(skip_serializing_if = "is_default")]
    pub subject: MailText,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_stats: Option<Stats>,
    /// The kinds of trailer in a reply, as `reviewed-by`.
    #[serde(skip_serializing_if = "is_default")]
    pub gives: Vec<&'static str>,
    /// In an outline, the start of a reply.
    #[serde(skip_serializing_if = "is_default")]
    pub text: MailText,
    /// Bytes of its text that only lore_message shows.
    #[serde(skip_serializing_if = "is_default")]
    pub truncated: usize,
}

/// All that an entry needs of a mail's body.
#[derive(Clone)]
struct Summary {
    is_patch: bool,
    is_reply: bool,
    patch_stats: Option<Stats>,
    gives: Vec<&'static str>,
    text: MailText,
    truncated: usize,
}

impl Tool for Request {
    const NAME: &'static str = "lore_thread";
    type Output = Output;

    fn description() -> String {
        "The whole thread of a mail, in tree order. Start with view=outline (who, when, a line of each, \
         trailers given); view=text has what each wrote, with quotes trimmed to what is answered and \
         patches' diffs left out. Example: message_id=\"https://lore.kernel.org/r/1234@example.org\", view=\"text\"."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let mut common = call.common();
        let doc = call.message_or_reply("message_id", &self.message_id, &mut common)?;
        let is_outline = self.view == View::Outline;
        let text_bytes = (!is_outline).then(|| common.cap(TEXT_BYTES));
        let memory = call.budget.reservation();
        let summarize = |mail: &Mail| {
            call.budget.check_time()?;
            let summary = Summary::new(mail, text_bytes);
            memory.grow(size_of::<Summary>() + summary.text.as_str().len()).map(|()| summary)
        };
        let outline = Outline::new(call.snapshot, doc, call.budget, &summarize)?;
        let thread: &Thread = &outline.thread;
        if call.is_first_page()
            && let Some(patch) = first_patch(call, &outline)?
        {
            common.suggest(
                &series::Request::new(patch.row.key.to_string()),
                "for its other revisions and reviews",
            );
        }

        let mut seen: BTreeSet<&str> = BTreeSet::new();
        let reused: BTreeSet<&str> = thread
            .nodes
            .iter()
            .map(|node| node.id.as_str())
            .filter(|id| !seen.insert(id))
            .collect();
        let entry = |at: usize| -> Result<Entry, QueryError> {
            let node: &Node = &thread.nodes[at];
            let parent = node.parent.and_then(|parent| thread.nodes[parent].message.as_deref());
            // Compare subjects with the mail above as well as the parent: a bug tracker sends every
            // comment as a reply to the report, even after the bug is retitled.
            let above = thread.nodes[..at].iter().rev().find_map(|node| node.message.as_deref());
            let summary = node.message.as_ref().map(|one| outline.summary(one.doc)).transpose()?;
            Ok(Entry::new(
                node,
                summary,
                [parent, above],
                is_outline,
                reused.contains(node.id.as_str()),
            ))
        };
        let keys = (thread.nodes.iter()).map(|node| {
            (node.depth, &node.id, node.message.as_ref().map(|one| one.row.key.to_string()))
        });
        let mut output = Output { messages: Vec::new(), total: thread.messages().count() };
        output.messages = call.page_by_keys(keys, entry, usize::MAX, &output, &mut common)?;

        let mut body = Body::default();
        output.messages.iter().for_each(|entry| entry.write(is_outline, &mut body));
        let summary = format!("messages in the thread: {}\n", output.total);
        let cite_keys = thread.messages().map(|message| message.row.key.to_string());
        Ok(Reply { cite_keys: cite_keys.collect(), ..Reply::new(output, common, body, &summary) })
    }
}

fn first_patch<'a>(
    call: &Call<'_>,
    outline: &'a Outline<'_, Summary>,
) -> Result<Option<&'a Message>, ToolError> {
    let mut indexed = None;
    for message in outline.thread.messages() {
        let is_patch = match (outline.known_summary(message.doc), &mut indexed) {
            (Some(summary), _) => summary.is_patch,
            (None, None) => {
                let patches = call.snapshot.metadata().lookup(&Lookup::Kind(Kind::Patch))?;
                indexed.insert(patches).contains(message.doc.0)
            }
            (None, Some(patches)) => patches.contains(message.doc.0),
        };
        if is_patch {
            return Ok(Some(message));
        }
    }
    Ok(None)
}

impl Summary {
    /// `text_bytes` limits the text. `None` asks for the short excerpt that an outline shows.
    fn new(mail: &Mail, text_bytes: Option<usize>) -> Self {
        let (text, truncated): (MailText, usize) = match text_bytes {
            // An outline shows no excerpt of a patch.
            None if mail.is_patch() && !mail.is_reply() => Default::default(),
            None => (MailText::clipped(gist(mail).unwrap_or_default(), GIST_BYTES), 0),
            Some(bytes) => {
                let whole = trimmed_text(mail);
                let shown: MailText = MailText::pieces(&whole, bytes).next().unwrap_or_default();
                let truncated = whole.len() - shown.as_str().len();
                (shown, truncated)
            }
        };
        let is_given = |name: &&str| {
            text_bytes.is_none()
                && !mail.is_patch()
                && mail.trailers.iter().any(|trailer| trailer.name == *name)
        };
        let verdicts = ["reviewed-by", "acked-by", "tested-by", "nacked-by"];
        Self {
            is_patch: mail.is_patch(),
            is_reply: mail.is_reply(),
            patch_stats: mail.stats().map(Stats::from),
            gives: verdicts.into_iter().filter(is_given).collect(),
            text,
            truncated,
        }
    }
}

impl Entry {
    /// The entry omits its subject if a message in `known` has the same one.
    fn new(
        node: &Node,
        summary: Option<Summary>,
        known: [Option<&Message>; 2],
        is_outline: bool,
        is_reused: bool,
    ) -> Self {
        let bare = Self {
            depth: node.depth,
            message_id: MailText::field(&node.id),
            lore_url: MailText::field(&lore_url(&node.id)),
            ..Self::default()
        };
        let Some((Message { mail, row, .. }, summary)) = node.message.as_deref().zip(summary)
        else {
            return Self { absent: true, ..bare };
        };
        let Summary { is_patch, is_reply, patch_stats, gives, mut text, truncated } = summary;
        let is_same_subject = !is_patch
            && known.into_iter().flatten().any(|other| continues_subject(mail, &other.mail));
        if is_outline && !is_same_subject && !is_reply {
            text = MailText::default();
        }
        Self {
            cite_key: if is_reused || bare.message_id.as_str() != node.id {
                row.key.to_string()
            } else {
                String::new()
            },
            from_addr: MailText::field(&mail.sender.address),
            from_name: MailText::field(&mail.sender.name),
            key: row.key.to_string(),
            date: timestamp(row.date),
            subject: if is_same_subject {
                MailText::default()
            } else {
                MailText::field(&mail.subject.raw)
            },
            patch_stats,
            gives,
            text,
            truncated,
            ..bare
        }
    }

    fn write(&self, is_outline: bool, out: &mut Body) {
        let Self { depth, message_id, cite_key, from_addr, date, subject, text, .. } = self;
        let indent: String =
            if is_outline { " ".repeat(MAX_INDENT.min(*depth)) } else { String::new() };
        if self.absent {
            out.push(format!("{indent}{depth} (absent) <{message_id}>\n"));
            return;
        }
        let stats: String = self.patch_stats.iter().map(|stats| format!("({stats})")).collect();
        let gives: String = self.gives.iter().map(|name| format!("+{name}")).collect();
        let head: [(Option<Tone>, String); 7] = [
            (Some(Tone::Heading), date[..16].replace('T', " ")),
            (Some(Tone::Sender), from_addr.to_string()),
            (Some(Tone::MessageId), format!("<{message_id}>")),
            (Some(Tone::Key), cite_key.clone()),
            (Some(Tone::Heading), subject.to_string()),
            (Some(Tone::Dim), stats),
            (None, gives),
        ];
        out.push(format!("{indent}{depth}"));
        for (tone, part) in head.into_iter().filter(|(_, part)| !part.is_empty()) {
            out.push(' ').mark(tone, part);
        }
        if !is_outline {
            out.push('\n').quote("", text);
        } else if !text.as_str().is_empty() {
            out.push(format!(" | {text}"));
        }
        if self.truncated > 0 {
            out.push(format!("({} more bytes in lore_message)\n", self.truncated));
        }
        out.push('\n');
    }
}

fn continues_subject(mail: &Mail, parent: &Mail) -> bool {
    let (ours, theirs) = (&mail.subject, &parent.subject);
    (ours.version, ours.index) == (theirs.version, theirs.index)
        && ours.title_words() == theirs.title_words()
}
