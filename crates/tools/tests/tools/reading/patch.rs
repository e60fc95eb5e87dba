//! `lore_patch`, checked with git itself.

use std::process::Command;

use klmcp_testkit::series::{BO, about, assert_says, id, joined};
use klmcp_testkit::{TestArchive, mail, run};
use serde_json::json;
use tempfile::TempDir;

use crate::support::Serve;

const PATCH: &str = "lore_patch";

#[test]
fn the_pages_joined_apply_with_git() {
    // One line is longer than a page, and JSON must escape the others.
    let mut lines = (0..1500).map(|n| format!("\tsay(\"línea\\{n}\");")).collect::<Vec<_>>();
    lines.insert(700, "é".repeat(20_000));
    let added = lines.iter().map(|line| format!("+{line}"));
    let hunk =
        [" kept".to_owned()].into_iter().chain(added).chain([" end".into()]).collect::<Vec<_>>();
    let patch = mail("a").subject("[PATCH] grow").diff("a.c", &hunk);
    let patch = patch.text("diff --git a/b.c b/b.c\n--- a/b.c\n+++ b/b.c\n@@ -1 +1 @@\n-old\n+new");
    let patch = patch.text("-- \n2.47.1").relayed_by("lark-dev");
    let archive = TestArchive::of(&[patch]);
    let pages = archive.serve().pages(PATCH, &about("a"));
    assert!(pages.len() > 3);

    let tree = TempDir::new().unwrap();
    for (name, text) in
        [("a.c", "kept\nend\n"), ("b.c", "old\n"), ("diff", &joined(&pages, "diff"))]
    {
        std::fs::write(tree.path().join(name), text).unwrap();
    }
    let applied = run(Command::new("git").args(["apply", "diff"]).current_dir(&tree));
    assert_eq!(applied.status, 0, "{applied:?}");
    let read = |name| std::fs::read_to_string(tree.path().join(name)).unwrap();
    assert_eq!(
        [read("a.c"), read("b.c")],
        [format!("kept\n{}\nend\n", lines.join("\n")), "new\n".into()]
    );

    let diff = std::fs::File::open(tree.path().join("diff")).unwrap();
    let by_git = run(Command::new("git").args(["patch-id", "--stable"]).stdin(diff)).stdout;
    assert_eq!(pages[0]["patch_id"], by_git[..40]);
}

#[test]
fn the_author_and_message_are_the_commits_and_file_narrows_the_diff() {
    let patch = mail("a").subject("[PATCH v2] lark: tune").text(format!("From: {BO}\n\nWhy."));
    let patch = patch.diff("fs/a.c", &["+one"]).diff("fs/data.c", &["-two"]);
    let archive = TestArchive::of(&[patch, mail("talk")]);
    let mut client = archive.serve();
    let reply = client.call(PATCH, &json!({ "message_id": id("a"), "file": "a.c" }));
    assert_eq!([&reply["author"], &reply["commit_message"]], [BO, "lark: tune\n\nWhy."]);
    assert_eq!(reply["stats"], json!({ "files": 2, "insertions": 1, "deletions": 1 }));
    let diff = reply["diff"].as_str().unwrap();
    assert!(diff.starts_with("diff --git a/fs/a.c") && diff.ends_with("+one\n"), "{diff}");

    let other_file = json!({ "message_id": id("a"), "file": "b.c" });
    assert_says(client.refusal(PATCH, &other_file, "not_found"), &["no such file"]);
    assert_says(client.refusal(PATCH, &about("talk"), "not_found"), &["no diff"]);
}
