//! Whatever the input, parsing returns, and every range can be used.

use std::ops::Range;
use std::sync::LazyLock;

use klmcp_mail::{Mail, Subject, message_id_from_url, transport_fields};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::samples;

static SAMPLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let entries = std::fs::read_dir(samples()).expect("the samples exist");
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().map(|path| std::fs::read(path).expect("the sample is readable")).collect()
});

/// Fragments that mean something to one of the scanners.
const FRAGMENTS: [&str; 47] = [
    "\u{301}",
    "\n-----Original Message-----\n",
    "\nSent: ",
    "\nOn 4 Mar 2025, Bo wrote:\n",
    "\nBT> ",
    "<mailto:",
    " at ",
    " \n",
    "\u{feff}",
    "X-Hop: 1\n",
    "\nReceived: by a\n",
    "\nReceived: by b; Tue, 4 Mar 2025 10:00:00 +0000\n",
    "\nX-Original-From: c@example.org\n",
    "\n",
    "\r",
    " ",
    "\t",
    "é",
    "：",
    "\u{a0}",
    "@",
    "<",
    ">",
    "[",
    "]",
    "\"",
    "\\",
    ":",
    ",",
    "/",
    "#",
    "(",
    "\n-- \n",
    "\n--- ",
    "\n+++ ",
    "\n@@ -1,2 +1,2 @@",
    "\ndiff --git ",
    "\nFrom: ",
    "\nCc: ",
    "\nFixes: ",
    "\n-- >8 --\n",
    "=",
    "=?",
    "*",
    "\nContent-Type: message/rfc822\n",
    "\nContent-Transfer-Encoding: base64\n",
    "\nContent-Transfer-Encoding: quoted-printable\n",
];

fn check(raw: &[u8]) {
    let mail = Mail::parse(raw);
    let text = mail.text.as_str();
    let is_line_start = |offset: usize| offset == 0 || text[..offset].ends_with('\n');
    let is_whole_lines = |range: &Range<usize>| {
        text.get(range.clone()).is_some() && is_line_start(range.start) && is_line_start(range.end)
    };

    let mut bare = raw.to_vec();
    transport_fields(raw).into_iter().rev().for_each(|range| drop(bare.drain(range)));
    assert_eq!(Mail::parse(&bare), mail);

    assert!(!mail.message_id.is_empty());
    assert!(is_line_start(text.len()));
    assert!(mail.defects.is_sorted_by(|a, b| a < b));
    assert!(mail.prose.iter().all(|run| !run.is_empty() && is_whole_lines(run)));
    assert!(mail.prose.is_sorted_by(|a, b| a.end < b.start));
    let is_prose = |own: &Range<usize>| {
        mail.prose.iter().any(|run| run.start <= own.start && own.end <= run.end)
    };
    assert!(mail.own_words.iter().all(|own| is_whole_lines(own) && is_prose(own)));
    assert_eq!(klmcp_mail::normalize(text), text);
    assert!(mail.trailers.iter().all(|trailer| is_whole_lines(&trailer.span)));
    assert!(
        mail.patches
            .iter()
            .all(|patch| is_whole_lines(&patch.span) && is_whole_lines(&patch.message))
    );
    assert!(mail.files().all(|file| is_whole_lines(&file.span)));
    for hunk in mail.files().flat_map(|file| &file.hunks) {
        assert!(is_whole_lines(&hunk.lines));
        assert!(text[hunk.heading.clone()].contains(hunk.function(text).unwrap_or_default()));
    }
    for (offset, line) in mail.diff_lines() {
        assert!(text[offset..].starts_with(line));
        assert!(!mail.prose.iter().any(|run| run.contains(&offset)));
    }
    for archived in [i64::MIN, 1_700_000_000, i64::MAX] {
        let times = mail.times(archived);
        assert!(u32::try_from(times.sent).is_ok() && u32::try_from(times.received).is_ok());
    }
    assert!(mail.patch_ids().iter().all(|id| id.len() == 40));
    std::hint::black_box((mail.identity(), mail.linked_ids(), mail.is_patch(), mail.is_backport()));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arbitrary_bytes(raw in prop::collection::vec(any::<u8>(), 0..200)) {
        check(&raw);
    }

    #[test]
    fn mangled_samples(
        sample in any::<Index>(),
        edits in prop::collection::vec((any::<Index>(), 0..12usize, select(&FRAGMENTS[..])), 0..8),
    ) {
        let mut raw = sample.get(&SAMPLES).clone();
        for (place, length, fragment) in edits {
            let start = place.index(raw.len());
            raw.splice(start..raw.len().min(start + length), fragment.bytes());
        }
        check(&raw);
    }

    #[test]
    fn arbitrary_headers(pieces in prop::collection::vec(select(&FRAGMENTS[..]), 0..24)) {
        check(pieces.concat().as_bytes());
    }

    #[test]
    fn arbitrary_subjects_and_links(text in "(Re|PATCH|v|[0-9é：/:%@ \\[\\]]){0,16}") {
        prop_assert!(klmcp_mail::normalize(&text).contains(&Subject::parse(&text).title));
        prop_assert_ne!(message_id_from_url(&format!("lore.kernel.org/{text}")), Some(String::new()));
    }
}
