//! What moves, what is deleted, and what is never overwritten unasked.

use std::cell::Cell;
use std::fs;
use std::time::Duration;

use klmcp_datadir::Tier;
use klmcp_ops::PublishOptions;
use klmcp_testkit::{Fleet, checksums, files, numbered, save};

use crate::support::{Transfers, refused};

#[test]
fn only_new_files_move_and_the_replica_has_the_writers_generation() {
    let fleet = Fleet::of(0..30);
    fleet.publish();
    fleet.pull();
    let before = checksums(&fleet.writer);
    fleet.writer.add("dev", &numbered(30..31));
    let new = checksums(&fleet.writer).difference(&before).count();
    assert!(new < checksums(&fleet.writer).len());
    let generation = format!("generation {}", fleet.writer.dir.generation().unwrap().number);
    for report in [fleet.publish(), fleet.pull()] {
        assert!(report.starts_with(&format!("{generation}; files moved: {new};")), "{report}");
    }
    assert_eq!([fleet.publish(), fleet.pull()], [&*format!("{generation}; nothing new"); 2]);
    assert_eq!(fleet.replica.sound_count(), 31);
}

#[test]
fn the_grace_period_starts_when_a_file_leaves_the_generation() {
    let fleet = Fleet::of(0..3);
    fleet.publish();
    fleet.pull();
    let old = fleet.objects();
    let mail = fleet.writer.dir.paths(&fleet.writer.dir.generation().unwrap(), Tier::Store, "mail");
    let merged = fs::read(&mail[0]).unwrap();
    for name in &old {
        let file = fs::File::open(fleet.storage.join("objects").join(name)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
    }

    fleet.writer.add("dev", &numbered([3]));
    fleet.writer.writer().compact().unwrap();
    fleet.publish();
    fleet.pull();
    assert!(fleet.objects().is_superset(&old), "their age does not count");
    assert!(!files(fleet.replica.dir.root()).into_values().any(|bytes| bytes == merged));

    let mut pointer = fleet.pointer();
    for since in pointer["retired"].as_object_mut().unwrap().values_mut() {
        *since = (since.as_i64().unwrap() - 3600).into();
    }
    fs::write(fleet.pointer_path(), pointer.to_string()).unwrap();
    fs::write(fleet.storage.join("objects/README"), "not ours").unwrap();
    fleet.publish();
    assert!(!files(&fleet.storage).into_values().any(|bytes| bytes == merged));
    assert_eq!(Vec::from_iter(&fleet.objects() - &checksums(&fleet.writer)), ["README"]);
}

#[test]
fn the_writer_may_commit_and_delete_files_during_a_publish() {
    let fleet = Fleet::of(0..2);
    let (before, is_first) = (checksums(&fleet.writer), Cell::new(true));
    let interfere = |_| {
        if is_first.replace(false) {
            fleet.writer.add("dev", &numbered(2..6));
            fleet.writer.writer().compact().unwrap();
        }
    };
    klmcp_ops::publish(&fleet.writer.dir, &fleet.location(), PublishOptions::default(), &interfere)
        .unwrap();
    assert!(!checksums(&fleet.writer).is_superset(&before));
    fleet.pull();
    assert_eq!(fleet.replica.sound_count(), 2);
}

#[test]
fn a_pull_whose_files_are_collected_under_it_takes_the_newer_snapshot() {
    let (fleet, is_first) = (Fleet::of(0..2), Cell::new(true));
    fleet.publish();
    let interfere = |_| {
        if is_first.replace(false) {
            fleet.writer.add("dev", &numbered(2..6));
            fleet.writer.writer().compact().unwrap();
            fleet.publish_with(|options| options.grace = Duration::ZERO);
        }
    };
    klmcp_ops::pull(&fleet.replica.dir, &fleet.location(), Default::default(), &interfere).unwrap();
    assert_eq!(fleet.replica.sound_count(), 6);
}

#[test]
fn another_writer_or_an_old_backup_publishes_only_when_told_to() {
    let fleet = Fleet::of(0..2);
    fleet.publish();
    let restore_backup = save(fleet.writer.dir.root());
    fleet.writer.redact("m001");
    fleet.publish();
    restore_backup();
    for mail in numbered(2..5) {
        refused(fleet.try_publish(), "does not descend from");
        fleet.writer.add("dev", &[mail]);
    }
    fleet.pull();
    assert_eq!(fleet.replica.sound_count(), 1);
    fleet.publish_with(|options| options.replace = true);
    fleet.pull();
    assert_eq!(fleet.replica.sound_count(), 5);
}

#[test]
fn a_second_publisher_to_a_folder_is_refused_meanwhile() {
    let fleet = Fleet::of(0..1);
    let _first = fleet.location().uploads().unwrap();
    refused(fleet.try_publish(), "another klmcp is publishing to");
}

#[test]
fn a_damaged_file_is_not_published() {
    let fleet = Fleet::of(0..1);
    let path = fleet.writer.dir.path(&fleet.writer.dir.generation().unwrap().files[0]);
    fs::write(&path, vec![0; fs::read(&path).unwrap().len()]).unwrap();
    refused(fleet.try_publish(), "its checksum is wrong");
    assert!(!fleet.pointer_path().exists());
}

#[test]
fn a_write_during_the_download_is_not_lost() {
    let (fleet, is_first) = (Fleet::behind(), Cell::new(true));
    let interfere = |_| {
        if is_first.replace(false) {
            fleet.replica.add("own", &numbered(9..10));
        }
    };
    klmcp_ops::pull(&fleet.replica.dir, &fleet.location(), Default::default(), &interfere)
        .unwrap_err();
    fleet.replica.check(&[("common", "m000 m001 m009")]);
}

#[test]
fn a_damaged_replica_is_mended_by_a_pull() {
    let fleet = Fleet::behind();
    fleet.pull();
    let path = fleet.replica.dir.path(&fleet.replica.dir.generation().unwrap().files[0]);
    let size = fs::read(&path).unwrap().len();
    fs::remove_file(&path).unwrap();
    assert!(fleet.pull().contains("files moved: 1;"));
    fs::write(&path, vec![0; size]).unwrap();
    assert!(fleet.pull_with(|options| options.replace = true).contains("files moved: 1;"));
    fs::write(fleet.replica.dir.root().join("generation.json"), "{").unwrap();
    refused(fleet.try_pull(), "is damaged");
    fleet.pull_with(|options| options.replace = true);
    assert_eq!(fleet.replica.sound_count(), 3);
}

#[test]
fn a_replica_that_is_written_to_reports_no_more_pulls() {
    let fleet = Fleet::of(0..3);
    fleet.publish();
    fleet.pull();
    assert!(klmcp_provenance::Replica::read(&fleet.replica.dir).is_some());
    fleet.replica.add("dev", &numbered([7]));
    assert!(klmcp_provenance::Replica::read(&fleet.replica.dir).is_none());
}
