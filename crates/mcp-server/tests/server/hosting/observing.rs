//! Metrics, logs and traces, and that no query gets into them.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use klmcp_testkit::{Response, Server, TestArchive, numbered, run, search_request};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use crate::support::Binary;

const SECRET: &str = "zqembargoed";

const ID: &str = "0123456789abcdef0123456789abcdef";

/// The secret in all the ways that a caller can send it, sound and malformed.
fn indiscreet() -> Vec<String> {
    let request = |method: &str, params| {
        json!({ "jsonrpc": "2.0", "id": SECRET, "method": method, "params": params }).to_string()
    };
    let call = |tool: &str, with| request("tools/call", json!({ "name": tool, "arguments": with }));
    vec![
        call("lore_search", json!({ "query": SECRET })),
        call("lore_search", json!({ "query": format!("/{SECRET}(/ l:{SECRET}") })),
        call("lore_activity", json!({ "file": format!("{SECRET}[") })),
        call(SECRET, json!({})),
        request(SECRET, json!({})),
        request("resources/read", json!({ "uri": format!("lore://message/{SECRET}") })),
        request(
            "prompts/get",
            json!({ "name": "already_reported", "arguments": { "problem": SECRET } }),
        ),
        format!("{{\"{SECRET}"),
    ]
}

#[test]
fn no_query_is_logged_at_any_level() {
    let archive = TestArchive::of(&numbered(0..2));
    let mut server = Server::http(archive.command().env("KLMCP_LOG", "trace"));
    for body in indiscreet() {
        Response::read(server.send(&format!("POST /mcp?q={SECRET}"), &[], &body));
    }
    let mut logs = vec![server.stop_and_read_log()];

    let client = json!({ "name": "tests", "version": "0" });
    let hello =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    let hello = json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello });
    // Without the handshake, the session fails at the first request.
    for start in [format!("{hello}\n"), String::new()] {
        let input = NamedTempFile::new().unwrap();
        let notice = json!({ "jsonrpc": "2.0", "method": SECRET, "params": { "text": SECRET } });
        let numbered = indiscreet().into_iter().zip(1..);
        let lines = numbered.map(|(line, id)| line.replacen(SECRET, &format!("{SECRET}{id}"), 1));
        fs::write(&input, format!("{start}{notice}\n{}", lines.collect::<Vec<_>>().join("\n")))
            .unwrap();
        let mut command = archive.command();
        logs.push(run(command.args(["--log=trace"]).stdin(input.reopen().unwrap())).stderr);
    }
    assert!(logs[..2].iter().all(|log| log.contains("lore_search: ok")), "{logs:?}");
    assert!(logs.iter().all(|log| !log.contains(SECRET)), "{logs:?}");
}

#[test]
fn one_id_joins_the_reply_the_json_log_and_the_audit_log() {
    let (archive, folder) = (TestArchive::of(&numbered(0..2)), TempDir::new().unwrap());
    let audit = folder.path().join("audit.jsonl");
    let settings = [("KLMCP_LOG_FORMAT", "json"), ("KLMCP_TRUSTED_PROXY", "127.0.0.1")];
    let mut server = Server::http(archive.command().envs(settings).env("KLMCP_AUDIT_LOG", &audit));
    let headers = ["X-Forwarded-For: 192.0.2.1", &format!("X-Request-Id: {ID}")];
    let reply = server.send("POST /mcp", &headers, &search_request(1, SECRET).to_string());
    assert!(Response::read(reply).head.contains(&format!("x-request-id: {ID}")));
    let invented = server.ask("GET /status", &[&format!("X-Request-Id: {SECRET}")]).head;
    assert!(invented.contains("x-request-id: ") && !invented.contains(SECRET));

    let log = server.stop_and_read_log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let fields = ["request_id", "tool", "tier", "outcome"].map(|name| &lines[0][name]);
    assert_eq!(fields, [ID, "lore_search", "bm25", "ok"]);
    assert!(!log.contains(SECRET) && !log.contains("192.0.2.1"));

    let entry: Value = serde_json::from_slice(&fs::read(&audit).unwrap()).unwrap();
    let fields = [&entry["request_id"], &entry["client"], &entry["arguments"]["query"]];
    assert_eq!(fields, [ID, "192.0.2.1", SECRET]);
    assert_eq!(fs::metadata(&audit).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_collector_gets_a_span_for_each_call_even_the_last() {
    let archive = TestArchive::of(&numbered(0..2));
    let collector = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}/", collector.local_addr().unwrap());
    let server = Server::http(archive.command().env("KLMCP_OTLP_ENDPOINT", endpoint));
    let reply = Response::read(server.post(&search_request(1, &format!("from:{SECRET}"))));
    server.signal("TERM");

    let mut stream = BufReader::new(collector.accept().unwrap().0);
    let lines = (&mut stream).lines().map(|line| line.unwrap().to_lowercase());
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    assert_eq!(head[0], "post /v1/traces http/1.1");
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut body = vec![0; length.parse().unwrap()];
    stream.read_exact(&mut body).unwrap();
    stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}").ok();
    server.finish();

    let sent: Value = serde_json::from_slice(&body).unwrap();
    let span = &sent["resourceSpans"][0]["scopeSpans"][0]["spans"][0];
    assert_eq!((&span["name"], &span["status"]["code"]), (&json!("lore_search"), &json!(2)));
    assert!(reply.head.contains(&format!("x-request-id: {}", span["traceId"].as_str().unwrap())));
    assert!(!sent.to_string().contains(SECRET) && sent.to_string().contains("query_parse"));
}
