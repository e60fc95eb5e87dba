//! Recovers the original bytes of a diff from the raw mail.

use bstr::ByteSlice;

use super::lines::{self};

/// Finds the original bytes in `raw` of `diff`, the decoded text of some of the mail's file diffs.
/// The bytes keep the files' carriage returns and charset. `None` if only HTML has the diff.
///
/// ```
/// let head = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n";
/// let raw = [b"Subject: x\n\n", head.as_bytes(), b"+b\r\n"].concat();
/// let bytes = klmcp_mail::diff_as_sent(&raw, &format!("{head}+b\n"));
/// assert!(bytes.is_some_and(|bytes| bytes.ends_with(b"-a\n+b\r\n")));
/// ```
pub fn diff_as_sent(raw: &[u8], diff: &str) -> Option<Vec<u8>> {
    // Fast path: nearly every diff appears verbatim in the raw mail.
    if raw.contains_str(diff) {
        return Some(diff.into());
    }
    let mut sent = lines::read(raw.trim_ascii_start()).into_iter();
    let mut bytes: Vec<u8> = Vec::with_capacity(diff.len());
    for text in diff.lines() {
        // Compare ASCII only: with no declared charset, one line may decode unlike its whole part.
        let line = sent.find(|line| ascii(&line.text).eq(ascii(text)))?;
        bytes.extend(line.bytes);
        bytes.push(b'\n');
    }
    Some(bytes)
}

fn ascii(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|byte| byte.is_ascii() && *byte != b'\r')
}
