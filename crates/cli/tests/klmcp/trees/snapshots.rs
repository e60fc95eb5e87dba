//! Trees in snapshots and lock files.

use std::fs;

use klmcp_datadir::failpoint::with_failures;

use super::{Repository, held};
use crate::snapshots::Fleet;
use crate::support::numbered;

#[test]
fn trees_reach_a_replica_and_stay_whole_while_a_rebuilt_archive_takes_their_names() {
    let [old, new] = ["a b", "c"].map(|subjects| {
        let repository = Repository::new();
        repository.commit_each(subjects);
        repository
    });
    let fleet = Fleet::of(0..1);
    old.add_to(&fleet.writer, "linux");
    fleet.publish(&[]);
    fleet.pull(&[]);
    assert_eq!(held(&fleet.replica), "linux:a linux:b");

    fs::remove_dir_all(fleet.writer.dir.root()).unwrap();
    fleet.writer.add("dev", &numbered(0..1));
    new.add_to(&fleet.writer, "linux");
    fleet.publish(&["--replace"]);
    let restore = fleet.save_replica();
    let root = fleet.replica.dir.root();
    for at in 0..with_failures(root, 0..0, || fleet.pull_in_process()).1 {
        restore();
        with_failures(root, at..u64::MAX, || fleet.pull_in_process()).0.unwrap_err();
        assert!(["linux:a linux:b", "linux:c"].contains(&&*held(&fleet.replica)), "at {at}");
        fleet.pull_in_process().unwrap();
        assert_eq!(held(&fleet.replica), "linux:c", "at {at}");
    }
}

#[test]
fn a_tree_that_moves_is_drift() {
    let (fleet, repository) = (Fleet::of(0..1), Repository::new());
    repository.commit_each("a");
    repository.add_to(&fleet.writer, "linux");
    let lock = fleet.freeze();
    repository.commit_each("b");
    repository.add_to(&fleet.writer, "linux");
    let drift = fleet.writer.run(&["lock", "verify", &lock]).stdout;
    assert!(drift.starts_with("tree linux has 2 commits up to "), "{drift}");
}
