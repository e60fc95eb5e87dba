//! `lore_message`.

use klmcp_testkit::series::{BO, CY, about, assert_says, day, id, patch};
use klmcp_testkit::{Draft, TestArchive, mail};
use serde_json::json;

use crate::support::Serve;

const MESSAGE: &str = "lore_message";

#[test]
fn each_view_shows_its_part_of_the_mail() {
    let sent = patch("a", "PATCH", 0, "one").header("To", BO).header("Cc", CY).below(&["up"]);
    let sent = sent.attach("boot.log", "it broke");
    let archive = TestArchive::of(std::slice::from_ref(&sent));
    let mut client = archive.serve();
    let mut view = |view| client.call(MESSAGE, &json!({ "message_id": id("a"), "view": view }));

    let reply = view("text");
    assert_eq!(
        json!([reply["to"], reply["cc"], reply["in_reply_to"]]),
        json!([[BO], [CY], id("up")])
    );
    assert_eq!(reply["trailers"], json!(["Signed-off-by: Ada Voss <ada@example.org>"]));
    assert_eq!(reply["attachments"][0]["name"], "boot.log");
    assert_eq!(reply["patch"]["files"][0]["path"], "fs/lark/one.c");
    assert_says(&reply["text"], &["Why.", "it broke"]);
    assert!(!reply["text"].to_string().contains("one_first"));
    assert_says(&view("decoded")["text"], &["Why.", "+one_first();"]);
    assert_eq!(view("raw")["text"], String::from_utf8(sent.bytes()).unwrap());
}

#[test]
fn transport_headers_come_back_where_they_were_also_after_a_compaction() {
    let hop = |draft: Draft, n: usize| draft.another("Received", &format!("by hop{n};\n\tlater"));
    let relayed = |n: usize| {
        let first = hop(mail(&format!("m{n}")), n).another("DKIM-Signature", &"x".repeat(n * 900));
        hop(first.header("To", BO), n + 1).header("X-Spam", "no").text("text\n".repeat(n * 300 + 1))
    };
    let mails: Vec<_> = (0..30).map(relayed).collect();
    let archive = TestArchive::of(&mails[..20]);
    archive.add("dev", &mails[20..]);
    for _ in 0..2 {
        let snapshot = archive.snapshot();
        for (n, sent) in mails.iter().enumerate() {
            let hit = archive.only(&format!("mid:m{n}@example.org"));
            assert!(snapshot.raw(hit.message.doc).unwrap() == sent.bytes(), "{n}");
            assert_eq!(hit.message.mail, klmcp_mail::Mail::parse(&sent.bytes()));
        }
        archive.writer().compact().unwrap();
    }
}

#[test]
fn of_two_mails_with_one_id_the_later_is_shown_and_the_other_named() {
    let archive = TestArchive::of(&[mail("a").at(day(0)).text("first"), mail("a").text("second")]);
    let key = archive.only("first").message.row.key.to_string();
    let mut client = archive.serve();
    let reply = client.call(MESSAGE, &about("a"));
    assert_eq!(reply["text"], "second\n");
    assert_says(&reply["notes"], &[&key]);
    assert_eq!(client.call(MESSAGE, &json!({ "message_id": key }))["text"], "first\n");
}
