//! Which patches of a series a verdict speaks of: "applied 1-3", "all but the last".

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Facts, hash_word};

/// The words by which people mean a patch to a device tree or its bindings, and that its title has.
pub(super) const DEVICE_TREE_WORDS: [&str; 7] =
    ["dt", "dts", "dtsi", "devicetree", "binding", "bindings", "dtb"];
/// Words that do not tell one patch from another.
const FILLERS: &str = "the a an for of from one ones patch patches change changes part parts bit bits \
                       that this those these to and";

const COUNTS: [&str; 5] = ["one", "two", "three", "four", "five"];

/// The patches that a sentence names.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Scope {
    /// The revision that it names.
    pub(crate) version: Option<u32>,
    named: Vec<RangeInclusive<u32>>,
    /// It means the patch that it answers as well as those that it names.
    adds_to_answered: bool,
    /// It picks the patches whose titles have one of these words.
    named_words: Vec<u32>,
    excepted: Vec<RangeInclusive<u32>>,
    /// How many patches it speaks of, without saying which.
    count: Option<u32>,
    /// It leaves out the last patch.
    excepts_last: bool,
    /// It leaves out the patches whose titles have one of these words.
    excepted_words: Vec<u32>,
    /// It says "all" or "the series".
    is_whole: bool,
    /// It says "this" or "the patch".
    pub(crate) is_singular: bool,
    /// It speaks only for the code that its sender maintains, which below a cover picks no patch.
    is_of_own_code: bool,
    /// It picks patches in a way that cannot be read.
    is_unclear: bool,
}

/// Whether a word is `2`, `#2`, `2/5`, `1-3` or `1,4`.
pub(super) fn is_numbers(word: &str) -> bool {
    numbers(word).is_some()
}

