//! Tells the sender's own words from quotes and signatures.

use std::ops::Range;

use crate::text::{Lines, starts_with_any};

/// A signature that is being read.
#[derive(Debug, Clone, Copy)]
struct Signature {
    /// Where its first paragraph ended.
    paragraph_end: Option<usize>,
    has_text: bool,
}

/// Adds the prose in `gap`, a stretch of one part without diff lines, to `runs`.
///
/// A signature runs to the end of its part. But if a quote, a diff or another signature follows,
/// the mail evidently went on, and only the first paragraph was the signature.
pub(super) fn collect(
    text: &str,
    gap: Range<usize>,
    diff_follows: bool,
    runs: &mut Vec<Range<usize>>,
) {
    let mut lines: Lines<'_> = Lines::new(text, gap.clone());
    let mut signature: Option<Signature> = None;
    let mut after_quote: bool = false;
    while let Some(line) = lines.next() {
        // An mbox escapes `From ` with the very character that quotes.
        let is_quote: bool =
            line.text.starts_with('>') && (after_quote || !line.text.starts_with(">From "));
        after_quote = is_quote;
        let is_git_signature: bool =
            matches!(line.text, "--" | "-- ") && lines.next_if(is_version).is_some();
        if is_quote || is_git_signature || line.text == "-- " {
            resume(signature.take(), line.start, runs);
            if !is_quote && !is_git_signature {
                signature = Some(Signature { paragraph_end: None, has_text: false });
            }
        } else if let Some(signature) = &mut signature {
            if !line.is_blank() {
                signature.has_text = true;
            } else if signature.has_text {
                signature.paragraph_end.get_or_insert(line.start);
            }
        } else {
            extend(runs, line.start..line.end);
        }
    }
    if diff_follows {
        resume(signature, gap.end, runs);
    }
}

fn resume(signature: Option<Signature>, end: usize, runs: &mut Vec<Range<usize>>) {
    if let Some(start) = signature.and_then(|signature| signature.paragraph_end) {
        extend(runs, start..end);
    }
}

fn extend(runs: &mut Vec<Range<usize>>, range: Range<usize>) {
    match runs.last_mut() {
        Some(last) if last.end == range.start => last.end = range.end,
        _ => runs.push(range),
    }
}

/// Whether a line is the version that `git format-patch` signs with: `2.39.5`, `2.24.3 (Apple Git-128)`.
pub(crate) fn is_version(line: &str) -> bool {
    matches!(line.as_bytes(), [b'0'..=b'9', b'.', b'0'..=b'9', ..])
        && line.split(' ').nth(3).is_none()
}

/// Whether an attachment is a `.config`, whose thousands of symbols would match every search.
pub(super) fn is_kernel_config(text: &str) -> bool {
    const SAMPLE: usize = 200;
    let settings =
        text.lines().take(SAMPLE).filter(|line| starts_with_any(line, &["CONFIG_", "# CONFIG_"]));
    settings.count() > SAMPLE / 2
}
