//! The demo archive tells the stories that `fixtures/README.md` says it does.

use std::fs;
use std::path::Path;

use klmcp_ingest::Source;
use klmcp_testkit::series::{items, name};
use klmcp_testkit::{Client, Server, TestArchive, hit_names, run, time};
use serde_json::json;
use tempfile::TempDir;

use crate::support::{Binary, klmcp};

const ACTIVITY: &str = "lore_activity";

#[test]
fn the_demo_answers_with_no_archive_and_leaves_none() {
    let archive = TestArchive::new();
    let found = archive.run(&["search", "--demo", "b:\"use after free\" dfn:fs/larkfs/"]);
    assert!(found.status == 0 && found.stdout.contains("truncate-fix.devi@"), "{found:?}");
    assert!(!archive.dir.root().exists());
}

#[test]
fn its_clock_stands_still() {
    let recent = run(klmcp().args(["search", "--demo", "rt:30d", "--format", "json"])).json();
    assert_eq!(hit_names([&recent]), ["sendfile-stall.ada", "sendfile-stall.emeka"]);
    let all = Client::start(klmcp().args(["serve", "--demo"]))
        .call("lore_search", &json!({ "query": "z:1.." }));
    let notes = json!([TestArchive::demo().snapshot().trees_note().to_string()]);
    assert_eq!((&all["total"], &all["notes"]), (&json!(27), &notes));
}

#[test]
fn its_mail_is_sound_and_tells_its_stories() {
    let source = |list| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("demo/{list}.mbox"));
        Source::mbox(list, &fs::read(path).unwrap()[..]).unwrap()
    };
    let archive = TestArchive::new();
    let report = archive.writer().run(&["linux-fsdevel", "netdev", "stable"].map(source)).unwrap();
    assert_eq!((report.copies, report.messages, Vec::from_iter(report.defects)), (30, 27, vec![]));
    archive.check(&[
        (
            "changeid:20250113-extent-cache-*",
            "extent-cache-v1-0 extent-cache-v2-0 extent-cache-v3-0",
        ),
        ("dfn:Documentation/", "extent-cache-v3-0 extent-cache-v3-4"),
        ("dfb:WRITE_ONCE", "extent-cache-v2-2 extent-cache-v3-3"),
        ("is:reply reviewed-by:*", "review-v2-2.boris review-v3-0.chiara truncate-fix.ada"),
        ("is:bot larkfs_truncate", "kasan-truncate.fuzzbot"),
        (
            "fixes:917f9989ea4c closes:kasan-truncate.fuzzbot",
            "truncate-fix.devi truncate-fix.backport",
        ),
        ("patchid:fac930261b41", "truncate-fix.devi truncate-fix.backport"),
        ("ccfcb26f1ff1", "truncate-fix.applied truncate-fix.backport"),
        ("is:backport f:devi", "truncate-fix.backport"),
        ("l:netdev l:linux-fsdevel", "sendfile-stall.emeka sendfile-stall.ada"),
    ]);
}

#[test]
fn the_demo_says_who_touched_a_file_and_who_of_them_maintains_it() {
    let maintainers = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/MAINTAINERS");
    let mut client = Client::start(klmcp().args(["serve", "--demo", "--maintainers", maintainers]));
    let reply = client.call(ACTIVITY, &json!({ "file": "fs/larkfs/inode.c" }));
    let role = |address: &str| {
        &items(&reply["people"]).find(|one| one["address"] == address).unwrap()["role"]
    };
    let roles = ["chiara@example.org", "ada@example.org", "devi@example.org"].map(role);
    assert_eq!(roles, ["maintainer", "reviewer", "none"]);
    assert_eq!(name(&reply["series"][0]), "truncate-fix.devi");
}

#[test]
fn status_gives_the_age_of_the_newest_mail() {
    let temp = tempfile::TempDir::new().unwrap();
    let server = Server::http(klmcp().arg("serve").arg("--demo").env("TMPDIR", temp.path()));
    let status = server.ask("GET /status", &[]).json();
    let dates = status["lists"].as_array().unwrap().iter().map(|list| &list["newest"]);
    let newest = dates.map(|date| time(date.as_str().unwrap().trim_end_matches('Z'))).max();
    assert_eq!(status["lag_seconds"], time("2025-07-01") - newest.unwrap());
}

#[test]
fn a_signal_leaves_no_demo_archive_behind() {
    for start in [Server::in_session, Server::http] {
        for signal in ["INT", "TERM"] {
            let temp = TempDir::new().unwrap();
            let folders = || fs::read_dir(temp.path()).unwrap().count();
            let server = start(klmcp().args(["serve", "--demo"]).env("TMPDIR", temp.path()));
            assert_eq!(folders(), 1);
            server.signal(signal);
            server.finish();
            assert_eq!(folders(), 0);
        }
    }
}
