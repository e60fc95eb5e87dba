//! Links from a cover or a patch to other mail, and whether its text labels them as earlier
//! revisions or as prerequisites.

use klmcp_mail::{Mail, message_id_from_url, stable_hash};
use serde::{Deserialize, Serialize};

use super::pattern::Pattern;

/// The longest-lived series have had about forty revisions.
const MAX_CITATIONS: usize = 128;
/// What introduces a link to patches that must be applied first.
static DEPENDENCY: Pattern = Pattern::new("depend|based on|buil(ds|t) on|top of|pre-?req");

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

/// A link to lore, and what the words beside it say.
struct Link {
    id: String,
    citation: Citation,
    /// It is labelled as a prerequisite.
    is_prerequisite: bool,
    /// It is a footnote, and the text above it speaks of a prerequisite.
    may_be_prerequisite: bool,
}

/// The links to lore that are not labelled as prerequisites, and whether the mail has prerequisites.
pub(super) fn read(mail: &Mail) -> (Vec<Citation>, bool) {
    let mut found: Vec<Citation> = Vec::new();
    let mut has_prerequisites = mail.text.contains("\nprerequisite-");
    for Link { citation, is_prerequisite, may_be_prerequisite, .. } in links(mail) {
        has_prerequisites |= is_prerequisite || may_be_prerequisite;
        found.extend((!is_prerequisite && found.len() < MAX_CITATIONS).then_some(citation));
    }
    (found, has_prerequisites)
}

/// The Message-IDs that a cover or a patch links to as what must be applied first.
pub fn prerequisite_links(mail: &Mail) -> impl Iterator<Item = String> {
    links(mail).filter(|link| link.is_prerequisite || link.may_be_prerequisite).map(|link| link.id)
}

fn links(mail: &Mail) -> impl Iterator<Item = Link> {
    let runs = || mail.own_runs().map(|(_, run)| run);
    let has_link = runs().any(|run| run.contains("http"));
    let lines = runs().filter(move |_| has_link).flat_map(str::lines);
    let mut line_before: &str = "";
    let mut dependencies = Dependencies::default();
    lines.filter(|line| !line.trim().is_empty()).filter_map(move |line| {
        let above = std::mem::replace(&mut line_before, line);
        let Some(start) = line.find("http") else {
            dependencies.read(line);
            return None;
        };
        let (url, after) = line[start..].split_once(' ').unwrap_or((&line[start..], ""));
        let id = message_id_from_url(url.trim_end_matches(['.', ',', ')', '>', ']']))?;
        let beside = format!("{} {after}", &line[..start]);
        let is_alone = !beside.contains(char::is_alphanumeric) && !above.contains("http");
        let label = if is_alone { above.to_lowercase() } else { beside.to_lowercase() };
        let versions: Vec<u32> = words_of(&label).filter_map(version_named).take(8).collect();
        let says_earlier = words_of(&label).any(|word| ["rfc", "previous", "prev"].contains(&word));
        // A footnote is far from the sentence that explains it.
        let mark = footnotes(line).next().filter(|_| line.trim_start().starts_with('['));
        let may_be_prerequisite = mark.is_some_and(|mark| dependencies.may_cite(mark))
            && versions.is_empty()
            && !says_earlier;
        Some(Link {
            citation: Citation { id: stable_hash(&id), versions, says_earlier },
            id,
            is_prerequisite: DEPENDENCY.is_in(&label),
            may_be_prerequisite,
        })
    })
}

/// What the text so far has said of prerequisites.
#[derive(Default)]
struct Dependencies<'a> {
    is_spoken_of: bool,
    /// The last line was the start of a sentence on them.
    goes_on: bool,
    /// The footnotes that such sentences refer to.
    marks: Vec<&'a str>,
}

impl<'a> Dependencies<'a> {
    fn read(&mut self, line: &'a str) {
        if self.goes_on || DEPENDENCY.is_in(line) {
            self.marks.extend(footnotes(line).take(MAX_CITATIONS - self.marks.len()));
            self.is_spoken_of = true;
            self.goes_on = !line.trim_end().ends_with('.') && !self.goes_on;
        }
    }

    fn may_cite(&self, mark: &str) -> bool {
        self.is_spoken_of && (self.marks.is_empty() || self.marks.contains(&mark))
    }
}

/// The `1` of each `[1]`.
fn footnotes(line: &str) -> impl Iterator<Item = &str> {
    line.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0))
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
