//! The commands that ask about the git checkout that they are run in.

use klmcp_testkit::series::{BO, assert_says, day, items, name, reply};
use klmcp_testkit::{Draft, Repository, Run, TestArchive, mail, run};
use serde_json::json;

use crate::support::{Binary, done, refused};

fn code(words: &str) -> String {
    words.split(' ').map(|word| format!("lark_call_the_step({word});\n")).collect()
}

/// The mail of the checkout's last commit.
fn posted(git: &Repository, name: &str, tags: &str, days: i64) -> Draft {
    let subject = format!("[{tags}] {}", git.git(&["log", "-1", "--format=%s"]));
    let diff = git.git(&["show", "--format=", "HEAD"]);
    mail(name).at(day(days)).subject(&subject).text(format!("Why.\n---\n{diff}"))
}

/// After the tag `origin`: a commit that went through a review, one that was amended after it was
/// posted, one that was retitled, and one that was never posted. The archive has no tree.
fn world() -> (Repository, TestArchive) {
    let git = Repository::new();
    git.write("README", "Lark\n").commit("Start");
    git.git(&["tag", "origin"]);
    let middle = "c d e f g h i j k l m n o p q r s t u v w x";
    git.write("fs/one.c", code(&format!("a leak {middle} y z"))).commit("lark: add one");
    let mut mails = vec![posted(&git, "one-v1", "PATCH", 0)];
    let remarks =
        "> +lark_call_the_step(leak);\n\nThis leaks.\n\n> +lark_call_the_step(z);\n\nFar below.";
    mails.push(reply("review", BO, &["one-v1"], remarks).at(day(1)));
    git.git(&["reset", "--quiet", "HEAD~"]);
    git.write("fs/one.c", code(&format!("a b {middle} y z"))).commit("lark: add one");
    mails.push(posted(&git, "one-v2", "PATCH v2", 2));
    git.write("fs/two.c", code("aa bb cc")).commit("lark: add two");
    mails.push(posted(&git, "two", "PATCH", 3));
    git.write("fs/two.c", code("aa bb dd")).git(&[
        "commit",
        "--quiet",
        "--all",
        "--amend",
        "--no-edit",
    ]);
    git.write("fs/three.c", code("ee ff gg")).commit("lark: add three");
    mails.push(posted(&git, "three", "PATCH v3", 4));
    git.git(&["commit", "--quiet", "--amend", "-m", "lark: a better title"]);
    // Its lines were posted, but for another project.
    git.write("fs/four.c", code("pp qq rr")).commit("lark: add four");
    let lines: Vec<String> = code("pp qq rr").lines().map(|line| format!("+{line}")).collect();
    mails.push(mail("port").subject("[PATCH] wren: add steps").diff("wren/steps.c", &lines));
    (git, TestArchive::of(&mails))
}

fn within(git: &Repository, archive: &TestArchive, arguments: &[&str]) -> Run {
    run(archive.command().current_dir(&git.path).args(arguments))
}

#[test]
fn a_range_has_a_line_for_each_commit() {
    let (git, archive) = world();
    // Settings that change what `git format-patch` and `git show` print do not matter.
    git.git(&["config", "diff.noprefix", "true"]);
    git.git(&["config", "color.ui", "always"]);
    let text = done(within(&git, &archive, &["fate", "origin..HEAD"]));
    let lines: Vec<&str> = text.lines().map(|line| &line[13..]).collect();
    let expected = [
        "posted as v2, unanswered: lark: add one <one-v2@example.org>",
        "posted as v1, changed since, unanswered: lark: add two <two@example.org>",
        "posted as v3, unanswered: lark: a better title <three@example.org>",
        "never posted: lark: add four",
    ];
    assert_eq!(lines, expected);
    let found = within(&git, &archive, &["fate", "origin..", "--format=json"]).json();
    let statuses: Vec<_> = items(&found["commits"]).map(|one| &one["status"]).collect();
    assert_eq!(statuses, ["posted", "changed", "posted", "never_posted"]);
    assert_eq!(within(&git, &archive, &["fate", "HEAD..HEAD"]).status, 1);
    refused(within(&git, &archive, &["fate", "nowhere..HEAD"]), "nowhere..HEAD");
}

