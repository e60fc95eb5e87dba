//! Every answer of the index agrees with a scan by `Text::find`.

use std::ops::Range;

use klmcp_bm25::{Scope, Text};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use roaring::RoaringBitmap;

use crate::archive::{Archive, Doc};

const WORDS: &[&str] = &[
    "a",
    "a",
    "a",
    "b",
    "B",
    "ab",
    "a_b",
    "_a",
    "é",
    "É",
    "İ",
    "内",
    "核",
    "a@b.a",
    "cve",
    "2024",
    "CVE-2024-2024",
];
const GAPS: &[&str] = &[" ", " ", " ", "\n", "", ".", "-", "@", "/", "_", ", ", "—"];

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn run(words: Range<usize>) -> impl Strategy<Value = String> {
    vec((select(GAPS), select(WORDS)), words)
        .prop_map(|pieces| pieces.into_iter().flat_map(|(gap, word)| [gap, word]).collect())
}

fn query() -> impl Strategy<Value = (Text, Scope)> {
    let typed = (prop_oneof![run(1..2), run(2..4)], select(&["", "", "*"][..]));
    let text = typed.prop_map(|(words, star)| Text::parse(&(words + star)).unwrap());
    (text, select(&[Scope::Subject, Scope::Prose, Scope::Both][..]))
}

/// Enough for posting lists of several blocks. The ids leave gaps.
fn docs() -> Vec<Doc> {
    let texts = vec((run(0..4), vec(run(0..8), 0..3)), 900);
    let texts = texts.new_tree(&mut TestRunner::new(config(1))).unwrap().current();
    let ids = (3..).filter(|id| id % 7 != 0);
    ids.zip(texts).map(|(id, (subject, prose))| Doc { id, subject, prose }).collect()
}

/// From all ids to a few, with some that no document has.
fn subset() -> impl Strategy<Value = RoaringBitmap> {
    (0..5u32, select(&[1, 1, 2, 13, 300][..]))
        .prop_map(|(first, step)| (first..1200).step_by(step).collect())
}

fn split(docs: &[Doc]) -> Archive {
    Archive::of(&[&docs[..1], &docs[1..257], &[], &docs[257..]])
}

fn scan(docs: &[Doc], text: &Text, scope: Scope) -> RoaringBitmap {
    let matches = |doc: &&Doc| {
        (scope != Scope::Prose && text.find(&doc.subject).is_some())
            || (scope != Scope::Subject && doc.prose.iter().any(|run| text.find(run).is_some()))
    };
    docs.iter().filter(matches).map(|doc| doc.id).collect()
}

#[test]
fn the_index_finds_what_a_scan_finds() {
    let docs = docs();
    let archive = split(&docs);
    let check = |((text, scope), within): ((Text, Scope), RoaringBitmap)| {
        let expected = scan(&docs, &text, scope);
        let candidates = archive.index.phrase_candidates(&text, scope, &within).unwrap();
        prop_assert!(candidates.is_superset(&(&expected & &within)));
        prop_assert!(candidates.is_subset(&within));
        if !text.is_phrase() {
            prop_assert_eq!(archive.index.matching(&text, scope).unwrap(), expected);
        }
        Ok(())
    };
    TestRunner::new(config(400)).run(&(query(), subset()), check).unwrap();
}

#[test]
fn a_score_depends_on_neither_segments_nor_company() {
    let docs = docs();
    let (whole, split) = (Archive::of(&[&docs]), split(&docs));
    let check = |(query, some): ((Text, Scope), RoaringBitmap)| {
        let matches = scan(&docs, &query.0, query.1);
        let is_phrase = query.0.is_phrase();
        let query = [query];
        let all = whole.index.scores(&query, &(0..1200).collect()).unwrap();
        let expected: Vec<_> = some.iter().map(|id| all[id as usize]).collect();
        prop_assert_eq!(split.index.scores(&query, &some).unwrap(), expected);
        for (id, score) in (0..).zip(all) {
            prop_assert!(score > 0.0 || !matches.contains(id));
            prop_assert!(score == 0.0 || matches.contains(id) || is_phrase);
        }
        Ok(())
    };
    TestRunner::new(config(150)).run(&(query(), subset()), check).unwrap();
}
