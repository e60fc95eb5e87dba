//! Which patch a commit in a git tree was made from.

use klmcp_testkit::series::{BO, CY, day, reply};
use klmcp_testkit::{Draft, Repository, TestArchive, mail};

use crate::support::{A, B, change, check, code, verdict};

/// A patch that creates `x.c`, sent before the first commit.
fn creating(name: &str, days: i64, subject: &str, lines: &str) -> Draft {
    let lines = code('+', lines);
    let head = "diff --git a/x.c b/x.c\nnew file mode 100644\n--- /dev/null\n+++ b/x.c";
    let diff = format!("{head}\n@@ -0,0 +1,{} @@\n{}", lines.len(), lines.join("\n"));
    mail(name).at(day(days - 30)).subject(subject).text(diff)
}

/// Each commit has its message, and the lines that `x.c` has after it.
fn with_commits(mails: &[Draft], commits: &[(&str, &str)]) -> (TestArchive, Vec<String>) {
    let (archive, repository) = (TestArchive::of(mails), Repository::new());
    let commit = |(message, lines): &(&str, &str)| {
        let text: String =
            code('+', lines).iter().map(|line| format!("{}\n", &line[1..])).collect();
        repository.write("x.c", text).commit(message)
    };
    let ids = commits.iter().map(commit).collect();
    repository.add_to(&archive, "linux");
    (archive, ids)
}

#[test]
fn what_git_proves_is_never_overridden_by_a_later_revision_or_a_notice() {
    let thanks = reply("ty", CY, &["v2"], &format!("Applied.\n\n[1/1] lark: add\n  commit: {A}"))
        .at(day(-20));
    let mails = [
        creating("v1", 0, "[PATCH] lark: add", "a b c d"),
        creating("v2", 5, "[PATCH v2] lark: add", "a b c e"),
        thanks,
    ];
    let (archive, ids) = with_commits(&mails, &[("lark: add", "a b c d")]);
    check(&archive, &[("v1", "applied git_tree")]);
    archive.check(&[("state:applied", "v1"), (&format!("applied:{}", ids[0]), "v1")]);

    let link = "lark: add\n\nLink: https://patchwork.kernel.org/project/lark/patch/v1@example.org/";
    with_commits(&mails, &[(link, "a b c e")]).0.check(&[("state:applied", "v1")]);
}

#[test]
fn a_commit_finds_its_posting_when_title_and_lines_were_changed() {
    let mails = [
        creating("p", 0, "[PATCH] lark: add", "a b c d e f"),
        creating("rival", 1, "[PATCH] lark: other", "a b c x y z").from(BO),
    ];
    let (archive, ids) = with_commits(&mails, &[("lark: bring in the steps", "a b c d e g")]);
    check(&archive, &[("p", "applied git_tree_content"), ("rival", "unanswered")]);
    archive.check(&[(&format!("applied:{}", ids[0]), "p")]);
    archive.writer().remove_tree("linux").unwrap();
    check(&archive, &[("p", "unanswered")]);
}

#[test]
fn a_commit_finds_its_postings_after_a_split_or_a_squash() {
    let whole = [creating("p", 0, "[PATCH] lark: add", "a b c d e f g h i")];
    let (archive, ids) =
        with_commits(&whole, &[("first", "a b c"), ("second", "a b c d e f g h i")]);
    ids.iter().for_each(|id| archive.check(&[(&format!("applied:{id}"), "p")]));

    let parts = [
        creating("one", 0, "[PATCH] lark: one", "a b c"),
        creating("two", 0, "[PATCH] lark: two", "g h i"),
    ];
    let (archive, ids) = with_commits(&parts, &[("both", "a b c d e f g h i")]);
    archive.check(&[(&format!("applied:{}", ids[0]), "one two")]);
}

#[test]
fn a_cherry_pick_keeps_its_own_id_and_a_backport_gives_mainlines() {
    let mails = [creating("p", 0, "[PATCH] lark: add", "a b c d")];
    let picked = format!("lark: add\n\n(cherry picked from commit {A})");
    let (archive, ids) = with_commits(&mails, &[(&picked, "a b c d")]);
    assert_eq!(verdict(&archive, "p").commits, ids);

    let backport = format!("lark: add\n\ncommit {B} upstream.\n\n(cherry picked from commit {A})");
    assert_eq!(verdict(&with_commits(&mails, &[(&backport, "a b c d")]).0, "p").commits, [B]);
}

