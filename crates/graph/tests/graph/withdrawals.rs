//! Patches that their authors have taken back.

use klmcp_testkit::series::{ADA, BO, CY, day, patch, reply, series};
use klmcp_testkit::{TestArchive, mail};

use crate::support::{A, check};

const WITHDRAWN: &str = "rejected withdrawn r";

#[test]
fn only_its_author_can_withdraw_a_patch_and_only_in_plain_words() {
    for (sender, text, expected) in [
        (ADA, "Please ignore this patch.", WITHDRAWN),
        (ADA, "Sorry for the noise, please disregard.", WITHDRAWN),
        (ADA, "I'll drop this patch, as it is racy.", WITHDRAWN),
        (ADA, "I am withdrawing this patch.", WITHDRAWN),
        (ADA, "Self-NAK.", WITHDRAWN),
        (ADA, "This patch is no longer needed.", WITHDRAWN),
        (ADA, "If that is so, please ignore this patch.", "unanswered"),
        (ADA, "Hi all,\n\nSorry for the noise. Please ignore this one.", WITHDRAWN),
        (ADA, "I forgot to remove that line. Please ignore it.", "unanswered"),
        (ADA, "The warning is bogus, ignore it.", "unanswered"),
        (ADA, "In case you have it already, please ignore this patch.", "unanswered"),
        (ADA, "I withdraw my self-NAK.", "unanswered"),
        (ADA, "Should I drop this patch?", "unanswered"),
        (ADA, "Please do not ignore this patch.", "unanswered"),
        (ADA, "Please ignore the warning.", "unanswered"),
        (ADA, "I will drop the patch description.", "unanswered"),
        (BO, "Please drop this patch.", "discussed reply r"),
    ] {
        let mails = [patch("p", "PATCH", 0, "one"), reply("r", sender, &["p"], text)];
        check(&TestArchive::of(&mails), &[("p", expected)]);
    }
}

#[test]
fn further_down_in_a_thread_the_words_must_name_the_patch() {
    for (text, expected) in
        [("Please ignore this patch.", WITHDRAWN), ("Please ignore this.", "discussed reply a")]
    {
        let mails = [
            patch("p", "PATCH", 0, "one"),
            reply("a", BO, &["p"], "Why?").at(day(1)),
            reply("r", ADA, &["p", "a"], text),
        ];
        check(&TestArchive::of(&mails), &[("p", expected)]);
    }
}

#[test]
fn a_series_is_withdrawn_from_its_cover_or_by_name() {
    for (answered, text, withdrawn) in [
        ("s-0", "Please ignore.", "s-1 s-2"),
        ("s-1", "Please ignore this series.", "s-1 s-2"),
        ("s-1", "Please ignore this patch, the rest of the series is fine.", "s-1"),
    ] {
        let mut mails = series("s", "PATCH", 0, "cache", "one two");
        mails.push(reply("r", ADA, &[answered], text));
        TestArchive::of(&mails).check(&[("state:rejected", withdrawn)]);
    }
}

#[test]
fn what_happens_to_a_patch_after_its_withdrawal_counts() {
    for (later, expected) in [
        (reply("s", BO, &["p"], &format!("Reviewed-by: {BO}")), "reviewed review s"),
        (reply("s", BO, &["p"], "Applied, thanks."), "applied said_in_reply s"),
        (patch("s", "PATCH v2", 9, "one'"), "superseded later_revision s"),
        (reply("s", BO, &["p"], "Your plan looks good to me."), WITHDRAWN),
    ] {
        let withdrawal = reply("r", ADA, &["p"], "Please ignore this patch.").at(day(1));
        let archive = TestArchive::of(&[patch("p", "PATCH", 0, "one"), withdrawal, later]);
        check(&archive, &[("p", expected)]);
    }
}

#[test]
fn a_copy_that_was_sent_by_mistake_takes_nothing_from_the_first_posting() {
    let with = |word: &str, withdrawn: i64| {
        TestArchive::of(&[
            patch("p", "PATCH", 0, "one"),
            patch("q", "PATCH", 2, word),
            reply("r", ADA, &["q"], "Please ignore.").at(day(withdrawn)),
        ])
    };
    check(&with("one'", 2), &[("p", "superseded later_revision q")]);
    check(&with("one", 9), &[("p", "superseded later_revision q")]);
    let again = [patch("p", "PATCH", 0, "one"), patch("q", "PATCH v2", 2, "one")];
    let review = reply("a", BO, &["q"], "It corrupts memory.").at(day(2));
    for (answered, expected) in
        [(&["q"][..], "unanswered"), (&["q", "a"], "superseded later_revision q")]
    {
        let withdrawal = reply("r", ADA, answered, "Please drop this patch.").at(day(2));
        check(
            &TestArchive::of(&[&again[..], &[review.clone(), withdrawal]].concat()),
            &[("p", expected)],
        );
    }
    let archive = with("one", 2);
    check(&archive, &[("p", "unanswered"), ("q", WITHDRAWN)]);
    archive.add("dev", &[mail("c").at(day(50)).from(CY).text(format!("See {A} (\"lark: one\")."))]);
    check(&archive, &[("p", "applied cited_as_commit c"), ("q", WITHDRAWN)]);
}
