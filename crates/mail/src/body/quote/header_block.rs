//! Recognises the banner and header fields that Outlook and similar clients put above a quote.

use super::Envelope;
use super::attribution::has_date;
use crate::Subject;
use crate::text::{Line, Lines, is_one_of};

/// The text between the dashes of a reply banner, in various languages.
#[rustfmt::skip]
const REPLY_BANNERS: [&str; 29] = [
    "Original Message", "Original", "Original Mail", "Original Email", "Replied Message", "Reply message",
    "Ursprüngliche Nachricht", "Ursprüngliche Mail", "Original-Nachricht", "Originalnachricht",
    "Message d'origine", "Mail original", "Mensaje original", "Messaggio originale", "Mensagem original",
    "Oorspronkelijk bericht", "Ursprungligt meddelande", "Opprinnelig melding", "Oprindelig meddelelse",
    "Alkuperäinen viesti", "Původní zpráva", "Původní e-mail", "Исходное сообщение", "邮件原件", "原始邮件", "原始郵件",
    "回复的原邮件", "元のメッセージ", "원본 메시지",
];
#[rustfmt::skip]
const FORWARD_BANNERS: [&str; 9] = [
    "Forwarded message", "Begin forwarded message", "Weitergeleitete Nachricht", "Message transféré",
    "Mensaje reenviado", "Messaggio inoltrato", "Пересылаемое сообщение", "转发的消息", "转发邮件信息",
];
/// `From` in other languages. A pasted patch has it only in English.
#[rustfmt::skip]
const FOREIGN_FROM: [&str; 18] = [
    "Von", "De", "Da", "Van", "Från", "Fra", "Od", "Lähettäjä", "Feladó", "Kimden", "От", "От кого", "发件人", "寄件者",
    "寄件人", "差出人", "보낸 사람", "보낸사람",
];
/// The maximum number of lines in a block. It is high because recipients can take many.
const MAX_LINES: usize = 40;
const MAX_LABEL_BYTES: usize = 28;
/// How many leading bytes of a title must match. The rest may have been wrapped.
const TITLE_BYTES: usize = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Banner {
    Reply,
    Forward,
}

impl Banner {
    /// Reads `-----Original Message-----`.
    pub(super) fn parse(line: &str) -> Option<Banner> {
        let line = line.trim_ascii();
        if !line.starts_with("--")
            && !line.starts_with("Begin forwarded")
            && !line.starts_with(['—', '‐'])
        {
            return None;
        }
        let words = line.trim_matches(['-', '—', '‐', ' ', ':']);
        // Android mail clients put the fields on the same line as the banner.
        let words = words.split_once("--").map_or(words, |(words, _)| words.trim_end());
        // mutt adds the sender: `Forwarded message from Ada`.
        let words = words.split_once(" from ").map_or(words, |(words, _)| words);
        let banners =
            [(Banner::Reply, &REPLY_BANNERS[..]), (Banner::Forward, &FORWARD_BANNERS[..])];
        banners.into_iter().find(|(_, known)| is_one_of(words, known)).map(|(banner, _)| banner)
    }
}

/// The header fields of a quoted mail, written into a body.
#[derive(Debug, Default)]
pub(super) struct HeaderBlock {
    pub(super) end: usize,
    /// Whether its subject repeats the title of the enclosing mail.
    pub(super) repeats_title: bool,
    pub(super) is_of_reply: bool,
    /// Whether a mail client rendered it, so that it is not raw mail or `git format-patch` output.
    pub(super) is_rendered: bool,
    pub(super) is_from_sender: bool,
    /// Whether there is only a banner, so that nothing is known of the quoted mail.
    pub(super) is_bare: bool,
    has_recipients: bool,
    has_message_id: bool,
    fields: usize,
}

impl HeaderBlock {
    /// An empty block, for a banner that has no fields under it.
    pub(super) fn ending_at(end: usize) -> HeaderBlock {
        HeaderBlock { end, is_bare: true, ..HeaderBlock::default() }
    }

