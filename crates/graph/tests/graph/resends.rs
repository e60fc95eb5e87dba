//! What a later posting, or word of one, does to the verdict on a patch.

use klmcp_testkit::series::{ADA, BO, CY, day, patch, reply, series};
use klmcp_testkit::{Draft, TestArchive, mail};

use crate::support::{A, B, check, verdict};

fn citing(name: &str, days: i64, id: &str) -> Draft {
    let head = mail(name).at(day(days)).from(CY).subject("A question");
    head.text(format!("Why {id} (\"lark: one\")?"))
}

#[test]
fn a_patch_is_left_out_also_by_a_revision_that_counts_anew() {
    for (first, again, words, expected) in [
        ("RFC PATCH", "PATCH", "one two", "superseded later_revision_without_it b-0"),
        ("PATCH v8", "PATCH", "one two", "superseded later_revision_without_it b-0"),
        ("PATCH", "PATCH", "one two", "superseded later_revision_without_it b-0"),
        ("PATCH", "PATCH RESEND", "one two three four five", "unanswered"),
    ] {
        let mut mails = series("a", first, 0, "cache", "one two three four five");
        // Of a resend, the archive has only the start.
        mails.extend(series("b", again, 9, "cache", words).into_iter().take(3));
        check(&TestArchive::of(&mails), &[("a-5", expected)]);
    }
}

#[test]
fn a_link_and_a_like_title_lead_to_a_revision_in_another_file() {
    let first = patch("v1", "PATCH", 0, "one").subject("[PATCH] lark: fix the build on wren");
    let again =
        patch("v2", "PATCH v2", 1, "two").subject("[PATCH v2] finch: fix the build on wren");
    check(&TestArchive::of(&[first.clone(), again.clone()]), &[("v1", "unanswered")]);
    let linked = again.text("See https://lore.kernel.org/r/v1@example.org");
    check(&TestArchive::of(&[first, linked]), &[("v1", "superseded later_revision v2")]);
}

#[test]
fn a_reply_may_tell_of_a_revision_that_the_archive_lacks() {
    for (sender, text, expected) in [
        (ADA, "I just sent v3.", "superseded said_to_be_replaced r"),
        (ADA, "I sent v1 in May.", "unanswered"),
        (BO, "Patch set to Superseded.", "superseded said_to_be_replaced r"),
        (BO, "This patch is superseded by Cy's.", "superseded said_to_be_replaced r"),
        (BO, "I have sent a new version.", "discussed reply r"),
        (BO, "I just sent v3.", "discussed reply r"),
    ] {
        let mails = [patch("p", "PATCH v2", 0, "one"), reply("r", sender, &["p"], text)];
        check(&TestArchive::of(&mails), &[("p", expected)]);
    }
}

#[test]
fn a_patch_that_was_reverted_can_be_applied_again() {
    let revert = patch("revert", "PATCH", 20, "undo").subject("[PATCH] Revert \"lark: one\"");
    let archive = TestArchive::of(&[
        patch("first", "PATCH", 0, "one"),
        revert.text(format!("This reverts commit {A}.")),
        patch("again", "PATCH", 200, "one'"),
        citing("old", 300, A),
    ]);
    archive.check(&[("state:applied", "first")]);
    archive.add("dev", &[citing("new", 310, B)]);
    assert_eq!(verdict(&archive, "first").commits, [A]);
    assert_eq!(verdict(&archive, "again").commits, [B]);
}

#[test]
fn a_notice_means_the_linked_patch_with_its_title_and_not_the_one_that_it_answers() {
    let links =
        ["debate", "p"].map(|name| format!("Link: https://lore.kernel.org/r/{name}@example.org"));
    let text = format!(
        "The following commit has been merged into the lark branch of tip:\n\nCommit-ID: {A}\n\n{}",
        links.join("\n")
    );
    let notice = mail("n").at(day(30)).from(CY).subject("[tip: lark] lark: one").below(&["debate"]);
    let mails = [
        patch("debate", "PATCH", 0, "two").from(BO),
        patch("p", "PATCH", 20, "one"),
        notice.text(text),
    ];
    TestArchive::of(&mails).check(&[("state:applied", "p")]);
}

