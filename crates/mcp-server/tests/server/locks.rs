//! A server that is held to a lock file.

use std::fs;

use klmcp_provenance::Inventory;
use klmcp_testkit::{Client, Response, Run, Server, TestArchive, numbered, search_request};
use serde_json::json;

use crate::support::Binary;

#[track_caller]
fn refused(run: Run, complaint: &str) {
    assert!(run.status == 2 && run.stderr.contains(complaint), "{complaint}: {run:?}");
}

#[test]
fn a_server_warns_or_refuses_when_drift_arises_while_it_runs() {
    let archive = TestArchive::of(&numbered(0..2));
    let lock = archive.scratch("klmcp.lock").display().to_string();
    fs::write(&lock, Inventory::of(&archive.snapshot()).unwrap().to_json().unwrap()).unwrap();
    let query = json!({ "query": "common rt:all" });
    let mut strict = Client::start(archive.command().args(["--lock", &lock, "--strict"]));
    let mut lenient = Server::http(archive.command().env("KLMCP_LOCK", &lock));
    let ask =
        |server: &Server| Response::read(server.post(&search_request(1, "common rt:all"))).json();
    strict.call("lore_search", &query);
    assert!(!ask(&lenient).to_string().contains("drifted"));

    // As many messages as before, so only the digest tells.
    archive.redact("m001");
    archive.add("dev", &numbered(2..3));
    assert!(strict.refusal("lore_search", &query, "drift").contains("not the same ones"));
    let coverage = strict.request("resources/read", json!({ "uri": "blind-spots://coverage" }));
    assert!(coverage["error"].to_string().contains("drifted"), "{coverage}");
    let result = ask(&lenient)["result"].take();
    for text in [&result["structuredContent"]["notes"][0], &result["content"][0]["text"]] {
        assert!(text.as_str().unwrap().contains("drifted from its lock file (list dev"), "{text}");
    }
    lenient.await_log("drifted from its lock file");
    refused(archive.run(&["--lock", &lock, "--strict"]), "has drifted");
    refused(archive.run(&["--strict"]), "--strict needs --lock");
}
