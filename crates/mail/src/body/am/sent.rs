//! A diff's own bytes.

use bstr::ByteSlice;

use super::lines::{self, Line};

/// The bytes in `raw` of `diff`, which is the text of some of its files' diffs. Unlike that text,
/// they have the files' carriage returns and charset. `None` if only HTML has the diff.
///
/// ```
/// let head = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n";
/// let raw = [b"Subject: x\n\n", head.as_bytes(), b"+b\r\n"].concat();
/// let bytes = klmcp_mail::diff_as_sent(&raw, &format!("{head}+b\n"));
/// assert!(bytes.is_some_and(|bytes| bytes.ends_with(b"-a\n+b\r\n")));
/// ```
pub fn diff_as_sent(raw: &[u8], diff: &str) -> Option<Vec<u8>> {
    // Nearly always so, and far quicker to tell.
    if raw.contains_str(diff) {
        return Some(diff.into());
    }
    let mut sent = lines::read(raw.trim_ascii_start()).into_iter();
    let mut bytes: Vec<u8> = Vec::with_capacity(diff.len());
    for text in diff.lines() {
        // Where no charset is declared, a line alone may be read in another than its part is.
        let line: Line = sent.find(|line| ascii(&line.text).eq(ascii(text)))?;
        bytes.extend(line.bytes);
        bytes.push(b'\n');
    }
    Some(bytes)
}

fn ascii(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|byte| byte.is_ascii() && *byte != b'\r')
}
