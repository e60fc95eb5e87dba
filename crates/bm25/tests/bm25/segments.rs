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
