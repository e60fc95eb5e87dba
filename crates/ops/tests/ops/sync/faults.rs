//! Bot walls, damage on disk and a second writer.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use klmcp_testkit::{MANIFEST, Reply, World, files, git, mails};

use crate::support::Syncing;

#[test]
fn a_bot_wall_before_git_is_named_and_costs_no_clone() {
    let world = World::new();
    let mut shard = world.shard("dev", 0, "a");
    let wall = Reply::new(200, &["Content-Type: text/html"], "<!doctype html><title>Bot?</title>");
    world.site.answer("/dev/", wall.clone());
    world.fails(&["dev"], "bot wall");
    world.site.behave();
    world.sync(&[]);

    shard.add(&mails("b"));
    let refs = git(&world.clone_of("dev", 0), &["for-each-ref"]);
    world.site.answer("/dev/", wall);
    world.fails(&[], "bot wall");
    assert_eq!(git(&world.clone_of("dev", 0), &["for-each-ref"]), refs);
    world.site.behave();
    world.sync(&[]);
    world.holds("a b");
}

#[test]
fn what_was_fetched_while_another_wrote_is_not_fetched_again() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.shard("dev", 1, "b");
    let writer = world.archive.dir.lock().unwrap();
    world.fails(&["dev"], "another klmcp is writing");
    drop(writer);
    world.site.requests();
    world.sync(&[]);
    assert_eq!(world.site.paths(), [MANIFEST]);
    world.holds("a b");
}

#[test]
fn the_litter_of_a_killed_git_is_swept_up() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a");
    world.sync(&["dev"]);
    let clone = world.clone_of("dev", 0);
    let litter = ["refs/heads/master.lock", "packed-refs.lock", "objects/pack/tmp_pack_x"];
    for name in litter.iter().chain(&["witness"]) {
        fs::write(clone.join(name), "").unwrap();
    }
    dev.add(&mails("b"));
    world.sync(&[]);
    world.holds("a b");
    assert!(clone.join("witness").exists() && !litter.iter().any(|name| clone.join(name).exists()));
}

#[test]
fn a_damaged_clone_is_made_anew() {
    fn overwrite(clone: &Path, ending: &str, change: fn(&mut Vec<u8>)) {
        for (path, mut bytes) in files(clone) {
            if path.to_str().unwrap().ends_with(ending) {
                change(&mut bytes);
                fs::remove_file(&path).and_then(|()| fs::write(&path, bytes)).unwrap();
            }
        }
    }
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a");
    world.sync(&["dev"]);
    let clone = world.clone_of("dev", 0);
    for (ending, name) in [(".pack", "b"), (".idx", "c"), ("HEAD", "d"), ("packed-refs", "e")] {
        overwrite(&clone, ending, |bytes| bytes.truncate(bytes.len().min(60) / 8));
        dev.add(&mails(name));
        world.sync(&[]);
        git(&clone, &["fsck"]);
    }
    world.holds("a b c d e");

    // No fetch meets this damage, only the ingest.
    dev.add(&mails("f"));
    let writer = world.archive.dir.lock().unwrap();
    world.fails(&[], "another klmcp is writing");
    drop(writer);
    let blob = git(&clone, &["rev-parse", "master:m"]);
    overwrite(&clone, &blob[2..40], |bytes| bytes.truncate(20));
    world.sync(&[]);
    world.holds("a b c d e f");
}

#[test]
fn a_repository_of_the_users_in_our_folder_is_left_alone() {
    let world = World::new();
    let closed = world.shard("dev", 0, "a");
    world.shard("dev", 1, "b");
    let place = world.clone_of("dev", 0);
    fs::create_dir_all(place.parent().unwrap()).unwrap();
    symlink(&closed.path, &place).unwrap();
    let before = files(&closed.path);
    world.fails(&["dev"], "was not cloned by klmcp");
    world.forget("dev").unwrap();
    assert!(place.is_symlink() && files(&closed.path) == before);
}

#[test]
fn a_damaged_or_newer_state_file_is_named_before_any_request() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.shard("dev", 1, "b");
    world.sync(&["dev"]);
    let state = fs::read_to_string(world.state_path()).unwrap();
    world.site.requests();
    for (content, complaint) in [
        (state.replace("\"format\": 1", "\"format\": 2"), "has format 2"),
        (state[..state.len() / 2].to_owned(), "state.json is damaged"),
    ] {
        fs::write(world.state_path(), content).unwrap();
        world.fails(&["dev"], complaint);
        let faults = klmcp_ops::verify(&world.archive.dir).unwrap().other_faults;
        assert!(faults.iter().any(|fault| fault.to_string().contains(complaint)), "{faults:?}");
    }
    assert_eq!(world.site.paths(), [""; 0]);

    fs::remove_file(world.state_path()).unwrap();
    assert!(world.sync(&["dev"]).to_string().contains(" 0 mails read"));
    world.check_nothing_new_costs_one_request();
}
