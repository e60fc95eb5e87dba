//! Skips signatures, which are not prose. Text too long for a signature is kept as prose.

use crate::Person;
use crate::text::{Lines, starts_with_any, strip_prefix_folded};

/// Convention allows four lines, and some people take a few more.
const MAX_LINES: usize = 6;
const MAX_BYTES: usize = 400;
/// Words that appear in kernel logs but not in signatures.
const LOG_WORDS: [&str; 8] =
    [" failed", " error -", "BUG:", "WARNING:", "Call Trace:", "Oops", "+0x", " kernel: "];

/// If `line` opens a signature, moves `lines` past it and returns true.
pub(super) fn skip(line: &str, lines: &mut Lines<'_>, sender: &Person) -> bool {
    if !matches!(line, "--" | "-- ") {
        return false;
    }
    if lines.next_if(is_version).is_some() {
        return true;
    }
    if line == "--" {
        return false;
    }
    let mut ahead = lines.clone();
    ahead.skip_blank();
    let start = ahead.offset();
    let is_text =
        |line: &str| !line.trim_ascii().is_empty() && !line.starts_with('>') && line != "-- ";
    let paragraph = std::iter::from_fn(|| ahead.next_if(is_text)).take(MAX_LINES + 1);
    let is_signature = paragraph.enumerate().all(|(place, line)| {
        place < MAX_LINES
            && line.end - start <= MAX_BYTES
            && !is_verdict(line.text, sender)
            && !is_log(line.text)
    });
    if is_signature {
        *lines = ahead;
    }
    true
}

/// Whether `line` is a review verdict, and so not part of a signature. Other trailers, such as a
/// standing `Reported-by`, do appear in signatures.
fn is_verdict(line: &str, sender: &Person) -> bool {
    let names = ["reviewed-by:", "acked-by:", "tested-by:", "nacked-by:"];
    starts_with_any(line, &["Applied,", "Applied.", "Applied to", "NAK", "NACK"])
        || names
            .iter()
            .find_map(|name| strip_prefix_folded(line, name))
            .is_some_and(|value| sender.is_named_in(value))
}

fn is_log(line: &str) -> bool {
    let time = line.strip_prefix('[').and_then(|rest| Some(rest.split_once(']')?.0));
    time.is_some_and(|time| time.trim().parse::<f64>().is_ok())
        || LOG_WORDS.iter().any(|word| line.contains(word))
}

/// Whether a line is the git version that ends `git format-patch` output: `2.39.5`,
/// `2.24.3 (Apple Git-128)`.
pub(crate) fn is_version(line: &str) -> bool {
    matches!(line.as_bytes(), [b'0'..=b'9', b'.', b'0'..=b'9', ..])
        && line.split(' ').nth(3).is_none()
}
