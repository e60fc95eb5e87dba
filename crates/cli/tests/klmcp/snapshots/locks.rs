//! Lock files, and drift from them.

use std::fs;

use serde_json::{Value, json};

use super::{Fleet, done, refused};
use crate::support::{Client, Response, Server, TestArchive, numbered, search_request};

fn drift(archive: &TestArchive, lock: &str) -> String {
    let warned = archive.run(&["lock", "verify", lock]);
    assert!(warned.stderr.contains("warning: the archive has drifted"), "{warned:?}");
    refused(archive.run(&["lock", "verify", "--strict", lock]), "has drifted");
    done(warned)
}

#[test]
fn compact_reindex_and_a_replica_are_no_drift() {
    let fleet = Fleet::of(0..3);
    let mails = numbered(3..6);
    fleet.writer.shard("net", 0).add(&mails[..2]).remove(&mails[0]);
    fleet.writer.shard("emptied", 0).add(&mails[2..]).remove(&mails[2]);
    fleet.writer.ingest();
    done(fleet.writer.run(&["redact", "m001@example.org"]));
    let lock = fleet.freeze();
    for job in ["status", "compact", "reindex"] {
        done(fleet.writer.run(&[job]));
        fleet.publish(&[]);
        fleet.pull(&[]);
        for archive in [&fleet.writer, &fleet.replica] {
            let said = done(archive.run(&["lock", "verify", "--strict", &lock]));
            assert!(said.starts_with("no drift: 3 messages, digest "), "{said}");
        }
    }
}

#[test]
fn drift_is_said_in_words() {
    let fleet = Fleet::of(0..3);
    let lock = fleet.freeze();
    done(fleet.writer.run(&["redact", "m001@example.org"]));
    let fewer = "the number of messages is 2, not 3\nlist dev has 2 messages, not 3 messages\n";
    assert_eq!(drift(&fleet.writer, &lock), fewer);
    fleet.writer.add("dev", &numbered(3..4));
    assert_eq!(
        drift(&fleet.writer, &lock),
        "list dev has as many messages, but not the same ones\n"
    );

    let lock = fleet.freeze();
    fleet.writer.shard("net", 0).add(&numbered(0..1));
    fleet.writer.ingest();
    let said = drift(&fleet.writer, &lock);
    assert!(said.starts_with("list net is new, with 1 message\nshard net/0 is new"), "{said}");

    let lock = fleet.freeze();
    let mut file: Value = serde_json::from_slice(&fs::read(&lock).unwrap()).unwrap();
    file["extraction_version"] = json!(0);
    fs::write(&lock, format!("\u{feff}{file:#}").replace('\n', "\r\n")).unwrap();
    assert!(drift(&fleet.writer, &lock).starts_with("the extraction version is "));
    for (field, value, complaint) in
        [("digest", json!("0"), "no sound lock file"), ("format", json!(2), "upgrade klmcp")]
    {
        file[field] = value;
        fs::write(&lock, file.to_string()).unwrap();
        refused(fleet.writer.run(&["lock", "verify", &lock]), complaint);
        refused(fleet.writer.run(&["serve", "--lock", &lock]), complaint);
    }
}

#[test]
fn a_server_warns_or_refuses_when_drift_arises_while_it_runs() {
    let fleet = Fleet::of(0..2);
    let (lock, query) = (fleet.freeze(), json!({ "query": "common rt:all" }));
    let mut strict =
        Client::start(fleet.writer.command().args(["serve", "--lock", &lock, "--strict"]));
    let mut lenient = Server::http(fleet.writer.command().env("KLMCP_LOCK", &lock));
    let ask =
        |server: &Server| Response::read(server.post(&search_request(1, "common rt:all"))).json();
    strict.call("lore_search", &query);
    assert!(!ask(&lenient).to_string().contains("drifted"));

    // As many messages as before, so only the digest tells.
    done(fleet.writer.run(&["redact", "m001@example.org"]));
    fleet.writer.add("dev", &numbered(2..3));
    assert!(strict.refusal("lore_search", &query, "drift").contains("not the same ones"));
    let result = ask(&lenient)["result"].take();
    for text in [&result["structuredContent"]["notes"][0], &result["content"][0]["text"]] {
        assert!(text.as_str().unwrap().contains("drifted from its lock file (list dev"), "{text}");
    }
    lenient.await_log("drifted from its lock file");
    refused(fleet.writer.run(&["serve", "--lock", &lock, "--strict"]), "has drifted");
    refused(fleet.writer.run(&["serve", "--strict"]), "--strict needs --lock");
}
