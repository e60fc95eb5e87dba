//! Flattens the MIME tree into one text.

use std::ops::Range;
use std::sync::LazyLock;

use mail_parser::decoders::html::html_to_text;
use mail_parser::{
    ContentType, HeaderName, Message, MessageParser, MessagePart, MimeHeaders, PartType,
};

use super::footer;
use crate::header::Field;
use crate::text::starts_with_any;

/// Reads what the structure needs and nothing else.
static PARSER: LazyLock<MessageParser> = LazyLock::new(|| {
    MessageParser::new()
        .header_content_type(HeaderName::ContentType)
        .header_content_type(HeaderName::ContentDisposition)
        .header_text(HeaderName::ContentTransferEncoding)
        .default_header_ignore()
});

/// Types that are printable, yet no text that anybody wrote.
const ARMOURED_TYPES: [&str; 4] =
    ["application/pgp-", "application/pkcs7-", "application/x-pkcs7-", "image/"];

/// A MIME part that has a file name or is not text.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attachment {
    /// The file name as the sender gave it; may be empty, and is not safe to use as a path.
    pub name: String,
    /// `type/subtype` as declared, in lower case.
    pub content_type: String,
    /// The decoded size in bytes.
    pub size: usize,
}

/// Where one MIME part lies in the text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Part {
    pub(crate) span: Range<usize>,
    pub(crate) is_attached: bool,
}

/// The decoded content of a mail.
#[derive(Debug, Default)]
pub(crate) struct Content {
    pub(crate) text: String,
    pub(crate) parts: Vec<Part>,
    pub(crate) attachments: Vec<Attachment>,
    pub(crate) had_footer: bool,
    pub(crate) has_undecodable_part: bool,
    /// Whether the last part is the headers of an attached mail, which its first text continues.
    is_introduced: bool,
}

/// A part that waits to be read.
struct Pending<'x> {
    part: MessagePart<'x>,
    /// Whether it is HTML that only repeats a plain part.
    is_alternative: bool,
    is_nested: bool,
}

impl Content {
    /// Decodes a MIME entity: its Content fields, an empty line and its body.
    pub(crate) fn decode(entity: &[u8]) -> Content {
        let mut content: Content = Content::default();
        // A stack of owned parts, so that neither walking nor dropping nested mail recurses.
        let mut stack: Vec<Pending<'_>> = Vec::new();
        if let Some(message) = PARSER.parse(entity) {
            push_parts(&mut stack, message, false);
        }
        while let Some(pending) = stack.pop() {
            content.read(pending, &mut stack);
        }
        content
    }

    /// Takes input that is no mail as one plain part.
    pub(crate) fn verbatim(raw: &[u8]) -> Content {
        let mut content: Content = Content::default();
        content.push_text(&String::from_utf8_lossy(raw), false, false);
        content
    }

    fn read<'x>(&mut self, pending: Pending<'x>, stack: &mut Vec<Pending<'x>>) {
        let Pending { part, is_alternative, is_nested } = pending;
        self.has_undecodable_part |= part.is_encoding_problem;
        let attachment: Option<Attachment> = describe_attachment(&part);
        let is_attached: bool = is_nested || attachment.is_some();
        let is_armoured: bool = attachment
            .as_ref()
            .is_some_and(|file| starts_with_any(&file.content_type, &ARMOURED_TYPES));
        let is_flowed: bool = part
            .content_type()
            .and_then(|kind| kind.attribute("format"))
            .is_some_and(|format| format.eq_ignore_ascii_case("flowed"));
        self.attachments.extend(attachment);
        match part.body {
            PartType::Text(text) if !is_armoured => self.push_text(&text, is_flowed, is_attached),
            PartType::Html(html) if !is_alternative => {
                self.push_text(&html_to_text(&html), false, is_attached)
            }
            // Clients label a patch or a log by its file name, so the type says little.
            PartType::Binary(bytes) if !is_armoured && is_text(&bytes) => {
                self.push_text(&String::from_utf8_lossy(&bytes), false, true);
            }
            PartType::Message(message) => {
                let introduction: String = introduction(&message);
                self.push_text(&introduction, false, true);
                self.is_introduced = !introduction.is_empty();
                push_parts(stack, message, true);
            }
            _ => {}
        }
    }

    /// Appends a part with LF line ends, a final newline and no list footer.
    fn push_text(&mut self, text: &str, is_flowed: bool, is_attached: bool) {
        let text: &str = text.strip_prefix('\u{feff}').unwrap_or(text);
        let start: usize = self.text.len();
        self.text.reserve(text.len() + 1);
        if is_flowed || memchr::memchr(b'\r', text.as_bytes()).is_some() {
            for line in text.lines().map(|line| line.trim_end_matches('\r')) {
                self.text.push_str(if is_flowed { unstuff(line) } else { line });
                self.text.push('\n');
            }
        } else if !text.is_empty() {
            self.text.push_str(text.strip_suffix('\n').unwrap_or(text));
            self.text.push('\n');
        }

        let kept: usize = footer::strip(&self.text[start..]).len();
        self.had_footer |= start + kept < self.text.len();
        self.text.truncate(start + kept);
        let span: Range<usize> = start..start + kept;
        match self.parts.last_mut() {
            _ if span.is_empty() => return,
            Some(last) if self.is_introduced && is_attached => last.span.end = span.end,
            _ => self.parts.push(Part { span, is_attached }),
        }
        self.is_introduced = false;
    }
}

