//! `lore_thread`.

use klmcp_testkit::series::{BO, CY, about, day, id, items, listed, name, patch, reply};
use klmcp_testkit::{TestArchive, mail};
use serde_json::{Value, json};

use crate::support::Serve;

const THREAD: &str = "lore_thread";

fn tree(reply: &Value) -> Vec<String> {
    let line = |entry: &Value| {
        let mark = if entry["absent"] == true { " absent" } else { "" };
        format!("{} {}{mark}", entry["depth"], name(entry))
    };
    items(&reply["messages"]).map(line).collect()
}

#[test]
fn replies_follow_what_they_answer_and_absent_parents_are_marked() {
    let at = |days, name, ancestors: &[&str]| mail(name).at(day(days)).below(ancestors);
    let archive = TestArchive::of(&[
        at(0, "root", &[]),
        at(1, "early", &["root"]),
        at(2, "late", &["root"]),
        at(3, "deep", &["root", "early"]),
        at(4, "orphan", &["root", "lost"]),
        at(5, "hen", &["egg"]),
        at(6, "egg", &["hen"]),
    ]);
    let mut client = archive.serve();
    let expected = ["0 root", "1 early", "2 deep", "1 late", "1 lost absent", "2 orphan"];
    for asked in ["root", "deep", "lost"] {
        assert_eq!(tree(&client.call(THREAD, &about(asked))), expected);
    }
    assert_eq!(tree(&client.call(THREAD, &about("hen"))), ["0 egg", "1 hen"]);
}

#[test]
fn quotes_are_trimmed_to_what_is_answered() {
    let quote = (1..=30).map(|n| format!("> line {n}\n")).collect::<String>();
    let text = format!(
        "On Monday, Ada wrote:\n{quote}\nWhy so?\n\nAcked-by: {BO}\n\n> never answered\n-- \nBo"
    );
    let answer = reply("b", BO, &["a"], &text).subject("Re: [PATCH] lark: one");
    let archive = TestArchive::of(&[patch("a", "PATCH", 0, "one"), answer]);
    let mut client = archive.serve();
    let full = client.call(THREAD, &json!({ "message_id": id("a"), "view": "text" }));
    let expected = format!("> line 27\n> line 28\n> line 29\n> line 30\nWhy so?\n\nAcked-by: {BO}");
    assert_eq!(full["messages"][1]["text"], expected);
    assert!(!full["messages"][0]["text"].to_string().contains("one_first"));

    let line = &client.call(THREAD, &about("a"))["messages"][1];
    assert_eq!(json!([line["text"], line["gives"]]), json!(["Why so?", ["acked-by"]]));
}

#[test]
fn the_outline_of_180_mails_takes_three_pages_and_their_text_loses_none() {
    let names =
        (0..180).map(|n| format!("bug-216050-202145-{n:010}.tracker.web")).collect::<Vec<_>>();
    let mails = names.iter().zip(0..).map(|(name, n)| {
        let words = "It still hangs here, with each kernel that I have tried so far. ".repeat(9);
        let above = &names[..n.min(1)];
        mail(name)
            .at(day(n as i64))
            .from(CY)
            .subject(if n == 0 { "[Bug 1] New: it hags" } else { "[Bug 1] it hangs" })
            .below(above)
            .text(words)
    });
    let archive = TestArchive::of(&mails.collect::<Vec<_>>());
    let mut client = archive.serve();
    for (view, count) in [("outline", 3..=3), ("text", 5..=8)] {
        let pages = client.pages(THREAD, &json!({ "message_id": id(&names[90]), "view": view }));
        assert!(count.contains(&pages.len()), "{view}: {}", pages.len());
        assert_eq!(listed(&pages, "messages").into_iter().map(name).collect::<Vec<_>>(), names);
        let url = format!("https://lore.kernel.org/all/{}/", id(&names[0]));
        assert_eq!(pages[0]["messages"][0]["lore_url"], url);
        let subjects = listed(&pages, "messages").into_iter().filter_map(|it| it.get("subject"));
        assert_eq!(subjects.count(), 2);
    }
}
