//! Files that are damaged under a running server.

use std::time::{Duration, Instant};

use klmcp_datadir::Tier;
use klmcp_testkit::tiers::{files, flip, patches, truncate};
use klmcp_testkit::{Response, Server, TestArchive, numbered, search_request};
use serde_json::json;

use crate::support::Binary;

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
fn a_file_cut_short_under_a_server_is_an_error_without_a_local_path() {
    let archive = TestArchive::of(&numbered(0..300));
    let server = Server::http(&mut archive.command());
    let ask = || Response::read(server.post(&search_request(1, "rt:all common"))).json();
    assert_eq!(ask()["result"]["structuredContent"]["total"], 300);
    truncate(&files(&archive, Tier::Metadata, "meta")[0]);
    let text = ask()["result"]["content"][0]["text"].to_string();
    assert!(text.contains("bad_archive: DATA_DIR/metadata/"), "{text}");
    archive.writer().reindex().unwrap();
    assert_eq!(ask()["result"]["structuredContent"]["total"], 300);
}

#[test]
fn a_server_reports_damage_that_no_call_has_met_and_recovers_after_a_reindex() {
    let archive = TestArchive::of(&patches(0..3));
    let server = Server::http(&mut archive.command());
    let ask = || Response::read(server.post(&search_request(1, "rt:all"))).json()["result"].take();
    let codes = || ["GET /status", "GET /readyz"].map(|route| server.ask(route, &[]).status);
    let has_metric = |line: &str| server.ask("GET /metrics", &[]).body.lines().any(|it| it == line);
    eventually(|| has_metric("klmcp_unscrubbed_files 0"));
    assert_eq!(codes(), [200; 2]);

    for (tier, extension) in [(Tier::Trigram, "tri"), (Tier::Metadata, "parquet")] {
        flip(&files(&archive, tier, extension)[0], 30);
        eventually(|| has_metric("klmcp_damaged_files 1"));
        assert_eq!(codes(), [503; 2]);
        let reply = ask();
        let text = reply["content"][0]["text"].as_str().unwrap();
        if extension == "tri" {
            assert!(text.starts_with("bad_archive: DATA_DIR/trigram/"), "{text}");
        } else {
            assert_eq!(reply["structuredContent"]["total"], 3);
            assert!(text.contains("has a damaged file"), "{text}");
        }

        archive.writer().reindex().unwrap();
        let reply = &ask()["structuredContent"];
        let notes = json!([archive.snapshot().trees_note().to_string()]);
        assert_eq!((&reply["total"], &reply["notes"], codes()), (&json!(3), &notes, [200; 2]));
        eventually(|| {
            has_metric("klmcp_damaged_files 0") && has_metric("klmcp_unscrubbed_files 0")
        });
    }
}
