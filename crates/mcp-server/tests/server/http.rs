//! The routes of `--http`, and who may use them.

use klmcp_testkit::{Response, Server, TestArchive, numbered, run, search_request};
use serde_json::json;

use crate::support::Binary;

const ROUTES: [&str; 4] = ["POST /mcp", "GET /status", "GET /metrics", "GET /other"];

#[test]
fn a_call_needs_no_session_and_is_answered_in_json() {
    let archive = TestArchive::of(&numbered(0..2));
    let server = Server::http(&mut archive.command());
    assert!(server.address.starts_with("127.0.0.1:"));
    let response = Response::read(server.post(&search_request(1, "rt:all")));
    assert_eq!(response.json()["result"]["structuredContent"]["total"], 2);
    assert!(!response.head.contains("mcp-session-id"));
    assert_eq!(server.ask("GET /mcp", &[]).status, 405);
}

#[test]
fn every_route_checks_host_and_origin_and_a_blank_list_allows_nothing() {
    let archive = TestArchive::new();
    let blank = [("KLMCP_ALLOWED_HOST", ""), ("KLMCP_ALLOWED_ORIGIN", " ,")];
    let server = Server::http(archive.command().envs(blank));
    for route in ROUTES {
        assert_ne!(server.ask(route, &[]).status, 403);
        for (header, remedy) in [
            ("Host: lore.example.org", "--allowed-host"),
            ("Origin: https://app.example.org", "--allowed-origin"),
        ] {
            let response = server.ask(route, &[header]);
            assert!(response.status == 403 && response.body.contains(remedy), "{response:?}");
        }
    }
}

#[test]
fn named_hosts_and_origins_are_let_in() {
    let archive = TestArchive::new();
    let server = Server::http(archive.command().envs([
        ("KLMCP_ALLOWED_HOST", "one.example.org, lore.example.org"),
        ("KLMCP_ALLOWED_ORIGIN", "https://app.example.org"),
    ]));
    let page = ["Host: lore.example.org", "Origin: https://app.example.org"];
    let cors = "access-control-allow-origin: https://app.example.org";
    let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" }).to_string();
    let response = Response::read(server.send("POST /mcp", &page, &ping));
    assert!(response.status == 200 && response.head.contains(cors), "{response:?}");

    let asked = [page[0], page[1], "Access-Control-Request-Headers: mcp-method"];
    let Response { status, head, .. } = server.ask("OPTIONS /mcp", &asked);
    assert!(status == 204 && head.contains(cors) && head.contains("allow-headers: mcp-method"));
    assert_eq!(server.ask("GET /status", &[]).status, 200);
    assert_eq!(server.ask("GET /status", &["Host: two.example.org"]).status, 403);
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let archive = TestArchive::new();
    let server = Server::http(&mut archive.command());
    let (_, taken) = server.address.split_once(':').unwrap();
    for (option, value, cause) in [
        ("--port", taken, "cannot listen on 127.0.0.1"),
        ("--allowed-host", "*", "without wildcards"),
        ("--allowed-host", "https://lore.example.org", "give a host"),
        ("--allowed-origin", "app.example.org", "give an origin"),
    ] {
        let failed = run(archive.command().args(["--http", option, value]));
        assert!(failed.status == 2 && failed.stderr.contains(cause), "{failed:?}");
    }
}

#[test]
fn status_counts_each_list_once_there_is_an_archive() {
    let archive = TestArchive::new();
    let server = Server::http(&mut archive.command());
    let status = || server.ask("GET /status", &[]).json();
    assert_eq!(status(), json!({ "version": env!("CARGO_PKG_VERSION"), "state": "no_archive" }));

    archive.add("dev", &numbered(0..3));
    archive.add("other", &numbered([2, 9]));
    let first = status();
    assert_eq!((&first["state"], &first["messages"]), (&json!("ready"), &json!(4)));
    assert_eq!(first["generation"], archive.snapshot().generation());
    let at = |minute| format!("2025-03-01T00:0{minute}:00Z");
    let lists = json!([
        { "name": "dev", "messages": 3, "oldest": at(0), "newest": at(2) },
        { "name": "other", "messages": 2, "oldest": at(2), "newest": at(9) },
    ]);
    assert_eq!(first["lists"], lists);
}

#[test]
fn status_of_a_damaged_archive_names_no_path() {
    let archive = TestArchive::of(&numbered(0..1));
    std::fs::write(archive.dir.root().join("generation.json"), "{").unwrap();
    let response = Server::http(&mut archive.command()).ask("GET /status", &[]);
    assert_eq!((response.status, &response.json()["state"]), (503, &json!("bad_archive")));
    assert!(!response.body.contains('/'), "{response:?}");
}

#[test]
fn metrics_count_calls_and_are_not_passed_on_by_a_proxy() {
    let archive = TestArchive::of(&numbered(0..3));
    let server = Server::http(&mut archive.command());
    for query in ["rt:all", "common", "from:ada"] {
        Response::read(server.post(&search_request(1, query)));
    }
    let text = server.ask("GET /metrics", &[]).body;
    for line in [
        r#"klmcp_calls_total{tool="lore_search"} 3"#,
        r#"klmcp_errors_total{tool="lore_search",code="query_parse"} 1"#,
        r#"klmcp_call_duration_seconds_count{tool="lore_search"} 3"#,
        &format!("klmcp_generation {}", archive.snapshot().generation()),
        "klmcp_messages 3",
    ] {
        assert!(text.lines().any(|found| found == line), "{line} in {text}");
    }
    let public = Server::http(archive.command().env("KLMCP_PUBLIC_METRICS", "1"));
    for header in ["X-Forwarded-For: 192.0.2.1", "Forwarded: for=192.0.2.1", "Via: 1.1 proxy"] {
        let statuses = [&server, &public].map(|to| to.ask("GET /metrics", &[header]).status);
        assert_eq!(statuses, [403, 200], "{header}");
    }
}
