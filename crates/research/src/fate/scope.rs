//! Which patches of a series a verdict speaks of: "applied 1-3", "all but the last".

use std::ops::RangeInclusive;

/// The patches that a sentence names.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Scope {
    /// The revision that it names.
    pub(super) version: Option<u32>,
    named: Vec<RangeInclusive<u32>>,
    excepted: Vec<RangeInclusive<u32>>,
    /// It says "all" or "the series".
    is_whole: bool,
    /// It picks patches in a way that cannot be read.
    is_unclear: bool,
}

/// Whether a word is `2`, `#2`, `2/5`, `1-3` or `1,4`.
pub(super) fn is_numbers(word: &str) -> bool {
    numbers(word).is_some()
}

fn numbers(word: &str) -> Option<Vec<RangeInclusive<u32>>> {
    let word: &str = word.trim_matches(['#', ',', '.', ';', ':', '!', '[', ']', '(', ')']);
    let range = |part: &str| {
        let part: &str = part.split('/').next()?;
        let (first, last) = part.split_once("..").or(part.split_once('-')).unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    word.split([',', '+', '&']).map(range).collect()
}

/// With `1 to 3` as `1-3`.
pub(super) fn with_ranges(sentence: &str) -> String {
    let mut words: Vec<String> = Vec::new();
    for word in sentence.split_whitespace() {
        match &mut words[..] {
            [.., first, joint]
                if matches!(joint.as_str(), "to" | "through" | "thru")
                    && is_numbers(first)
                    && is_numbers(word) =>
            {
                *first = format!("{}-{word}", first.split('/').next().unwrap_or_default());
                words.pop();
            }
            _ => words.push(word.to_owned()),
        }
    }
    words.join(" ")
}

fn listed(words: &[&str]) -> Vec<RangeInclusive<u32>> {
    words.iter().filter_map(|word| numbers(word)).flatten().collect()
}

fn is_exception(word: &str) -> bool {
    matches!(word.trim_start_matches('('), "except" | "excluding" | "apart" | "minus")
}

/// Where the words of a sentence, with their punctuation, start to leave patches out.
fn exception(words: &[&str]) -> Option<usize> {
    let picks = |word: &&str| is_numbers(word) || matches!(*word, "first" | "last" | "final");
    (0..words.len()).find(|&at| match words[at..] {
        // "Applied them all, but 3 needed a fix" has a comma, and "but not pushed" picks nothing.
        ["all" | "everything", "but", ..] => true,
        ["but", "not", ref rest @ ..] => rest.iter().take(2).any(picks),
        _ => is_exception(words[at]),
    })
}

/// The numbers after "patch" in a clause that puts them elsewhere than by its verb: "NAK for patch 3".
fn set_apart(clause: &[&str]) -> Vec<RangeInclusive<u32>> {
    let is_aside = |word: &&str| {
        is_exception(word)
            || matches!(*word, "but" | "with" | "as" | "top" | "after" | "before")
            || matches!(*word, "because" | "until" | "unless" | "pending")
    };
    let words: &[&str] = clause.split(is_aside).next().unwrap_or_default();
    let mut after = words.split(|word| matches!(*word, "patch" | "patches")).skip(1);
    let after: &[&str] = after.next().unwrap_or_default();
    listed(after.split(|word| !is_numbers(word) && *word != "and").next().unwrap_or_default())
}

impl Scope {
    /// Reads the `clause` that has the verb, the one `before` it, and what their `sentence` takes
    /// exception to.
    pub(super) fn read(sentence: &str, before: &[&str], clause: &[&str]) -> Self {
        const COUNTS: [&str; 5] = ["one", "two", "three", "four", "five"];
        let is_past = |word: &&str| {
            is_exception(word)
                || matches!(*word, "but" | "to" | "into" | "for" | "with" | "as" | "on")
        };
        let object: &[&str] = clause.split(is_past).next().unwrap_or_default();
        let has = |words: &[&str]| object.iter().any(|word| words.contains(word));
        let mut scope: Self = Self {
            version: object.iter().find_map(|word| word.strip_prefix('v')?.parse().ok()),
            named: listed(object),
            is_whole: has(&[
                "all", "both", "series", "patchset", "set", "these", "them", "patches",
            ]),
            is_unclear: has(&["last", "rest", "other", "others", "remaining", "some", "of"]),
            ..Self::default()
        };
        if let Some(at) = object.iter().position(|word| *word == "first") {
            let count = |word: &&str| {
                word.parse()
                    .ok()
                    .or(COUNTS.iter().position(|one| one == word).map(|at| at as u32 + 1))
            };
            scope.is_unclear = false;
            scope.named = vec![1..=object.get(at + 1).and_then(count).unwrap_or(1)];
        }
        let is_heading = |word: &&str| {
            is_numbers(word) || matches!(*word, "for" | "on" | "patch" | "patches" | "and")
        };
        if scope.named.is_empty() {
            scope.named = set_apart(if before.iter().all(is_heading) { before } else { &[] });
            scope.named.extend(set_apart(clause));
        }
        let words: Vec<&str> = sentence.split(' ').collect();
        if let Some(at) = exception(&words) {
            scope.excepted = listed(&words[at..]);
            scope.is_unclear |= scope.excepted.is_empty();
        }
        scope
    }

    /// Whether it covers patch `index`, in a reply to the member `answered`; 0 is the cover.
    pub(super) fn covers(&self, index: u32, answered: u32) -> bool {
        let is_in =
            |ranges: &[RangeInclusive<u32>]| ranges.iter().any(|range| range.contains(&index));
        match self.named[..] {
            _ if self.is_unclear || is_in(&self.excepted) => false,
            [] => self.is_whole || answered == 0 || answered == index,
            _ => is_in(&self.named),
        }
    }
}
