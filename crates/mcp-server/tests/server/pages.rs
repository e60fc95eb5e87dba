//! The pages, beside the server's other routes and within its limits.

use klmcp_testkit::inbox::{answer, two_lists};
use klmcp_testkit::series::assert_says;
use klmcp_testkit::{Client, Server};
use serde_json::json;

use crate::support::Binary;

#[test]
fn the_pages_are_off_until_asked_for_and_leave_public_inboxs_routes_alone() {
    let archive = two_lists();
    let off = Server::http(&mut archive.command());
    assert_eq!(off.ask("GET /archive", &[]).status, 404);

    let on = Server::http(archive.command().args(["--web", "--public-inbox"]));
    for address in ["/?q=alpha", "/all/root@example.org/", "/archive"] {
        let response = on.ask(&format!("GET {address}"), &[]);
        assert_says(response.head, &["200 ok", "content-type: text/html"]);
    }
    let requests = ["GET /all/root@example.org/raw", "POST /all/?x=m&q=alpha"];
    assert_eq!(requests.map(|request| answer(&on, request, "")), ["root", "root"]);
    assert_eq!(on.ask("GET /", &["Host: elsewhere.example.org"]).status, 403);
}

#[test]
fn replies_link_to_their_pages_once_the_public_address_is_named() {
    let (archive, question) = (two_lists(), json!({ "message_id": "root@example.org" }));
    assert_eq!(archive.serve().call("lore_thread", &question).get("page_url"), None);

    let mut client =
        Client::start(archive.command().args(["--public-url", "https://mail.example.org"]));
    let page = "https://mail.example.org/all/root%40example.org/";
    assert_eq!(client.call("lore_thread", &question)["page_url"], page);
    assert_says(client.text("lore_thread", &question), &[page]);
}

#[test]
fn lores_other_addresses_lead_to_the_pages_and_an_absent_mail_to_lore() {
    let archive = two_lists();
    let server = Server::http(archive.command().arg("--web"));
    for (address, page) in [
        ("/r/root@example.org", "/all/root%40example.org/"),
        ("/dev/root@example.org/T/", "/all/root%40example.org/"),
        ("/all/root@example.org/t/", "/all/root%40example.org/"),
        ("/all/?q=alpha", "/?q=alpha"),
    ] {
        assert_says(
            server.ask(&format!("GET {address}"), &[]).head,
            &[&format!("location: {page}\r")],
        );
    }
    for (address, status) in
        [("GET /all/root@example.org/raw", 404), ("GET /no", 404), ("POST /all/?x=m&q=a", 403)]
    {
        assert_eq!(server.ask(address, &[]).status, status, "{address}");
    }
    let absent = server.ask("GET /all/absent@example.org/", &[]);
    assert_says(absent.body, &["href=\"https://lore.kernel.org/all/absent%40example.org/\""]);
}
