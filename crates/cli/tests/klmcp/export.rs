//! `klmcp export`.

use klmcp_testkit::{TestArchive, numbered, run};
use tempfile::TempDir;

use crate::support::{Binary, done};

#[test]
fn an_export_that_fails_says_why_and_leaves_nothing() {
    let (archive, folder) = (TestArchive::new(), TempDir::new().unwrap());
    let failed = run(archive.command().arg("export").arg(folder.path().join("out")));
    assert!(failed.status == 2 && !folder.path().join("out").exists(), "{failed:?}");

    archive.add("dev", &numbered(0..1));
    std::fs::create_dir(folder.path().join("messages.parquet")).unwrap();
    let failed = run(archive.command().arg("export").arg(folder.path()));
    assert!(failed.status == 2 && failed.stderr.contains("messages.parquet"), "{failed:?}");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn an_export_says_what_it_wrote() {
    let archive = TestArchive::of(&numbered(0..2));
    let said = done(run(archive.command().arg("export").arg(archive.scratch("out"))));
    assert!(said.starts_with("wrote 2 messages of generation 1 to "), "{said}");
    assert!(archive.scratch("out").join("messages.parquet").is_file());
}
