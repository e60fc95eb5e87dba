//! Every search equals a scan of each line by an independent matcher.
//!
//! The alphabet is tiny, so that random patterns match some lines and miss others.

use std::ops::Range;

use klmcp_trigram::{Error, Pattern};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use regex_automata::meta;
use regex_automata::util::syntax;

use crate::archive::Archive;

const LETTERS: &[&str] = &["a", "a", "a", "b", "b", "b", "c", "A", "B", " ", "+", "-", "1", "é"];

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn letters(len: Range<usize>) -> impl Strategy<Value = String> {
    vec(select(LETTERS), len).prop_map(|letters| letters.concat())
}

fn regex() -> impl Strategy<Value = String> {
    const ATOMS: &[&str] = &[
        ".", "(?s:.)", "[ab]", "[a-c]", "[^a]", "[a-p]", r"\s", r"\S", r"\w", r"\W", r"\d", "^",
        "$", r"\A", r"\z", r"\b", r"\B", r"\n", "(?i:ab)", "",
    ];
    const REPEATS: &[&str] = &["?", "*", "+", "+?", "{2}", "{3}", "{4}", "{1,2}", "{2,}", "{0,2}"];
    let literal = letters(1..4).prop_map(|text| regex_syntax::escape(&text));
    let leaf = prop_oneof![2 => literal, 1 => select(ATOMS).prop_map(str::to_owned)];
    leaf.prop_recursive(4, 16, 4, |part| {
        prop_oneof![
            3 => vec(part.clone(), 2..5).prop_map(|parts| parts.concat()),
            2 => vec(part.clone(), 2..4).prop_map(|parts| format!("({})", parts.join("|"))),
            2 => (part, select(REPEATS)).prop_map(|(part, repeat)| format!("(?:{part}){repeat}")),
        ]
    })
}

struct Corpus {
    docs: Vec<(u32, String)>,
    archive: Archive,
}

impl Corpus {
    /// Many documents of one line, so that a trigram wrongly required cannot hide in another line,
    /// and some of several chunks.
    fn new() -> Self {
        let line = || letters(0..14).prop_map(|line| line + "\n");
        let filler = Just("#".repeat(8200) + "\n");
        let text = prop_oneof![
            200 => line(),
            20 => vec(line(), 0..5).prop_map(|lines| lines.concat()),
            5 => letters(0..14),
            1 => vec(prop_oneof![3 => line(), 1 => filler], 8).prop_map(|lines| lines.concat()),
        ];
        let texts = vec(text, 600).new_tree(&mut TestRunner::new(config(1))).unwrap().current();
        let docs: Vec<_> = (0..).step_by(300).zip(texts).collect();
        let archive = Archive::of_segments(&[&docs[..1], &docs[1..250], &[], &docs[250..]]);
        Self { docs, archive }
    }

    fn check(&self, pattern: &Pattern, model: impl Fn(&[u8]) -> Option<Range<usize>>) {
        let mut expected = Vec::new();
        for (id, text) in &self.docs {
            let mut matches = false;
            for line in text.split_terminator('\n') {
                let found = model(line.as_bytes());
                let ours = pattern.find(line.as_bytes());
                // In a long line, only the place of the match is promised, and not its bounds.
                let is_alike = line.len() > 4096 && ours.is_some() == found.is_some();
                assert!(is_alike || ours == found, "{pattern:?} in {line:?}: {ours:?}, {found:?}");
                matches |= found.is_some();
            }
            expected.extend(matches.then_some(*id));
        }
        let candidates = self.archive.candidates(pattern);
        let lost = expected.iter().find(|id| candidates.binary_search(id).is_err());
        assert_eq!(lost, None, "the plan of {pattern:?} loses a match");
        assert_eq!(self.archive.search(pattern), expected, "{pattern:?}");
    }
}

#[test]
fn a_regex_finds_what_a_scan_finds() {
    let corpus = Corpus::new();
    let check = |(source, ignore_case): (String, bool)| {
        let model = meta::Builder::new()
            .configure(meta::Config::new().utf8_empty(false))
            .syntax(syntax::Config::new().unicode(false).utf8(false).case_insensitive(ignore_case))
            .build(&source)
            .unwrap();
        let pattern = match Pattern::regex(&source, ignore_case) {
            Err(Error::RegexComplexity(_)) => return Err(TestCaseError::reject("over the cap")),
            Err(Error::LineBreak) => {
                let mut lines = corpus.docs.iter().flat_map(|(_, text)| text.lines());
                assert!(!lines.any(|line| model.is_match(line)), "{source} can match");
                return Ok(());
            }
            pattern => pattern.unwrap(),
        };
        corpus.check(&pattern, |line| model.find(line).map(|found| found.range()));
        Ok(())
    };
    TestRunner::new(config(300)).run(&(regex(), any::<bool>()), check).unwrap();
}

#[test]
fn a_substring_finds_what_a_scan_finds() {
    let corpus = Corpus::new();
    let check = |(needle, markers): (String, &str)| {
        let model = |line: &[u8]| {
            let skip = usize::from(!markers.is_empty());
            if skip == 1 && !markers.as_bytes().contains(line.first()?) {
                return None;
            }
            (skip..=line.len().checked_sub(needle.len())?)
                .map(|start| start..start + needle.len())
                .find(|range| line[range.clone()].eq_ignore_ascii_case(needle.as_bytes()))
        };
        corpus.check(&Pattern::substring(&needle, markers.as_bytes()).unwrap(), model);
        Ok(())
    };
    let markers = select(&["", "+", "+-", "+- ", "A"][..]);
    TestRunner::new(config(150)).run(&(letters(0..6), markers), check).unwrap();
}
