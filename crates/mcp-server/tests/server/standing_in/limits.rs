//! The server's limits, and what its operator sees, on these routes.

use std::fs;

use klmcp_testkit::inbox::{check, long_ago, read, send};
use klmcp_testkit::{TestArchive, mail, numbered};

use super::serve;

const RAW: &str = "GET /all/m000@example.org/raw";

const SEARCH: &str = "POST /all/?x=m&q=common";

#[test]
fn host_origin_and_rate_are_checked() {
    let settings = [("KLMCP_RATE_LIMIT", "1"), ("KLMCP_RATE_BURST", "1")];
    let archive = TestArchive::of(&numbered(0..1));
    let server = serve(&archive, &settings);
    for request in [RAW, SEARCH] {
        assert_eq!(server.ask(request, &["Host: example.org"]).status, 403);
        assert_eq!(server.ask(request, &["Origin: https://example.org"]).status, 403);
    }
    check(&server, &[(RAW, "m000"), (RAW, "429"), (SEARCH, "429")]);
}

#[test]
fn a_reply_over_the_cap_is_refused_whole() {
    let mails = long_ago(["a", "b", "c"].map(|name| mail(name).below(&["root"]).text(name)));
    let archive = TestArchive::of(&mails);
    let server = serve(&archive, &[("KLMCP_MAX_MBOX", "2")]);
    let table = [
        ("POST /all/?x=m&q=b:a+OR+b:b", "b a"),
        ("POST /all/?x=m&t=1&q=b:a", "400"),
        ("GET /all/a@example.org/t.mbox.gz", "400"),
    ];
    check(&server, &table);
    let (reason, _) = read(send(&server.address, "POST /all/?x=m", ""));
    assert!(reason.starts_with("too_large: the reply would have 3 messages, and may have 2"));
}

#[test]
fn a_search_that_cannot_be_answered_is_not_one_without_hits() {
    let archive = TestArchive::new();
    let server = serve(&archive, &[("KLMCP_DEADLINE", "0.000000001")]);
    check(&server, &[(RAW, "503"), ("HEAD /manifest.js.gz", "503")]);
    let absent = server.ask(SEARCH, &[]);
    assert!(absent.body.starts_with("no_archive: ") && absent.body.contains("DATA_DIR"));

    archive.add("dev", &numbered(0..1));
    let late = server.ask(SEARCH, &[]);
    assert!(late.status == 503 && late.body.starts_with("deadline: "), "{late:?}");

    fs::write(archive.dir.root().join("generation.json"), "{").unwrap();
    check(&server, &[(RAW, "503")]);
}

#[test]
fn calls_are_counted_and_only_the_audit_log_has_their_text() {
    let archive = TestArchive::of(&numbered(0..1));
    let requests = [
        (SEARCH, "m000"),
        ("POST /all/?x=m&q=zqsecret", "404"),
        ("POST /all/?x=m&q=%28zqsecret", "400"),
        ("POST /zqsecret/?x=m", "400"),
        ("GET /all/zqsecret/raw", "404"),
    ];
    let mut server = serve(&archive, &[("KLMCP_LOG", "trace")]);
    check(&server, &requests);
    let metrics = server.ask("GET /metrics", &[]).body;
    for line in [
        "klmcp_calls_total{tool=\"public-inbox/search\"} 4\n",
        "klmcp_errors_total{tool=\"public-inbox/search\",code=\"query_parse\"} 1\n",
        "klmcp_errors_total{tool=\"public-inbox/raw\",code=\"not_found\"} 1\n",
    ] {
        assert!(metrics.contains(line), "{metrics}");
    }
    let log = server.stop_and_read_log();
    assert!(log.contains("public-inbox/search: ok") && !(log + &metrics).contains("zqsecret"));

    let audit = archive.mirror.with_file_name("audit.jsonl");
    check(&serve(&archive, &[("KLMCP_AUDIT_LOG", audit.to_str().unwrap())]), &requests);
    assert_eq!(fs::read_to_string(audit).unwrap().matches("zqsecret").count(), 4);
}
