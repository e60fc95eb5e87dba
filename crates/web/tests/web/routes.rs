//! Which mail each route gives.

use std::io::Read;

use klmcp_testkit::inbox::{answer, check, long_ago, quoted, read, send, two_lists};
use klmcp_testkit::series::{BO, reply};
use klmcp_testkit::{TestArchive, mail};

use crate::support::serve;

#[test]
fn a_list_gives_only_its_own_mail_and_all_gives_each_message_once() {
    let archive = two_lists();
    let server = serve(&archive);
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
    let server = serve(&archive);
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
    let server = serve(&archive);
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
    let server = serve(&archive);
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
    let server = serve(&archive);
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
    let server = serve(&archive);
    check(&server, &[("GET /all/c@example.org/t.mbox.gz", "b c d")]);
    archive.redact("b");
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
fn a_mail_that_is_zipped_in_several_steps_arrives_whole() {
    let mails =
        [mail("m0").text(("-".repeat(999) + "\n").repeat(9000)), reply("m1", BO, &["m0"], "End.")];
    let archive = TestArchive::of(&mails);
    let server = serve(&archive);
    let url = format!("http://{}/all/m0@example.org/t.mbox.gz", server.address);
    let zipped = klmcp_testkit::http_client().get(url).send().unwrap();
    let mut mbox = Vec::new();
    flate2::read::GzDecoder::new(zipped).read_to_end(&mut mbox).unwrap();
    assert!(mbox == mails.map(|mail| klmcp_mail::mboxrd(&mail.bytes())).concat());
}
