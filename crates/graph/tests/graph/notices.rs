//! Which patches a notice or a person's words mean, and which commit is given.

use klmcp_graph::{Confidence, Sign};
use klmcp_testkit::series::{ADA, BO, CY, amend, day, patch, reply, series};
use klmcp_testkit::{Draft, TestArchive, mail};

use crate::support::{A, B, check, verdict};

fn thanks(name: &str, days: i64, to: &str, id: &str) -> Draft {
    let text = format!("Applied, thanks!\n\n[1/1] lark: one\n      commit: {id}");
    reply(name, CY, &[to], &text).at(day(days))
}

#[test]
fn words_cover_the_patches_that_they_count_or_describe() {
    let mails = amend(series("s", "PATCH", 0, "tidy", "one two three"), 3, |last| {
        last.subject("[PATCH 3/3] arm64: dts: lark: enable it")
    });
    for (answered, text, applied) in [
        ("s-1", "All 3 patches applied.", "s-1 s-2 s-3"),
        ("s-0", "Applied to lark-next, except for the DT patch.", "s-1 s-2"),
        ("s-0", "Squashed into lark/fixes, thanks!", "s-1 s-2 s-3"),
        ("s-2", "Applied.", "s-2"),
        ("s-0", "I applied all the patches and queued them for 6.9.", "s-1 s-2 s-3"),
        (
            "s-0",
            &format!("2 patches applied to lark.git, thanks.\n\n{A} lark: one\n{B} lark: two"),
            "s-1 s-2",
        ),
    ] {
        let said = reply("r", CY, &[answered], text);
        TestArchive::of(&[&mails[..], &[said]].concat()).check(&[("state:applied", applied)]);
    }
}

#[test]
fn a_notice_finds_the_patches_that_the_maintainer_has_retitled() {
    let titled = |mails, at: usize, title: &str| {
        amend(mails, at, |patch| patch.subject(&format!("[PATCH {at}/3] {title}")))
    };
    let mails = titled(series("s", "PATCH", 0, "tidy", "one two three"), 1, "lark: check the size");
    let mails = titled(mails, 2, "lark: check the mode");
    let without_second = [&mails[..2], &mails[3..]].concat();
    let listed = |titles: &str| {
        let lines = titles.split('|').zip([A, B, "c3c3c3c3c3c3"]);
        let lines: String = lines.map(|(title, id)| format!("{id} {title}\n")).collect();
        format!("Patch applied to lark.git, thanks.\n\n{lines}")
    };
    let counted = format!("Applied, thanks!\n\n[2/3] lark: check the mode\n      commit: {A}");
    for (mails, answered, text, applied) in [
        (&mails, "s-0", listed("fs: lark: check the mode again"), "s-2"),
        (&mails, "s-0", listed("fs: lark: check size|fs: lark: check mode|other"), "s-1 s-2"),
        (&mails, "s-0", listed("fs: lark: check the|other|more"), ""),
        (&mails, "s-0", listed("lark: check the size|lark: check the owner"), "s-1"),
        (&mails, "s-0", listed("lark: sleep less"), ""),
        (&without_second, "s-1", listed("fs: lark: check size"), "s-1"),
        (&without_second, "s-1", listed("lark: check the mode|lark: check the owner|other"), ""),
        (&without_second, "s-0", listed("lark: check the mode"), ""),
        (&without_second, "s-1", counted, ""),
    ] {
        let said = reply("r", CY, &[answered], &text);
        TestArchive::of(&[&mails[..], &[said]].concat()).check(&[("state:applied", applied)]);
    }
}

#[test]
fn a_driver_takes_its_binding_along() {
    let binding =
        mail("s-1").at(day(0) + 1).subject("[PATCH 1/3] dt-bindings: lark").below(&["s-0"]);
    let binding = binding.diff("Documentation/devicetree/bindings/lark.yaml", &["+title: Lark"]);
    let mut mails = amend(series("s", "PATCH", 0, "tidy", "one two three"), 1, |_| binding);
    mails.push(reply("r", CY, &["s-0", "s-2"], "Applied, thanks."));
    TestArchive::of(&mails).check(&[("state:applied", "s-1 s-2")]);
}

