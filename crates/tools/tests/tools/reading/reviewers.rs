//! Who should review a change, by `lore_activity`.

use klmcp_testkit::series::{BO, CY, assert_says, day, items, patch, reply};
use klmcp_testkit::{Draft, TestArchive, mail};
use serde_json::{Value, json};

use crate::support::Serve;

const ACTIVITY: &str = "lore_activity";

fn diff_of(path: &str) -> String {
    format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1,2 @@\n old();\n+wren_lock(inode);\n")
}

fn people(reply: &Value) -> Vec<&str> {
    items(&reply["people"]).map(|one| one["name"].as_str().unwrap()).collect()
}

/// Bo answered the old patches to one.c, and Cy the new ones, without any trailer.
fn history() -> Vec<Draft> {
    let one = |(n, (days, from)): (usize, (i64, &str))| {
        let sent = mail(&format!("p{n}")).at(day(days)).subject(&format!("[PATCH] lark: step {n}"));
        let sent = sent.diff("fs/lark/one.c", &[format!("+lark_step_{n}();")]);
        [sent, reply(&format!("r{n}"), from, &[&format!("p{n}")], "Why?").at(day(days + 1))]
    };
    [(-600, BO), (-580, BO), (-560, BO), (0, CY), (20, CY)]
        .into_iter()
        .enumerate()
        .flat_map(one)
        .collect()
}

#[test]
fn replies_count_and_for_a_diff_recent_ones_count_more() {
    let archive = TestArchive::of(&history());
    let mut client = archive.serve();
    let found = client.call(ACTIVITY, &json!({ "file": "one.c", "since": "all" }));
    let bo = json!({ "name": "Bo Lind", "address": "bo@example.org", "patches": 0, "replies": 3, "last_active": "2023-06-22" });
    assert_eq!(found["people"][1], bo);
    let mut ask =
        |diff: String, since: &str| client.call(ACTIVITY, &json!({ "diff": diff, "since": since }));
    assert_eq!(people(&ask(diff_of("fs/lark/one.c"), "all"))[0], "Cy Okon");
    assert_eq!(people(&ask(diff_of("fs/lark/new.c"), "all"))[0], "Cy Okon");
    // Cy's first reply came a day after the end.
    assert!(!people(&ask(diff_of("fs/lark/one.c"), "..2025-01-01")).contains(&"Cy Okon"));
    let own = format!("From: {CY}\nSubject: [PATCH] x\n\nWhy.\n---\n{}", diff_of("fs/lark/one.c"));
    assert!(!people(&ask(own, "all")).contains(&"Cy Okon"));
    assert_says(&ask(diff_of("net/wren.c"), "all")["notes"], &["or their folders"]);
    assert_says(
        client.refusal(ACTIVITY, &json!({ "diff": "words" }), "bad_argument"),
        &["names no file"],
    );
}

#[test]
fn a_file_is_followed_through_its_renames_in_both_directions() {
    let rename = |name: &str, days, old: &str, new: &str| {
        let diff = format!(
            "diff --git a/{old} b/{new}\nsimilarity index 100%\nrename from {old}\nrename to {new}"
        );
        mail(name).at(day(days)).subject(&format!("[PATCH] move to {new}")).text(diff)
    };
    let mut mails = history();
    mails.push(rename("m1", 30, "fs/lark/one.c", "fs/wren/first.c"));
    mails.push(rename("m2", 40, "fs/wren/first.c", "lib/last.c"));
    let archive = TestArchive::of(&mails);
    let mut client = archive.serve_with("WREN\nM:\tCy Okon <cy@example.org>\nF:\tlib/last.c\n");
    for (arguments, renamed) in [
        (json!({ "file": "lib/last.c", "since": "all" }), ["fs/lark/one.c", "fs/wren/first.c"]),
        (
            json!({ "diff": diff_of("lib/last.c"), "since": "all" }),
            ["fs/lark/one.c", "fs/wren/first.c"],
        ),
        (json!({ "file": "one.c", "since": "all" }), ["fs/wren/first.c", "lib/last.c"]),
    ] {
        let found = client.call(ACTIVITY, &arguments);
        assert_eq!(json!([found["renamed"], found["total_patches"]]), json!([renamed, 7]));
        assert_eq!(found["maintainers"][0]["section"], "WREN");
    }
}

#[test]
fn more_renames_than_are_read_leave_an_answer_that_says_so() {
    let diff = "diff --git a/a.c b/b.c\nsimilarity index 100%\nrename from a.c\nrename to b.c";
    let rename = |n| mail(&format!("m{n}")).subject(&format!("[PATCH] move {n}")).text(diff);
    let mails: Vec<_> = (0..1001).map(rename).collect();
    let arguments = json!({ "file": "b.c", "since": "all" });
    let found = TestArchive::of(&mails).serve().call(ACTIVITY, &arguments);
    assert_eq!(json!([found["total_patches"], found["complete"]]), json!([1001, false]));
    assert!(found["notes"].to_string().contains("older names may be missing"));
}

#[test]
fn a_keyword_on_a_changed_line_brings_in_its_section() {
    let file = "LARK\nF:\tfs/lark/\n\nLOCKS\nM:\tBo Lind <bo@example.org>\nK:\t\\bwren_(un)?lock\\b\n\n\
                CONTEXT\nK:\t\\bold\\b\n\nPERL\nK:\tx(?!y)\n";
    let archive = TestArchive::of(&history());
    let found =
        archive.serve_with(file).call(ACTIVITY, &json!({ "diff": diff_of("fs/lark/one.c") }));
    let sections: Vec<_> = items(&found["maintainers"]).map(|one| &one["section"]).collect();
    assert_eq!(sections, ["LARK", "LOCKS"]);
    assert_says(&found["notes"], &["could not be read", ": 1"]);
}

#[test]
fn people_who_do_not_fit_on_the_first_page_follow_the_series() {
    let mut mails = vec![patch("p", "PATCH", 0, "one"), patch("q", "PATCH", 1, "two")];
    mails.extend(
        (0..300)
            .map(|n| reply(&format!("r{n}"), &format!("P{n} <p{n}@example.org>"), &["p"], "Why?")),
    );
    let archive = TestArchive::of(&mails);
    let pages =
        archive.serve().pages(ACTIVITY, &json!({ "file": "fs/lark", "since": "all", "limit": 1 }));
    let count = |field: &str| pages.iter().flat_map(|page| items(&page[field])).count();
    assert_eq!([count("people"), count("series")], [301, 2]);
}
