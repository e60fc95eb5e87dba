//! What a pull replaces and repairs, and what a replica reports.

use std::time::{Duration, Instant};

use klmcp_datadir::Tier;
use klmcp_testkit::tiers::{self, flip, section};
use klmcp_testkit::{Fleet, Response, Server, TestArchive, files, numbered, search_request};
use serde_json::json;
use tempfile::TempDir;

use crate::support::{Binary, Transfers, done, refused};

/// Waits for a server to get round to something. The limit only keeps a failure from hanging.
#[track_caller]
fn eventually(mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn a_pull_replaces_only_a_replica_of_its_source_unless_told_to() {
    let (fleet, other) = (Fleet::of(0..2), Fleet::of(5..6));
    fleet.publish(&[]);
    other.publish(&[]);
    other.pull(&[]);
    let own = TestArchive::of(&numbered(9..10));
    for (archive, what) in [(&own, "written here"), (&other.replica, "a replica of")] {
        let before = files(archive.dir.root());
        refused(archive.run(&["pull", fleet.url()]), what);
        refused(archive.run(&["pull", "--watch", fleet.url()]), what);
        let mut after = files(archive.dir.root());
        after.retain(|path, _| before.contains_key(path) || !path.ends_with("snapshot.lock"));
        assert!(before == after);
        done(archive.run(&["pull", "--replace", fleet.url()]));
        archive.check(&[("common", "m000 m001")]);
    }
}

#[test]
fn a_replica_is_repaired_by_a_pull_while_it_is_served_on_stdio() {
    let fleet = Fleet::of(0..3);
    fleet.publish(&[]);
    fleet.pull(&[]);
    let path = &tiers::files(&fleet.replica, Tier::Store, "mail")[0];
    flip(path, section(path, "data").start + 20);
    let mut client = fleet.replica.serve();
    // A count reads no mail, so only the scrub can make it fail.
    let call = json!({ "name": "lore_count", "arguments": { "query": "rt:all" } });
    let mut ask = || client.request("tools/call", call.clone())["result"].take();
    eventually(|| ask()["isError"] == true);
    assert!(ask()["content"][0]["text"].as_str().unwrap().contains("`klmcp pull --replace`"));
    fleet.pull(&["--replace"]);
    eventually(|| ask()["structuredContent"]["total"] == 3);
    assert!(fleet.replica.dir.verify().unwrap().faults.is_empty());
}

#[test]
fn metrics_time_each_tier_and_have_all_that_the_alerts_use() {
    let (archive, storage) = (TestArchive::new(), TempDir::new().unwrap());
    let url = storage.path().to_str().unwrap();
    assert_eq!(TestArchive::of(&numbered(0..2)).run(&["publish", url]).status, 0);
    assert_eq!(archive.run(&["pull", url]).status, 0);
    let server = Server::http(archive.command().arg("serve").env("KLMCP_MAX_BODY", "200"));
    for query in ["f:ada", "common", "s:x", "common /kfree/", "from:ada"] {
        Response::read(server.post(&search_request(1, query)));
    }
    Response::read(server.post(&search_request(1, &"x".repeat(200))));
    let text = server.ask("GET /metrics", &[]).body;
    for (tier, count) in [("metadata", 1), ("bm25", 2), ("trigram", 1)] {
        let line = format!("klmcp_tier_duration_seconds_count{{tier=\"{tier}\"}} {count}\n");
        assert!(text.contains(&line), "{line} in {text}");
    }
    let alerts = include_str!("../../../../../deploy/prometheus/alerts.yml");
    let words = alerts.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let names: Vec<&str> = words.filter(|word| word.starts_with("klmcp_")).collect();
    assert!(names.contains(&"klmcp_lag_seconds"));
    for name in names {
        assert!(text.lines().any(|line| line.split([' ', '{']).next() == Some(name)), "{name}");
    }
}
