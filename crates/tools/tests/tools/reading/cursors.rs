//! Cursors that are altered, misplaced or overtaken by new mail.

use klmcp_testkit::series::{about, assert_says, day, id, listed, name};
use klmcp_testkit::{Draft, TestArchive, mail};
use serde_json::{Value, json};

use crate::support::{Client, Serve};

const THREAD: &str = "lore_thread";

fn long(name: &str, days: i64) -> Draft {
    mail(name).at(day(days)).below(&["root"]).text("word ".repeat(1000))
}

/// Two pages of text.
fn thread() -> TestArchive {
    TestArchive::of(&(1..=6).map(|n| long(&format!("m{n}"), 10 * n)).collect::<Vec<_>>())
}

/// The arguments for the second page.
fn second_page(client: &mut Client) -> Value {
    let mut arguments = json!({ "message_id": id("m1"), "view": "text" });
    arguments["cursor"] = client.call(THREAD, &arguments)["next_cursor"].take();
    arguments
}

#[test]
fn a_cursor_works_only_unaltered_and_with_its_own_call() {
    let archive = thread();
    let mut client = archive.serve();
    let good = second_page(&mut client);
    let cursor = good["cursor"].as_str().unwrap();
    let flipped = |at: usize| {
        let other = if &cursor[at..=at] == "A" { "B" } else { "A" };
        ("cursor", format!("{}{other}{}", &cursor[..at], &cursor[at + 1..]))
    };
    let others =
        [("cursor", cursor[1..].to_owned()), ("message_id", id("m2")), ("view", "outline".into())];
    for (argument, value) in (0..cursor.len()).map(flipped).chain(others) {
        let mut bad = good.clone();
        bad[argument] = value.into();
        assert_says(client.refusal(THREAD, &bad, "bad_cursor"), &["without it"]);
    }
    client.refusal("lore_message", &good, "bad_cursor");
    client.refusal("lore_activity", &json!({ "file": "a.c", "cursor": cursor }), "bad_cursor");
    archive.serve().refusal(THREAD, &good, "bad_cursor");
    assert_eq!(client.call(THREAD, &about("m1"))["total"], 6);
}

#[test]
fn new_mail_joins_the_pages_to_come_or_makes_the_cursor_stale() {
    let archive = thread();
    let mut client = archive.serve();
    let arguments = second_page(&mut client);
    archive.add("dev", &[long("late", 70)]);
    let rest = client.pages(THREAD, &arguments);
    assert_eq!(
        listed(&rest, "messages").into_iter().map(name).collect::<Vec<_>>(),
        ["m5", "m6", "late"]
    );
    archive.add("dev", &[long("early", 15)]);
    assert_says(client.refusal(THREAD, &arguments, "bad_cursor"), &["new mail"]);
}
