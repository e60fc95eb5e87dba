//! The pool and its catalog, as their callers use them.
#![allow(clippy::unwrap_used)]

use std::fs;

use klmcp_trees::{Catalog, Commit, CommitLookup, SegmentWriter, Tree, Trees};

#[test]
fn no_flipped_bit_changes_a_commit_or_its_tree() {
    let folder = tempfile::tempdir().unwrap();
    let (segment, path) = (folder.path().join("1.commits"), folder.path().join("2.trees"));
    let mut writer = SegmentWriter::create(&segment).unwrap();
    for number in 1..3 {
        let (id, subject) = ([number; 20], "lark: fix it".to_owned());
        writer.append(&Commit { id, subject, ..Commit::default() }).unwrap();
    }
    writer.finish().unwrap();
    let mut catalog = Catalog { segments: vec![segment.clone()], ..Catalog::default() };
    catalog.set(Tree::new("lark", "master", &"01".repeat(20)), [0].into());
    catalog.write(&path).unwrap();

    let ask = || Trees::open(&path)?.commits(&CommitLookup::Title("lark: fix it".into()));
    let expected = ask().unwrap();
    assert_eq!(expected.len(), 1);
    for file in [&segment, &path] {
        let sound = fs::read(file).unwrap();
        for at in 0..sound.len() {
            let mut bytes = sound.clone();
            bytes[at] ^= 1 << (at % 8);
            fs::write(file, bytes).unwrap();
            match ask() {
                Ok(found) => assert_eq!(found, expected, "{file:?}, byte {at}"),
                Err(error) => {
                    assert!(error.to_string().contains(file.to_str().unwrap()), "{error}")
                }
            }
        }
        fs::write(file, sound).unwrap();
    }
}
