//! The footers that list servers append to a body.

use crate::text::starts_with_any;

/// The maximum number of lines in a footer, including its separator line.
const MAX_LINES: usize = 9;

/// How the first line under the separator starts, for servers other than Mailman.
const OPENINGS: [&str; 3] = [
    "To unsubscribe from this list: send the line",
    "To unsubscribe, send a message with 'unsubscribe",
    "You received this message because you are subscribed to the Google Group",
];

/// Every footer line after the first contains one of these; any other line is a person's text.
const VOCABULARY: [&str; 5] = ["@", "http", "nsubscribe", "ajordomo", "%(web_page_url)s"];

/// `text` without its footers; mail relayed by several lists has several.
pub(super) fn strip(mut text: &str) -> &str {
    while let Some(start) = find(text) {
        // Servers also add empty lines, and an unaltered copy need not have them.
        let kept = text[..start].trim_end_matches('\n').len();
        text = if kept == 0 { "" } else { &text[..=kept] };
    }
    text
}

/// Where the last footer starts, if nothing follows it.
fn find(text: &str) -> Option<usize> {
    let mut rest = text.trim_ascii_end();
    for _ in 0..MAX_LINES {
        let (before, line) = rest.rsplit_once('\n')?;
        if is_opening(line) {
            let start: usize = before.rfind('\n').map_or(0, |newline| newline + 1);
            return is_rule(&before[start..]).then_some(start);
        }
        if line.starts_with('>') || !VOCABULARY.iter().any(|word| line.contains(word)) {
            return None;
        }
        rest = before;
    }
    None
}

fn is_opening(line: &str) -> bool {
    let is_mailman = line.split_once(' ').is_some_and(|(_, rest)| {
        rest.trim_end() == "mailing list" || rest.starts_with("mailing list -- ")
    });
    is_mailman || starts_with_any(line, &OPENINGS)
}

fn is_rule(line: &str) -> bool {
    let line = line.trim_end();
    matches!(line, "-" | "--") || (line.len() >= 20 && line.bytes().all(|byte| byte == b'_'))
}
