//! Flattens the MIME tree into one text.

use std::borrow::Cow;

use super::content::{Content, Decoded, Origin};
use super::entity::Entity;
use super::flowed::Flowed;
use super::inflate::{Format, Inflater, MAGIC_BYTES};
use super::multipart::Multipart;
use super::{html, sniff, transfer};
use crate::Defect;
use crate::header::{Fields, Reading};
use crate::mail::tidy;
use crate::text::starts_with_any;

/// How many multiparts and attached mails may enclose a part. Each costs a few stack frames and
/// one more pass over what it holds.
pub(super) const MAX_DEPTH: usize = 32;

pub(super) const PLAIN: &str = "text/plain";
pub(super) const MAIL: &str = "message/rfc822";

/// Media types that may look like text but are encoded data, such as signatures.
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

/// Where in the MIME tree a part stands.
#[derive(Debug, Clone, Copy, Default)]
struct Place {
    depth: usize,
    is_in_attached_mail: bool,
    /// Whether another part of its `multipart/alternative` was read, so that HTML is redundant.
    is_repeat: bool,
}

/// Decodes a MIME entity: its Content fields, an empty line and its body.
pub(crate) fn decode(raw: &[u8], is_reply: bool) -> Content {
    let mut walk = Walk { is_reply, ..Walk::default() };
    walk.read(&Entity::parse(raw, PLAIN), Place::default());
    walk.content.normalized()
}

/// Whether [parsing](crate::Mail::parse) may inflate anything, so that a small mail can take up to
/// [`MAX_INFLATED_BYTES`](crate::MAX_INFLATED_BYTES) more than its size suggests.
pub fn has_compressed_parts(raw: &[u8]) -> bool {
    is_compressed(&Entity::parse(&tidy(raw), PLAIN), 0)
}

fn is_compressed(entity: &Entity<'_>, depth: usize) -> bool {
    let media_type: &str = &entity.media_type;
    let any = |parts: &[&[u8]], default_type: &str| {
        depth >= MAX_DEPTH
            || parts.iter().any(|part| is_compressed(&Entity::parse(part, default_type), depth + 1))
    };
    if let Some(multipart) = entity.multipart() {
        return any(&multipart.parts, if media_type == "multipart/digest" { MAIL } else { PLAIN });
    }
    let decode = |body| transfer::decode(body, &entity.encoding).unwrap_or_else(Cow::Owned);
    if matches!(media_type, MAIL | "message/global") {
        return any(&[&decode(entity.body)], PLAIN);
    }
    // Decoding the first lines is enough for the magic number, unless they are padded on purpose.
    let length =
        entity.body.iter().skip(3 * MAGIC_BYTES).take_while(|&&byte| byte != b'\n').count();
    let head = entity
        .body
        .get(..=3 * MAGIC_BYTES + length)
        .map(decode)
        .filter(|head| head.len() >= MAGIC_BYTES);
    Format::of(&head.unwrap_or_else(|| decode(entity.body))).is_some()
}

#[derive(Default)]
struct Walk {
    content: Content,
    inflater: Inflater,
    is_reply: bool,
}

impl Walk {
    fn read(&mut self, entity: &Entity<'_>, place: Place) {
        self.content.defects.extend(&entity.defects);
        let media_type: &str = &entity.media_type;
        let is_multipart = media_type.starts_with("multipart/");
        let is_mail = matches!(media_type, MAIL | "message/global");
        let is_too_deep = (is_multipart || is_mail) && place.depth >= MAX_DEPTH;
        if is_too_deep {
            self.content.defects.insert(Defect::NestedTooDeep);
        } else if is_multipart {
            match entity.multipart() {
                Some(multipart) => return self.read_multipart(multipart, media_type, place),
                None => self.content.defects.insert(Defect::MissingBoundary),
            };
        }

        let bytes = transfer::decode(entity.body, &entity.encoding).unwrap_or_else(|salvaged| {
            self.content.defects.insert(Defect::UndecodablePart);
            Cow::Owned(salvaged)
        });
        // A multipart or mail that could not be split is searched as text. A type without a subtype
        // is malformed, which RFC 2045 reads as plain text.
        let is_textual = is_multipart
            || is_too_deep
            || media_type.starts_with("text/")
            || media_type.ends_with('/');
        let is_file = !is_textual || entity.is_file();
        self.content.attachments.extend(is_file.then(|| Attachment {
            name: entity.file_name().unwrap_or_default().to_owned(),
            content_type: media_type.to_owned(),
            size: bytes.len(),
        }));

        let origin = if place.is_in_attached_mail {
            Origin::AttachedMail
        } else if is_file {
            Origin::File
        } else {
            Origin::Body
        };
        if is_mail && !is_too_deep {
            self.read_attached_mail(&Entity::parse(&bytes, PLAIN), place);
        } else if media_type == "text/html" {
            if is_file || !place.is_repeat {
                self.read_html(entity, &bytes, origin);
            }
        } else if Format::of(&bytes).is_some() {
            let literal = literal_text(entity, &bytes, is_textual).unwrap_or_default();
            let (repaired, flowed) =
                (Some(Cow::Borrowed("")), Flowed::of(entity).filter(|_| is_textual));
            self.content.push(Decoded { literal, repaired, flowed, origin });
            self.read_compressed(&bytes);
        } else if is_textual {
            let (literal, repaired) = (entity.decode_charset(&bytes), sniff::text_by_mark(&bytes));
            self.content.push(Decoded { literal, repaired, flowed: Flowed::of(entity), origin });
        } else if let Some(literal) = literal_text(entity, &bytes, false) {
            self.content.push(Decoded { literal, origin, ..Decoded::default() });
        } else if !starts_with_any(media_type, &ARMOURED_TYPES) {
            self.content.push(Decoded {
                repaired: sniff::text(&bytes),
                origin,
                ..Decoded::default()
            });
        }
    }