/// Stacks the parts of a mail so that they pop in order.
fn push_parts<'x>(stack: &mut Vec<Pending<'x>>, message: Message<'x>, is_nested: bool) {
    let mut is_alternative: Vec<bool> = vec![false; message.parts.len()];
    let has_plain_text: bool =
        message.text_bodies().any(|part| !part.contents().trim_ascii().is_empty());
    for (ids, value) in [(&message.html_body, has_plain_text), (&message.text_body, false)] {
        for &id in ids {
            if let Some(flag) = is_alternative.get_mut(id as usize) {
                *flag = value;
            }
        }
    }
    let parts = message.parts.into_iter().zip(is_alternative).rev();
    stack.extend(parts.map(|(part, is_alternative)| Pending { part, is_alternative, is_nested }));
}

fn describe_attachment(part: &MessagePart<'_>) -> Option<Attachment> {
    let name: Option<&str> = part.attachment_name();
    let size: usize = match &part.body {
        PartType::Multipart(_) => return None,
        PartType::Text(_) | PartType::Html(_)
            if name.is_none()
                && !part.content_disposition().is_some_and(ContentType::is_attachment) =>
        {
            return None;
        }
        PartType::Message(_) => part.offset_end.saturating_sub(part.offset_body) as usize,
        _ => part.contents().len(),
    };
    let content_type: String = part.content_type().map_or("text/plain".to_owned(), |kind| {
        format!("{}/{}", kind.ctype(), kind.subtype().unwrap_or_default()).to_lowercase()
    });
    Some(Attachment { name: name.unwrap_or_default().to_owned(), content_type, size })
}

/// The From and Subject of an attached mail, as lines of text, so that they can be found.
fn introduction(message: &Message<'_>) -> String {
    let mut lines: String = String::new();
    for header in message.parts.first().map_or(&[][..], |root| &root.headers) {
        if matches!(header.name, HeaderName::From | HeaderName::Subject)
            && let Some(value) =
                message.raw_message.get(header.offset_start as usize..header.offset_end as usize)
        {
            let field: Field<'_> = Field { name: b"", value, start: 0 };
            lines += &format!("{}: {}\n", header.name.as_str(), field.text());
        }
    }
    if !lines.is_empty() {
        lines.push('\n');
    }
    lines
}

/// Whether bytes of unknown type are text. A patch counts whatever its charset.
fn is_text(bytes: &[u8]) -> bool {
    memchr::memchr(0, bytes).is_none()
        && (str::from_utf8(bytes).is_ok() || memchr::memmem::find(bytes, b"\n@@ -").is_some())
}

/// Undoes the space-stuffing of `format=flowed`, but only where a sender must have stuffed: some
/// declare the format and do not, and their context lines would lose the marker.
fn unstuff(line: &str) -> &str {
    line.strip_prefix(' ')
        .filter(|rest| starts_with_any(rest, &[" ", ">", "From "]))
        .unwrap_or(line)
}
