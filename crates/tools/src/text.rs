//! Untrusted text: limited in size, labelled in schemas, and safe to print on a terminal.

use std::borrow::Cow;
use std::fmt::{self, Write};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;

/// No real subject, name, address or Message-ID is this long.
const MAX_FIELD_BYTES: usize = 500;

/// Text from a mail. The output schemas mark every field of this type.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct MailText(String);

impl MailText {
    /// A short field such as a header's value, clipped to `MAX_FIELD_BYTES`.
    pub(crate) fn field(text: &str) -> Self {
        Self::clipped(text, MAX_FIELD_BYTES)
    }

    /// `text`, clipped to `max_bytes` as encoded in JSON.
    pub(crate) fn clipped(text: &str, max_bytes: usize) -> Self {
        Self(clip(text, max_bytes).into_owned())
    }

    /// Splits `text` into pieces of at most `max_bytes` in JSON, at line ends where possible.
    pub(crate) fn pieces(mut text: &str, max_bytes: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let fits = fitting(text.chars(), max_bytes);
            let line_end = text[..fits].rfind('\n').filter(|_| fits < text.len());
            let piece: &str;
            (piece, text) = text.split_at(line_end.map_or(fits, |newline| newline + 1));
            (!piece.is_empty()).then(|| Self::exact(piece))
        })
    }

    /// The text as it is. It may hold control characters, which `Display` escapes.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Wraps `text` unchanged. The caller must have limited its size.
    pub(crate) fn exact(text: impl Into<String>) -> Self {
        Self(text.into())
    }
}

impl FromIterator<MailText> for MailText {
    fn from_iter<I: IntoIterator<Item = Self>>(pieces: I) -> Self {
        Self(pieces.into_iter().map(|piece| piece.0).collect())
    }
}

/// Writes the text on one line, with control characters escaped.
impl fmt::Display for MailText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&printable(&self.0).replace('\n', " "))
    }
}

impl JsonSchema for MailText {
    fn schema_name() -> Cow<'static, str> {
        "MailText".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "title": "mail" })
    }
}

/// `text` if it fits in `max_bytes` as encoded in JSON; else the start that fits, and an ellipsis.
pub fn clip(text: &str, max_bytes: usize) -> Cow<'_, str> {
    // No byte takes more than six in JSON.
    if text.len() <= max_bytes / 6 {
        return Cow::Borrowed(text);
    }
    match fitting(text.chars(), max_bytes) {
        length if length == text.len() => Cow::Borrowed(text),
        length => Cow::Owned(format!("{}…", &text[..length])),
    }
}

/// Makes one of our own messages printable, and shortens it to about `max_bytes`. The cut is in the
/// middle, where the message quotes the caller, since its end gives the remedy.
pub fn abridge(message: &str, max_bytes: usize) -> String {
    let message = printable(message);
    let head: usize = fitting(message.chars(), max_bytes / 2);
    let tail = message.len() - fitting(message.chars().rev(), max_bytes / 2);
    if tail <= head { message } else { format!("{}…{}", &message[..head], &message[tail..]) }
}

/// The UTF-8 length of the longest prefix of `letters` that fits in `max_bytes` once JSON-escaped.
fn fitting(letters: impl Iterator<Item = char>, max_bytes: usize) -> usize {
    let mut written: usize = 0;
    let fits = |letter: &char| {
        written += match letter {
            '"' | '\\' | '\n' | '\t' => 2,
            '\0'..' ' => 6,
            _ => letter.len_utf8(),
        };
        written <= max_bytes
    };
    letters.take_while(fits).map(char::len_utf8).sum()
}

/// Whether a terminal would act on `letter` instead of showing it. This includes Unicode's
/// bidirectional controls, which can make a diff look different from the code that is compiled.
fn needs_escape(letter: char) -> bool {
    (letter.is_control() && letter != '\n' && letter != '\t')
        || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

/// `text` with every control character but newline and tab written out as `\uXXXX`.
///
/// That is JSON's own escape, so JSON text keeps its meaning.
///
/// ```
/// assert_eq!(klmcp_tools::printable("a\x1b[2J\tb\n"), "a\\u001b[2J\tb\n");
/// ```
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    push_printable(&mut safe, text);
    safe
}

/// Appends `text` to `out`, escaped as by [`printable`].
pub(crate) fn push_printable(out: &mut String, text: &str) {
    // Nearly all text is plain ASCII. The fold has no early exit, so it can be vectorized.
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    if text.bytes().fold(true, |all, byte| all & is_plain(byte)) {
        return out.push_str(text);
    }
    for letter in text.chars() {
        if needs_escape(letter) {
            write!(out, "\\u{:04x}", u32::from(letter)).unwrap_or_default()
        } else {
            out.push(letter)
        }
    }
}
