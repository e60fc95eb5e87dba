//! A publish and a pull are failed at their every write, sync, rename and delete in turn.

use std::fs;
use std::time::Duration;

use klmcp_datadir::failpoint::with_failures;
use klmcp_ops::PublishOptions;
use klmcp_testkit::{Fleet, checksums, files, numbered, save};

use crate::support::Transfers;

/// `counts` are the replica's mails before and after.
fn fail_pull_everywhere(fleet: &Fleet, counts: [usize; 2], also_survived: bool) {
    let (root, restore) = (fleet.replica.dir.root(), fleet.save_replica());
    let (outcome, changes) = with_failures(root, 0..0, || fleet.try_pull());
    outcome.unwrap();
    assert!(changes > 40, "{changes}");
    for at in 0..changes {
        // Only a writer that outlives the failure tidies up, and might delete what it should not.
        for failing in std::iter::once(at..u64::MAX).chain(also_survived.then_some(at..at + 1)) {
            restore();
            with_failures(root, failing, || fleet.try_pull()).0.unwrap_err();
            match fleet.replica.dir.generation() {
                Ok(_) => assert!(counts.contains(&fleet.replica.sound_count()), "at {at}"),
                Err(_) => assert_eq!(counts[0], 0, "at {at}"),
            }
            fleet.try_pull().unwrap();
            assert_eq!(fleet.replica.sound_count(), counts[1], "at {at}");
            let mut left = files(root);
            left.retain(|path, _| {
                path.extension().is_none_or(|end| end != "json" && end != "lock")
            });
            assert_eq!(left.len(), fleet.writer.dir.generation().unwrap().files.len(), "at {at}");
        }
    }
}

#[test]
fn a_first_pull() {
    let fleet = Fleet::of(0..2);
    fleet.publish();
    fail_pull_everywhere(&fleet, [0, 2], false);
}

#[test]
fn a_later_pull() {
    fail_pull_everywhere(&Fleet::behind(), [2, 3], false);
}

#[test]
fn a_pull_of_an_archive_that_was_built_anew_under_the_same_names_and_number() {
    let fleet = Fleet::of(0..2);
    fleet.publish();
    fleet.pull();
    fs::remove_dir_all(fleet.writer.dir.root()).unwrap();
    fleet.writer.add("dev", &numbered(5..8));
    fleet.publish_with(|options| options.replace = true);
    let [old, new] = [&fleet.replica, &fleet.writer].map(|one| one.dir.generation().unwrap());
    assert_eq!((old.number, &old.files[0].name), (new.number, &new.files[0].name));
    fail_pull_everywhere(&fleet, [2, 3], true);
}

#[test]
fn a_publish() {
    let fleet = Fleet::behind();
    fleet.writer.add("dev", &numbered(3..9));
    let mut options = PublishOptions::default();
    options.grace = Duration::ZERO;
    let publish = || klmcp_ops::publish(&fleet.writer.dir, &fleet.location(), options, &|_| ());
    // The writer's folder and the storage are both in it.
    let root = fleet.storage.parent().unwrap();
    let (restore, restore_replica) = (save(root), fleet.save_replica());
    let (outcome, changes) = with_failures(root, 0..0, publish);
    assert!(outcome.unwrap().collected > 0);
    for at in 0..changes {
        restore();
        restore_replica();
        with_failures(root, at..u64::MAX, publish).0.unwrap_err();
        fleet.try_pull().unwrap();
        assert!([3, 9].contains(&fleet.replica.sound_count()), "at {at}");

        fleet.writer.add("dev", &numbered(9..10));
        publish().unwrap();
        fleet.try_pull().unwrap();
        assert_eq!((fleet.replica.sound_count(), fleet.objects()), (10, checksums(&fleet.writer)));
    }
}
