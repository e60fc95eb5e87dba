//! Each kind of notice.

use klmcp_testkit::series::{BO, CY, day, patch, reply, series};
use klmcp_testkit::{Draft, mail};

use super::{A, B, check, thanks};

fn patchwork(ancestors: &[&str], summary: &str) -> Draft {
    let text = format!(
        "Hello:\n\nThis series was applied to lark/lark.git (dev)\nby {CY}:\n\n\
         Here is the summary with links:\n{summary}\n\nYou are awesome, thank you!"
    );
    reply("bot", "patchwork-bot+lark@example.org", ancestors, &text)
}

#[test]
fn patchwork_bot_names_a_commit_for_each_patch_that_it_matched() {
    let mut mails = series("s", "PATCH", 0, "tidy", "one two three four");
    let summary = format!(
        "  - [lark,1/4] lark: one\n    https://git.example.org/lark/c/{A}\n  \
           - [lark,2/4] lark: two\n    (no matching commit)\n  - [lark,3/4] lark: three\n    (no matching commit)"
    );
    // With fewer than half of the patches, the bot's tree has only taken its own part.
    let in_part = [mails.clone(), vec![patchwork(&["s-0"], &summary)]].concat();
    check(&in_part, &[("s-2", "unanswered")]);
    let summary =
        format!("{summary}\n  - [lark,4/4] lark: four\n    https://git.example.org/lark/c/{B}");
    mails.extend([patchwork(&["s-0"], &summary), patch("three", "PATCH v2", 50, "three'")]);
    check(
        &mails,
        &[
            ("s-1", "applied a1a1a1a1a1a1 patchwork_bot/bot"),
            ("s-2", "applied patchwork_bot_no_commit/bot"),
            ("s-3", "superseded later_revision/three"),
            ("three", "unanswered"),
        ],
    );
}

#[test]
fn a_thank_you_for_a_subset_leaves_the_others_open() {
    let mut mails = series("s", "PATCH", 0, "tidy", "one two three");
    let listed = [("[1/3] lark: a better\ntitle", A), ("[3/3] lark: three", B)];
    mails.push(thanks("ty", 1, &["s-0"], &listed));
    check(
        &mails,
        &[
            ("s-1", "applied a1a1a1a1a1a1 b4_thanks/ty"),
            ("s-2", "discussed notice_for_other_patches/ty"),
            ("s-3", "applied b2b2b2b2b2b2 b4_thanks/ty"),
            ("s-0", "discussed notice_for_other_patches/ty"),
        ],
    );
    // The cover may have gone to other lists.
    check(&mails[1..], &[("s-3", "applied b2b2b2b2b2b2 b4_thanks/ty"), ("s-2", "unanswered")]);
}

#[test]
fn of_equal_revisions_the_one_that_is_answered_is_applied_else_the_latest() {
    let mut mails = vec![patch("v1", "PATCH", 0, "one"), patch("v2", "PATCH v2", 1, "one")];
    mails.push(thanks("ty", 2, &["v1"], &[("[1/1] lark: one", A)]));
    check(
        &mails,
        &[
            ("v1", "applied a1a1a1a1a1a1 b4_thanks/ty"),
            ("v2", "applied earlier_revision_applied/v1"),
        ],
    );
    mails[2] = thanks("ty", 2, &["on-another-list"], &[("[1/1] lark: one", A)]);
    check(
        &mails,
        &[("v1", "superseded later_revision/v2"), ("v2", "applied a1a1a1a1a1a1 b4_thanks/ty")],
    );
    mails.push(thanks("first", 0, &["v1"], &[("[1/1] lark: one", B)]));
    mails[2] = thanks("ty", 2, &["v2"], &[("[1/1] lark: one", A)]);
    check(
        &mails,
        &[("v1", "superseded later_revision/v2"), ("v2", "applied a1a1a1a1a1a1 b4_thanks/ty")],
    );
}

