//! Tells whether a comment is about the lines around one line of a commit.

use klmcp_mail::Mail;

use super::{Place, file_name, is_telling};

/// So many lines of the hunk count as near, on either side.
const NEAR: usize = 8;

/// The distinctive lines that `patch` has near the line `number` of the new file `path`, without
/// their markers.
pub fn lines_around<'a>(patch: &'a Mail, path: &str, number: usize) -> Vec<&'a str> {
    let hunks = patch.files().filter(|file| file.path() == Some(path)).flat_map(|file| &file.hunks);
    for hunk in hunks {
        let header = patch.text[..hunk.lines.start].lines().next_back().unwrap_or_default();
        let first =
            header.split(" +").nth(1).and_then(|rest| rest.split([',', ' ']).next()?.parse().ok());
        let lines: Vec<&str> = patch.text[hunk.lines.clone()].lines().collect();
        let mut kept = lines.iter().enumerate().filter(|(_, line)| !line.starts_with(['-', '\\']));
        if let Some((at, _)) = first.and_then(|first| kept.nth(number.checked_sub(first)?)) {
            return code(&lines[at.saturating_sub(NEAR)..lines.len().min(at + NEAR + 1)]).collect();
        }
    }
    Vec::new()
}

impl Place<'_> {
    /// Whether it is in a file named like `path`, at any of the lines `around`. Code that the review
    /// has had rewritten is known by the lines beside it.
    pub fn is_among(&self, path: &str, around: &[&str]) -> bool {
        let Self::Code { path: own, hunk, lines } = self else { return false };
        let shared = |lines: &[&str]| code(lines).filter(|line| around.contains(line)).count();
        file_name(own) == file_name(path) && (shared(&hunk[lines.clone()]) > 0 || shared(hunk) > 1)
    }
}

fn code<'a>(lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
    lines.iter().filter_map(|line| line.get(1..)).map(str::trim).filter(|line| is_telling(line))
}
