//! Which shards are fetched, and which clones are kept.

use std::fs;
use std::sync::{Arc, Mutex};

use klmcp_testkit::{MANIFEST, Reply, World, git, gzip, has_letter, letter, mails};

use crate::support::Syncing;

#[test]
fn a_long_list_is_never_on_disk_all_at_once() {
    let world = World::new();
    (0..7).for_each(|epoch| drop(world.shard("dev", epoch, &format!("m{epoch}"))));
    let clones: Vec<_> = (0..7).map(|epoch| world.clone_of("dev", epoch)).collect();
    let counts = Arc::new(Mutex::new(Vec::new()));
    let noted = Arc::clone(&counts);
    world.site.rule(move |request| {
        let on_disk = clones.iter().filter(|clone| clone.exists()).count();
        noted.lock().unwrap().extend(request.path.contains("/info/refs").then_some(on_disk));
        None
    });
    world.sync(&["dev"]);
    world.holds("m0 m1 m2 m3 m4 m5 m6");
    // The open epoch comes first, and its clone stays.
    assert_eq!(*counts.lock().unwrap(), [0, 1, 2, 1, 2, 3, 1]);
    assert_eq!(world.status()["sync"]["clones"], 1);
    world.check_nothing_new_costs_one_request();
}

#[test]
fn a_kept_epoch_is_fetched_into_and_pruned_after_a_purge() {
    let world = World::new();
    let mut closed = world.shard("dev", 0, "a b");
    world.shard("dev", 1, "c");
    world.sync_with(&["dev"], |options| options.keep_shards = true);
    let clone = world.clone_of("dev", 0);
    fs::write(clone.join("witness"), "").unwrap();

    closed.purge(&letter("a"));
    world.site.requests();
    world.sync_with(&[], |options| options.keep_shards = true);
    world.holds("b c");
    assert_eq!(world.site.paths(), [MANIFEST, "/dev/git/0.git"]);
    assert!(clone.join("witness").exists() && !has_letter(&clone, "a"));

    world.check_nothing_new_costs_one_request();
    assert!(!clone.exists());
}

#[test]
fn a_shard_whose_position_the_archive_has_lost_is_read_again() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.shard("dev", 1, "b");
    world.sync(&["dev"]);
    let mut writer = world.archive.dir.lock().unwrap();
    writer.pending().set_payload(&klmcp_store::Shards::default()).unwrap();
    writer.pending().files.clear();
    writer.commit().unwrap();
    drop(writer);
    assert_eq!(world.status()["sync"]["shards_behind"].as_array().unwrap().len(), 2);

    world.site.requests();
    world.sync(&[]);
    world.holds("a b");
    assert_eq!(world.site.paths(), [MANIFEST, "/dev/git/0.git"], "the open epoch is at hand");
    world.check_nothing_new_costs_one_request();
}

#[test]
fn a_closed_epoch_is_not_downloaded_for_a_change_outside_its_mail() {
    let world = World::new();
    let closed = world.shard("dev", 0, "a");
    world.shard("dev", 1, "b");
    world.sync(&["dev"]);
    git(&closed.path, &["update-ref", "refs/meta/origins", "master"]);
    world.site.requests();
    world.sync(&[]);
    let requests = world.site.requests();
    let bodies: Vec<_> = requests.iter().map(|one| String::from_utf8_lossy(&one.body)).collect();
    assert!(bodies.concat().contains("ls-refs") && !bodies.concat().contains("want "));
    world.check_nothing_new_costs_one_request();
}

#[test]
fn a_git_server_that_lags_behind_the_manifest_gets_one_more_fetch() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a");
    world.sync(&["dev"]);
    let ahead = gzip(r#"{"/dev/git/0.git": {"fingerprint": "with b"}}"#);
    world.site.answer(MANIFEST, Reply::new(200, &[], ahead));
    world.sync(&[]);
    dev.add(&mails("b"));
    world.sync(&[]);
    world.holds("a b");
    world.check_nothing_new_costs_one_request();
}
