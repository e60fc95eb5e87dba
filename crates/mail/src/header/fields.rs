//! Cuts the header block into fields, and decodes single fields on demand.

use std::borrow::Cow;

use mail_parser::parsers::MessageStream;

use super::stamp;
use crate::Person;

/// The maximum number of encoded words open at once. `mail-parser` searches from each `=?` to the
/// next `?=`, so many unterminated words take quadratic time.
const MAX_OPEN_WORDS: usize = 16;

/// One header field, still folded and encoded.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Field<'a> {
    pub(crate) name: &'a [u8],
    /// Everything after the colon, with the final newline if there is one.
    pub(crate) value: &'a [u8],
    /// The offset of the name in the input.
    pub(crate) start: usize,
}

impl<'a> Field<'a> {
    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name.as_bytes())
    }

    /// Whether more than `MAX_OPEN_WORDS` encoded words are open at once.
    pub(crate) fn has_unterminated_words(&self) -> bool {
        let mut open: usize = 0;
        memchr::memchr_iter(b'?', self.value).any(|at| {
            open += usize::from(self.value[..at].ends_with(b"="));
            if self.value[at..].starts_with(b"?=") {
                open = 0;
            }
            open > MAX_OPEN_WORDS
        })
    }

    /// The value made safe for `mail-parser`: with a final newline, and with every `=?` broken by a
    /// space if there are too many unterminated words.
    pub(crate) fn decodable(&self) -> Cow<'a, [u8]> {
        let mut value = Cow::Borrowed(self.value);
        if self.has_unterminated_words() {
            value = Cow::Owned(String::from_utf8_lossy(self.value).replace("=?", "= ?").into());
        }
        if !value.ends_with(b"\n") {
            value.to_mut().push(b'\n');
        }
        value
    }

    /// The value, unfolded and with encoded words decoded.
    pub(crate) fn text(&self) -> String {
        let value: Cow<'_, [u8]> = self.decodable();
        let text = MessageStream::new(&value).parse_unstructured();
        text.into_text().unwrap_or_default().into_owned()
    }

    /// The people in an address field, with groups flattened.
    pub(crate) fn people(&self) -> Vec<Person> {
        let value: Cow<'_, [u8]> = self.decodable();
        let Some(list) = MessageStream::new(&value).parse_address().into_address() else {
            return Vec::new();
        };
        let mut people: Vec<Person> = Vec::new();
        for entry in list.iter() {
            let name: &str = entry.name().unwrap_or_default();
            Person::new(name, entry.address().unwrap_or_default()).untangle_into(&mut people);
        }
        people.retain(|person| !person.is_empty());
        people
    }

    /// The time in a Date or Received field, in epoch seconds.
    pub(crate) fn time(&self) -> Option<i64> {
        // The time follows the last `;`, unless that `;` is in a trailing comment.
        self.value.rsplit(|&byte| byte == b';').find_map(stamp::read)
    }
}

/// Iterates over the fields up to the first empty line, skipping lines that are not fields.
#[derive(Debug)]
pub(crate) struct Fields<'a> {
    raw: &'a [u8],
    offset: usize,
}

impl<'a> Fields<'a> {
    pub(crate) fn new(raw: &'a [u8]) -> Fields<'a> {
        Fields { raw, offset: 0 }
    }

    /// How far reading has got: after the last field, the offset of the empty line.
    pub(crate) fn offset(&self) -> usize {
        self.offset
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    fn next(&mut self) -> Option<Field<'a>> {
        loop {
            let start = self.offset;
            let rest: &[u8] = &self.raw[start..];
            if matches!(rest, [] | [b'\n', ..] | [b'\r', b'\n', ..]) {
                return None;
            }
            let length = memchr::memchr_iter(b'\n', rest)
                .map(|newline| newline + 1)
                .find(|&next| !matches!(rest.get(next), Some(b' ' | b'\t')))
                .unwrap_or(rest.len());
            self.offset += length;
            if let Some(colon) = memchr::memchr(b':', &rest[..length]) {
                let name = rest[..colon].trim_ascii();
                return Some(Field { name, value: &rest[colon + 1..length], start });
            }
        }
    }
}
