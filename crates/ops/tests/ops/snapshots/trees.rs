//! Trees in snapshots.

use std::fs;

use klmcp_datadir::failpoint::with_failures;
use klmcp_testkit::{Fleet, Repository, held, numbered};

use crate::support::Transfers;

#[test]
fn trees_reach_a_replica_and_stay_whole_while_a_rebuilt_archive_takes_their_names() {
    let [old, new] = ["a b", "c"].map(|subjects| {
        let repository = Repository::new();
        repository.commit_each(subjects);
        repository
    });
    let fleet = Fleet::of(0..1);
    old.add_to(&fleet.writer, "linux");
    fleet.publish();
    fleet.pull();
    assert_eq!(held(&fleet.replica), "linux:a linux:b");

    fs::remove_dir_all(fleet.writer.dir.root()).unwrap();
    fleet.writer.add("dev", &numbered(0..1));
    new.add_to(&fleet.writer, "linux");
    fleet.publish_with(|options| options.replace = true);
    let restore = fleet.save_replica();
    let root = fleet.replica.dir.root();
    for at in 0..with_failures(root, 0..0, || fleet.try_pull()).1 {
        restore();
        with_failures(root, at..u64::MAX, || fleet.try_pull()).0.unwrap_err();
        assert!(["linux:a linux:b", "linux:c"].contains(&&*held(&fleet.replica)), "at {at}");
        fleet.try_pull().unwrap();
        assert_eq!(held(&fleet.replica), "linux:c", "at {at}");
    }
}
