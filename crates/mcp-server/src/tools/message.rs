//! `lore_message`.

use klmcp_mail::{Mail, lore_url};
use klmcp_query_router::Message;
use schemars::JsonSchema;
use serde::Serialize;

use super::lookup::MESSAGE_ID;
use super::paging::{TextPage, left_remark, lines_before};
use super::parts::{
    Brief, PatchSummary, is_default, person, trailer_line, write_lines, write_list,
};
use super::{Tool, reply, timestamp};
use crate::arguments::{CURSOR, Kind, Parameter};
use crate::body::{Body, Tone};
use crate::call::Call;
use crate::reply::Common;
use crate::schema::output_schema;
use crate::text::MailText;
use crate::tones::Tones;
use crate::{Reply, ToolError};

/// For each list in the headers, so that together they leave a page room for text.
const LIST_BYTES: usize = 2000;

pub(super) static TOOL: Tool = Tool {
    name: "lore_message",
    description: || {
        "Read one mail: headers, text, trailers, attachments and a summary of its patch. \
         Example: message_id=\"20250101.1234-1-ada@example.org\". For the diff use lore_patch, and for \
         the replies lore_thread."
            .to_owned()
    },
    parameters: &[
        MESSAGE_ID,
        Parameter {
            name: "view",
            kind: Kind::Choice(&["text", "raw", "decoded"]),
            description: "text (default): without diffs. raw: as archived. decoded: all text, which snippets' offsets refer to.",
        },
        CURSOR,
    ],
    output_schema: output_schema::<Output>,
    run,
};

#[derive(Serialize, JsonSchema)]
struct Output {
    #[serde(flatten)]
    message: Brief,
    /// On the first page only.
    #[serde(flatten)]
    details: Option<Details>,
    text: MailText,
    /// Of `text`, on the pages after this one.
    #[serde(skip_serializing_if = "is_default")]
    bytes_left: usize,
    #[serde(flatten)]
    common: Common,
}

#[derive(Serialize, JsonSchema)]
struct Details {
    from_addr: MailText,
    from_name: MailText,
    to: Vec<MailText>,
    cc: Vec<MailText>,
    date: String,
    list: String,
    cross_posted_to: Vec<String>,
    lore_url: MailText,
    #[serde(skip_serializing_if = "Option::is_none")]
    in_reply_to: Option<MailText>,
    trailers: Vec<MailText>,
    attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<PatchSummary>,
}

#[derive(Serialize, JsonSchema)]
struct Attachment {
    name: MailText,
    content_type: MailText,
    size: usize,
}

fn run(call: &Call<'_>) -> Result<Reply, ToolError> {
    let mut common = call.common();
    let message = call.message(MESSAGE_ID.name, &mut common)?;
    let brief = Brief::new(&message);
    let view: &str = call.arguments.text("view");
    let text: String = match view {
        "raw" => String::from_utf8(call.snapshot.raw(message.doc)?).unwrap_or_else(|invalid| {
            common.note("the mail has bytes that are not UTF-8, each shown as U+FFFD");
            String::from_utf8_lossy(invalid.as_bytes()).into_owned()
        }),
        "decoded" => message.mail.text.clone(),
        _ => without_diffs(&message.mail),
    };
    if view == "text" && message.mail.has_patch() {
        common.suggest("lore_patch", &[("message_id", &brief.cite_key)], "for the diff");
    }
    let details: Option<Details> =
        call.is_first_page().then(|| Details::new(&message, &mut common));
    let mut output =
        Output { message: brief, details, text: MailText::default(), bytes_left: 0, common };
    TextPage {
        text: output.text,
        bytes_left: output.bytes_left,
        next_cursor: output.common.next_cursor,
    } = call.page_text(&text, &output)?;

    let mut body = Body::default();
    output.message.write(Some(Tone::Heading), &mut body).push('\n');
    output.details.iter().for_each(|details| details.write(&mut body));
    body.push('\n');
    if view == "decoded" {
        let tones = Tones::of(&message.mail);
        let given: usize = lines_before(&text, &output.text, output.bytes_left);
        body.quote_toned("", &output.text, tones.lines(0..text.len()).skip(given));
    } else {
        body.quote("", &output.text);
    }
    let remarks: String = left_remark(output.bytes_left) + &output.common.remarks();
    Ok(Reply { cite_keys: vec![message.row.key.to_string()], ..reply(&output, body, remarks)? })
}

fn without_diffs(mail: &Mail) -> String {
    let ends = std::iter::once(0).chain(mail.files().map(|file| file.span.end));
    let starts = mail.files().map(|file| file.span.start).chain([mail.text.len()]);
    ends.zip(starts).filter_map(|(end, start)| mail.text.get(end..start)).collect()
}

impl Details {
    fn new(Message { mail, row, lists, .. }: &Message, common: &mut Common) -> Self {
        let attachments = mail.attachments.iter().map(|attachment| Attachment {
            name: MailText::field(&attachment.name),
            content_type: MailText::field(&attachment.content_type),
            size: attachment.size,
        });
        Self {
            from_addr: MailText::field(&mail.sender.address),
            from_name: MailText::field(&mail.sender.name),
            to: common.fit("to", mail.to.iter().map(person), LIST_BYTES),
            cc: common.fit("cc", mail.cc.iter().map(person), LIST_BYTES),
            date: timestamp(row.date),
            list: lists.first().cloned().unwrap_or_default(),
            cross_posted_to: common.fit(
                "cross_posted_to",
                lists.iter().skip(1).cloned(),
                LIST_BYTES,
            ),
            lore_url: MailText::field(&lore_url(&mail.message_id)),
            in_reply_to: mail.parent.as_deref().map(MailText::field),
            trailers: common.fit("trailers", mail.trailers.iter().map(trailer_line), LIST_BYTES),
            attachments: common.fit("attachments", attachments, LIST_BYTES),
            patch: PatchSummary::new(mail, common),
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
