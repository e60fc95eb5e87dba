//! Links from a cover or a patch to other mail, and whether its text labels them as earlier
//! revisions or as prerequisites.

use klmcp_mail::{Mail, message_id_from_url, stable_hash};
use serde::{Deserialize, Serialize};

/// The longest-lived series have had about forty revisions.
const MAX_CITATIONS: usize = 128;
/// What introduces a link to patches that must be applied first.
const DEPENDENCY_WORDS: [&str; 7] =
    ["depend", "based on", "builds on", "built on", "top of", "prereq", "pre-req"];

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Citation {
    pub(crate) id: u64,
    /// The versions that the words beside the link name.
    versions: Vec<u32>,
    /// Whether those words include `RFC` or `previous`.
    says_earlier: bool,
}

impl Citation {
    /// Whether the link is labelled as pointing to `version`.
    pub(crate) fn names(&self, version: u32) -> bool {
        self.versions.contains(&version) || (self.versions.is_empty() && self.says_earlier)
    }
}

/// The links to lore that are not labelled as prerequisites, and whether the mail has prerequisites.
pub(super) fn read(mail: &Mail) -> (Vec<Citation>, bool) {
    let mut found: Vec<Citation> = Vec::new();
    let mut has_prerequisites = mail.text.contains("\nprerequisite-");
    let runs = || mail.own_runs().map(|(_, run)| run);
    if !runs().any(|run| run.contains("http")) {
        return (found, has_prerequisites);
    }
    let (mut line_before, mut speaks_of_dependency) = ("", false);
    for line in runs().flat_map(str::lines).filter(|line| !line.trim().is_empty()) {
        let above = std::mem::replace(&mut line_before, line);
        let Some(start) = line.find("http") else {
            speaks_of_dependency |= is_about_dependency(&line.to_lowercase());
            continue;
        };
        let (url, after) = line[start..].split_once(' ').unwrap_or((&line[start..], ""));
        let Some(id) = message_id_from_url(url.trim_end_matches(['.', ',', ')', '>', ']'])) else {
            continue;
        };
        let beside = format!("{} {after}", &line[..start]);
        let is_alone = !beside.contains(char::is_alphanumeric) && !above.contains("http");
        let label = if is_alone { above.to_lowercase() } else { beside.to_lowercase() };
        let versions: Vec<u32> = words_of(&label).filter_map(version_named).take(8).collect();
        let says_earlier = words_of(&label).any(|word| ["rfc", "previous", "prev"].contains(&word));
        // A footnote is far from the sentence that explains it.
        let is_footnote =
            line.trim_start().starts_with('[') && versions.is_empty() && !says_earlier;
        has_prerequisites |= is_about_dependency(&label) || (speaks_of_dependency && is_footnote);
        if !is_about_dependency(&label) && found.len() < MAX_CITATIONS {
            found.push(Citation { id: stable_hash(id), versions, says_earlier });
        }
    }
    (found, has_prerequisites)
}

fn is_about_dependency(text: &str) -> bool {
    DEPENDENCY_WORDS.iter().any(|words| text.contains(words))
}

/// Splits `text` into words. Dots stay inside, so that `v6.1` is not read as version 6.
pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|letter: char| !letter.is_alphanumeric() && letter != '.');
    pieces.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty())
}

/// The 3 of `v3`, given in lower case.
pub fn version_named(word: &str) -> Option<u32> {
    word.strip_prefix('v')?.parse().ok()
}
