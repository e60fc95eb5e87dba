//! Decodes a Content-Transfer-Encoding, salvaging what it can from damaged input.

use std::borrow::Cow;

use mail_parser::decoders::base64::base64_decode;
use mail_parser::parsers::MessageStream;

/// The decoded body. On damaged input, `Err` holds the body with the bad lines left undecoded.
pub(super) fn decode<'a>(body: &'a [u8], encoding: &str) -> Result<Cow<'a, [u8]>, Vec<u8>> {
    let lines = || body.split_inclusive(|&byte| byte == b'\n');
    if encoding.eq_ignore_ascii_case("base64") {
        // Some list servers append their footer in plain text, whatever the encoding.
        base64_decode(body).map(Cow::Owned).ok_or_else(|| {
            let length: usize = lines().take_while(|line| is_base64(line)).map(<[u8]>::len).sum();
            let (encoded, plain) = body.split_at(length);
            let mut bytes: Vec<u8> = base64_decode(encoded).unwrap_or_default();
            bytes.extend(bytes.last().is_some_and(|&last| last != b'\n').then_some(b'\n'));
            bytes.extend_from_slice(plain);
            bytes
        })
    } else if encoding.eq_ignore_ascii_case("quoted-printable") {
        quoted_printable(body).ok_or_else(|| {
            let decoded = lines().map(|line| quoted_printable(line).unwrap_or(Cow::Borrowed(line)));
            decoded.collect::<Vec<_>>().concat()
        })
    } else {
        Ok(Cow::Borrowed(body))
    }
}

/// Whether `line` is base64 in whole groups of four. Otherwise any short word would pass.
fn is_base64(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.len().is_multiple_of(4)
        && line.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte))
}

/// Decodes with `MessageStream`, which unlike `quoted_printable_decode` tolerates a stray `=`.
fn quoted_printable(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    let (end, decoded) = MessageStream::new(bytes).decode_quoted_printable_mime(b"");
    (end != usize::MAX).then_some(decoded)
}
