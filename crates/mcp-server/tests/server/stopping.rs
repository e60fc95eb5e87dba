//! How calls and servers end early: cancellation, disconnects, the end of input, and signals.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use klmcp_testkit::{Response, Server, TestArchive, numbered, run, search_request};
use serde_json::{Value, json};

use crate::support::Binary;

/// A call that is in flight for as long as the test likes: its generation file is a FIFO.
struct Stalled {
    fifo: File,
    path: PathBuf,
    generation: Vec<u8>,
}

impl Stalled {
    /// Returns once the call that `start` makes is waiting.
    fn call<T>(archive: &TestArchive, start: impl FnOnce() -> T) -> (Self, T) {
        let path = archive.dir.root().join("generation.json");
        let generation = fs::read(&path).unwrap();
        fs::remove_file(&path).unwrap();
        assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
        let started = start();
        (Self { fifo: File::options().write(true).open(&path).unwrap(), path, generation }, started)
    }

    fn release(mut self) {
        // A reader opens the generation again if it changed meanwhile.
        klmcp_datadir::replace_file(&self.path, &self.generation).unwrap();
        self.fifo.write_all(&self.generation).unwrap();
    }
}

fn ids(replies: &[Value]) -> Value {
    replies.iter().map(|reply| reply["id"].clone()).collect()
}

#[test]
fn a_request_before_the_end_of_input_is_answered() {
    let archive = TestArchive::of(&numbered(0..2));
    let mut server = Server::in_session(&mut archive.command());
    let (call, ()) = Stalled::call(&archive, || {
        server.write(&search_request(2, "rt:all"));
        server.close_input();
    });
    call.release();
    let replies = server.finish();
    assert_eq!(ids(&replies), json!([0, 1, 2]));
    assert_eq!(replies[2]["result"]["structuredContent"]["total"], 2);
}

#[test]
fn the_last_request_needs_no_newline() {
    let archive = TestArchive::new();
    let input = tempfile::NamedTempFile::new().unwrap();
    fs::write(&input, r#"{"jsonrpc":"2.0","id":7,"method":"ping"}"#).unwrap();
    let served = run(archive.command().stdin(input.reopen().unwrap()));
    assert_eq!((served.status, &served.json()["id"]), (0, &json!(7)));
}

#[test]
fn a_notification_cancels_a_call() {
    let archive = TestArchive::of(&numbered(0..2));
    let mut server = Server::in_session(&mut archive.command());
    let _call = Stalled::call(&archive, || server.write(&search_request(2, "rt:all")));
    let method = "notifications/cancelled";
    server.write(&json!({ "jsonrpc": "2.0", "method": method, "params": { "requestId": 2 } }));
    assert!(server.await_log("lore_search: ").starts_with("cancelled"));
    server.close_input();
    assert_eq!(ids(&server.finish()), json!([0, 1]));
}

#[test]
fn a_disconnect_cancels_a_call() {
    let archive = TestArchive::of(&numbered(0..2));
    let mut server = Server::http(&mut archive.command());
    let (_call, connection) = Stalled::call(&archive, || server.post(&search_request(1, "rt:all")));
    drop(connection);
    assert!(server.await_log("lore_search: ").starts_with("cancelled"));
}

#[test]
fn a_signal_lets_an_http_call_finish() {
    let archive = TestArchive::of(&numbered(0..2));
    let mut server = Server::http(&mut archive.command());
    let (call, connection) = Stalled::call(&archive, || server.post(&search_request(1, "rt:all")));
    server.signal("TERM");
    server.await_log("stopping once");
    call.release();
    assert_eq!(Response::read(connection).json()["result"]["structuredContent"]["total"], 2);
    assert!(server.finish().is_empty());
}

#[test]
fn a_second_signal_does_not_wait() {
    let archive = TestArchive::of(&numbered(0..2));
    let mut server = Server::http(&mut archive.command());
    let _call = Stalled::call(&archive, || server.post(&search_request(1, "rt:all")));
    server.signal("INT");
    server.await_log("stopping once");
    server.signal("INT");
    server.finish();
}
