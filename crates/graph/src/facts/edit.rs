//! The edits of a small diff: where each one is made, and which words it changes there.
//!
//! Two people who mend the same fault seldom write the same lines. But they edit the same spot, and
//! mostly bring in the same names.

use klmcp_mail::{CodeLine, Mail, identifiers, stable_hash};
use serde::{Deserialize, Serialize};

use super::diff::MIN_LINE_BYTES;
use super::key::mix;

/// No edits are kept of a diff that has more. Two people seldom write the same large patch.
const MAX_EDITS: usize = 32;
/// Of the lines that are removed together, only the first so many are spots.
const MAX_SPOTS_OF_CHANGE: usize = 3;
/// More lines would fill any set of [`Words`], so they are not read.
const MAX_LINES_READ: usize = 32;

/// One edit. A change of several lines makes several, which have the same words.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Edit {
    /// A hash of the file, the function and the removed line or, where lines are only added, the two
    /// around them. A short removed line is hashed with the context before it.
    pub(crate) spot: u32,
    pub(crate) removes: bool,
    /// The words that only the removed lines have, or only the added ones.
    pub(crate) words: Words,
}

/// A set of words as a Bloom filter, with one bit for each.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Words(u128);

impl Words {
    /// About how many words it has.
    pub(crate) fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// The share of its words that `other` has too. It is 0 if `other` is so full that it seems to
    /// have any word.
    pub(crate) fn share_in(self, other: Self) -> f32 {
        let shared: u32 =
            if other.count() > u128::BITS / 3 { 0 } else { (self.0 & other.0).count_ones() };
        shared as f32 / self.count().max(1) as f32
    }

    fn of_lines(lines: &[&str]) -> Self {
        let words = lines.iter().flat_map(|line| identifiers(line));
        words.map(|word| Self(1 << (stable_hash(word) % u64::from(u128::BITS)))).collect()
    }
}

impl FromIterator<Self> for Words {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        Self(sets.into_iter().fold(0, |all, set| all | set.0))
    }
}

/// Lines that are changed together, with no context between them. All are without their markers.
#[derive(Default)]
struct Change<'a> {
    /// A hash of the file's name and of the hunk's heading.
    function: u64,
    before: &'a str,
    removed: Vec<&'a str>,
    added: Vec<&'a str>,
    after: &'a str,
}

/// The edits of all diffs in `mail`, one for each spot, in the order of their spots.
pub(super) fn read(mail: &Mail) -> Vec<Edit> {
    let changes: Vec<Change<'_>> = changes(mail).take(MAX_EDITS + 1).collect();
    if changes.len() > MAX_EDITS {
        return Vec::new();
    }
    let mut buffer: Vec<u8> = Vec::new();
    let mut edits: Vec<Edit> = changes.iter().flat_map(|it| it.edits(&mut buffer)).collect();
    edits.sort_by_key(|edit| edit.spot);
    edits.dedup_by_key(|edit| edit.spot);
    if edits.len() > MAX_EDITS { Vec::new() } else { edits }
}

fn changes(mail: &Mail) -> impl Iterator<Item = Change<'_>> {
    mail.files().flat_map(move |file| {
        let name: u64 = stable_hash(file.path().unwrap_or_default());
        file.hunks.iter().flat_map(move |hunk| {
            // Versions of git cut a heading at different lengths.
            let heading: &str =
                mail.text[hunk.heading.clone()].split('(').next().unwrap_or_default();
            in_hunk(&mail.text[hunk.lines.clone()], mix(name, stable_hash(heading)))
        })
    })
}

fn in_hunk(hunk: &str, function: u64) -> impl Iterator<Item = Change<'_>> {
    let lines = hunk.lines().filter_map(|line| line.split_at_checked(1));
    let mut lines = lines.filter(|(_, code)| !code.trim_ascii().is_empty());
    let mut before: &str = "";
    std::iter::from_fn(move || {
        let mut change = Change { function, before, ..Change::default() };
        for (marker, code) in lines.by_ref() {
            match marker {
                "-" => change.removed.push(code),
                "+" => change.added.push(code),
                " " if change.is_empty() => change.before = code,
                " " => {
                    (change.after, before) = (code, code);
                    break;
                }
                _ => {}
            }
        }
        (!change.is_empty()).then_some(change)
    })
}

impl Change<'_> {
    fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    /// `buffer` is only there to be reused.
    fn edits(&self, buffer: &mut Vec<u8>) -> Vec<Edit> {
        let mut read = |code: &str| CodeLine::new(code.as_bytes(), buffer);
        let [before, after] =
            [self.before, self.after].map(|it| read(it).map_or(0, |line| line.hash));
        // The heading of a hunk may name the function before, which has an `int ret;` too.
        let placed = |line: CodeLine| {
            if line.length < MIN_LINE_BYTES { mix(line.hash, before) } else { line.hash }
        };
        let removed = self.removed.iter().filter_map(|code| read(code)).map(placed);
        let mut spots: Vec<u64> = removed.take(MAX_SPOTS_OF_CHANGE).collect();
        if spots.is_empty() {
            spots.push(mix(before, after));
        }
        let words = if self.removed.len() + self.added.len() > MAX_LINES_READ {
            Words(u128::MAX)
        } else {
            Words(Words::of_lines(&self.removed).0 ^ Words::of_lines(&self.added).0)
        };
        let removes: bool = !self.removed.is_empty();
        let edit = |spot: u64| Edit { spot: mix(spot, self.function) as u32, removes, words };
        spots.into_iter().map(edit).collect()
    }
}
