//! `lore_patch_diff`.

use klmcp_testkit::series::{BO, assert_says, day, id, items, name, patch, reply, series};
use klmcp_testkit::{Draft, TestArchive, mail};
use serde_json::{Value, json};

use crate::support::Serve;

const DIFF: &str = "lore_patch_diff";

fn compare(mails: &[Vec<Draft>], new: &str) -> Value {
    TestArchive::of(&mails.concat()).serve().call(DIFF, &json!({ "new": id(new) }))
}

fn pairs(reply: &Value) -> Vec<String> {
    let line = |entry: &Value| {
        let moved = if entry["reordered"] == true { " reordered" } else { "" };
        let status = entry["status"].as_str().unwrap();
        format!("{} {} {status}{moved}", name(&entry["old"]), name(&entry["new"]))
    };
    items(&reply["patches"]).map(line).collect()
}

#[test]
fn patches_are_added_dropped_reordered_or_changed() {
    let old = series("a", "PATCH", 0, "cache", "one two three four five");
    let new = series("b", "PATCH v2", 9, "cache", "five one six three' four");
    let reply = compare(&[old, new], "b-0");
    let expected = [
        "a-5 b-1 unchanged reordered",
        "a-1 b-2 unchanged",
        "- b-3 added",
        "a-3 b-4 changed",
        "a-4 b-5 unchanged",
        "a-2 - dropped",
    ];
    assert_eq!(pairs(&reply), expected);
    let summary = json!({ "added": 1, "changed": 1, "dropped": 1, "reordered": 1, "unchanged": 3 });
    assert_eq!(reply["summary"], summary);
    assert_eq!(reply["patches"][3]["changed_in"], json!(["code"]));
    let diff = reply["patches"][3]["diff"].as_str().unwrap();
    assert!(diff.ends_with("-+three_last();\n++three_better();\n"), "{diff}");
}

#[test]
fn a_retitled_patch_is_paired_by_its_lines() {
    let mut new = series("b", "PATCH v2", 9, "cache", "one two'");
    new[2] = new[2].clone().subject("[PATCH v2 2/2] lark: a better name");
    let reply = compare(&[series("a", "PATCH", 0, "cache", "one two"), new], "b-2");
    assert_eq!(pairs(&reply), ["a-2 b-2 changed"]);
    assert_eq!(reply["patches"][0]["changed_in"], json!(["message", "code"]));
}

#[test]
fn shifted_line_numbers_are_no_change_and_other_context_is_told_apart() {
    let version = |name: &str, number: i64, line: u32, context: &str| {
        let head = mail(name).at(day(number)).subject(&format!("[PATCH v{number}] lark: one"));
        head.text(format!(
            "Why.\n---\nv{number}: rebased\n\ndiff --git a/a.c b/a.c\nindex {line}aaaaa..{line}bbbbb 100644\n\
             --- a/a.c\n+++ b/a.c\n@@ -{line},1 +{line},2 @@ int probe(void)\n {context}\n+new();"
        ))
    };
    let mails =
        [vec![version("a", 1, 10, "x"), version("b", 2, 75, "x"), version("c", 3, 80, "y")]];
    assert_eq!(pairs(&compare(&mails, "b")), ["a b unchanged"]);
    assert_eq!(compare(&mails, "c")["patches"][0]["changed_in"], json!(["context"]));
}

#[test]
fn a_patch_that_the_archive_lacks_is_not_called_dropped() {
    let mut new = series("b", "PATCH v2", 9, "cache", "one two");
    new.pop();
    let reply = compare(&[series("a", "PATCH", 0, "cache", "one two"), new], "b-0");
    assert_eq!(pairs(&reply), ["a-1 b-1 unchanged", "a-2 - unpaired"]);
    assert_says(&reply["notes"], &["lacks some of the patches"]);
}

