//! What later patches show of an earlier one.

use klmcp_graph::Confidence;
use klmcp_mail::stable_hash;
use klmcp_testkit::series::{BO, CY, day, reply, series};
use klmcp_testkit::{Draft, TestArchive, mail};

use crate::support::{change, check, code, verdict};

fn first() -> Draft {
    change("p", 0, "[PATCH] lark: add steps", "top", "a b c d")
}

fn on_top(days: i64) -> Draft {
    change("later", days, "[PATCH] lark: go on", "b c", "x y z")
}

#[test]
fn a_patch_whose_lines_another_author_builds_on_is_applied() {
    let archive = TestArchive::of(&[first(), on_top(20).from(BO)]);
    check(&archive, &[("p", "applied base_of_later_patch later"), ("later", "unanswered")]);
    assert_eq!(verdict(&archive, "p").confidence, Some(Confidence::Low));
}

#[test]
fn so_is_one_that_produced_the_blob_which_another_starts_from() {
    let with_blobs = |name: &str, days: i64, blobs: &str| {
        let diff = format!(
            "diff --git a/x.c b/x.c\nindex {blobs} 100644\n--- a/x.c\n+++ b/x.c\n@@ -1 +0,0 @@\n-{name}"
        );
        mail(name).at(day(days)).subject(&format!("[PATCH] drop {name}")).text(diff)
    };
    let mails = [
        with_blobs("p", 0, "1111111..2222222"),
        with_blobs("later", 9, "222222222222..333333333333").from(BO),
    ];
    check(&TestArchive::of(&mails), &[("p", "applied base_of_later_patch later")]);
}

#[test]
fn building_on_a_patch_as_it_was_posted_shows_nothing() {
    let says_so = on_top(20).from(BO).text("prerequisite-patch-id: 1234567");
    for later in [on_top(20), on_top(20).from(BO).below(&["p"]), says_so] {
        TestArchive::of(&[first(), later]).check(&[("state:applied", "")]);
    }
    let link = "It builds on https://lore.kernel.org/r/p@example.org";
    for later in [on_top(70).text(link), on_top(70).subject("[RFC PATCH] lark: go on")] {
        TestArchive::of(&[first(), later.from(BO)]).check(&[("state:applied", "")]);
    }
    TestArchive::of(&[first(), on_top(70)]).check(&[("state:applied", "p")]);
}

#[test]
fn lines_that_the_file_had_before_or_that_were_sent_again_show_nothing() {
    let before = change("before", -20, "[PATCH] lark: old", "b c", "v w").from(BO);
    TestArchive::of(&[before, first(), on_top(20).from(BO)]).check(&[("state:applied", "")]);
    let revert = first().subject("[PATCH] Revert \"lark: drop steps\"");
    TestArchive::of(&[revert, on_top(20).from(BO)]).check(&[("state:applied", "")]);
    let resent = change("v2", 30, "[PATCH v2] lark: add steps", "top", "a b c e");
    TestArchive::of(&[first(), on_top(20).from(BO), resent.clone()])
        .check(&[("state:applied", "")]);
    TestArchive::of(&[first(), resent, on_top(50).from(BO)]).check(&[("state:applied", "v2")]);
}

#[test]
fn lines_that_may_as_well_have_come_with_another_patch_show_nothing() {
    let later = on_top(20).from(BO);
    let rival = change("rival", -9, "[PATCH] lark: my steps", "far", "a b c d").from(CY);
    let archive = TestArchive::of(&[first(), later.clone()]);
    archive.add("dev", &[rival]);
    check(&archive, &[("p", "unanswered")]);

    let archive =
        TestArchive::of(&[first(), later, reply("r", CY, &["p"], "This would deadlock.")]);
    check(&archive, &[("p", "discussed reply r")]);
    archive.add("dev", &[reply("s", CY, &["p"], &format!("Acked-by: {CY}"))]);
    check(&archive, &[("p", "applied base_of_later_patch later")]);
}

#[test]
fn a_patch_that_starts_from_the_same_blob_shows_nothing() {
    let lines = [code(' ', "b c"), code('+', "x y z")].concat();
    let later = mail("later").at(day(20)).from(BO).subject("[PATCH] lark: go on");
    let later = later.diff("fs/lark/x.c", &lines).blobs(stable_hash("top"), 0);
    check(&TestArchive::of(&[first(), later]), &[("p", "unanswered")]);
}

#[test]
fn nor_do_the_lines_of_a_patch_that_a_later_revision_has_left_out() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two three");
    mails[3] = change("p", 0, "[PATCH 3/3] lark: add steps", "top", "a b c d").below(&["a-0"]);
    mails.push(on_top(200).from(BO));
    let archive = TestArchive::of(&mails);
    check(&archive, &[("p", "applied base_of_later_patch later")]);
    archive.add("dev", &series("b", "PATCH v2", 9, "cache", "one two"));
    check(&archive, &[("p", "superseded later_revision_without_it b-0")]);
}

#[test]
fn a_single_line_shows_only_a_patch_that_was_approved_of() {
    let archive =
        TestArchive::of(&[first(), change("one", 20, "[PATCH] lark: x", "b", "x").from(BO)]);
    check(&archive, &[("p", "unanswered")]);
    archive.add("dev", &[reply("r", CY, &["p"], &format!("Acked-by: {CY}"))]);
    check(&archive, &[("p", "applied base_of_later_patch one")]);
    archive.redact("r");
    archive.add("dev", &[change("two", 30, "[PATCH] lark: y", "c", "y").from(BO)]);
    check(&archive, &[("p", "applied base_of_later_patch two")]);
}

#[test]
fn nothing_is_shown_of_a_proposal() {
    let proposal = first().subject("[RFC PATCH] lark: add steps");
    check(&TestArchive::of(&[proposal, on_top(20).from(BO)]), &[("p", "unanswered")]);
}