fn numbers(word: &str) -> Option<Vec<RangeInclusive<u32>>> {
    let word = word.trim_matches(['#', ',', '.', ';', ':', '!', '[', ']', '(', ')']);
    let range = |part: &str| {
        let part = part.split('/').next()?;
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
        let is_past = |word: &&str| {
            is_exception(word)
                || matches!(*word, "but" | "to" | "into" | "for" | "with" | "as" | "on")
        };
        let object: &[&str] = match clause {
            // This "set" is a verb.
            [object @ .., "set", "to", "rejected" | "superseded"] => object,
            _ => clause.split(is_past).next().unwrap_or_default(),
        };
        let has = |words: &[&str]| object.iter().any(|word| words.contains(word));
        let named = listed(&without_count(object));
        let mut scope = Self {
            version: object.iter().find_map(|word| word.strip_prefix('v')?.parse().ok()),
            named,
            is_whole: has(&[
                "all",
                "everything",
                "both",
                "series",
                "patchset",
                "pr",
                "set",
                "these",
                "them",
                "patches",
            ]),
            is_singular: has(&["this", "it", "one", "patch"]),
            is_unclear: has(&["last", "rest", "other", "others", "remaining", "some", "of"]),
            is_of_own_code: sentence.contains("responsible for")
                || sentence.contains(" i maintain"),
            ..Self::default()
        };
        scope.is_whole |= matches!(
            clause,
            [
                ..,
                "for" | "on" | "to",
                "the" | "this",
                "whole" | "entire",
                "series" | "patchset" | "set"
            ] | ["nak" | "nack", "for" | "on" | "to", "the" | "this", "series" | "patchset"]
        );
        if has(&["binding", "bindings"]) {
            scope.named_words.extend(["binding", "bindings"].map(hash_word));
        }
        if has(&["dts", "dtsi"]) || (has(&["dt", "devicetree"]) && scope.named_words.is_empty()) {
            scope.named_words.push(hash_word("dts"));
        }
        if let Some(at) = object.iter().position(|word| *word == "first") {
            let count = |word: &&str| {
                word.parse()
                    .ok()
                    .or(COUNTS.iter().position(|one| one == word).map(|at| at as u32 + 1))
            };
            scope.is_unclear = false;
            scope.named = vec![1..=object.get(at + 1).and_then(count).unwrap_or(1)];
        }
        // "2 patches applied" covers a series of two, and of a longer one we cannot tell which.
        let count = object
            .windows(2)
            .find(|pair| pair[1] == "patches")
            .and_then(|pair| pair[0].parse().ok());
        scope.count = count.filter(|_| scope.named.is_empty() && !has(&["all"]));
        let is_heading = |word: &&str| {
            is_numbers(word) || matches!(*word, "for" | "on" | "patch" | "patches" | "and")
        };
        if scope.named.is_empty() {
            scope.named = set_apart(if before.iter().all(is_heading) { before } else { &[] });
            scope.named.extend(set_apart(clause));
        }
        let is_joint = |pair: &[&str]| matches!(pair, ["along" | "together", "with"]);
        if let Some(at) = clause.windows(2).position(is_joint) {
            scope.read_addition(&clause[at + 2..]);
        }
        let words: Vec<&str> = sentence.split(' ').collect();
        if let Some(at) = exception(&words) {
            scope.read_exception(&words[at..]);
        }
        scope
    }

    /// All patches of a series.
    pub(super) fn whole() -> Self {
        Self { is_whole: true, ..Self::default() }
    }

    /// Reads the words after "along with": `the [2/2]`, or `the rest of the series`.
    fn read_addition(&mut self, words: &[&str]) {
        let words = words.iter().skip_while(|word| matches!(**word, "the" | "patch" | "patches"));
        let words: Vec<&str> = words.copied().collect();
        self.is_whole |= matches!(
            words[..],
            ["rest"] | ["rest", "of", "the" | "this", "series" | "patches", ..]
        );
        let words: Vec<&str> = without_count(&words);
        let numbers = words.split(|word| !is_numbers(word) && *word != "and").next();
        let added = listed(numbers.unwrap_or_default());
        self.adds_to_answered = self.named.is_empty() && !added.is_empty();
        self.named.extend(added);
    }

    /// Reads `except 2`, `but the last` or `except for the DT patch`.
    fn read_exception(&mut self, words: &[&str]) {
        self.excepted = listed(words);
        if !self.excepted.is_empty() {
            return;
        }
        let clause = words.split_inclusive(|word| word.ends_with([',', ';', ')'])).next();
        let words = clause.unwrap_or_default().iter();
        let words = words.flat_map(|word| word.split(|letter: char| !letter.is_alphanumeric()));
        let is_opening = |word: &&str| {
            is_exception(word) || ["", "all", "everything", "but", "not"].contains(word)
        };
        let is_end = |word: &str| ["which", "as", "since", "because", "thanks"].contains(&word);
        for word in words.filter(|word| !is_opening(word)).take_while(|word| !is_end(word)).take(8)
        {
            match word {
                // What follows is the tree.
                "to" | "into" if self.has_exception() => break,
                "first" => self.excepted.push(1..=1),
                "last" | "final" => self.excepts_last = true,
                _ if DEVICE_TREE_WORDS.contains(&word) => {
                    self.excepted_words.extend(DEVICE_TREE_WORDS.map(hash_word));
                }
                // "The last two" is more than can be read.
                _ if COUNTS[1..].contains(&word) => self.is_unclear = true,
                _ if FILLERS.split(' ').any(|filler| filler == word) => {}
                _ => self.excepted_words.push(hash_word(word)),
            }
        }
        self.is_unclear |= !self.has_exception();
    }

    pub(crate) fn has_exception(&self) -> bool {
        self.excepts_last || !self.excepted.is_empty() || !self.excepted_words.is_empty()
    }

    /// Whether it picks no patches, and so means the one that it answers, or all below a cover.
    pub(crate) fn is_bare(&self) -> bool {
        let picks = !self.named.is_empty() || !self.named_words.is_empty();
        !picks && !self.is_whole && !self.is_unclear && !self.has_exception()
    }

    /// Which of `patches` it covers, in a reply to the member `answered`, where 0 is the cover. Each
    /// patch comes with its number among the `total` that were announced.
    pub(crate) fn covered(
        &self,
        patches: &[(u32, &Facts)],
        answered: u32,
        total: u32,
    ) -> Vec<usize> {
        let is_described =
            |patch: &Facts| self.excepted_words.iter().any(|&it| patch.words.has(it));
        let described = patches.iter().filter(|(_, patch)| is_described(patch)).count();
        // A patch that the archive lacks may be the one that is described.
        let describes_none = !self.excepted_words.is_empty()
            && self.excepted.is_empty()
            && !self.excepts_last
            && (described == patches.len() || (described == 0 && patches.len() == total as usize));
        let is_unclear = self.is_unclear
            || (self.is_of_own_code && answered == 0)
            || describes_none
            || self.count.is_some_and(|count| count != total);
        let covers = |&(index, patch): &(u32, &Facts)| {
            let is_in = |all: &[RangeInclusive<u32>]| all.iter().any(|one| one.contains(&index));
            let is_excepted = is_in(&self.excepted)
                || (self.excepts_last && index == total)
                || (is_described(patch) && described < patches.len());
            let is_named = match self.named[..] {
                [] if !self.named_words.is_empty() => {
                    self.named_words.iter().any(|&word| patch.words.has(word))
                }
                [] => !self.is_bare() || answered == 0 || answered == index,
                _ => is_in(&self.named) || (self.adds_to_answered && answered == index),
            };
            is_named && !is_excepted && !is_unclear
        };
        (0..patches.len()).filter(|&at| covers(&patches[at])).collect()
    }
}

/// `words` without a number that counts patches, as in "all 3" or "the 2 fixes".
fn without_count<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let counts = |at: usize| {
        let is_after = at > 0 && ["all", "both", "these", "those"].contains(&words[at - 1]);
        let is_before = words
            .get(at + 1)
            .is_some_and(|next| ["patches", "fixes", "other", "more"].contains(next));
        words[at].parse::<u32>().is_ok() && (is_after || is_before)
    };
    (0..words.len()).filter(|&at| !counts(at)).map(|at| words[at]).collect()
}