#[test]
fn one_patch_of_the_next_version_shows_that_a_long_series_was_sent_again() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two three four five six");
    mails.push(patch("b-2", "PATCH v2 2/7", 500, "two'"));
    check(&TestArchive::of(&mails), &[("a-5", "superseded later_revision_without_it b-2")]);
}

#[test]
fn word_that_some_patches_were_replaced_leaves_the_others_open() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two three four");
    let obsolete =
        |at| reply(&format!("r{at}"), ADA, &["a-0", &format!("a-{at}")], "This patch is obsolete.");
    mails.extend([1, 2].map(obsolete));
    let expected = [("a-2", "superseded said_to_be_replaced r2"), ("a-3", "unanswered")];
    check(&TestArchive::of(&mails), &expected);
}

#[test]
fn another_person_may_call_a_patch_a_duplicate() {
    let replaced = "superseded said_to_be_replaced r";
    for (sender, text, expected) in [
        (BO, "Thanks, but this was already fixed.", replaced),
        (BO, "There is already a patch for this:", replaced),
        (BO, "I have applied an identical patch from Cy.", replaced),
        (BO, "Duplicate of https://example.org/1", replaced),
        (BO, "Thanks, this was fixed in commit 1a2b3c4d5e6f.", replaced),
        (BO, "This has been fixed by:", replaced),
        (BO, "A similar fix was sent by Cy.", replaced),
        (BO, "Already fixed in lark.git.\n\nPatch set to Rejected.", replaced),
        (BO, "The issue was resolved with this patch, thanks.", "discussed reply r"),
        (BO, "One part of this was already fixed, so I kept the first hunk.", "discussed reply r"),
        (BO, "I already applied a fix to the subject line.", "discussed reply r"),
        (BO, "I already queued Cy's patch, please go on top of it.", "discussed reply r"),
        (BO, "This should be fixed in the core.", "discussed reply r"),
        (BO, "NAK. The same patch was already sent, and it hangs.", "rejected nak r"),
        (BO, "A similar patch was merged for wren, so this makes sense.", "discussed reply r"),
        (BO, "This is a duplicate of lark_reset(), please use that.", "discussed reply r"),
        (BO, "I had a concern, but this is already addressed. LGTM.", "discussed reply r"),
        (BO, "There is already a patch for the DT side.", "discussed reply r"),
        (BO, "I already fixed it up while applying.", "discussed reply r"),
        (BO, "Wasn't this already fixed?", "discussed reply r"),
        (BO, "I thought this was already fixed.", "discussed reply r"),
        (BO, "So you just sent the same patch as before.", "discussed reply r"),
        (BO, "Two changes in the same patch are one too many.", "discussed reply r"),
        (
            BO,
            &format!("{}That is already fixed. This is already fixed.", "A nit. ".repeat(100)),
            "discussed reply r",
        ),
        (ADA, "This is already fixed in my copy.", "unanswered"),
    ] {
        let mails = [patch("p", "PATCH", 0, "one"), reply("r", sender, &["p"], text)];
        check(&TestArchive::of(&mails), &[("p", expected)]);
    }
}

#[test]
fn a_duplicate_that_is_then_approved_of_stays_open() {
    for (text, expected) in [
        (&*format!("Reviewed-by: {BO}"), "reviewed review s"),
        ("You are right, sorry. Looks good to me.", "discussed reply r"),
    ] {
        let mails = [
            patch("p", "PATCH", 0, "one"),
            reply("r", BO, &["p"], "This was already fixed.").at(day(1)),
            reply("s", BO, &["p"], text).at(day(2)),
        ];
        check(&TestArchive::of(&mails), &[("p", expected)]);
    }
}

#[test]
fn a_new_id_after_a_new_posting_is_the_commit_of_that_posting() {
    let archive = TestArchive::of(&[
        patch("v1", "PATCH", 0, "one"),
        citing("in-next", 5, A),
        patch("v2", "PATCH v2", 90, "one'"),
        citing("recalled", 100, A),
    ]);
    archive.check(&[("state:applied", "v1")]);
    archive.add("dev", &[citing("in-mainline", 200, B)]);
    archive.check(&[("state:applied", "v2")]);
    assert_eq!(verdict(&archive, "v2").commits[0], B);
}
