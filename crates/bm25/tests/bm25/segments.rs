//! Writing and opening segments, sound and damaged.

use std::fs;

use klmcp_bm25::{Document, Error, Index, Scope, SegmentWriter, Text};
use klmcp_datadir::DocId;

use crate::archive::{Archive, doc, text};

#[test]
fn types_cross_threads() {
    fn shared<T: Send + Sync>() {}
    fn sent<T: Send>() {}
    shared::<(Index, Text, Document, Error)>();
    sent::<SegmentWriter>();
}

#[test]
fn an_index_may_be_empty() {
    for archive in [Archive::of(&[]), Archive::of(&[&[]]), Archive::of(&[&[doc(0, "", "")]])] {
        assert!(archive.propose(&text("a*"), Scope::Both).is_empty());
        assert!(archive.propose(&text("a b"), Scope::Both).is_empty());
        let scores = archive.index.scores(&[(text("a"), Scope::Both)], &[0, 9].into());
        assert_eq!(scores.unwrap(), [0.0, 0.0]);
    }
}

#[test]
fn a_segment_is_one_file() {
    let archive = Archive::of(&[&[doc(u32::MAX, "a", "b")]]);
    assert_eq!(archive.propose(&text("b"), Scope::Both), [u32::MAX].into());
    assert_eq!(fs::read_dir(archive.folder.path()).unwrap().count(), 1);
}

#[test]
fn neither_a_segment_nor_a_prefix_is_capped() {
    let docs: Vec<_> = (0..66_000).map(|id| doc(id, "", &format!("w{id}"))).collect();
    let archive = Archive::of(&[&docs]);
    assert_eq!(archive.propose(&text("w*"), Scope::Prose), archive.all);
}

#[test]
fn ids_must_ascend() {
    let archive = Archive::of(&[&[doc(0, "a", "")]]);
    let twice = Index::open(&[archive.paths[0].clone(), archive.paths[0].clone()]);
    assert!(matches!(twice, Err(Error::OutOfOrder(DocId(0)))));

    let mut writer = SegmentWriter::create(&archive.folder.path().join("new.bm25")).unwrap();
    let document = Document::new("a", []);
    writer.add(DocId(4), &document).unwrap();
    assert!(matches!(writer.add(DocId(4), &document), Err(Error::OutOfOrder(DocId(4)))));
}

#[test]
fn damage_never_panics() {
    let archive = Archive::of(&[&[doc(0, "fix leak", "a leak here"), doc(1, "leak", "a leak")]]);
    let sound = fs::read(&archive.paths[0]).unwrap();
    let mut errors = 0;
    for at in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[at] ^= 0x55;
        let path = archive.folder.path().join(format!("damaged-{at}.bm25"));
        fs::write(&path, bytes).unwrap();
        let outcome = Index::open(&[path]).and_then(|index| {
            index.matching(&text("le*"), Scope::Both)?;
            index.phrase_candidates(&text("a leak"), Scope::Both, &archive.all)?;
            index.scores(&[(text("leak"), Scope::Both)], &archive.all)
        });
        assert!(matches!(outcome, Ok(_) | Err(Error::File(_))), "byte {at}: {outcome:?}");
        errors += usize::from(outcome.is_err());
    }
    assert!(errors > 0);
}

/// The dictionary must span many pages, of which opening checks only the first and the last.
#[test]
fn no_flipped_bit_changes_a_match_or_a_score() {
    let word = |number: u32| format!("w{:x}", number.wrapping_mul(0x9e37_79b9));
    let prose = |id: u32| (id * 5..id * 5 + 7).map(word).collect::<Vec<_>>().join(" ");
    let docs: Vec<_> = (0..300).map(|id| doc(id, &word(id % 9), &prose(id))).collect();
    let Archive { paths, all, folder: _folder, .. } = Archive::of(&[&docs]);
    let mut words: Vec<_> = (0..1500).step_by(29).map(|number| text(&word(number))).collect();
    words.extend(["w1*", "wa*", "wf*"].map(text));
    let phrase = text(&format!("{} {}", word(700), word(701)));
    let answers = || -> Vec<Option<String>> {
        let Ok(index) = Index::open(&paths) else { return Vec::new() };
        let matches = words.iter().map(|word| index.matching(word, Scope::Both));
        let sets = matches.chain([index.phrase_candidates(&phrase, Scope::Both, &all)]);
        let scores = index.scores(&[(text(&word(3)), Scope::Both)], &all);
        let sets = sets.map(|docs| Some(format!("{:?}", docs.ok()?.iter().collect::<Vec<_>>())));
        sets.chain([scores.ok().map(|scores| format!("{scores:?}"))]).collect()
    };
    let (sound, expected, mut refused) = (fs::read(&paths[0]).unwrap(), answers(), 0);
    assert!(!expected.is_empty() && expected.iter().all(Option::is_some));
    for at in (0..sound.len()).step_by(131) {
        let mut bytes = sound.clone();
        bytes[at] ^= 1 << (at % 8);
        fs::write(&paths[0], bytes).unwrap();
        for (answer, expected) in answers().iter().zip(&expected) {
            assert!(answer.is_none() || answer == expected, "byte {at}: {answer:?}");
            refused += usize::from(answer.is_none());
        }
    }
    assert!(refused > 0);
}
