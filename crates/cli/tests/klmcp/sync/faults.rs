//! Broken shards, hung servers, kills, damage on disk and a second writer.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Stdio;

use super::support::{MANIFEST, Reply, World, files, git, isolated, mails, pipe, wait_until};
use crate::support::{klmcp, run};

#[test]
fn broken_shards_are_reported_and_the_others_go_on() {
    let world = World::new();
    world.shard("a-walled", 0, "a");
    let odd = world.shard("b-odd", 0, "b");
    world.shard("b-odd", 1, "b1");
    world.shard("c-good", 0, "c");
    let import = "commit refs/heads/master\ncommitter x <x@example.org> 1 +0000\ndata 0\n\
                  from refs/heads/master^0\ndeleteall\nM 100644 inline README\ndata 2\nhi\n";
    let mut importer = isolated("git");
    pipe(importer.env("GIT_DIR", &odd.path).arg("fast-import"), import.as_bytes());
    world.site.answer("/a-walled/", Reply::new(200, &["Content-Type: text/html"], "<p>A bot?\n"));

    let run = world.fails(&["*"], "klmcp: b-odd/git/0.git: ");
    assert!(run.stderr.contains("klmcp: a-walled/git/0.git: "), "{run:?}");
    world.holds("b b1 c");
    assert!(world.clone_of("b-odd", 0).exists(), "closed, but not read to its end");

    world.site.behave();
    world.site.requests();
    world.fails(&[], "klmcp: b-odd/git/0.git: ");
    assert_eq!(world.site.paths(), [MANIFEST, "/a-walled/git/0.git"]);
    world.holds("a b b1 c");
}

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
fn a_git_that_hangs_is_stopped_with_its_helpers() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.site.answer("/dev/", Reply::Silence);
    world.fails(&["dev", "--git-timeout", "1"], "git did not finish in 1 s");
    wait_until(|| world.site.waiting() == 0);
    assert!(files(&world.archive.dir.root().join("mirror/shards")).is_empty());
}

#[test]
fn a_second_sync_is_refused_and_a_killed_one_leaves_nothing_in_the_way() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.site.answer("/dev/", Reply::Silence);
    let mut first = world.command(&["dev"]).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| world.site.waiting() == 1);
    world.site.requests();
    world.fails(&["dev"], "another klmcp is syncing");
    assert_eq!(world.site.paths(), [""; 0]);

    first.kill().and_then(|()| first.wait()).unwrap();
    wait_until(|| world.site.waiting() == 0);
    assert!(!world.clone_of("dev", 0).exists());
    world.site.behave();
    world.sync(&[]);
    world.holds("a");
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
    world.sync(&["--forget", "dev"]);
    assert!(place.is_symlink() && files(&closed.path) == before);
}

#[test]
fn the_callers_git_settings_change_nothing() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a");
    let (decoy, config) = (world.scratch("decoy"), world.scratch(".gitconfig"));
    git(&decoy, &["init", "--bare"]);
    fs::write(&config, "[protocol]\nallow = never\n[url \"/nowhere/\"]\ninsteadOf = http:\n")
        .unwrap();
    let before = files(&decoy);
    for name in ["b", "c"] {
        dev.add(&mails(name));
        let mut sync = world.command(&["dev"]);
        sync.env("HOME", config.parent().unwrap()).env("GIT_CONFIG_GLOBAL", &config);
        sync.env("GIT_DIR", &decoy).env("GIT_OBJECT_DIRECTORY", decoy.join("objects"));
        assert_eq!(run(sync.env("GIT_NAMESPACE", "other")).status, 0);
    }
    world.holds("a b c");
    assert!(files(&decoy) == before);
}

#[test]
fn a_data_directory_may_be_given_by_a_relative_path() {
    let world = World::new();
    let mut dev = world.shard("dev", 0, "a");
    for name in ["b", "c"] {
        dev.add(&mails(name));
        let mut sync = klmcp();
        sync.args(["--data-dir", "data", "sync", "dev", "--upstream", &world.site.url]);
        assert_eq!(run(sync.current_dir(world.scratch(""))).status, 0);
    }
    world.holds("a b c");
}

#[test]
fn without_git_the_remedy_is_named() {
    let world = World::new();
    world.shard("dev", 0, "a");
    let run = run(world.command(&["dev"]).env("PATH", world.scratch("empty")));
    assert!(run.status == 2 && run.stderr.contains("install git"), "{run:?}");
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
        let verify = world.archive.run(&["verify"]);
        assert!(verify.status == 2 && verify.stderr.contains(complaint), "{verify:?}");
    }
    assert_eq!(world.site.paths(), [""; 0]);

    fs::remove_file(world.state_path()).unwrap();
    assert!(world.sync(&["dev"]).stdout.contains(" 0 mails read"));
    world.check_nothing_new_costs_one_request();
}
