//! Finds words in a text of any length, within a budget.

use std::ops::Range;

use klmcp_bm25::Text;

use crate::{Budget, Result};

/// The maximum number of words in a term. A phrase may be compared in full at each word of a text.
pub(crate) const MAX_TERM_WORDS: usize = 512;
/// Longer text is searched in overlapping windows of this size, checking the time between them.
const WINDOW_BYTES: usize = 32 << 10;

/// The first match of `text` in `run`.
pub(crate) fn find(text: &Text, run: &str, budget: &Budget) -> Result<Option<Range<usize>>> {
    if run.len() <= WINDOW_BYTES {
        return Ok(text.find(run));
    }
    budget.check_time()?;
    let search = |start: usize, end: usize| {
        text.find(&run[start..end]).map(|found| start + found.start..start + found.end)
    };
    if !text.is_phrase() {
        // Windows end at white space, so no address is split, and overlap, so no CVE id is.
        let space_from = |at: usize| {
            let rest: &[u8] = run.as_bytes().get(at..).unwrap_or_default();
            rest.iter().position(u8::is_ascii_whitespace).map_or(run.len(), |space| at + space)
        };
        let mut start: usize = 0;
        while start < run.len() {
            let next = space_from(start + WINDOW_BYTES);
            if let Some(found) = search(start, space_from(next + WINDOW_BYTES / 8)) {
                return Ok(Some(found));
            }
            budget.check_time()?;
            start = next;
        }
        return Ok(None);
    }
    let mut window: Vec<usize> = Vec::new();
    for (start, word) in klmcp_bm25::words(run) {
        window.push(start);
        if window.len() > 4 * MAX_TERM_WORDS && start - window[0] > WINDOW_BYTES {
            if let Some(found) = search(window[0], start + word.len()) {
                return Ok(Some(found));
            }
            budget.check_time()?;
            window.drain(..window.len() - MAX_TERM_WORDS);
        }
    }
    Ok(window.first().and_then(|&start| search(start, run.len())))
}

/// The first match of `text` in any of `runs`, which come with their offsets.
pub(crate) fn find_in_runs<'a>(
    text: &Text,
    runs: impl Iterator<Item = (usize, &'a str)>,
    budget: &Budget,
) -> Result<Option<Range<usize>>> {
    let mut unchecked: usize = 0;
    for (offset, run) in runs {
        if let Some(found) = find(text, run, budget)? {
            return Ok(Some(offset + found.start..offset + found.end));
        }
        unchecked += run.len();
        if unchecked > WINDOW_BYTES {
            unchecked = 0;
            budget.check_time()?;
        }
    }
    Ok(None)
}

#[test]
fn a_term_is_found_wherever_the_windows_end() {
    for typed in ["use after free", "CVE-2024-1234", "free"] {
        let text = Text::parse(typed).unwrap();
        for words in (16_380..16_390).chain([0, 100_000]) {
            let run = "a ".repeat(words) + "cve 2024 1234 use after\nfree " + &"b ".repeat(20_000);
            let found = find(&text, &run, &Budget::unlimited()).unwrap();
            assert!(found.is_some() && found == text.find(&run), "{typed} after {words}");
        }
        let run = "use ".repeat(100_000);
        assert_eq!(find(&text, &run, &Budget::unlimited()).unwrap(), None);
        assert!(find(&text, &run, &Budget::checks(5)).is_err());
    }
}
