//! `lore_message`: one mail.

use klmcp_mail::{Mail, lore_url};
use klmcp_query_router::Message;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::body::{Body, Tone};
use crate::call::Call;
use crate::paging::{left_remark, lines_before};
use crate::parts::{
    Brief, PatchSummary, TouchedFile, is_default, person, trailer_line, write_lines, write_list,
};
use crate::text::MailText;
use crate::time::timestamp;
use crate::tones::Tones;
use crate::tool::Tool;
use crate::tools::patch;
use crate::{Reply, ToolError};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Request {
    /// A Message-ID, lore URL or cite_key.
    pub message_id: String,
    /// text (default): without diffs. raw: as archived. decoded: all text, which snippets' offsets
    /// refer to.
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
    Text,
    Raw,
    Decoded,
}

impl Request {
    pub fn new(message_id: impl Into<String>) -> Self {
        Self { message_id: message_id.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Output {
    #[serde(flatten)]
    pub message: Brief,
    /// On the first page, and on any that goes on with its lists.
    #[serde(flatten)]
    pub details: Option<Details>,
    pub text: MailText,
    /// Of `text`, on the pages after this one.
    #[serde(skip_serializing_if = "is_default")]
    pub bytes_left: usize,
    /// In the decoded view, of each line of `text`.
    #[serde(skip)]
    pub tones: Vec<Option<Tone>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Details {
    pub from_addr: MailText,
    pub from_name: MailText,
    pub to: Vec<MailText>,
    pub cc: Vec<MailText>,
    pub date: String,
    pub list: String,
    pub cross_posted_to: Vec<String>,
    pub lore_url: MailText,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_reply_to: Option<MailText>,
    pub trailers: Vec<MailText>,
    pub attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<PatchSummary>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Attachment {
    pub name: MailText,
    pub content_type: MailText,
    pub size: usize,
}

/// An entry of one of the lists in the [`Details`].
#[derive(Serialize)]
#[serde(untagged)]
enum Detail {
    To(MailText),
    Cc(MailText),
    List(String),
    Trailer(MailText),
    Attachment(Attachment),
    File(TouchedFile),
}

impl Tool for Request {
    const NAME: &'static str = "lore_message";
    type Output = Output;

    fn description() -> String {
        "Read one mail: headers, text, trailers, attachments and a summary of its patch. \
         Example: message_id=\"20250101.1234-1-ada@example.org\". For the diff use lore_patch, and for \
         the replies lore_thread."
            .to_owned()
    }

    fn run(&self, call: &Call<'_>) -> Result<Reply<Output>, ToolError> {
        let mut common = call.common();
        let message = call.message("message_id", &self.message_id, &mut common)?;
        let brief = Brief::new(&message);
        let text = match self.view {
            View::Raw => {
                String::from_utf8(call.snapshot.raw(message.doc)?).unwrap_or_else(|invalid| {
                    common.note("the mail has bytes that are not UTF-8, each shown as U+FFFD");
                    String::from_utf8_lossy(invalid.as_bytes()).into_owned()
                })
            }
            View::Decoded => message.mail.text.clone(),
            View::Text => without_diffs(&message.mail),
        };
        if self.view == View::Text && message.mail.has_patch() {
            common.suggest(&patch::Request::new(&brief.cite_key), "for the diff");
        }
        let mut output = Output {
            message: brief,
            details: Some(Details::without_lists(&message)),
            text: MailText::default(),
            bytes_left: 0,
            tones: Vec::new(),
        };
        // A tree-wide patch has pages of files, which must not put off its text.
        let files = TouchedFile::all(&message.mail).map(Detail::File).collect();
        let page =
            call.page_around_text(Detail::of_head(&message), &text, files, &output, &mut common)?;
        output.details.take_if(|_| !call.is_first_page() && page.items.is_empty());
        if let Some(details) = &mut output.details {
            page.items.into_iter().for_each(|detail| details.push(detail));
        }
        (output.text, output.bytes_left) = (page.text, page.bytes_left);

        let mut body = Body::default();
        output.message.write(Some(Tone::Heading), &mut body).push('\n');
        output.details.iter().for_each(|details| details.write(&mut body));
        body.push('\n');
        if self.view == View::Decoded {
            let tones = Tones::of(&message.mail);
            let given = lines_before(&text, &output.text, output.bytes_left);
            let shown = output.text.as_str().lines().count();
            output.tones = tones.lines(0..text.len()).skip(given).take(shown).collect();
            body.quote_toned("", &output.text, output.tones.iter().copied());
        } else {
            body.quote("", &output.text);
        }
        let (summary, cite_keys) =
            (left_remark(output.bytes_left), vec![message.row.key.to_string()]);
        Ok(Reply { cite_keys, ..Reply::new(output, common, body, &summary) })
    }
}

fn without_diffs(mail: &Mail) -> String {
    let ends = std::iter::once(0).chain(mail.files().map(|file| file.span.end));
    let starts = mail.files().map(|file| file.span.start).chain([mail.text.len()]);
    ends.zip(starts).filter_map(|(end, start)| mail.text.get(end..start)).collect()
}

impl Detail {
    /// All but the files.
    fn of_head(Message { mail, lists, .. }: &Message) -> Vec<Self> {
        let attachments = mail.attachments.iter().map(|attachment| Attachment {
            name: MailText::field(&attachment.name),
            content_type: MailText::field(&attachment.content_type),
            size: attachment.size,
        });
        (lists.iter().skip(1).cloned().map(Self::List))
            .chain(attachments.map(Self::Attachment))
            .chain(mail.trailers.iter().map(trailer_line).map(Self::Trailer))
            .chain(mail.to.iter().map(person).map(Self::To))
            .chain(mail.cc.iter().map(person).map(Self::Cc))
            .collect()
    }
}

impl Details {
    fn without_lists(Message { mail, row, lists, .. }: &Message) -> Self {
        Self {
            from_addr: MailText::field(&mail.sender.address),
            from_name: MailText::field(&mail.sender.name),
            to: Vec::new(),
            cc: Vec::new(),
            date: timestamp(row.date),
            list: lists.first().cloned().unwrap_or_default(),
            cross_posted_to: Vec::new(),
            lore_url: MailText::field(&lore_url(&mail.message_id)),
            in_reply_to: mail.parent.as_deref().map(MailText::field),
            trailers: Vec::new(),
            attachments: Vec::new(),
            patch: PatchSummary::new(mail, Vec::new()),
        }
    }

    fn push(&mut self, detail: Detail) {
        match (detail, &mut self.patch) {
            (Detail::To(person), _) => self.to.push(person),
            (Detail::Cc(person), _) => self.cc.push(person),
            (Detail::List(list), _) => self.cross_posted_to.push(list),
            (Detail::Trailer(trailer), _) => self.trailers.push(trailer),
            (Detail::Attachment(attachment), _) => self.attachments.push(attachment),
            (Detail::File(file), Some(patch)) => patch.files.push(file),
            (Detail::File(_), None) => {}
        }
    }

    fn write(&self, out: &mut Body) {
        out.push("From: ").mark(Tone::Sender, format!("{} <{}>", self.from_name, self.from_addr));
        out.push(format!("\nDate: {}\n", self.date));
        write_list("To", &self.to, out);
        write_list("Cc", &self.cc, out);
        write_list("In-Reply-To", &self.in_reply_to, out);
        write_list("Lists", std::iter::once(&self.list).chain(&self.cross_posted_to), out);
        write_list("URL", [&self.lore_url], out);
        let attachments = self.attachments.iter().map(|Attachment { name, content_type, size }| {
            format!("{name} ({content_type}, {size} bytes)")
        });
        write_lines("Attachment: ", attachments, out);
        self.patch.iter().for_each(|patch| patch.write(out));
    }
}
