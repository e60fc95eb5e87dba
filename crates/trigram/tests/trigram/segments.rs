//! Writing and opening segments, sound and damaged.

use std::fs;

use klmcp_datadir::DocId;
use klmcp_trigram::{Candidates, Document, Error, Index, Pattern, SegmentWriter};

use crate::archive::{Archive, search};

fn substring(needle: &str) -> Pattern {
    Pattern::substring(needle, b"").unwrap()
}

#[test]
fn types_cross_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(Index, Candidates, Pattern, Document, SegmentWriter, Error)>();
}

#[test]
fn an_index_may_be_empty() {
    assert_eq!(Archive::of_segments::<&str>(&[]).search(&substring("")), [0; 0]);
    assert_eq!(Archive::of(&["", ""]).search(&substring("")), [0; 0]);
}

#[test]
fn an_absent_document_does_not_match() {
    let archive = Archive::of_segments(&[&[(5, "a\n"), (7, "a\n")], &[(u32::MAX - 1, "a\n")]]);
    let pattern = substring("a");
    let candidates = archive.index.candidates(&pattern).unwrap();
    for id in [0, 6, 8, u32::MAX] {
        assert!(!archive.index.confirm(&pattern, &candidates, DocId(id)).unwrap());
    }
    assert_eq!(archive.search(&pattern), [5, 7, u32::MAX - 1]);
}

#[test]
fn every_line_of_a_long_document_is_found() {
    let lines: Vec<_> = (0..400).map(|number| format!("<{number}>{}", "-".repeat(70))).collect();
    let archive = Archive::of(&[lines.join("\n")]);
    for line in &lines {
        assert_eq!(archive.search(&substring(line)), [0], "{line}");
    }
}

#[test]
fn a_segment_holds_more_chunks_than_16_bits_count() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("big.tri");
    let [common, rare] = ["common\n", "common rare\n"].map(|text| Document::new(text.as_bytes()));
    let (common, rare) = (common.unwrap(), rare.unwrap());
    let mut writer = SegmentWriter::create(&path).unwrap();
    for id in 0..70_000 {
        writer.add(DocId(id), if id % 69_999 == 0 { &rare } else { &common }).unwrap();
    }
    writer.finish().unwrap();
    let index = Index::open(&[path]).unwrap();
    assert_eq!(search(&index, &substring("common rare")).unwrap(), [0, 69_999]);
    assert_eq!(index.candidates(&substring("common")).unwrap().docs().len(), 70_000);
}

#[test]
fn ids_must_ascend() {
    let archive = Archive::of(&["a\n"]);
    let twice = Index::open(&[archive.paths[0].clone(), archive.paths[0].clone()]);
    assert!(matches!(twice, Err(Error::OutOfOrder(DocId(0)))));

    let mut writer = SegmentWriter::create(&archive.folder.path().join("new.tri")).unwrap();
    let document = Document::new(b"a\n").unwrap();
    writer.add(DocId(4), &document).unwrap();
    assert!(matches!(writer.add(DocId(4), &document), Err(Error::OutOfOrder(DocId(4)))));
}

#[test]
fn damage_is_an_error_or_changes_no_answer() {
    let archive = Archive::of(&["+kfree(skb);\n", "-kfree(buf);\n"]);
    let sound = fs::read(&archive.paths[0]).unwrap();
    let patterns = [substring("kfree("), substring("k")];
    let mut errors = 0;
    for at in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[at] ^= 0x55;
        let path = archive.folder.path().join(format!("damaged-{at}.tri"));
        fs::write(&path, bytes).unwrap();
        let outcome = Index::open(&[path]).and_then(|index| {
            for pattern in &patterns {
                assert_eq!(search(&index, pattern)?, [0, 1], "byte {at}");
            }
            Ok(())
        });
        assert!(matches!(outcome, Ok(()) | Err(Error::File(_))), "byte {at}: {outcome:?}");
        errors += usize::from(outcome.is_err());
    }
    assert!(errors > 0);
}