#[test]
fn words_about_a_series_do_not_hold_for_a_patch_that_its_tree_lacks() {
    let mails = [
        mail("cover").at(day(-30)).subject("[PATCH 0/2] tidy").text("About it."),
        creating("one", 0, "[PATCH 1/2] lark: one", "a b c").below(&["cover"]),
        creating("two", 0, "[PATCH 2/2] lark: two", "g h i").below(&["cover"]),
        reply("ty", CY, &["cover"], "Applied, thanks.").at(day(-20)),
    ];
    let (archive, _) = with_commits(&mails, &[("lark: one", "a b c")]);
    archive.check(&[("state:applied", "one")]);
    assert_eq!(verdict(&archive, "two").history.len(), 1);
    with_commits(&mails, &[("other", "x y z")]).0.check(&[("state:applied", "one two")]);
}

#[test]
fn a_small_patch_is_found_though_it_was_reworded_and_its_title_touched() {
    let mails = [creating("p", 0, "[PATCH] doc: lark: add a note on the limits", "a b c d")];
    let commit = |title: &str| with_commits(&mails, &[(title, "a b x y z")]).0;
    commit("docs: lark: add a note on the limits").check(&[("state:applied", "p")]);
    commit("docs: lark: explain the options").check(&[("state:applied", "")]);
}

#[test]
fn the_author_date_tells_which_revision_a_commit_was_made_from() {
    let mails = [
        creating("v1", 0, "[PATCH] lark: add", "a b c d e"),
        creating("v2", 5, "[PATCH v2] lark: add", "a b c x y"),
        creating("v3", 9, "[PATCH v3] lark: add", "a b c x z"),
    ];
    for (days, applied) in [(-31, "v1"), (-25, "v2"), (-23, "v3")] {
        let (archive, repository) = (TestArchive::of(&mails), Repository::new());
        repository.write("x.c", code(' ', "a b c d f").join("\n")).commit("lark: add");
        repository.git(&["commit", "--amend", "--no-edit", &format!("--date={} +0000", day(days))]);
        repository.add_to(&archive, "linux");
        archive.check(&[("state:applied", applied)]);
    }
}

#[test]
fn the_link_in_a_backport_names_the_posting_whatever_the_titles_say() {
    let backport = |title: &str, linked: &str, lines: &str| {
        let link = format!("Link: https://lore.kernel.org/r/{linked}@example.org");
        change("stable", 40, &format!("[PATCH 6.1 3/9] {title}"), "top", lines)
            .text(format!("commit {A} upstream.\n\n{link}"))
    };
    let v1 = change("v1", 0, "[PATCH] lark: mend", "top", "a b c");
    let v2 = change("v2", 2, "[PATCH v2] lark: mend", "top", "a b c d");
    for title in ["lark: mend", "fs: lark: stop the leak"] {
        let archive = TestArchive::of(&[v1.clone(), v2.clone()]);
        archive.add("stable", &[backport(title, "v1", "a b c d")]);
        check(&archive, &[("v1", "applied backport stable")]);
        assert_eq!(verdict(&archive, "v1").commits, [A]);
        assert!(verdict(&archive, "v2").commits.is_empty());
    }
    // Another fix may link to the patch that it is an alternative to.
    let archive = TestArchive::of(&[v1, backport("lark: another way", "v1", "x y z")]);
    check(&archive, &[("v1", "unanswered")]);
}

#[test]
fn a_notice_does_not_keep_a_patch_apart_from_the_retitled_one_that_a_tree_has() {
    let thanks = format!("Applied.\n\n[1/1] lark: add steps\n  commit: {A}");
    let mails = [
        creating("p", 0, "[PATCH] lark: add steps", "a b c d e"),
        reply("ty", CY, &["p"], &thanks).at(day(-29)),
        creating("q", 5, "[PATCH] lark: build a staircase", "a b c d f"),
    ];
    let (archive, _) = with_commits(&mails, &[("lark: build a staircase", "a b c d f")]);
    archive.check(&[("state:applied", "q")]);
}

#[test]
fn a_like_title_does_not_count_for_a_patch_that_the_tree_of_its_series_lacks() {
    let pull = mail("pull").at(day(-20)).from(CY).subject("[GIT PULL] lark");
    let mails = [
        creating("p", 0, "[PATCH 1/2] lark: add", "a b c d"),
        creating("q", 0, "[PATCH 2/2] lark: free the path on errors", "w x y z").below(&["p"]),
        pull.text("Ada Voss (1):\n      lark: free path on errors"),
    ];
    TestArchive::of(&mails).check(&[("state:applied", "q")]);
    with_commits(&mails, &[("lark: add", "a b c d")]).0.check(&[("state:applied", "p")]);
}
