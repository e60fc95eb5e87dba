//! A running server beside a writer.

use std::sync::atomic::{AtomicU64, Ordering};

use klmcp_testkit::tiers::patches;
use klmcp_testkit::{Response, Server, TestArchive, hit_names, search_request};
use serde_json::{Value, json};

use crate::support::Binary;

const ROUNDS: u64 = 12;

#[test]
fn every_reply_is_of_one_generation_and_none_is_older_than_the_last_commit() {
    let archive = TestArchive::of(&patches(0..2));
    let server = Server::http(&mut archive.command());
    let usual_notes = json!([archive.snapshot().trees_note().to_string()]);
    let committed = AtomicU64::new(2);
    let search = |query: &str| -> Value {
        let mut reply = Response::read(server.post(&search_request(1, query))).json();
        assert_ne!(reply["result"]["isError"], true, "{reply}");
        reply["result"]["structuredContent"].take()
    };
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for round in 1..ROUNDS as i64 {
                archive.add("dev", &patches([2 * round, 2 * round + 1]));
                committed.fetch_add(2, Ordering::SeqCst);
                match round % 4 {
                    1 => drop(archive.writer().compact().unwrap()),
                    // Small segments, so that a reindex shown half done would be caught.
                    3 => drop(archive.writer().segment_copies(3).reindex().unwrap()),
                    _ => {}
                }
            }
        });
        while !writer.is_finished() {
            let least = committed.load(Ordering::SeqCst);
            let all = search("rt:all common dfb:code dfn:a.c");
            let total = all["total"].as_u64().unwrap();
            assert!(total >= least && total.is_multiple_of(2), "{total} after {least}");
            assert_eq!(all["notes"], usual_notes);
            let mut names = hit_names([&all]);
            names.dedup();
            assert_eq!(names.len() as u64, total.min(20));
            // Mail that one tier has and another lacks.
            assert_eq!(search("rt:all NOT (common dfb:code dfn:a.c)")["hits"], json!([]));
        }
    });
    assert_eq!(search("rt:all")["total"], 2 * ROUNDS);
}
