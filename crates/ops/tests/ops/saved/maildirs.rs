//! Delivery to Maildirs.

use std::fs;

use klmcp_testkit::TestArchive;
use klmcp_testkit::watches::{take, zebras};

use super::{deliver, run_one, save};

#[test]
fn mail_waits_for_a_maildir_that_was_moved() {
    let archive = TestArchive::of(&zebras("old"));
    save(&archive, "z", "zebra");
    archive.add("dev", &zebras("a b"));
    fs::rename(archive.scratch("z"), archive.scratch("moved")).unwrap();
    assert!(run_one(&archive).problems[0].to_string().contains("is gone"));
    fs::rename(archive.scratch("moved"), archive.scratch("z")).unwrap();
    let done = run_one(&archive);
    assert!(done.delivered == 2 && done.problems.is_empty(), "{done:?}");
    assert_eq!(take(&archive, "z"), "a b");
}

#[test]
fn more_watches_than_run_at_once_all_deliver() {
    let archive = TestArchive::of(&zebras("old"));
    let names = (0..17).map(|n| format!("w{n}")).collect::<Vec<_>>();
    names.iter().for_each(|name| save(&archive, name, "zebra"));
    archive.add("dev", &zebras("a"));
    deliver(&archive, "2025-07-01");
    names.iter().for_each(|name| assert_eq!(take(&archive, name), "a"));
}
