//! The rate limit, the caps on requests and connections, and the probes.

use std::io::{Read, Write};
use std::net::TcpStream;

use klmcp_testkit::{Response, Server, TestArchive, numbered, search_request};
use serde_json::json;

use crate::support::Binary;

fn serve(archive: &TestArchive, settings: &[(&str, &str)]) -> Server {
    Server::http(archive.command().envs(settings.iter().copied()))
}

fn status_for(server: &Server, address: &str) -> u16 {
    server.ask("GET /status", &[&format!("X-Forwarded-For: {address}")]).status
}

fn send_raw(server: &Server, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

#[test]
fn each_address_behind_a_named_proxy_has_its_own_rate() {
    let archive = TestArchive::of(&numbered(0..1));
    let server = serve(
        &archive,
        &[
            ("KLMCP_RATE_LIMIT", "1"),
            ("KLMCP_RATE_BURST", "1"),
            ("KLMCP_TRUSTED_PROXY", "127.0.0.1"),
        ],
    );
    let addresses =
        ["192.0.2.1", "192.0.2.2", "192.0.2.9, 192.0.2.1", "2001:db8::1", "2001:db8::2"];
    assert_eq!(addresses.map(|address| status_for(&server, address)), [200, 200, 429, 200, 429]);

    let refused = server.ask("POST /mcp", &["X-Forwarded-For: 192.0.2.1"]);
    let seconds = refused.head.split_once("retry-after: ").unwrap().1.lines().next().unwrap();
    assert!((1..=60).contains(&seconds.parse::<u32>().unwrap()));
    assert!(refused.body.ends_with(&format!("retry after {seconds} s\n")), "{refused:?}");
    assert_eq!(server.ask("GET /readyz", &["X-Forwarded-For: 192.0.2.1"]).status, 200);
    let metrics = server.ask("GET /metrics", &[]).body;
    assert!(metrics.contains("klmcp_refusals_total{reason=\"rate\"} 3\n"), "{metrics}");
}

#[test]
fn a_forwarded_address_from_anyone_else_is_ignored() {
    let archive = TestArchive::new();
    let server = serve(&archive, &[("KLMCP_RATE_LIMIT", "1"), ("KLMCP_RATE_BURST", "1")]);
    assert_eq!(["192.0.2.1", "192.0.2.2"].map(|from| status_for(&server, from)), [200, 429]);
}

#[test]
fn the_default_rate_spares_loopback_and_zero_spares_all() {
    let archive = TestArchive::new();
    let mut settings = vec![("KLMCP_RATE_BURST", "1"), ("KLMCP_TRUSTED_PROXY", "127.0.0.0/8")];
    let server = serve(&archive, &settings);
    assert!((0..20).all(|_| server.ask("GET /status", &[]).status == 200));
    assert!((0..1000).any(|_| status_for(&server, "192.0.2.1") == 429));
    settings.push(("KLMCP_RATE_LIMIT", "0"));
    let server = serve(&archive, &settings);
    assert!((0..20).all(|_| status_for(&server, "192.0.2.1") == 200));
}

#[test]
fn a_large_body_is_refused_whether_or_not_it_states_its_length() {
    let archive = TestArchive::of(&numbered(0..1));
    let server = serve(&archive, &[("KLMCP_MAX_BODY", "200")]);
    assert_eq!(Response::read(server.post(&search_request(1, "rt:all"))).status, 200);
    let chunked =
        format!("Transfer-Encoding: chunked\r\n\r\nc9\r\n{}\r\n0\r\n\r\n", " ".repeat(201));
    for rest in ["Content-Length: 201\r\n\r\n", &chunked] {
        let head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n";
        let refused = Response::read(send_raw(&server, &format!("{head}{rest}")));
        assert!(refused.status == 413 && refused.body.contains("200 bytes"), "{refused:?}");
    }
}

#[test]
fn a_body_of_countless_values_is_refused_and_one_long_string_is_not() {
    let archive = TestArchive::of(&numbered(0..1));
    let server = serve(&archive, &[]);
    let status = |padding: serde_json::Value| {
        let mut request = search_request(1, "rt:all common");
        request["params"]["arguments"]["padding"] = padding;
        Response::read(server.post(&request)).status
    };
    assert_eq!(
        [status(vec![0; 20_000].into()), status("\"\\[,".repeat(20_000).into())],
        [413, 200]
    );
}

#[test]
fn a_password_for_the_collector_is_refused_unquoted() {
    let run = TestArchive::new().run(&["--otlp-endpoint", "http://ada:hunter2@localhost:1"]);
    assert!(
        run.status == 2
            && run.stderr.contains("--otlp-endpoint")
            && !run.stderr.contains("hunter2"),
        "{run:?}"
    );
}

#[test]
fn a_client_that_stalls_is_dropped() {
    let archive = TestArchive::new();
    let server = serve(&archive, &[("KLMCP_CLIENT_TIMEOUT", "2")]);
    let head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\n";
    let silent = ["", head].map(|text| send_raw(&server, text));
    let half_a_body = send_raw(&server, &format!("{head}Content-Length: 9\r\n\r\n{{"));

    // Replies that are never read fill the socket, until the server hangs up.
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" }).to_string();
    let request = format!(
        "{head}Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n\
         Content-Length: {}\r\n\r\n{call}",
        call.len()
    );
    let mut deaf = send_raw(&server, "");
    while deaf.write_all(request.as_bytes()).is_ok() {}

    assert_eq!(Response::read(half_a_body).status, 408);
    for mut stream in silent {
        stream.read_to_end(&mut Vec::new()).unwrap();
    }
}

#[test]
fn a_connection_too_many_is_told_to_retry() {
    let archive = TestArchive::new();
    let server =
        serve(&archive, &[("KLMCP_MAX_CONNECTIONS", "1"), ("KLMCP_CLIENT_TIMEOUT", "3600")]);
    let held = send_raw(&server, "");
    let refused = Response::read(send_raw(&server, ""));
    assert!(refused.status == 503 && refused.head.contains("retry-after: 1"), "{refused:?}");
    drop(held);
    let is_served = |_| {
        let mut reply = String::new();
        server.send("GET /healthz", &[], "").read_to_string(&mut reply).ok();
        reply.ends_with("ok\n")
    };
    assert!((0..100_000).any(is_served));
}

#[test]
fn calls_that_all_count_as_scans_share_one_slot_and_lose_nothing() {
    let archive = TestArchive::of(&numbered(0..200));
    let server = serve(&archive, &[("KLMCP_MAX_SCANS", "1"), ("KLMCP_ALLOWANCE", "0.000001")]);
    let calls = [(); 8].map(|()| server.post(&search_request(1, "rt:all common")));
    for call in calls {
        let page = &Response::read(call).json()["result"]["structuredContent"];
        assert_eq!((&page["total"], &page["complete"]), (&json!(200), &json!(true)));
    }
}

#[test]
fn a_server_is_ready_while_it_can_answer() {
    let archive = TestArchive::new();
    let server = serve(&archive, &[]);
    let probe = |route| server.ask(route, &["Host: 10.0.0.7:8642"]);
    assert_eq!(probe("GET /healthz").status, 200);
    let Response { status, body, .. } = probe("GET /readyz");
    assert_eq!((status, &*body), (503, "no_archive\n"));
    // What a first pull leaves if it is killed before its commit.
    drop(archive.dir.lock().unwrap());
    assert_eq!(probe("GET /readyz").status, 503);

    archive.add("dev", &numbered(0..1));
    assert_eq!(probe("GET /readyz").status, 200);
    std::fs::write(archive.dir.root().join("generation.json"), "{").unwrap();
    assert_eq!(probe("GET /readyz").status, 200);
    let metrics = server.ask("GET /metrics", &[]).body;
    assert!(
        metrics.contains("klmcp_archive_readable 0\n") && metrics.contains("klmcp_messages 1\n")
    );
}
