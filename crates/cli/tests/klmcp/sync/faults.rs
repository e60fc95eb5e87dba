//! Broken shards, hung servers, kills, and the surroundings of the command.

use std::fs;
use std::process::Stdio;

use klmcp_testkit::{
    MANIFEST, Reply, World, files, git, gzip, isolated, mails, pipe, run, wait_until,
};
use serde_json::{Value, json};

use crate::support::{Syncing, klmcp};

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
fn odd_paths_are_reported_and_never_fetched() {
    let world = World::new();
    world.shard("dev", 0, "a");
    let odd = [
        "/../git/0.git",
        "/dev/../../../../escape/git/0.git",
        "//escape/git/0.git",
        "/--upload-pack=x/git/0.git",
        "/%2e%2e/git/0.git",
        "/a\u{1b}[2J\nb/git/0.git",
    ];
    let paths = odd.iter().chain(&["/dev/git/0.git", "/old-inbox"]);
    let manifest: Value = paths.map(|path| (*path, json!({ "fingerprint": "1" }))).collect();
    world.site.answer(MANIFEST, Reply::new(200, &[], gzip(manifest.to_string())));

    let run = world.fails(&["*"], "unsafe path `/../git/0.git`");
    assert_eq!(run.stderr.matches("unsafe path").count(), odd.len());
    assert!(run.stderr.contains(r"/a\u{1b}[2J\nb/") && !run.stderr.contains('\u{1b}'), "{run:?}");
    assert_eq!(world.site.paths(), [MANIFEST, "/dev/git/0.git"]);
    assert!(!format!("{:?}", files(&world.scratch("")).keys()).contains("escape"));
    world.holds("a");
    world.fails(&["old-inbox"], "no public-inbox v2 list");
}

#[test]
fn git_timeout_ends_a_sync_that_hangs() {
    let world = World::new();
    world.shard("dev", 0, "a");
    world.site.answer("/dev/", Reply::Silence);
    world.fails(&["dev", "--git-timeout", "1"], "git did not finish in 1 s");
}
