//! Which mail each route gives.

use super::{answer, check, long_ago, quoted, read, send, serve};
use crate::support::{Server, TestArchive, mail};

/// A thread across the lists `dev` and `fs`, and a stranger with its subject.
fn two_lists() -> TestArchive {
    let mails = long_ago([
        mail("root").subject("lark").text("alpha\nFrom here on\n>From there"),
        mail("twin").subject("lark").text("beta"),
        mail("both").subject("Re: lark").below(&["root"]).text("beta"),
        mail("fs").subject("Re: lark").below(&["ghost", "root"]).text("gamma"),
    ]);
    let archive = TestArchive::of(&mails[..3]);
    archive.add("fs", &[mails[2].clone().relayed_by("fs"), mails[3].clone()]);
    archive
}

#[test]
fn a_list_gives_only_its_own_mail_and_all_gives_each_message_once() {
    let archive = two_lists();
    let server = serve(&archive, &[]);
    let table = [
        ("GET /all/both@example.org/raw", "both"),
        ("GET /all/both@example.org/", "both"),
        ("GET /dev/fs@example.org/raw", "404"),
        ("GET /all/fs@example.org/t.mbox.gz", "root both fs"),
        ("GET /dev/both@example.org/t.mbox.gz", "root both"),
        ("GET /fs/both@example.org/t.mbox.gz", "both fs"),
        ("GET /fs/root@example.org/t.mbox.gz", "404"),
        ("GET /all/ghost@example.org/t.mbox.gz", "404"),
        ("GET /net/root@example.org/t.mbox.gz", "404"),
        ("POST /all/?x=m&q=beta", "both twin"),
        ("POST /all/?q=beta&x=m&r=1&t=0&l=1", "both twin"),
        ("POST /all/?x=m&t=1&q=beta", "root both fs twin"),
        ("POST /fs/?x=m&t&q=beta", "both fs"),
        ("POST /fs/?x=m&t=1&q=alpha", "404"),
        ("POST /dev/?x=m&q=NOT+beta", "root"),
        ("POST /all/?x=m&q=", "fs both twin root"),
        ("POST /fs/?x=m", "fs both"),
        ("POST /all/root@example.org/?x=m&q=beta", "both"),
        ("POST /all/root@example.org/?x=m&q=rt%3A1330603320..", "fs both"),
        ("POST /all/twin@example.org/?x=m&q=alpha", "404"),
        ("POST /all/absent@example.org/?x=m&q=alpha", "404"),
        // None of these may pass for a search that found nothing.
        ("POST /net/?x=m&q=alpha", "400"),
        ("POST /all/?q=alpha", "400"),
        ("POST /all/?x=m&q=caf%E9", "400"),
        ("GET /all/?x=m&q=alpha", "400"),
        ("POST /?x=m&q=alpha", "403"),
    ];
    check(&server, &table);
    assert_eq!(answer(&server, "POST /all/?x=m&q=gamma", "x=m"), "root both fs");
    assert_eq!(answer(&server, "POST /all/?x=m&q=gamma", "x=0"), "fs");
}

#[test]
fn raw_is_the_lists_own_copy_as_mboxrd() {
    let archive = two_lists();
    let server = serve(&archive, &[]);
    let root = server.ask("GET /all/root@example.org/raw", &[]);
    assert!(root.body.ends_with("\n\nalpha\n>From here on\n>>From there\n\n"), "{root:?}");
    for header in ["content-type: text/plain", "content-length: ", "options: nosniff"] {
        assert!(root.head.contains(header), "{root:?}");
    }
    let has_footer = |inbox: &str| {
        server.ask(&format!("GET /{inbox}/both@example.org/raw"), &[]).body.contains("mailing list")
    };
    assert_eq!(["all", "dev", "fs"].map(has_footer), [false, false, true]);
}

#[test]
fn ids_may_hold_any_punctuation_and_be_used_twice() {
    let odd = "a/b+c%2Fd=e$f?#";
    let mails = [mail(odd), mail("a/b+c/d=e$f?#"), mail("x").text("one"), mail("x").text("two")];
    let archive = TestArchive::of(&mails);
    let server = serve(&archive, &[]);
    for id in [quoted(odd).as_str(), "a%2Fb+c%252Fd=e$f%3F%23"] {
        let table = [
            (format!("GET /all/{id}@example.org/raw"), odd),
            (format!("GET /dev/{id}%40example.org/t.mbox.gz"), odd),
            (format!("POST /all/{id}@example.org/?x=m&q="), odd),
            ("GET /all/x@example.org/raw".to_owned(), "x x"),
        ];
        check(&server, &table);
        let found = send(&server.address, &format!("HEAD /{id}@example.org/"), "");
        assert_eq!(found.status(), 307);
        assert_eq!(found.headers()["location"], format!("/all/{id}@example.org/"));
    }
}

#[test]
fn probes_are_answered_and_nothing_sends_liblore_upstream() {
    let archive = two_lists();
    let server = serve(&archive, &[]);
    let table = [
        ("HEAD /manifest.js.gz", 200),
        ("GET /manifest.js.gz", 405),
        ("HEAD /all/_/text/help/", 200),
        ("GET /fs/_/text/help/", 200),
        ("HEAD /net/_/text/help/", 404),
        ("HEAD /all/root@example.org/raw", 200),
        ("HEAD /all/absent@example.org/raw", 404),
        ("HEAD /absent@example.org/", 404),
        ("HEAD /all/root@example.org/t.mbox.gz", 200),
        ("GET /status", 200),
    ];
    for (request, status) in table {
        let response = server.ask(request, &[]);
        assert_eq!(response.status, status, "{request}");
        assert!(!response.head.contains("x-archive") && !response.head.contains("-encoding"));
    }
}

#[test]
fn a_bad_query_is_told_why_in_plain_text() {
    let archive = two_lists();
    let server = serve(&archive, &[]);
    let response = send(&server.address, "POST /all/?x=m&q=from%3Aada", "");
    assert_eq!(response.status(), 400);
    assert_eq!(response.headers()["content-type"], "text/plain; charset=utf-8");
    assert!(read(response).0.starts_with("query_parse: column 1: `from:` is no prefix; use `f:`"));
}

#[test]
fn removed_and_redacted_mail_is_on_no_route() {
    let mails = long_ago(["a", "b", "c", "d"].map(|name| mail(name).below(&["root"])));
    let archive = TestArchive::new();
    archive.shard("dev", 0).add(&mails).remove(&mails[0]).remove(&mails[3]);
    archive.shard("fs", 0).add(&[mails[3].clone().relayed_by("fs")]);
    archive.ingest();
    let server = serve(&archive, &[]);
    check(&server, &[("GET /all/c@example.org/t.mbox.gz", "b c d")]);
    assert_eq!(archive.run(&["redact", "b@example.org"]).status, 0);
    let table = [
        ("GET /all/a@example.org/raw", "404"),
        ("GET /dev/b@example.org/raw", "404"),
        ("GET /dev/d@example.org/raw", "404"),
        ("GET /b@example.org/", "404"),
        ("GET /all/b@example.org/t.mbox.gz", "404"),
        ("GET /all/c@example.org/t.mbox.gz", "c d"),
        ("POST /all/?x=m&t=1&q=mid%3Ac@example.org", "c d"),
        ("POST /dev/?x=m&q=", "c"),
    ];
    check(&server, &table);
}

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
