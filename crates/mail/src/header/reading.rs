//! The two ways to read a field: as it stands, and with common faults repaired.

use std::borrow::Cow;

use bstr::ByteSlice;
use data_encoding::BASE64;
use jiff::fmt::rfc2822::DateTimeParser;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;

use super::Field;
use crate::Person;
use crate::address::with_at_signs;

/// How fields are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Reading {
    /// For everything that is searched or shown.
    #[default]
    Repaired,
    /// For [cite keys](crate::identity), which must not change when a repair is added.
    Literal,
}

impl Reading {
    pub(crate) fn text(self, field: &Field<'_>) -> String {
        let text = field.text();
        if self == Reading::Literal || !is_garbled(&text) {
            return text;
        }
        let joined = Field { value: &join_words(field.value), ..*field }.text();
        if is_garbled(&joined) { text } else { joined }
    }

    pub(crate) fn people(self, field: &Field<'_>) -> Vec<Person> {
        let people: Vec<Person> = field.people();
        let has_garbled = |people: &[Person]| people.iter().any(|person| is_garbled(&person.name));
        if self == Reading::Literal || (field.value.contains(&b'@') && !has_garbled(&people)) {
            return people;
        }
        let joined = join_words(field.value);
        // Folding may have put a line break beside the `at`.
        let unfolded: Vec<Cow<'_, str>> =
            joined.fields_with(|c| c.is_ascii_whitespace()).map(<[u8]>::to_str_lossy).collect();
        let value = with_at_signs(&unfolded.join(" ")).into_owned();
        Field { value: value.as_bytes(), ..*field }.people()
    }

    /// The time in `field`. The repaired reading tries a second parser, because `mail-parser` reads
    /// a zone's name only in capitals and only after seconds.
    pub(crate) fn time(self, field: &Field<'_>) -> Option<i64> {
        static PARSER: DateTimeParser = DateTimeParser::new().relaxed_weekday(true);
        let time = field.time()?;
        let stamp = field.value.rsplit(|&byte| byte == b';').next()?.trim_ascii();
        if self == Reading::Literal || stamp.contains(&b'+') || stamp.contains(&b'-') {
            return Some(time);
        }
        Some(PARSER.parse_timestamp(stamp).map_or(time, |time| time.as_second()))
    }
}

fn is_garbled(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER)
}

/// Merges adjacent encoded words that have the same charset. `mail-parser` decodes each alone, but
/// many mail programs split a character between two, although RFC 2047 forbids it.
fn join_words(value: &[u8]) -> Vec<u8> {
    let mut joined: Vec<u8> = Vec::with_capacity(value.len());
    let mut rest = value;
    while let Some(start) = rest.find("=?") {
        let Some((charset, mut bytes, after)) = split_word(&rest[start..]) else { break };
        joined.extend(&rest[..start]);
        rest = after;
        while let Some((next, more, after)) = split_word(rest.trim_ascii_start())
            && next.eq_ignore_ascii_case(charset)
        {
            bytes.extend(more);
            rest = after;
        }
        joined.extend([b"=?", charset, b"?B?", BASE64.encode(&bytes).as_bytes(), b"?="].concat());
    }
    joined.extend(rest);
    joined
}

/// The charset and the bytes of the encoded word that starts `text`, and what follows it.
fn split_word(text: &[u8]) -> Option<(&[u8], Vec<u8>, &[u8])> {
    let (charset, rest) = text.strip_prefix(b"=?")?.split_once_str("?")?;
    let (encoding, rest) = rest.split_once_str("?")?;
    let (encoded, rest) = rest.split_once_str("?=")?;
    let bytes: Vec<u8> = match encoding {
        b"b" | b"B" => base64_decode(encoded)?,
        b"q" | b"Q" => quoted_printable_decode(&encoded.replace("_", "=20"))?,
        _ => return None,
    };
    Some((charset, bytes, rest))
}
