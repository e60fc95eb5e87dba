//! What each command prints, and its exit status.

use klmcp_testkit::series::{BO, about, assert_says, id, items, patch, reply, series};
use klmcp_testkit::{TestArchive, mail};
use serde_json::json;

use crate::support::Binary;

#[test]
fn each_command_prints_text_for_people_or_its_tools_result() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.extend(series("b", "PATCH v2", 9, "cache", "one two'"));
    mails.push(reply("review", BO, &["b-0", "b-1"], &format!("Acked-by: {BO}")));
    let archive = TestArchive::of(&mails);
    let mut client = archive.serve();
    let (old, new) = (id("a-2"), id("b-2"));
    let activity = json!({ "file": "two.c", "since": "all" });
    for (command, tool, arguments, shown) in [
        (&["show", &new][..], "lore_message", about("b-2"), "| Why."),
        (&["thread", &new], "lore_thread", about("b-2"), "+acked-by"),
        (&["patch", &new], "lore_patch", about("b-2"), "\n+two_better();\n"),
        (&["series", &new], "lore_series_versions", about("b-2"), "+ Acked-by: Bo Lind"),
        (
            &["diff", &new],
            "lore_patch_diff",
            json!({ "new": new }),
            "2 -> 2 changed (code, lines: 2)",
        ),
        (&["diff", &new, &old], "lore_patch_diff", json!({ "old": new, "new": old }), "++two_last"),
        (&["activity", "two.c", "--since=all"], "lore_activity", activity, "v2, revisions: 2"),
    ] {
        let text = archive.run(command);
        assert_eq!(text.status, 0, "{text:?}");
        assert_says(text.stdout, &[shown]);
        let printed = archive.run(&[command, &["--format=json"]].concat()).json();
        assert_eq!(printed, client.call(tool, &arguments));
    }
}

#[test]
fn nothing_found_is_status_1_and_a_bad_argument_2() {
    let archive = TestArchive::of(&[patch("a", "PATCH", 0, "one")]);
    for command in ["show", "thread", "patch", "series", "diff", "activity"] {
        let run = archive.run(&[command, "none@example.org"]);
        assert_eq!((run.status, run.stdout.as_str()), (1, ""), "{command}");
        assert_says(run.stderr, &["The archive holds dev"]);
    }
    assert_eq!(archive.run(&["activity", "one.c", "--since=whenever"]).status, 2);
}

#[test]
fn commands_have_no_size_cap() {
    let people = (0..200).map(|n| format!("Person {n} <p{n}@example.org>")).collect::<Vec<_>>();
    let words = "many words\n".repeat(5000);
    let sent = mail("a").header("Cc", &people.join(", ")).text(&words);
    let archive = TestArchive::of(std::slice::from_ref(&sent));
    let shown = archive.run(&["show", &id("a"), "--format=json"]).json();
    assert_eq!(items(&shown["cc"]).count(), 200);
    assert_eq!(shown["text"], format!("{words}\n"));
    let thread = archive.run(&["thread", &id("a"), "--view=text", "--format=json"]).json();
    assert_eq!(thread["messages"][0]["text"], words.trim_end());
    assert_eq!(archive.run(&["show", &id("a"), "--view=raw"]).stdout.as_bytes(), sent.bytes());
}

#[test]
fn fate_prints_the_state_and_finds_no_unknown_commit() {
    let archive = TestArchive::of(&[patch("p", "PATCH", 0, "one")]);
    assert_says(archive.run(&["fate", "p@example.org"]).stdout, &["state: unanswered"]);
    assert_eq!(
        archive.run(&["fate", "p@example.org", "--format=json"]).json()["state"],
        "unanswered"
    );
    assert_eq!(archive.run(&["fate", "a1a1a1a1a1a1"]).status, 1);
}

#[test]
fn a_command_reads_all_of_a_mail_that_is_larger_than_a_call_reads() {
    let huge = patch("huge", "PATCH", 0, "cache").text("\n".repeat(300_000) + "the last words");
    let run = TestArchive::of(&[huge]).run(&["count", "b:\"the last words\" rt:all"]);
    assert_eq!(run.stdout.trim(), "1");
}
