//! These routes beside the server's own.

use klmcp_testkit::Server;
use klmcp_testkit::inbox::{answer, two_lists};

use super::serve;
use crate::support::Binary;

#[test]
fn the_routes_are_off_until_a_setting_turns_them_on() {
    let archive = two_lists();
    let requests = ["GET /all/root@example.org/raw", "POST /all/?x=m&q=alpha"];
    let off = Server::http(&mut archive.command());
    assert_eq!(requests.map(|request| answer(&off, request, "")), ["404", "403"]);

    let file = archive.mirror.with_file_name("config.toml");
    std::fs::write(&file, "[serve]\npublic-inbox = true\n").unwrap();
    let on = Server::http(archive.command().env("KLMCP_CONFIG", file));
    assert_eq!(requests.map(|request| answer(&on, request, "")), ["root", "root"]);
}

#[test]
fn the_routes_hide_neither_the_status_nor_the_refusal_of_a_search_and_send_nobody_upstream() {
    let archive = two_lists();
    let server = serve(&archive, &[]);
    for (request, status) in [
        ("GET /status", 200),
        ("POST /?x=m&q=alpha", 403),
        ("HEAD /manifest.js.gz", 200),
        ("GET /manifest.js.gz", 405),
        ("HEAD /all/root@example.org/t.mbox.gz", 200),
    ] {
        let response = server.ask(request, &[]);
        assert_eq!(response.status, status, "{request}");
        assert!(!response.head.contains("x-archive") && !response.head.contains("-encoding"));
    }
}
