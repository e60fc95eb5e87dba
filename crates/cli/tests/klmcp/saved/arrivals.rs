//! Each way in which mail comes, or seems to come again.

use std::fs;

use super::{beside, deliver, save, says, take, watch, watch_dir, zebras};
use crate::snapshots::Fleet;
use crate::support::{TestArchive, mail, numbered, time};
use crate::sync::support::{World, files};

#[test]
fn ingest_delivers_the_mail_as_it_came() {
    let archive = TestArchive::of(&zebras("old"));
    save(&archive, "z", "zebra");
    let new = mail("a").text("zebra\nFrom here on\n>From there");
    archive.shard("dev", 0).add(&[new.clone(), mail("b").text("horse")]);
    says(archive.run(&["ingest", archive.mirror.to_str().unwrap()]), 0, "watch z: 1 delivered");
    assert_eq!(files(&beside(&archive, "z")).into_values().collect::<Vec<_>>(), [new.bytes()]);
}

#[test]
fn so_does_sync() {
    let world = World::new();
    let mut dev = world.archive.shard("dev", 0);
    dev.add(&zebras("old"));
    world.sync(&["dev"]);
    save(&world.archive, "z", "zebra");
    dev.add(&zebras("a b"));
    says(world.sync(&[]), 0, "watch z: 2 delivered");
    assert_eq!(take(&world.archive, "z"), "a b");
    assert!(!world.sync(&[]).stderr.contains("watch"));
    assert_eq!(take(&world.archive, "z"), "");
}

#[test]
fn so_does_pull_and_no_watch_travels() {
    let fleet = Fleet::of(0..2);
    let Fleet { writer, replica, .. } = &fleet;
    save(writer, "theirs", "common OR private_word");
    fleet.publish(&[]);
    fleet.pull(&[]);
    assert!(!watch_dir(replica).exists());
    for (path, bytes) in files(&beside(writer, "storage")) {
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains("private_word") && !text.starts_with("KLMCKEYS"), "{path:?}");
    }

    save(replica, "ours", "common");
    writer.add("dev", &numbered(2..3));
    fleet.publish(&[]);
    fleet.pull(&[]);
    assert_eq!(take(replica, "ours"), "m002");

    // An archive that was built anew gives every mail another id.
    fs::remove_dir_all(writer.dir.root()).unwrap();
    writer.add("dev", &numbered((0..4).rev()));
    fleet.publish(&["--replace"]);
    fleet.pull(&["--replace"]);
    assert_eq!(take(replica, "ours"), "m003");
}

#[test]
fn no_copy_merge_or_reindex_brings_a_mail_again() {
    let archive = TestArchive::of(&zebras("old"));
    save(&archive, "z", "zebra");
    let brings = |expected: &str| {
        deliver(&archive, "2025-07-01");
        assert_eq!(take(&archive, "z"), expected);
    };
    let [a, b] = zebras("a b").try_into().unwrap();
    archive.add("relay", &[a.clone().relayed_by("relay")]);
    archive.add("dev", std::slice::from_ref(&b));
    archive.add("mm", std::slice::from_ref(&b));
    brings("a b");
    archive.add("dev", &[a]);
    archive.add("net", &zebras("old b"));
    brings("");
    archive.writer().compact().unwrap();
    brings("");
    archive.writer().reindex().unwrap();
    brings("");

    // Nor do they hide one that has not been looked at.
    archive.add("dev", &zebras("c"));
    archive.writer().compact().unwrap();
    brings("c");
    archive.add("dev", &zebras("d"));
    archive.writer().reindex().unwrap();
    brings("d");
    archive.add("dev", &[mail("late").at(time("1999-01-01")).text("zebra")]);
    brings("late");
    archive.add("dev", &[mail("late").text("another zebra with that id")]);
    brings("late");
}

#[test]
fn mail_that_is_taken_down_before_its_turn_is_not_delivered() {
    let archive = TestArchive::new();
    let mut dev = archive.shard("dev", 0);
    dev.add(&zebras("queued removed kept"));
    archive.ingest();
    says(watch(&archive, &["add", "z", "zebra", "--maildir", "z", "--existing"]), 0, "deliver: 3");
    dev.add(&zebras("unseen")).remove(&zebras("removed")[0]);
    archive.ingest();
    for id in ["queued@example.org", "unseen@example.org"] {
        says(archive.run(&["redact", id]), 0, "taken down");
    }
    says(watch(&archive, &["run"]), 0, "watch z: 1 delivered\n");
    assert_eq!(take(&archive, "z"), "kept");

    dev.add(&zebras("removed queued"));
    archive.ingest();
    deliver(&archive, "2025-07-01");
    assert_eq!(take(&archive, "z"), "removed");
}
