//! Recognises the copies that several lists make of one message.
//!
//! People quote a prefix of the identity hash as a cite key, so the hash must never change. It is
//! therefore computed from the *literal* reading of a mail, which only decodes charsets and
//! encodings. Parser improvements are added as repairs on top, and leave that reading unchanged.

use std::ops::Range;

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

use crate::header::{Headers, Reading};
use crate::text::is_one_of;
use crate::{Mail, Subject};

/// The literal reading of a mail.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Literal {
    pub(crate) subject: String,
    pub(crate) parts: Vec<LiteralPart>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LiteralPart {
    pub(crate) text: LiteralText,
    pub(crate) is_attached: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum LiteralText {
    /// The part needed no repair, and is this range of the mail's text before normalization.
    Span(Range<usize>),
    Replaced(String),
}

impl Literal {
    pub(crate) fn heap_bytes(&self) -> usize {
        let replaced = self.parts.iter().map(|part| match &part.text {
            LiteralText::Span(_) => 0,
            LiteralText::Replaced(text) => text.len(),
        });
        self.subject.len() + size_of_val(&self.parts[..]) + replaced.sum::<usize>()
    }
}

/// Tags that only the sender adds. Any other might be the name of a list that is not known here.
const SENDER_TAGS: [&str; 3] = ["patch", "rfc", "resend"];

impl Mail {
    /// A SHA-256 that all copies of one message share, and no two messages do.
    ///
    /// It covers the Message-ID, the subject without list tags and reply prefixes, and the body
    /// without footer and white space. Lists rewrite From, To, Cc and Date and strip attachments,
    /// so those are left out.
    pub fn identity(&self) -> [u8; 32] {
        let mut hasher = Sha256::new();
        hasher.update(&self.message_id);
        hasher.update([0]);
        self.hash_content(&mut hasher, false);
        hasher.finalize().into()
    }

    /// How many of the three alterations by a list this copy shows: a footer, a subject tag and a
    /// rewritten sender. Of several copies, the one with the fewest is the one to show.
    pub fn alteration(&self) -> u8 {
        u8::from(self.had_footer)
            + u8::from(self.subject.has_list_tag)
            + u8::from(self.had_sender_rewritten)
    }

    /// Derives a Message-ID for a mail that has none. The sender, date and attachments are hashed
    /// too, since nothing else tells two such mails with the same text apart.
    pub(crate) fn derive_message_id(&self, raw: &[u8]) -> String {
        let headers = Headers::parse(raw, Reading::Literal);
        let sender =
            headers.sender_behind_list().or(headers.from.first().cloned()).unwrap_or_default();
        let mut hasher = Sha256::new();
        hasher.update(format!("{} {:?}\0", sender.address, headers.date));
        self.hash_content(&mut hasher, true);
        format!("{}@no-message-id.invalid", HEXLOWER.encode(&hasher.finalize()[..20]))
    }

    fn hash_content(&self, hasher: &mut Sha256, with_attachments: bool) {
        hash_subject(&Subject::parse_literally(&self.literal.subject), hasher);
        hasher.update([0]);
        let written: &str = self.written.as_ref().unwrap_or(&self.text);
        for part in self.literal.parts.iter().filter(|part| with_attachments || !part.is_attached) {
            let text: &str = match &part.text {
                LiteralText::Span(span) => written.get(span.clone()).unwrap_or_default(),
                LiteralText::Replaced(text) => text,
            };
            hash_printing(text, hasher);
        }
    }
}

fn hash_subject(subject: &Subject, hasher: &mut Sha256) {
    for number in [subject.version, subject.index, subject.total] {
        hasher.update(number.unwrap_or(u32::MAX).to_le_bytes());
    }
    for tag in subject.tags.iter().filter(|tag| is_one_of(tag, &SENDER_TAGS)) {
        hasher.update(tag);
    }
    // Mailman fills in an empty subject, and deletes its tag from the middle of one.
    if subject.title != "(no subject)" {
        for piece in subject.title.split('[') {
            hash_printing(piece.split_once(']').map_or(piece, |(_, outside)| outside), hasher);
        }
    }
}

/// Hashes `text` without its white space.
fn hash_printing(text: &str, hasher: &mut Sha256) {
    let mut buffer: [u8; 1024] = [0; 1024];
    for chunk in text.as_bytes().chunks(buffer.len()) {
        // Write every byte and advance only past those to keep, to avoid an unpredictable branch.
        let mut length: usize = 0;
        for &byte in chunk {
            buffer[length] = byte;
            length += usize::from(byte > b' ');
        }
        hasher.update(&buffer[..length]);
    }
}
