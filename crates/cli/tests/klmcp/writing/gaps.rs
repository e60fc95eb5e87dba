//! What the commands say of shards that lack objects.

use std::fs;

use klmcp_testkit::{Shard, TestArchive, mail};
use serde_json::json;

use crate::support::Binary;

/// `a` to `e`, of which `d` is removed in the last commit.
fn upstream(archive: &TestArchive) -> Shard {
    let mut shard = archive.shard("dev", 0);
    shard.add(&["a", "b", "c", "d", "e"].map(mail)).remove(&mail("d"));
    shard
}

#[test]
fn a_gap_shows_in_the_report_the_status_the_coverage_and_each_search() {
    let archive = TestArchive::new();
    let shard = upstream(&archive);
    let missing = shard.without("master~4:m");
    let mut client = archive.serve();
    let mut views = || {
        let ingest = archive.run(&["ingest", archive.mirror.to_str().unwrap()]);
        assert_eq!(ingest.status, 0, "{ingest:?}");
        let coverage = client.request("resources/read", json!({ "uri": "blind-spots://coverage" }));
        let search = archive.run(&["search", "rt:all"]).stderr;
        [ingest.stdout, archive.run(&["status"]).stdout, coverage.to_string(), search]
    };
    for view in views() {
        assert!(view.contains("epoch 0 of dev lacks 1 mail that could not be read"), "{view}");
    }
    let status = archive.run(&["status", "--format", "json"]).json();
    assert_eq!(status["gaps"][0]["listed"][0]["cause"], "unreadable");
    drop(missing);
    assert!(views().iter().all(|view| !view.contains("of dev lacks")));
}

#[test]
fn what_stops_a_shard_or_a_tree_is_said_in_words() {
    let archive = TestArchive::new();
    let shard = upstream(&archive);
    let path = shard.path.to_str().unwrap();
    let check = || {
        for command in [&["ingest", path][..], &["tree", "add", "t", path]] {
            let run = archive.run(command);
            assert_eq!(run.status, 2, "{run:?}");
            let said = run.stderr.replace(path, "");
            assert!(!said.contains(['{', '[', '=']) && !said.contains(".rs"), "{said}");
        }
    };
    let missing = shard.without("master");
    check();
    drop(missing);
    for file in ["refs/heads/master", "config", "HEAD"] {
        fs::write(shard.path.join(file), "!?\n").unwrap();
        check();
    }
}