#[test]
fn a_notice_that_repeats_the_patch_is_neither_a_revision_nor_a_fix() {
    let fixes = format!("Fixes: {B} (\"lark: culprit\")");
    let merged = format!(
        "The following commit has been merged into the irq/next branch:\n\nCommit-ID:     {A}"
    );
    let spi = format!(
        "The patch\n\n   lark: one\n\nhas been applied.\n\nFrom {A} Mon Sep 17 00:00:00 2001"
    );
    for (subject, text, sign) in [
        ("Applied \"lark: one\" to the spi tree", &spi, "added_notice"),
        ("[irqchip: irq/next] lark: one", &merged, "tip_bot"),
        ("[thermal: thermal/next] lark: one", &merged, "tip_bot"),
    ] {
        let notice = mail("n").at(day(3)).from(CY).subject(subject).below(&["p"]);
        let notice = notice.text(format!("{text}\n\n{fixes}")).diff("fs/lark/one.c", &["+x();"]);
        let mails =
            [patch("culprit", "PATCH", -9, "culprit"), patch("p", "PATCH", 0, "one"), notice];
        let archive = TestArchive::of(&mails);
        check(&archive, &[("p", &format!("applied {sign} n")), ("culprit", "unanswered")]);
        assert_eq!(verdict(&archive, "p").commits, [A]);
        archive.check(&[("is:patch", "culprit p")]);
    }
}

#[test]
fn a_patch_on_the_staging_branch_of_mm_is_not_applied() {
    let text = "The patch titled\n     Subject: lark: one\nhas been added to the -mm mm-new branch.  Its filename is";
    let staged =
        mail("n").at(day(1)).from(CY).subject("+ lark-one.patch added to mm-new branch").text(text);
    let archive =
        TestArchive::of(&[patch("p", "PATCH", 0, "one"), staged, reply("no", BO, &["p"], "NAK.")]);
    check(&archive, &[("p", "rejected nak no")]);
    assert_eq!(verdict(&archive, "p").history[0].sign, Sign::Staged);
}

#[test]
fn a_reminder_that_a_patch_is_applied_leaves_the_commit_with_the_posting_that_was_taken() {
    for days in [20, 90] {
        let reminder =
            reply("r", CY, &["again"], "Actually this was already applied to lark-next.");
        let mails = [
            patch("p", "PATCH", 0, "one"),
            patch("again", "PATCH RESEND", days, "one"),
            reminder.at(day(days + 1)),
            thanks("ty", 1, "p", A),
        ];
        let archive = TestArchive::of(&mails);
        check(
            &archive,
            &[("p", "applied b4_thanks ty"), ("again", "applied earlier_revision_applied p")],
        );
        assert_eq!(verdict(&archive, "p").commits, [A]);
        assert_eq!(verdict(&archive, "again").applied_instead, Some(archive.doc("p")));
        check(&TestArchive::of(&mails[..3]), &[("again", "applied said_in_reply r")]);
    }
}

#[test]
fn a_tag_is_for_all_patches_if_the_words_above_it_say_so() {
    for (words, reviewed) in
        [("Series is:", "s-1 s-2"), ("For the series:", "s-1 s-2"), ("This one is:", "s-1")]
    {
        let mut mails = series("s", "PATCH", 0, "tidy", "one two");
        mails.push(reply("r", BO, &["s-0", "s-1"], &format!("{words}\n\nAcked-by: {BO}")));
        TestArchive::of(&mails).check(&[("state:reviewed is:patch", reviewed)]);
    }
}

#[test]
fn a_nak_is_taken_back_by_its_senders_plain_assent() {
    for (sender, words, expected) in [
        (BO, "I had misread it. LGTM.", "discussed reply no"),
        (BO, "Then I am ok with it.", "discussed reply no"),
        (BO, "I withdraw my NAK.", "discussed reply no"),
        (BO, "I'm fine with it if the lock goes.", "rejected nak no"),
        (BO, "The rest looks good to me.", "rejected nak no"),
        (BO, "> LGTM\n\nI differ.", "rejected nak no"),
        (CY, "LGTM.", "rejected nak no"),
    ] {
        let nak = reply("no", BO, &["p"], "The name looks good to me. NAK.").at(day(1));
        let later = reply("later", sender, &["p", "no"], words).at(day(2));
        check(&TestArchive::of(&[patch("p", "PATCH", 0, "one"), nak, later]), &[("p", expected)]);
    }
}

