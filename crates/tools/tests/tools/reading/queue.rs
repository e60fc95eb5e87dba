//! `lore_queue`.

use klmcp_testkit::series::{ADA, BO, CY, assert_says, day, listed, name, patch, reply, series};
use klmcp_testkit::{Draft, TestArchive};
use serde_json::{Value, json};

use crate::support::Serve;

const QUEUE: &str = "lore_queue";
const ROBOT: &str = "kernel test robot <lkp@example.org>";

fn queue(mails: &[Draft]) -> Value {
    TestArchive::of(mails).serve().call(QUEUE, &json!({ "list": "dev", "since": "all" }))
}

#[test]
fn the_replies_decide_who_must_act() {
    let ack = format!("A nit: odd name.\n\nAcked-by: {BO}");
    for (replies, expected) in [
        (&[][..], "needs_review"),
        (&[(BO, "Why?")], "waits_for_author"),
        (&[(BO, "Why?"), (ADA, "It hangs otherwise.")], "needs_review"),
        (&[(BO, "Why?"), (ADA, "Right, I will drop it.")], "waits_for_author"),
        (&[(BO, "Why?"), (ADA, "Will fix."), (ADA, "Ping, is it fine after all?")], "needs_review"),
        (&[(ROBOT, "kernel test robot noticed build errors:")], "waits_for_author"),
        (&[(BO, "Thanks!")], "needs_review"),
        (&[(BO, "Why?"), (BO, &ack)], "ready_to_apply"),
        (&[(BO, &ack), (CY, "This breaks suspend.")], "waits_for_author"),
        (&[(BO, "Why?"), (CY, "Applied, thanks.")], "done"),
        (&[(BO, "NAK.")], "done"),
    ] {
        let mut mails = vec![patch("p", "PATCH", 0, "one")];
        let each = replies.iter().zip(1..);
        mails.extend(
            each.map(|((from, text), n)| reply(&format!("r{n}"), from, &["p"], text).at(day(n))),
        );
        assert_eq!(queue(&mails)["series"][0]["group"], expected, "{replies:?}");
    }
}

#[test]
fn a_series_is_one_row_at_its_latest_revision() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two three");
    mails.extend(series("b", "PATCH v2", 10, "cache", "two three'"));
    mails.extend([
        reply("taken", BO, &["a-0", "a-1"], "Applied to lark-next.").at(day(4)),
        reply("ack", CY, &["b-0", "b-1"], &format!("Acked-by: {CY}")).at(day(12)),
        reply("ping", ADA, &["b-0"], "Gentle ping.").at(day(30)),
        reply("build", ROBOT, &["b-0", "b-2"], "It has build warnings:").at(day(31)),
    ]);
    let found = queue(&mails);
    let row = &found["series"][0];
    let counts =
        ["version", "revisions", "patches", "reviewed", "applied_earlier", "pings", "failures"];
    assert_eq!(
        (name(row), counts.map(|it| row[it].as_u64().unwrap())),
        ("b-0", [2, 2, 2, 1, 1, 1, 1])
    );
    assert_eq!((name(&row["last_reply"]), &found["series"][1]), ("ping", &Value::Null));
    assert_eq!(found["wait_for_reply"], json!({ "median_days": 4.0, "cases": 2 }));
    assert_eq!(found["wait_for_applying"], json!({ "median_days": 4.0, "cases": 1 }));
    assert_says(&found["notes"], &["no git tree"]);
}

#[test]
fn a_row_says_how_many_patches_the_archive_lacks() {
    let mails = series("a", "PATCH", 0, "cache", "one two three");
    assert_eq!(queue(&mails)["series"][0]["absent"], Value::Null);
    assert_eq!(queue(&mails[..2])["series"][0]["absent"], 2);
}

#[test]
fn rows_come_by_group_on_any_size_of_page_and_can_be_narrowed() {
    let archive = TestArchive::of(&[
        patch("old", "PATCH", 0, "one"),
        patch("done", "PATCH", 1, "two").from(BO),
        patch("asked", "PATCH", 2, "three"),
        patch("new", "PATCH", 3, "four"),
        patch("stable", "PATCH 6.1.y", 4, "five"),
        reply("r1", CY, &["done"], "Applied."),
        reply("r2", CY, &["asked"], "Why?"),
    ]);
    let mut client = archive.serve();
    for (mut arguments, expected) in [
        (json!({ "list": "dev" }), "new old asked done"),
        (json!({ "list": "dev", "limit": 1 }), "new old asked done"),
        (json!({ "list": "dev", "group": "waits_for_author" }), "asked"),
        (json!({ "person": "Bo Lind" }), "done"),
        (json!({ "file": "fs/lark/one.c" }), "old"),
    ] {
        arguments["since"] = "all".into();
        let pages = client.pages(QUEUE, &arguments);
        assert_eq!(
            listed(&pages, "series").into_iter().map(name).collect::<Vec<_>>().join(" "),
            expected
        );
    }
    let empty = client.call(QUEUE, &json!({ "list": "dev", "since": "2025-06-01" }));
    assert_says(&empty["notes"], &["4 older or newer"]);
    assert_says(client.refusal(QUEUE, &json!({}), "bad_argument"), &["at least one"]);
    assert_says(client.refusal(QUEUE, &json!({ "list": "deb" }), "bad_argument"), &["dev"]);
}
