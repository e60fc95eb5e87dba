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
    let word: &str = word.trim_matches(['#', ',', '.', '[', ']']);
    let range = |part: &str| {
        let part: &str = part.split('/').next()?;
        let (first, last) = part.split_once("..").or(part.split_once('-')).unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    word.split([',', '+', '&']).map(range).collect()
}

impl Scope {
    /// Reads the `clause` that has the verb, and what its `sentence` takes exception to.
    pub(super) fn read(sentence: &[&str], clause: &[&str]) -> Self {
        const COUNTS: [&str; 5] = ["one", "two", "three", "four", "five"];
        let is_exception =
            |word: &&str| matches!(*word, "except" | "excluding" | "apart" | "minus");
        let listed = |words: &[&str]| -> Vec<RangeInclusive<u32>> {
            words.iter().filter_map(|word| numbers(word)).flatten().collect()
        };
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
        let is_but: bool = has(&["all"]) && clause.contains(&"but");
        let exception =
            sentence.iter().position(|word| is_exception(word) || (is_but && *word == "but"));
        if let Some(at) = exception {
            scope.excepted = listed(&sentence[at..]);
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

#[test]
fn a_sentence_names_its_patches() {
    let covered = |sentence: &str, answered: u32| -> String {
        let words: Vec<&str> = sentence.split(' ').collect();
        let scope = Scope::read(&words, &words);
        (1..=4)
            .filter(|&index| scope.covers(index, answered))
            .map(|index| index.to_string())
            .collect()
    };
    for (sentence, answered, expected) in [
        ("applied", 0, "1234"),
        ("applied", 2, "2"),
        ("series applied", 2, "1234"),
        ("applied 1-2 and 4/4", 3, "124"),
        ("applied the first two", 0, "12"),
        ("applied all except 0002", 0, "134"),
        ("applied all but 3", 0, "124"),
        ("applied all except the big one", 0, ""),
        ("applied the rest", 0, ""),
        ("applied two of these", 0, ""),
        ("applied the first 3 of these", 0, "123"),
        ("applied for 6", 0, "1234"),
    ] {
        assert_eq!(covered(sentence, answered), expected, "{sentence}");
    }
}
