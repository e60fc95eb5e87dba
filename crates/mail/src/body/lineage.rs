//! The lines that tie a patch to other revisions and to commits.

use std::ops::Range;

use crate::text::{Lines, deduplicate, is_object_id};

/// The value of b4's `change-id:` line, which is unrelated to Gerrit's `Change-Id:`.
pub(crate) fn change_id<'a>(parts: impl Iterator<Item = &'a str>) -> Option<String> {
    parts.flat_map(|part| values(part, "change-id:")).next().map(str::to_owned)
}

/// The commit on the `base-commit:` line.
pub(crate) fn base_commit<'a>(parts: impl Iterator<Item = &'a str>) -> Option<String> {
    parts
        .flat_map(|part| values(part, "base-commit:"))
        .find(|id| is_object_id(id))
        .map(str::to_ascii_lowercase)
}

/// The first word after each `key` that starts a line. These lines are often in the signature,
/// so all text is searched; quotes and diff lines start with a marker and cannot match.
fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    memchr::memmem::find_iter(text.as_bytes(), key)
        .filter(|&start| start == 0 || text.as_bytes()[start - 1] == b'\n')
        .filter_map(|start| text[start + key.len()..].lines().next()?.split_whitespace().next())
}

/// The commits that the prose says this patch is a backport of.
pub(crate) fn upstream_commits(text: &str, prose: &[Range<usize>]) -> Vec<String> {
    let lines = prose.iter().flat_map(|run| Lines::new(text, run.clone()));
    let mut commits: Vec<String> = lines.filter_map(|line| upstream_commit(line.text)).collect();
    deduplicate(&mut commits);
    commits
}

/// The commit that `line` names as upstream. Only a whole line counts, because reverts and reviews
/// use the same words in sentences.
pub(crate) fn upstream_commit(line: &str) -> Option<String> {
    let line = line.trim_ascii_start();
    if !matches!(line.as_bytes().first()?, b'b' | b'B' | b'c' | b'C' | b'u' | b'U' | b'[' | b'(') {
        return None;
    }
    let line = line.to_ascii_lowercase();
    let words: Vec<&str> = line
        .split([' ', '\t', '[', ']', '(', ')', '.', ':', '-'])
        .filter(|word| !word.is_empty())
        .take(6)
        .collect();
    match words[..] {
        ["commit", id, "upstream"]
        | ["upstream", "commit", id]
        | ["backported", "from", "commit", id]
        | ["cherry", "picked", "from", "commit", id] => is_object_id(id).then(|| id.to_owned()),
        _ => None,
    }
}