#[test]
fn a_ref_stands_for_the_posting_of_its_commit() {
    let (git, archive) = world();
    for command in ["fate", "thread", "series", "review", "show", "diff"] {
        let run = within(&git, &archive, &[command, "HEAD~3"]);
        assert_says(&run.stderr, &["posted as v2"]);
        assert_says(done(run), &["[PATCH v2] lark: add one"]);
    }
    refused(within(&git, &archive, &["review", "HEAD~99"]), "has no commit HEAD~99");
    let never = within(&git, &archive, &["fate", "@"]);
    assert!(never.status == 1 && never.stderr.contains("never posted"), "{never:?}");
    let fixes =
        format!("Fixes: {} (\"lark: add four\")", git.git(&["rev-parse", "--short=12", "HEAD"]));
    archive.add("dev", &[mail("fix").text(fixes)]);
    assert_eq!(done(within(&git, &archive, &["count", "fixes:HEAD"])), "1\n");
}

#[test]
fn why_gives_the_commit_its_revisions_and_the_comments_near_the_line() {
    let (git, archive) = world();
    git.write("fs/one.c", format!("// Moved down.\n{}", git.git(&["show", "HEAD:fs/one.c"])));
    let found = run(archive.command().current_dir(git.path.join("fs")).args([
        "why",
        "one.c:3",
        "--format=json",
    ]));
    let found = found.json();
    assert_eq!(
        json!([found["commit"], name(&found)]),
        json!([git.git(&["rev-parse", "HEAD~3"]), "one-v2"])
    );
    assert_eq!(items(&found["revisions"]).map(name).collect::<Vec<_>>(), ["one-v1", "one-v2"]);
    assert_eq!(
        items(&found["comments"]).map(|one| &one["text"]).collect::<Vec<_>>(),
        ["This leaks."]
    );

    for (place, says) in [("fs/four.c:1", "never posted"), ("fs/one.c:1", "not been committed")] {
        let run = within(&git, &archive, &["why", place]);
        assert!(run.status == 1 && (run.stdout.clone() + &run.stderr).contains(says), "{run:?}");
    }
    refused(within(&git, &archive, &["why", "fs/four.c:9"]), "has only 3 lines");
    refused(within(&git, &archive, &["why", "fs/none.c:1"]), "no such path");
    refused(within(&git, &archive, &["why", "fs/one.c"]), "a file and a line");
}

#[test]
fn a_folder_that_is_no_checkout_is_named_as_the_cause() {
    let (archive, folder) = (TestArchive::of(&[mail("a")]), tempfile::TempDir::new().unwrap());
    for arguments in
        [["why", "a.c:1"], ["fate", "origin..HEAD"], ["thread", "HEAD"], ["search", "fixes:HEAD"]]
    {
        let mut command = archive.command();
        command
            .current_dir(&folder)
            .env("GIT_CEILING_DIRECTORIES", folder.path().parent().unwrap());
        refused(run(command.args(arguments)), "no git checkout");
    }
}

#[test]
fn each_of_several_patches_is_sought() {
    let (git, archive) = world();
    for command in
        [&["format-patch", "--stdout", "origin"][..], &["log", "--reverse", "--patch", "origin.."]]
    {
        git.write("patches", git.git(command));
        let found =
            within(&git, &archive, &["seen", "patches", "--limit=1", "--format=json"]).json();
        let hits = items(&found["hits"]).filter(|hit| hit["matched"]["same_patch_id"] == true);
        let hits: Vec<_> = hits.map(|hit| json!([hit["patch"], name(hit)])).collect();
        assert_eq!(hits, [json!([1, "one-v2"]), json!([3, "three"])]);
        assert_eq!(found["sought"]["patches"], 4);
    }
}

#[test]
fn notes_and_errors_name_commands_and_options() {
    let (git, archive) = world();
    let run = within(&git, &archive, &["queue", "--list=dev", "--since=2025-06-01"]);
    assert_says(run.stderr, &["which --since all shows"]);
    assert_says(within(&git, &archive, &["why", "fs/one.c:2"]).stderr, &["`klmcp review` shows"]);
    let counted = done(within(&git, &archive, &["count", "--by=thread", "rt:all"]));
    assert!(counted.lines().next().unwrap().ends_with(" [PATCH] lark: add one"), "{counted}");
}