#[test]
fn tip_bot_repeats_the_patch_and_is_no_revision() {
    let text = format!(
        "The following commit has been merged into the x86/core branch of tip:\n\nCommit-ID:     {A}"
    );
    let notice =
        mail("tip").at(day(3)).from("tip-bot2 for Ada Voss <tip-bot2@example.org>").below(&["p"]);
    let notice = notice
        .subject("[tip: x86/core] x86/lark: One, as edited")
        .text(text)
        .diff("fs/lark/one.c", &["+x();"]);
    check(&[patch("p", "PATCH", 0, "one"), notice], &[("p", "applied a1a1a1a1a1a1 tip_bot/tip")]);
}

#[test]
fn leaving_the_mm_queue_is_a_drop_unless_the_patch_was_merged() {
    let notice = |name: &str, days: i64, text: &str| {
        let text = format!(
            "The patch titled\n     Subject: lark: one\n{text}\n\nLink: https://lkml.kernel.org/r/p@example.org"
        );
        mail(name)
            .at(day(days))
            .from(CY)
            .subject("+ lark-one.patch added to mm-unstable branch")
            .text(text)
    };
    let removed = |why: &str| {
        notice(
            "out",
            5,
            &format!("has been removed from the -mm tree.\n\nThis patch was dropped because {why}"),
        )
        .subject("[gone] lark-one.patch removed from -mm tree")
        .diff("fs/lark/one.c", &["+one_first();"])
    };
    let added = notice("in", 1, "has been added to the -mm mm-unstable branch.  Its filename is");
    let mut mails = vec![patch("p", "PATCH", 0, "one"), added];
    check(&mails, &[("p", "applied mm_commits/in"), ("in", "applied mm_commits/in")]);
    mails.push(removed("an updated version will be issued"));
    check(&mails, &[("p", "unanswered")]);
    mails[2] = removed("it was merged into the mm-stable branch");
    check(&[mails[0].clone(), mails[2].clone()], &[("p", "applied mm_commits/out")]);
}

#[test]
fn a_pull_request_is_merged_and_takes_its_shortlog_along() {
    let pull = mail("pull").at(day(20)).from(CY).subject("[GIT PULL] lark fixes");
    let text = format!(
        "The pull request you sent on Monday:\n\n> git://example.org\n\nhas been merged into top/linux.git:\n\
         https://git.example.org/top/c/{A}"
    );
    let mails = [
        patch("v1", "PATCH", 0, "one"),
        patch("v2", "PATCH v2", 1, "one'"),
        patch("other", "PATCH", 0, "two"),
        pull.text("It is not yet time for lark: two\n\nAda Voss (1):\n      lark: one"),
        reply("merged", "pr-tracker-bot@example.org", &["pull"], &text),
    ];
    check(
        &mails,
        &[
            ("pull", "applied a1a1a1a1a1a1 pr_tracker_bot/merged"),
            ("merged", "applied a1a1a1a1a1a1 pr_tracker_bot/merged"),
            ("v1", "superseded later_revision/v2"),
            ("v2", "applied pull_request/pull"),
            ("other", "unanswered"),
        ],
    );
}

#[test]
fn the_last_pull_request_counts_also_under_a_shortened_title() {
    let long = |name: &str, tags: &str, days: i64, word: &str| {
        patch(name, tags, days, word).subject(&format!("[{tags}] fs: lark: one"))
    };
    let pull = |name: &str, days: i64| {
        mail(name)
            .at(day(days))
            .from(CY)
            .subject("[GIT PULL] lark")
            .text("Ada Voss (1):\n      lark: one")
    };
    let mails = [
        long("v1", "PATCH", 0, "one"),
        pull("refused", 10),
        long("v2", "PATCH v2", 50, "one'"),
        pull("again", 70),
    ];
    check(&mails, &[("v1", "superseded later_revision/v2"), ("v2", "applied pull_request/again")]);
}

