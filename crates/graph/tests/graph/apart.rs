//! Patches that look like revisions of each other, and are none.

use klmcp_testkit::series::{BO, CY, day, patch, reply};
use klmcp_testkit::{Draft, TestArchive, mail};

use crate::support::{A, B, change, check, revisions, verdict};

/// Two patches with the same lines at the same place, apart from one.
fn twins(first: &str, second: &str) -> [Draft; 2] {
    [change("p", 0, first, "top", "a b c d e"), change("q", 5, second, "top", "a b c d f")]
}

fn pull(titles: &[&str]) -> Draft {
    let head = mail("pull").at(day(30)).from(CY).subject("[GIT PULL] birds");
    head.text(format!("Ada Voss ({}):\n      {}", titles.len(), titles.join("\n      ")))
}

#[test]
fn patches_that_a_pull_request_lists_side_by_side_are_both_applied() {
    let archive = TestArchive::of(&twins("[PATCH] lark: add steps", "[PATCH] wren: add steps"));
    check(&archive, &[("p", "superseded later_revision q")]);
    assert_eq!(revisions(&archive, "p"), "p q");
    archive.add("dev", &[pull(&["lark: add steps", "wren: add steps"])]);
    assert_eq!(["p", "q"].map(|patch| revisions(&archive, patch)), ["p", "q"]);
    archive.check_with_reindex(&[("state:applied", "p q")]);
}

#[test]
fn the_title_in_a_pull_request_speaks_for_a_later_posting_only_if_that_is_its_revision() {
    for (second, expected) in [
        ("[PATCH] wren: add steps", "p"),
        ("[PATCH] lark: add stairs", "p"),
        ("[PATCH v2] wren: add steps", "p"),
        ("[PATCH v2] lark: add stairs", "q"),
        ("[PATCH] fs: lark: add steps again", "q"),
    ] {
        let archive = TestArchive::of(&twins("[PATCH] lark: add steps", second));
        archive.add("dev", &[pull(&["lark: add steps"])]);
        archive.check(&[("state:applied", expected)]);
    }
}

#[test]
fn each_patch_keeps_the_commit_of_its_own_notice_unless_the_later_is_a_higher_version() {
    let notice = |name: &str, answered: &str, id: &str, title: &str| {
        let text = format!("Applied, thanks!\n\n[1/1] {title}\n      commit: {id}");
        reply(name, BO, &[answered], &text).at(day(9))
    };
    let notices = [notice("r", "p", A, "lark: add steps"), notice("s", "q", B, "wren: add steps")];
    let archive = TestArchive::of(&twins("[PATCH] lark: add steps", "[PATCH] wren: add steps"));
    archive.add("dev", &notices);
    assert_eq!(["p", "q"].map(|patch| verdict(&archive, patch).commits), [[A], [B]]);
    let archive = TestArchive::of(&twins("[PATCH] lark: add steps", "[PATCH v2] wren: add steps"));
    archive.add("dev", &notices);
    archive.check(&[("state:applied", "q")]);
}

#[test]
fn a_patch_in_reply_replaces_another_only_if_it_is_the_same_work() {
    let first = change("p", 0, "[PATCH] lark: add steps", "top", "a");
    let in_place = |subject: &str| change("q", 1, subject, "top", "b");
    for (answer, expected) in [
        (in_place("[PATCH] lark: count on"), "p q"),
        (in_place("[PATCH] lark: add more steps").from(BO), "p q"),
        (patch("q", "PATCH v2", 1, "elsewhere"), "p q"),
        (in_place("[PATCH] lark: count on").from(BO), "p"),
        (change("q", 1, "[PATCH] lark: count on", "far", "b"), "p"),
        (patch("q", "PATCH", 1, "elsewhere").subject("[PATCH] wren: add steps"), "p"),
    ] {
        let archive = TestArchive::of(&[first.clone(), answer.below(&["p"])]);
        assert_eq!(revisions(&archive, "p"), expected);
    }
}

#[test]
fn a_revert_is_no_revision_of_its_patch() {
    let [first, revert] = twins("[PATCH] lark: add steps", "[PATCH v2] Revert \"lark: add steps\"");
    let archive = TestArchive::of(&[first, revert, reply("r", BO, &["q"], "Applied, thanks.")]);
    archive.check(&[("state:applied", "p q")]);
    assert_eq!(verdict(&archive, "p").evidence[0].sign.name(), "cited_as_commit");
}

#[test]
fn other_work_under_the_same_change_id_does_not_take_over_a_verdict() {
    let marked = |patch: Draft| patch.text("Why.\n\n---\nchange-id: 20250101-birds-1a2b3c4d5e6f");
    let other = patch("q", "PATCH v2", 2, "song").subject("[PATCH v2] wren: sing louder");
    let archive = TestArchive::of(&[
        marked(patch("p", "PATCH", 0, "one")),
        reply("r", BO, &["p"], "Applied, thanks.").at(day(1)),
        marked(other),
    ]);
    assert_eq!(revisions(&archive, "p"), "p q");
    check(&archive, &[("p", "applied said_in_reply r"), ("q", "unanswered")]);
}
