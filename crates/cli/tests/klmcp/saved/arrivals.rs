//! Each command that brings mail also delivers it.

use std::fs;

use klmcp_testkit::watches::{take, watch_dir, zebras};
use klmcp_testkit::{Fleet, TestArchive, World, files, mail, numbered};

use super::{save, says};
use crate::support::{Binary, Syncing, Transfers};

#[test]
fn ingest_delivers_the_mail_as_it_came() {
    let archive = TestArchive::of(&zebras("old"));
    save(&archive, "z", "zebra");
    let new = mail("a").text("zebra\nFrom here on\n>From there");
    archive.shard("dev", 0).add(&[new.clone(), mail("b").text("horse")]);
    says(archive.run(&["ingest", archive.mirror.to_str().unwrap()]), 0, "watch z: 1 delivered");
    assert_eq!(files(&archive.scratch("z")).into_values().collect::<Vec<_>>(), [new.bytes()]);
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
    for (path, bytes) in files(&writer.scratch("storage")) {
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