#[test]
fn a_shortened_title_does_not_take_the_commit_of_a_sibling() {
    let mut mails = series("s", "PATCH", 0, "tidy", "one two");
    mails[2] = mails[2].clone().subject("[PATCH 2/2] fs: lark: one");
    mails.push(thanks("ty", 1, &["s-0"], &[("[1/2] lark: one", A), ("[2/2] fs: lark: one", B)]));
    check(&mails, &[("s-2", "applied b2b2b2b2b2b2 b4_thanks/ty")]);
}

#[test]
fn a_note_that_it_was_added_to_a_branch_counts() {
    let note = mail("note").at(day(2)).from(CY).subject("patch \"lark: one\" added to lark-linus");
    let note = note.text("This is a note to let you know that I've just added the patch titled");
    check(&[patch("p", "PATCH", 0, "one"), note], &[("p", "applied added_notice/note")]);
}

#[test]
fn a_patch_that_is_sent_again_long_after_its_notice_did_not_stay() {
    let mails = [
        patch("v1", "PATCH", 0, "one"),
        thanks("ty", 1, &["v1"], &[("[1/1] lark: one", A)]),
        patch("v2", "PATCH v2", 90, "one"),
    ];
    check(&mails, &[("v1", "superseded later_revision/v2")]);
}

#[test]
fn a_series_is_not_applied_on_a_notice_for_a_part_that_the_archive_lacks() {
    let mut mails = series("s", "PATCH", 0, "tidy", "one two");
    mails[1] = thanks("ty", 1, &["s-0"], &[("[1/2] lark: one", A)]);
    check(&mails[..2], &[("s-0", "discussed notice_for_other_patches/ty")]);
}

#[test]
fn a_patchwork_summary_counts_for_the_posting_that_it_links_to() {
    let text = "The following patches were marked \"accepted\", because they were applied to\nlark.git (dev):\n\n\
                Patch: [lark] lark: one\n  Lore link: https://lore.kernel.org/r/v1@example.org";
    let summary = mail("sum").at(day(9)).from("patchwork-bot+lark@example.org").text(text);
    let mails = [patch("v1", "PATCH", 0, "one"), patch("v2", "PATCH v2", 1, "one"), summary];
    check(
        &mails,
        &[("v1", "applied patchwork_summary/sum"), ("v2", "applied earlier_revision_applied/v1")],
    );
}

#[test]
fn plain_words_count_for_the_patches_that_they_name() {
    let mut mails = series("s", "PATCH", 0, "tidy", "one two three");
    mails.push(reply("r", CY, &["s-0"], "Applied 1-2, thanks. Can you resend 3/3?"));
    check(&mails, &[("s-2", "applied said_in_reply/r"), ("s-3", "discussed reply/r")]);
    mails[4] = reply("r", CY, &["s-0", "s-3"], "Whole series applied, thanks.");
    check(&mails, &[("s-1", "applied said_in_reply/r"), ("s-0", "applied said_in_reply/r")]);
    mails[4] = reply("r", BO, &["s-0", "s-3"], "I applied this and it boots.");
    mails.push(reply(
        "own",
        "Ada Voss <ada@example.org>",
        &["s-0", "s-3", "r"],
        "Thanks, applied.",
    ));
    check(&mails, &[("s-3", "discussed reply/r"), ("s-1", "unanswered")]);
}

#[test]
fn only_who_applied_a_patch_can_drop_it() {
    let mut mails =
        vec![patch("p", "PATCH", 0, "one"), thanks("ty", 1, &["p"], &[("[1/1] lark: one", A)])];
    mails.push(reply("bo", BO, &["p"], "It hangs here, so I dropped it."));
    check(&mails, &[("p", "applied a1a1a1a1a1a1 b4_thanks/ty")]);
    mails.push(reply("cy", CY, &["p", "bo"], "I've dropped it for now.").at(day(101)));
    check(&mails, &[("p", "discussed reply/ty")]);
}
