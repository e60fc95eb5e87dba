//! Git trees that `sync` keeps up to date.

use std::path::Path;

use klmcp_ingest::TreeSource;
use klmcp_ops::{add_tree, remove_tree, tree_sources};
use klmcp_testkit::{Reply, Repository, TestArchive, World, held, mail, time};

use crate::support::{Syncing, refused};

/// An upstream that serves `repository` at the returned URL, and an archive that follows no list.
fn serving(repository: &Repository) -> (World, String) {
    let world = World::new();
    let folder = world.archive.mirror.join("trees/git");
    std::fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(repository.path.join(".git"), folder.join("linux.git")).unwrap();
    let url = format!("{}/trees/git/linux.git", world.site.url.trim_end_matches('/'));
    (world, url)
}

fn add(archive: &TestArchive, source: impl AsRef<Path>) -> klmcp_ops::Result<()> {
    add_tree(&archive.dir, &TreeSource::new("linux", source.as_ref()), &archive.writer()).map(drop)
}

#[test]
fn a_patch_is_applied_once_sync_has_fetched_its_commit() {
    let repository = Repository::new();
    repository.write("a.c", "one\n").commit("start");
    let (world, url) = serving(&repository);
    let patch = mail("p").subject("[PATCH] lark: two").diff("a.c", &["-one", "+two"]);
    world.archive.add("dev", &[patch]);
    add(&world.archive, &url).unwrap();
    world.archive.check(&[("state:unanswered", "p")]);
    assert_eq!(tree_sources(&world.archive.dir).unwrap()["linux"], url);

    let commit = repository.write("a.c", "two\n").commit("lark: two");
    assert_eq!(world.try_sync(&world.options(&[])).unwrap().trees[0].added, 1);
    world.archive.check(&[("state:unanswered", ""), (&format!("applied:{commit}"), "p")]);
}

#[test]
fn nothing_new_downloads_nothing_and_a_removed_tree_is_not_asked_for() {
    let repository = Repository::new();
    repository.commit_each("a b");
    let (world, url) = serving(&repository);
    add(&world.archive, &url).unwrap();
    world.site.requests();
    assert_eq!(world.try_sync(&world.options(&[])).unwrap().to_string(), "nothing new");
    let requests = world.site.requests();
    assert!(requests.iter().all(|it| it.header("user-agent").unwrap().contains("klmcp/")));
    assert!(requests.iter().all(|it| !String::from_utf8_lossy(&it.body).contains("want ")));
    assert_eq!(requests.iter().filter(|it| it.path.contains("info/refs")).count(), 1);

    assert!(remove_tree(&world.archive.dir, "linux", &world.archive.writer()).unwrap());
    assert!(!world.archive.dir.root().join("mirror/trees/linux.git").exists());
    assert!(world.try_sync(&world.options(&[])).is_err(), "nothing is left to follow");
    assert_eq!(world.site.paths(), [""; 0]);
}

#[test]
fn a_busy_host_is_left_alone_for_as_long_as_it_asks() {
    let repository = Repository::new();
    repository.commit_each("a");
    let (world, url) = serving(&repository);
    add(&world.archive, &url).unwrap();
    world.site.answer("/", Reply::new(429, &["Retry-After: 86400"], ""));
    assert!(world.try_sync(&world.options(&[])).unwrap_err().contains("is busy"));

    world.site.behave();
    world.site.requests();
    assert!(world.try_sync(&world.options(&[])).unwrap_err().contains("at upstream's request"));
    refused(add(&world.archive, &url), "at upstream's request");
    assert_eq!(world.site.paths(), [""; 0]);
}

#[test]
fn a_tree_with_the_first_day_of_the_mail_goes_back_with_it_and_replies_say_where_trees_start() {
    let (repository, world) = (Repository::new(), World::new());
    repository.commit_each("a b c");
    world.shard("dev", 0, "m");
    let sync = |since: &str| {
        let mut options = world.options(&["dev"]);
        options.since = Some(since.parse().unwrap());
        world.try_sync(&options).unwrap();
        (held(&world.archive), world.archive.snapshot().trees_note().to_string())
    };
    sync("2025-01-03");
    for (name, since) in [("t", time("2025-01-03")), ("own", time("2025-01-03") - 1)] {
        let mut source = TreeSource::new(name, &repository.path);
        source.since = Some(since);
        add_tree(&world.archive.dir, &source, &world.archive.writer()).unwrap();
    }
    for (since, commits, named) in [
        ("2025-01-03", "t:c own:c", "t (lacks the commits before 2025-01-03),"),
        ("2025-01-02", "t:b t:c own:c", "t (lacks the commits before 2025-01-02),"),
        ("2025-02", "t:b t:c own:c", "t (lacks the commits before 2025-01-02),"),
        ("all", "t:a t:b t:c own:c", "trees t,"),
    ] {
        let (held, note) = sync(since);
        assert!(held == commits && note.contains(named), "{since}: {held}; {note}");
    }
}

#[test]
fn a_local_tree_is_followed_and_one_that_is_gone_is_named() {
    let (repository, world) = (Repository::new(), World::new());
    repository.commit_each("a");
    add(&world.archive, &repository.path).unwrap();
    repository.commit_each("b");
    world.try_sync(&world.options(&[])).unwrap();
    assert_eq!(held(&world.archive).matches(' ').count(), 1);
    let before = held(&world.archive);

    drop(repository);
    assert!(world.try_sync(&world.options(&[])).unwrap_err().contains("linux"));
    assert_eq!(held(&world.archive), before);
}

#[test]
fn a_url_that_could_hold_a_secret_or_run_a_program_is_refused() {
    let world = World::new();
    let with_secret = world.site.url.replace("://", "://ada:hunter2@") + "/linux.git";
    for url in [&with_secret, "ssh://127.0.0.1/linux.git", "git@127.0.0.1:linux.git"] {
        assert!(!refused(add(&world.archive, url), "https://").contains("hunter2"));
    }
    assert_eq!(world.site.paths(), [""; 0]);
}