#[test]
fn comments_say_whether_they_were_answered_and_their_lines_changed() {
    let remarks = "Hi Ada,\n\n> +one_first();\n\nNeeded?\n\n> +one_last();\n\nThis leaks.";
    let mails = vec![
        patch("a", "PATCH", 0, "one"),
        reply("review", BO, &["a"], remarks),
        reply("answer", "Ada Voss <ada@example.org>", &["a", "review"], "I will mend that leak."),
        patch("b", "PATCH v2", 9, "one'"),
    ];
    let reply = compare(&[mails], "b");
    let facts = |it: &Value| json!([it["text"], it["answered"], it["quoted_code_changed"]]);
    let review = items(&reply["patches"][0]["review"]).map(facts).collect::<Vec<_>>();
    assert_eq!(review, [json!(["Needed?", true, false]), json!(["This leaks.", true, true])]);
}

#[test]
fn old_is_the_revision_before_unless_it_is_named() {
    let archive = TestArchive::of(&[
        patch("a", "PATCH", 0, "one"),
        patch("b", "PATCH v2", 1, "one'"),
        patch("again", "PATCH RESEND v2", 2, "one'"),
        patch("c", "PATCH v3", 3, "one"),
    ]);
    let mut client = archive.serve();
    let mut ask = |arguments| pairs(&client.call(DIFF, &arguments));
    assert_eq!(ask(json!({ "new": id("c") })), ["again c changed"]);
    assert_eq!(ask(json!({ "new": id("again") })), ["a again changed"]);
    assert_eq!(ask(json!({ "old": id("a"), "new": id("c") })), ["a c unchanged"]);
    assert_says(client.refusal(DIFF, &json!({ "new": id("a") }), "not_found"), &["`old`"]);
}

#[test]
fn each_change_stands_under_its_own_file_whatever_their_order() {
    let version = |name: &str, number: i64, files: [&str; 3]| {
        let head = mail(name).at(day(number)).subject(&format!("[PATCH v{number}] lark: one"));
        files.iter().fold(head.text("Why."), |it, file| it.diff(file, &["+call();"]))
    };
    let mails =
        vec![version("a", 1, ["a.c", "x.c", "y.c"]), version("b", 2, ["b.c", "y.c", "x.c"])];
    let expected = "@@ a.c (only in the old patch)\n-@@ int probe(void)\n-+call();\n\
                    @@ b.c (only in the new patch)\n+@@ int probe(void)\n++call();\n";
    assert_eq!(compare(&[mails], "b")["patches"][0]["diff"], expected);
}

#[test]
fn a_summary_has_the_comments_and_the_size_of_each_change_but_no_diff() {
    let review =
        reply("review", BO, &["a"], "> +one_first();\n> +a_telling_line_of_code();\n> +}\n\nNo.");
    let archive = TestArchive::of(&[
        patch("a", "PATCH", 0, "one"),
        review,
        patch("b", "PATCH v2", 9, "one'"),
    ]);
    let reply = archive.serve().call(DIFF, &json!({ "new": id("b"), "view": "summary" }));
    let entry = &reply["patches"][0];
    assert_eq!(json!([entry["changed_lines"], entry["diff"]]), json!([2, null]));
    assert_eq!(entry["review"][0]["quoted"], "> +a_telling_line_of_code();\n> +}");
}

#[test]
fn a_patch_that_was_split_off_is_not_what_the_rest_revises() {
    let mails = [
        series("a", "PATCH", 0, "cache", "one two three"),
        vec![patch("early", "PATCH v2", 5, "one")],
        series("b", "PATCH v2", 9, "cache", "two three'"),
    ];
    assert_eq!(name(&compare(&mails, "b-0")["old"]), "a-0");
    let mails = [
        &mails[..],
        &[
            vec![patch("late", "PATCH v2", 10, "one'")],
            series("c", "PATCH v3", 20, "cache", "two three"),
        ],
    ]
    .concat();
    assert_eq!(name(&compare(&mails, "c-0")["old"]), "b-0");
}