    /// Reads the block that `first` opens, if it introduces a quoted mail.
    pub(super) fn read(
        first: Line<'_>,
        mut lines: Lines<'_>,
        envelope: Envelope<'_>,
    ) -> Option<HeaderBlock> {
        let (label, value) = split_field(first.text)?;
        let is_english = label.eq_ignore_ascii_case("from");
        let is_foreign = is_one_of(label, &FOREIGN_FROM);
        // A label in an unlisted language is accepted only if the block repeats the subject.
        let is_unknown = || {
            envelope.is_answer
                && value.contains('@')
                && value.ends_with(['>', ']'])
                && !label.contains('-')
                && !is_one_of(label, &["to", "cc", "author", "commit"])
                && (!label.is_ascii() || label.ends_with(char::is_lowercase))
        };
        if !is_english && !is_foreign && !is_unknown() {
            return None;
        }

        let is_from_sender = envelope.sender.is_named_in(value);
        let mut block =
            HeaderBlock { end: first.end, fields: 1, is_from_sender, ..HeaderBlock::default() };
        let mut after_blank = false;
        for line in lines.by_ref().take(MAX_LINES).take_while(|line| !line.text.starts_with('>')) {
            match split_field(line.text) {
                // Some programs put an empty line after each field, but the subject is
                // the last field.
                Some(_) if after_blank && (block.repeats_title || block.is_of_reply) => break,
                Some((label, value)) => block.add(label, value, envelope.subject),
                None if after_blank => break,
                None => {}
            }
            after_blank = line.is_blank();
            block.end = if after_blank { block.end } else { line.end };
        }
        let is_quote = if is_english {
            block.is_rendered
                || block.is_of_reply
                || (block.repeats_title
                    && block.has_recipients
                    && !block.has_message_id
                    && !is_from_sender)
        } else {
            block.is_rendered = true;
            block.fields >= 3 && (is_foreign || block.repeats_title)
        };
        is_quote.then_some(block)
    }

    /// Reads a Lotus Notes block, which has the sender and the date without labels above `To`.
    pub(super) fn read_notes(
        lead: &str,
        first: Line<'_>,
        lines: Lines<'_>,
        envelope: Envelope<'_>,
    ) -> Option<HeaderBlock> {
        let is_to =
            first.text.trim_ascii() == "To" || first.text.trim_ascii_start().starts_with("To:");
        if !envelope.is_answer || !is_to || split_field(lead).is_some() || !has_date(lead) {
            return None;
        }
        let mut block = HeaderBlock { is_rendered: true, ..HeaderBlock::default() };
        let mut subject =
            lines.take(12).skip_while(|line| !line.text.trim_ascii_start().starts_with("Subject"));
        let line = subject.find(|line| line.text.trim_ascii() != "Subject")?;
        block.add(
            "Subject",
            line.text.trim_ascii().trim_start_matches("Subject:"),
            envelope.subject,
        );
        block.repeats_title.then_some(HeaderBlock { end: line.end, ..block })
    }

    fn add(&mut self, label: &str, value: &str, own: &Subject) {
        self.fields += 1;
        self.is_rendered |= is_one_of(label, &["sent", "sent time", "send time"]);
        self.has_recipients |= label.eq_ignore_ascii_case("to");
        self.has_message_id |= label.eq_ignore_ascii_case("message-id");
        let title: &str = &own.title[..own.title.floor_char_boundary(TITLE_BYTES)];
        let repeats_title = !title.is_empty() && value.contains(title);
        if repeats_title || label.eq_ignore_ascii_case("subject") {
            self.repeats_title |= repeats_title && Subject::parse(value).title.starts_with(title);
            self.is_of_reply |= Subject::parse(value).is_reply;
        }
    }
}

/// Splits `Label: value`, also as `*Label:* value`, which was bold in HTML.
fn split_field(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_ascii_start().trim_start_matches('*');
    if !line.starts_with(|c: char| c.is_alphabetic() && !c.is_ascii_lowercase()) {
        return None;
    }
    let head: &str = &line[..line.floor_char_boundary(MAX_LABEL_BYTES)];
    let (label, after) =
        if head.is_ascii() { head.split_once(':') } else { head.split_once([':', '：']) }?;
    let value = line[head.len() - after.len()..].trim_start_matches('*').trim();
    let label = label.trim_end_matches([' ', '*']);
    let is_label = label.split(' ').count() <= 2
        && label.chars().all(|c| c.is_alphabetic() || " -\u{3000}".contains(c));
    is_label.then_some((label, value))
}
