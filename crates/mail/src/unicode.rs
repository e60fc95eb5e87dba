//! Unicode normalization, so that text that looks the same compares equal.

use std::borrow::Cow;

use bstr::ByteSlice;
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Mail programs use this character for spaces that HTML would collapse.
pub(crate) const NO_BREAK_SPACE: char = '\u{a0}';

/// `text` with its accents composed (NFC), and with plain spaces for no-break spaces. All text of a
/// [`Mail`](crate::Mail) is in this form, so search terms must be normalized too.
///
/// ```
/// assert_eq!(klmcp_mail::normalize("Zoe\u{308}\u{a0}Lark"), "Zoë Lark");
/// ```
pub fn normalize(text: &str) -> Cow<'_, str> {
    let mut normal = String::new();
    let (mut copied, mut offset): (usize, usize) = (0, 0);
    // Line by line, because few lines of a mail are not ASCII.
    while let Some(found) = text.as_bytes()[offset..].find_non_ascii_byte().map(|at| offset + at) {
        // Start one byte earlier, because a combining accent composes with the letter before it.
        let start: usize = found.saturating_sub(1).max(offset);
        offset = text[found..].find('\n').map_or(text.len(), |length| found + length);
        let rest: &str = &text[start..offset];
        let composed: Option<String> = (!is_nfc(rest)).then(|| rest.nfc().collect());
        if composed.is_some() || rest.contains(NO_BREAK_SPACE) {
            normal.push_str(&text[copied..start]);
            normal.push_str(&composed.as_deref().unwrap_or(rest).replace(NO_BREAK_SPACE, " "));
            copied = offset;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(normal + &text[copied..]) }
}