    fn read_html(&mut self, entity: &Entity<'_>, bytes: &[u8], origin: Origin) {
        let declared: Cow<'_, str> = entity.decode_charset(bytes);
        let marked: Option<Cow<'_, str>> = sniff::text_by_mark(bytes);
        let quoted = html::to_text_with_layout(marked.as_ref().unwrap_or(&declared), self.is_reply);
        let repaired =
            quoted.or_else(|| marked.map(|marked| html::to_text(&marked))).map(Cow::Owned);
        let literal = Cow::Owned(html::to_text(&declared));
        self.content.push(Decoded { literal, repaired, flowed: None, origin });
    }

    fn read_compressed(&mut self, bytes: &[u8]) {
        let inflated = self.inflater.inflate(bytes);
        self.content.defects.extend(inflated.defects);
        for file in inflated.files {
            let text = sniff::text(&file).unwrap_or_else(|| String::from_utf8_lossy(&file));
            // Drop a kernel `.config`: it would make the parsed mail many times larger.
            let config: usize =
                if text.contains("\n@@ -") { 0 } else { sniff::config_length(&text) };
            let repaired = Some(Cow::Borrowed(&text[config..]));
            self.content.push(Decoded { repaired, origin: Origin::File, ..Decoded::default() });
        }
    }

    fn read_multipart(&mut self, multipart: Multipart<'_>, media_type: &str, place: Place) {
        self.content.defects.extend((!multipart.is_closed).then_some(Defect::UndecodablePart));
        let default_type = if media_type == "multipart/digest" { MAIL } else { PLAIN };
        let is_alternative = media_type == "multipart/alternative";
        let mut parts = multipart.parts;
        if is_alternative {
            parts.sort_by_cached_key(|part| Entity::parse(part, PLAIN).media_type != PLAIN);
        }
        let mut place = Place { depth: place.depth + 1, ..place };
        for part in parts {
            let before = self.content.parts_with_words;
            self.read(&Entity::parse(part, default_type), place);
            place.is_repeat |= is_alternative && self.content.parts_with_words > before;
        }
    }

    /// Reads an attached mail. Its From and Subject become lines of text, so they are searchable.
    fn read_attached_mail(&mut self, mail: &Entity<'_>, place: Place) {
        let mut fields = Vec::new();
        for field in Fields::new(mail.header) {
            if let Some(name) = ["From", "Subject"].into_iter().find(|name| field.is_named(name)) {
                let defect = field.has_unterminated_words().then_some(Defect::UnterminatedWords);
                self.content.defects.extend(defect);
                fields.push((name, field));
            }
        }
        if !fields.is_empty() {
            let [literal, repaired] = [Reading::Literal, Reading::Repaired].map(|reading| {
                let lines =
                    fields.iter().map(|(name, field)| format!("{name}: {}\n", reading.text(field)));
                Cow::Owned(lines.collect::<String>() + "\n")
            });
            let origin = Origin::AttachedMail;
            self.content.push(Decoded { literal, repaired: Some(repaired), flowed: None, origin });
            self.content.is_introduced = true;
        }
        self.read(
            mail,
            Place { depth: place.depth + 1, is_in_attached_mail: true, is_repeat: false },
        );
        self.content.is_introduced = false;
    }
}

/// The literal reading of a part that is neither HTML nor a mail. `None` if it is not text.
fn literal_text<'a>(
    entity: &Entity<'_>,
    bytes: &'a [u8],
    is_textual: bool,
) -> Option<Cow<'a, str>> {
    if is_textual {
        return Some(entity.decode_charset(bytes));
    }
    let is_text = !starts_with_any(&entity.media_type, &ARMOURED_TYPES) && sniff::is_text(bytes);
    is_text.then(|| String::from_utf8_lossy(bytes))
}