#[test]
fn somebody_elses_nak_that_a_reply_repeats_is_not_its_senders() {
    let repeated = reply("r", BO, &["p"], &format!("Nacked-by: {CY}"));
    check(
        &TestArchive::of(&[patch("p", "PATCH", 0, "one"), repeated]),
        &[("p", "discussed reply r")],
    );
}

#[test]
fn months_of_further_revisions_outlast_a_notice_for_the_first() {
    let pull = mail("pull")
        .at(day(120))
        .from(CY)
        .subject("[GIT PULL] lark")
        .text("Ada Voss (1):\n      lark: one");
    let mails = [
        patch("v1", "PATCH", 0, "one"),
        thanks("ty", 1, "v1", A),
        patch("v2", "PATCH v2", 90, "one'"),
        pull,
    ];
    let archive = TestArchive::of(&mails);
    check(&archive, &[("v1", "superseded later_revision v2"), ("v2", "applied pull_request pull")]);
}

#[test]
fn the_commit_is_mainlines_wherever_any_mail_gives_that() {
    let stable = "c3c3c3c3c3c3";
    let later = |subject: &str, text: String| {
        mail("later").at(day(40)).from(BO).subject(subject).text(text)
    };
    for naming in [
        later("[PATCH 6.1] lark: one", format!("commit {B} upstream.")).diff("x.c", &["+x"]),
        later("[PATCH] lark: mend", format!("Fixes: {B} (\"lark: one\")")).diff("x.c", &["+x"]),
        later(
            "CVE-2025-1234: lark: one",
            format!("Fixed in 6.9 with commit {B}\nFixed in 6.1.7 with commit {stable}"),
        ),
    ] {
        let archive =
            TestArchive::of(&[patch("p", "PATCH", 0, "one"), thanks("ty", 1, "p", A), naming]);
        assert_eq!(verdict(&archive, "p").commits[..2], [B, A]);
    }
}

#[test]
fn evidence_behind_any_number_of_mentions_counts() {
    let noise =
        (0..600).map(|n| reply(&format!("n{n}"), BO, &["elsewhere"], "See lark: one").at(day(1)));
    let pull = mail("pull")
        .at(day(9))
        .from(CY)
        .subject("[GIT PULL] lark")
        .text("Ada Voss (1):\n      lark: one");
    let mails: Vec<Draft> = noise.chain([patch("p", "PATCH", 0, "one"), pull]).collect();
    check(&TestArchive::of(&mails), &[("p", "applied pull_request pull")]);
}

#[test]
fn a_shortlog_means_the_patch_of_the_author_that_it_names() {
    let pull = mail("pull")
        .at(day(9))
        .from(CY)
        .subject("[GIT PULL] lark")
        .text("Ada Voss (1):\n      lark: one");
    let mails =
        [patch("first", "PATCH", 0, "one"), patch("second", "PATCH", 1, "one'").from(BO), pull];
    TestArchive::of(&mails).check(&[("state:applied", "first")]);
}

#[test]
fn no_mail_makes_a_verdict_certain() {
    let forged = thanks("ty", 1, "p", A).from("patchwork-bot+lark@example.org");
    let archive = TestArchive::of(&[patch("p", "PATCH", 0, "one"), forged]);
    assert_eq!(verdict(&archive, "p").confidence, Some(Confidence::High));
}

#[test]
fn what_one_mail_applies_and_takes_back_is_not_applied() {
    for words in [
        "I added it to devel but it fails in the CI so it got removed again.",
        "Added to devel. It fails in the CI, so I dropped it again.",
    ] {
        let mails = [patch("p", "PATCH", 0, "cache"), reply("r", BO, &["p"], words)];
        TestArchive::of(&mails).check(&[("state:discussed", "p")]);
    }
}

