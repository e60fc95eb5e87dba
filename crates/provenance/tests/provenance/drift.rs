//! How an archive differs from its lock file, in words.

use std::fs;
use std::path::{Path, PathBuf};

use klmcp_provenance::Inventory;
use klmcp_testkit::{Repository, TestArchive, numbered};
use serde_json::{Value, json};

/// Returns the path of a new lock file.
fn freeze(archive: &TestArchive) -> PathBuf {
    let path = archive.scratch("klmcp.lock");
    fs::write(&path, Inventory::of(&archive.snapshot()).unwrap().to_json().unwrap()).unwrap();
    path
}

/// The differences, a line each.
fn drift(archive: &TestArchive, lock: &Path) -> String {
    let (inventory, snapshot) = (Inventory::read(lock).unwrap(), archive.snapshot());
    assert!(!inventory.some_drift(&snapshot).unwrap().is_empty());
    inventory.drift(&snapshot).unwrap().join("\n") + "\n"
}

#[test]
fn drift_is_said_in_words() {
    let archive = TestArchive::of(&numbered(0..3));
    let lock = freeze(&archive);
    archive.redact("m001");
    let fewer = "the number of messages is 2, not 3\nlist dev has 2 messages, not 3 messages\n";
    assert_eq!(drift(&archive, &lock), fewer);
    archive.add("dev", &numbered(3..4));
    assert_eq!(drift(&archive, &lock), "list dev has as many messages, but not the same ones\n");

    let lock = freeze(&archive);
    archive.shard("net", 0).add(&numbered(0..1));
    archive.ingest();
    let said = drift(&archive, &lock);
    assert!(said.starts_with("list net is new, with 1 message\nshard net/0 is new"), "{said}");

    let lock = freeze(&archive);
    let mut file: Value = serde_json::from_slice(&fs::read(&lock).unwrap()).unwrap();
    file["extraction_version"] = json!(0);
    fs::write(&lock, format!("\u{feff}{file:#}").replace('\n', "\r\n")).unwrap();
    assert!(drift(&archive, &lock).starts_with("the extraction version is "));
    for (field, value, complaint) in
        [("digest", json!("0"), "no sound lock file"), ("format", json!(2), "upgrade klmcp")]
    {
        file[field] = value;
        fs::write(&lock, file.to_string()).unwrap();
        let error = Inventory::read(&lock).unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
}

#[test]
fn a_tree_that_moves_is_drift() {
    let (archive, repository) = (TestArchive::of(&numbered(0..1)), Repository::new());
    repository.commit_each("a");
    repository.add_to(&archive, "linux");
    let lock = freeze(&archive);
    repository.commit_each("b");
    repository.add_to(&archive, "linux");
    let drift = drift(&archive, &lock);
    assert!(drift.starts_with("tree linux has 2 commits up to "), "{drift}");
}
