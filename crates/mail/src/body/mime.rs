//! Flattens the MIME tree into one text.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use super::entity::Entity;
use super::multipart::Multipart;
use super::{footer, html, transfer};
use crate::Defect;
use crate::header::Fields;
use crate::text::{ends_lines_in_cr, starts_with_any};

/// How many multiparts and attached mails may enclose a part. Each costs a few stack frames and
/// one more pass over what it holds.
pub(super) const DEEPEST: usize = 32;

pub(super) const PLAIN: &str = "text/plain";
pub(super) const MAIL: &str = "message/rfc822";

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
    pub(crate) defects: BTreeSet<Defect>,
    /// Whether the last part is the headers of an attached mail, which its first text continues.
    is_introduced: bool,
}

/// Where in the MIME tree a part stands.
#[derive(Debug, Clone, Copy, Default)]
struct Place {
    depth: usize,
    is_in_attached_mail: bool,
    /// Whether an alternative to it has been read, so that its HTML only repeats that.
    is_repeat: bool,
}

impl Content {
    /// Decodes a MIME entity: its Content fields, an empty line and its body.
    pub(crate) fn decode(raw: &[u8]) -> Content {
        let mut content: Content = Content::default();
        content.read(&Entity::parse(raw, PLAIN), Place::default());
        content
    }

    /// Takes input that is no mail as one plain part.
    pub(crate) fn verbatim(raw: &[u8]) -> Content {
        let mut content: Content = Content::default();
        content.push_text(&String::from_utf8_lossy(raw), false, false);
        content
    }

    fn read(&mut self, entity: &Entity<'_>, place: Place) {
        self.defects.extend(&entity.defects);
        let media_type: &str = &entity.media_type;
        let is_multipart: bool = media_type.starts_with("multipart/");
        let is_mail: bool = matches!(media_type, MAIL | "message/global");
        let is_too_deep: bool = (is_multipart || is_mail) && place.depth >= DEEPEST;
        if is_too_deep {
            self.defects.insert(Defect::NestedTooDeep);
        } else if is_multipart {
            let boundary: Option<&str> = entity.parameter("boundary");
            match boundary.and_then(|boundary| Multipart::split(entity.body, boundary)) {
                Some(multipart) => return self.read_multipart(multipart, media_type, place),
                None => self.defects.insert(Defect::MissingBoundary),
            };
        }

        let bytes: Cow<'_, [u8]> =
            transfer::decode(entity.body, &entity.encoding).unwrap_or_else(|salvaged| {
                self.defects.insert(Defect::UndecodablePart);
                Cow::Owned(salvaged)
            });
        // What could not be taken apart is searched as it stands. A type without a subtype is
        // malformed, which RFC 2045 reads as plain text.
        let is_textual: bool = is_multipart
            || is_too_deep
            || media_type.starts_with("text/")
            || media_type.ends_with('/');
        let is_file: bool = !is_textual || entity.is_file();
        self.attachments.extend(is_file.then(|| Attachment {
            name: entity.file_name().unwrap_or_default().to_owned(),
            content_type: media_type.to_owned(),
            size: bytes.len(),
        }));

        let is_attached: bool = is_file || place.is_in_attached_mail;
        if media_type == "text/html" {
            if is_file || !place.is_repeat {
                self.push_text(&html::to_text(&entity.decode_charset(&bytes)), false, is_attached);
            }
        } else if is_textual {
            let is_flowed: bool =
                entity.parameter("format").is_some_and(|form| form.eq_ignore_ascii_case("flowed"));
            self.push_text(&entity.decode_charset(&bytes), is_flowed, is_attached);
        } else if is_mail {
            self.read_attached_mail(&Entity::parse(&bytes, PLAIN), place);
        } else if !starts_with_any(media_type, &ARMOURED_TYPES) && is_text(&bytes) {
            // Clients label a patch or a log by its file name, so the type says little.
            self.push_text(&String::from_utf8_lossy(&bytes), false, true);
        }
    }

    fn read_multipart(&mut self, multipart: Multipart<'_>, media_type: &str, place: Place) {
        self.defects.extend((!multipart.is_closed).then_some(Defect::UndecodablePart));
        let default_type: &str = if media_type == "multipart/digest" { MAIL } else { PLAIN };
        let is_alternative: bool = media_type == "multipart/alternative";
        let mut parts: Vec<&[u8]> = multipart.parts;
        if is_alternative {
            parts.sort_by_cached_key(|part| Entity::parse(part, PLAIN).media_type != PLAIN);
        }
        let mut place: Place = Place { depth: place.depth + 1, ..place };
        for part in parts {
            let start: usize = self.text.len();
            self.read(&Entity::parse(part, default_type), place);
            place.is_repeat |= is_alternative && !self.text[start..].trim_ascii_start().is_empty();
        }
    }

    /// Its From and Subject become lines of text, so that they can be found.
    fn read_attached_mail(&mut self, mail: &Entity<'_>, place: Place) {
        let mut introduction: String = String::new();
        for field in Fields::new(mail.header) {
            if let Some(name) = ["From", "Subject"].into_iter().find(|name| field.is_named(name)) {
                self.defects
                    .extend(field.has_unterminated_words().then_some(Defect::UnterminatedWords));
                introduction += &format!("{name}: {}\n", field.text());
            }
        }
        if !introduction.is_empty() {
            self.push_text(&(introduction + "\n"), false, true);
            self.is_introduced = true;
        }
        self.read(
            mail,
            Place { depth: place.depth + 1, is_in_attached_mail: true, is_repeat: false },
        );
        self.is_introduced = false;
    }

    /// Appends a part with LF line ends, a final newline and no list footer.
    fn push_text(&mut self, text: &str, is_flowed: bool, is_attached: bool) {
        let text: &str = text.strip_prefix('\u{feff}').unwrap_or(text);
        let rewritten: Option<String> =
            ends_lines_in_cr(text.as_bytes()).then(|| text.replace('\r', "\n"));
        let text: &str = rewritten.as_deref().unwrap_or(text);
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

/// Whether bytes of unknown type are text. A log may hold a few stray bytes, and a patch counts
/// whatever its charset.
fn is_text(bytes: &[u8]) -> bool {
    let stray = || bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>();
    memchr::memchr(0, bytes).is_none()
        && (stray() <= bytes.len() / 20 || memchr::memmem::find(bytes, b"\n@@ -").is_some())
}

/// Undoes the space-stuffing of `format=flowed`, but only where a sender must have stuffed: some
/// declare the format and do not, and their context lines would lose the marker.
pub(super) fn unstuff(line: &str) -> &str {
    line.strip_prefix(' ')
        .filter(|rest| starts_with_any(rest, &[" ", ">", "From "]))
        .unwrap_or(line)
}
