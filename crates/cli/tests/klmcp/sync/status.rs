//! `klmcp status`.

use klmcp_testkit::{Reply, TestArchive, World, letter, numbered, time};
use serde_json::json;

use crate::support::{Binary, Syncing};

#[test]
fn it_tells_what_is_held_and_what_is_behind_without_a_request() {
    let world = World::new();
    world.shard("dev", 0, "a both").add(&[letter("late").at(time("2025-04-02"))]);
    world.shard("mm", 0, "both");
    world.shard("broken", 0, "x");
    world.sync(&["dev", "mm"]);
    world.site.answer("/broken/", Reply::new(500, &[], ""));
    world.fails(&["broken"], "HTTP 500");
    world.site.requests();

    let status = world.status();
    assert_eq!([&status["messages"], &status["segments"]], [3, 1]);
    assert_eq!(status["lists"][0]["newest"], "2025-04-02T00:00:00Z");
    assert_eq!(status["reindex_advised"], false);
    for pointer in ["/lag_seconds", "/bytes/store", "/bytes/bm25", "/sync/clone_bytes"] {
        assert!(status.pointer(pointer).unwrap().as_u64().unwrap() > 0, "{pointer}");
    }
    let sync = &status["sync"];
    assert_eq!(sync["shards_behind"][0]["shard"], "broken/git/0.git");
    assert!(sync["last_success"].as_str().unwrap() <= sync["last_error"]["time"].as_str().unwrap());

    let text = world.archive.run(&["status"]).stdout;
    for part in [
        "messages      3\n",
        "following     broken dev mm\n",
        "shards behind 1\n  broken/git/0.git: ",
        "HTTP 500",
        "\ndev            3  2025-03-01  2025-04-02\n",
    ] {
        assert!(text.contains(part), "{part}: {text}");
    }
    assert_eq!(world.site.paths(), [""; 0]);

    world.site.behave();
    world.sync(&[]);
    let sync = &world.status()["sync"];
    assert_eq!([&sync["last_error"], &sync["shards_behind"]], [&json!(null), &json!([])]);
}

#[test]
fn it_needs_an_archive_or_a_sync_but_not_both() {
    let world = World::new();
    let nothing = world.archive.run(&["status"]);
    assert!(nothing.status == 2 && nothing.stderr.contains("no archive"), "{nothing:?}");

    world.site.answer("/", Reply::new(500, &[], ""));
    world.fails(&["dev"], "HTTP 500");
    let status = world.status();
    assert_eq!(status["messages"], 0);
    assert!(status["sync"]["last_error"]["message"].as_str().unwrap().contains("HTTP 500"));

    let unsynced = TestArchive::of(&numbered(0..2));
    let status = unsynced.run(&["status", "--format", "json"]).json();
    assert_eq!([&status["messages"], &status["sync"]], [&json!(2), &json!(null)]);
    assert!(!unsynced.dir.root().join("mirror").exists());
}

#[test]
fn it_advises_a_reindex_after_a_parser_fix() {
    let archive = TestArchive::of(&numbered(0..1));
    let mut writer = archive.dir.lock().unwrap();
    writer.pending().extraction_version = 0;
    writer.commit().unwrap();
    assert!(archive.run(&["status"]).stdout.contains("run `klmcp reindex`"));
}