#[test]
fn a_list_of_commits_cites_each_and_a_revert_cites_what_it_reverts() {
    let list = format!(
        "Commits\n\n  {A} (\"lark: one\")\n  {B} (\"Revert \"lark: two\"\")\n\nlack a sign-off."
    );
    let mails = [
        patch("one", "PATCH", 0, "one"),
        patch("two", "PATCH", 0, "two"),
        mail("next").at(day(9)).from(CY).text(list),
    ];
    let archive = TestArchive::of(&mails);
    archive.check(&[("state:applied", "one two"), (&format!("applied:{A}"), "one")]);
    assert_eq!(verdict(&archive, "two").commits, [""; 0]);
}

#[test]
fn a_tag_for_the_whole_series_counts_for_each_patch() {
    for (words, reviewed) in
        [("For the whole series:", "s-1 s-2"), ("Thanks for the series!", "s-1")]
    {
        let mut mails = series("s", "PATCH", 0, "cache", "one two");
        mails.push(reply("r", BO, &["s-0", "s-1"], &format!("{words}\n\nReviewed-by: {BO}")));
        TestArchive::of(&mails).check(&[("state:reviewed", reviewed)]);
    }
}

#[test]
fn whoever_has_applied_a_patch_to_a_named_tree_has_a_tree() {
    let archive =
        TestArchive::of(&[patch("p", "PATCH", 0, "one"), reply("r", BO, &["p"], "I applied it.")]);
    check(&archive, &[("p", "discussed reply r")]);
    let elsewhere = reply("s", BO, &["q"], "Applied to lark-next.");
    archive.add("dev", &[patch("q", "PATCH", 0, "two"), elsewhere]);
    check(&archive, &[("p", "applied said_in_reply r")]);
}

#[test]
fn an_authors_own_tag_is_no_review_and_a_nak_may_have_a_longer_name() {
    for (sender, tag, expected) in
        [(ADA, "Reviewed-by", "unanswered"), (BO, "Hard-NAKed-by", "rejected nak r")]
    {
        let answer = reply("r", sender, &["p"], &format!("{tag}: {sender}"));
        check(&TestArchive::of(&[patch("p", "PATCH", 0, "one"), answer]), &[("p", expected)]);
    }
}

#[test]
fn a_maintainer_may_apply_a_patch_of_their_own_in_answer_to_its_review() {
    let archive = TestArchive::of(&[
        patch("p", "PATCH", 0, "one"),
        reply("r", BO, &["p"], "A typo here."),
        reply("s", ADA, &["p", "r"], "Thanks, applied with that fixed."),
    ]);
    check(&archive, &[("p", "discussed reply r")]);
    archive.add(
        "dev",
        &[mail("pull").subject("[GIT PULL] wren").text("Ada Voss (1):\n      wren: sing")],
    );
    check(&archive, &[("p", "applied said_in_reply s")]);
    archive.add("dev", &[patch("v2", "PATCH v2", 101, "one'")]);
    archive.check(&[("state:applied", "")]);
}

#[test]
fn a_testers_words_are_weighed_anew_once_they_are_known_to_have_a_tree() {
    let tested =
        reply("r", BO, &["p"], &format!("I applied this to lark-next.\n\nTested-by: {BO}"));
    let archive = TestArchive::of(&[patch("p", "PATCH", 0, "one"), tested]);
    archive.add("dev", &[mail("pull").from(BO).subject("[GIT PULL] wren").text("Please pull.")]);
    archive.check_with_reindex(&[("state:applied", "p")]);
}

#[test]
fn commits_that_are_listed_in_the_order_of_a_series_are_its_patches() {
    let mails = series("s", "PATCH", 0, "tidy", "one two three");
    for (titles, applied) in [
        ("move one up|move two up|move three up", "s-1 s-2 s-3"),
        ("lark: one|move two up|lark: three", "s-1 s-2 s-3"),
        ("lark: three|move two up|lark: one", "s-1 s-3"),
        ("lark: one|lark: sleep|lark: three", "s-1 s-3"),
        ("lark: one|move two up", "s-1"),
    ] {
        let lines = titles.split('|').zip([A, B, "c3c3c3c3c3c3"]);
        let lines: String = lines.map(|(title, id)| format!("{id} {title}\n")).collect();
        let notice =
            reply("r", CY, &["s-1"], &format!("Patch applied to lark.git, thanks.\n\n{lines}"));
        TestArchive::of(&[&mails[..], &[notice]].concat()).check(&[("state:applied", applied)]);
    }
}
