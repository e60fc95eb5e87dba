//! A mail or one MIME part: what its header block declares, and its body.

use std::borrow::Cow;

use bstr::ByteSlice;
use mail_parser::ContentType;
use mail_parser::decoders::charsets::map::charset_decoder;
use mail_parser::parsers::MessageStream;

use super::multipart::Multipart;
use crate::Defect;
use crate::header::{Field, Fields};
use crate::text::{is_one_of, strip_prefix_folded};

/// At most this many bytes of a `Content-*` field are read, because `mail-parser` takes quadratic
/// time to join its parameters.
const MAX_FIELD_BYTES: usize = 8 * 1024;

/// A header block, and the body under it, still encoded.
#[derive(Debug, Default)]
pub(super) struct Entity<'a> {
    /// `type/subtype`, in lower case.
    pub(super) media_type: String,
    pub(super) encoding: String,
    pub(super) header: &'a [u8],
    pub(super) body: &'a [u8],
    pub(super) defects: Vec<Defect>,
    content_type: Option<ContentType<'a>>,
    disposition: Option<ContentType<'a>>,
}

impl<'a> Entity<'a> {
    /// Its parts, if it is a multipart whose boundary occurs in its body.
    pub(super) fn multipart(&self) -> Option<Multipart<'a>> {
        let boundary =
            self.parameter("boundary").filter(|_| self.media_type.starts_with("multipart/"))?;
        Multipart::split(self.body, boundary)
    }

    pub(super) fn parse(raw: &'a [u8], default_type: &str) -> Entity<'a> {
        let mut entity = Entity::default();
        let mut fields = Fields::new(raw);
        let mut has_fields = false;
        for field in &mut fields {
            has_fields |= field.name.iter().all(u8::is_ascii_graphic);
            if field.is_named("content-type") {
                entity.content_type = entity.read_parameters(&field);
            } else if field.is_named("content-disposition") {
                entity.disposition = entity.read_parameters(&field);
            } else if field.is_named("content-transfer-encoding") {
                let text = field.text();
                let mut words = text.split([' ', '"', ';', '(']).filter(|word| !word.is_empty());
                entity.encoding = words.next().unwrap_or_default().to_owned();
            }
        }
        // If the first paragraph has no field, the part has no header and omits the empty line.
        let (header, rest) = raw.split_at(if has_fields { fields.offset() } else { 0 });
        entity.header = header;
        entity.body = rest.strip_prefix(b"\n").or(rest.strip_prefix(b"\r\n")).unwrap_or(rest);
        entity.media_type = entity.content_type.as_ref().map_or(default_type.to_owned(), |kind| {
            format!("{}/{}", kind.ctype(), kind.subtype().unwrap_or_default()).to_lowercase()
        });
        entity
    }

    /// A parameter of the Content-Type.
    pub(super) fn parameter(&self, name: &str) -> Option<&str> {
        self.content_type.as_ref()?.attribute(name)
    }

    pub(super) fn file_name(&self) -> Option<&str> {
        let name: Option<&str> =
            self.disposition.as_ref().and_then(|own| own.attribute("filename"));
        name.or_else(|| self.parameter("name"))
    }

    /// Whether the part is an attachment or has a file name, as opposed to inline text.
    pub(super) fn is_file(&self) -> bool {
        self.file_name().is_some()
            || self.disposition.as_ref().is_some_and(ContentType::is_attachment)
    }

    /// Reads `bytes` in the declared charset, else as UTF-8.
    pub(super) fn decode_charset<'b>(&self, bytes: &'b [u8]) -> Cow<'b, str> {
        // Prefer valid UTF-8 to a doubtful label: mail that claims ASCII is often UTF-8, and real
        // UTF-16 has a NUL in each space and line end.
        let label = self.parameter("charset").filter(|label| {
            let is_doubtful = is_one_of(label, &["us-ascii", "ascii"])
                || (strip_prefix_folded(label, "utf-16").is_some() && !bytes.contains(&0));
            !(is_doubtful && str::from_utf8(bytes).is_ok())
        });
        let decode = label.and_then(|label| charset_decoder(label.as_bytes()));
        // For some charsets, such as ISO-2022-KR, the decoder returns just one U+FFFD.
        let text = decode.map(|run| run(bytes)).filter(|text| text != "\u{fffd}");
        text.map_or_else(|| bytes.to_str_lossy(), Cow::Owned)
    }

    fn read_parameters(&mut self, field: &Field<'a>) -> Option<ContentType<'a>> {
        let mut value: Cow<'a, [u8]> = field.decodable();
        self.defects.extend(field.has_unterminated_words().then_some(Defect::UnterminatedWords));
        if value.len() > MAX_FIELD_BYTES {
            self.defects.push(Defect::OverlongContentField);
            value = Cow::Owned([&value[..MAX_FIELD_BYTES], b"\n"].concat());
        }
        match value {
            Cow::Borrowed(value) => MessageStream::new(value).parse_content_type(),
            Cow::Owned(value) => MessageStream::new(&value).parse_content_type().into_owned(),
        }
        .into_content_type()
    }
}
