//! Verdicts that follow from those on the patches around.

use klmcp_graph::{Confidence, State};
use klmcp_testkit::series::{ADA, BO, day, patch, reply, series};
use klmcp_testkit::{Draft, TestArchive, mail};

use crate::support::{A, change, check, verdict};

fn fix_of(word: &str) -> Draft {
    let fixes = format!("Fixes: {A} (\"lark: {word}\")");
    mail("fix")
        .at(day(90))
        .from(BO)
        .subject("[PATCH] wren: mend")
        .text(fixes)
        .diff("wren.c", &["+mend();"])
}

#[test]
fn a_commit_for_one_patch_speaks_for_those_before_it_unless_a_notice_names_others() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two three four");
    mails.push(fix_of("three"));
    let archive = TestArchive::of(&mails);
    check(&archive, &[("a-2", "applied rest_of_series_applied a-3"), ("a-4", "unanswered")]);
    assert_eq!(verdict(&archive, "a-2").confidence, Some(Confidence::Low));
    archive.add("dev", &[reply("r", BO, &["a-0"], "Applied 1 and 3 to lark-next.")]);
    check(&archive, &[("a-2", "discussed reply r")]);
}

#[test]
fn a_revision_soon_after_one_that_was_applied_is_not_left_open() {
    let taken = reply("r", BO, &["v1"], "Applied, thanks.").at(day(1));
    let with = |days| {
        TestArchive::of(&[
            patch("v1", "PATCH", 0, "one"),
            taken.clone(),
            patch("v2", "PATCH v2", days, "one'"),
        ])
    };
    check(
        &with(3),
        &[("v1", "applied said_in_reply r"), ("v2", "applied earlier_revision_applied v1")],
    );
    check(&with(100), &[("v2", "unanswered")]);
}

#[test]
fn a_later_patch_to_the_same_place_supersedes_one_that_would_stay_open() {
    let first = change("p", 0, "[PATCH] lark: avoid the hang on resume", "top next", "a");
    let again = |context| change("q", 20, "[PATCH] lark: avoid a hang after resume", context, "b");
    let archive = TestArchive::of(std::slice::from_ref(&first));
    archive.add("dev", &[again("top next")]);
    check(&archive, &[("p", "superseded rewritten q"), ("q", "unanswered")]);
    archive.redact("q");
    check(&archive, &[("p", "unanswered")]);
    for other in [again("far away"), again("top next a"), again("top next").from(BO)] {
        check(&TestArchive::of(&[first.clone(), other]), &[("p", "unanswered")]);
    }
}

#[test]
fn so_does_another_person_who_takes_over_its_lines() {
    let first = change("p", 0, "[PATCH] lark: add steps", "top", "a b c d e f");
    let theirs = change("q", 200, "[PATCH] lark: a new start", "top", "a b c d e x y").from(BO);
    check(&TestArchive::of(&[first, theirs]), &[("p", "superseded rewritten q")]);
}

#[test]
fn the_rest_of_a_series_that_was_mostly_sent_again_is_superseded() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two three four five six");
    let alone = ["one", "two", "three"].map(|word| patch(word, "PATCH", 200, word));
    mails.extend(alone[..1].iter().cloned());
    let archive = TestArchive::of(&mails);
    check(&archive, &[("a-6", "unanswered")]);
    archive.add("dev", &alone[1..]);
    check(&archive, &[("a-6", "superseded later_revision_without_it one")]);
}

#[test]
fn a_revision_that_is_called_applied_is_not_left_open_as_the_commit_links_to_the_one_before() {
    let copied = format!("commit {A} upstream.\n\nLink: https://lore.kernel.org/r/v1@example.org");
    let archive = TestArchive::of(&[
        change("v1", 0, "[PATCH] lark: mend", "top", "a b c"),
        change("v2", 2, "[PATCH v2] lark: mend", "top", "a b c d"),
        reply("r", BO, &["v2"], "Applied, thanks.").at(day(3)),
        change("stable", 40, "[PATCH 6.1 3/9] lark: mend", "top", "a b c d").text(copied),
    ]);
    check(
        &archive,
        &[("v1", "applied backport stable"), ("v2", "applied earlier_revision_applied v1")],
    );
}

#[test]
fn a_patch_that_its_author_has_promised_to_redo_takes_less_to_be_rewritten() {
    let first = change("p", 0, "[PATCH] lark: drop the needless check", "top next", "a");
    let again = change("q", 2, "[PATCH v2] lark: test what a probe returns", "top far", "b");
    let archive = TestArchive::of(std::slice::from_ref(&first));
    archive.add("dev", std::slice::from_ref(&again));
    check(&archive, &[("p", "unanswered")]);
    for review in
        [reply("r", ADA, &["p"], "I will send a new one."), reply("r", BO, &["p"], "NAK.")]
    {
        let archive = TestArchive::of(&[first.clone(), review.clone()]);
        archive.add("dev", std::slice::from_ref(&again));
        check(&archive, &[("p", "superseded rewritten q")]);
        let other = again.clone().subject("[PATCH] lark: test what a probe returns");
        assert_ne!(
            verdict(&TestArchive::of(&[first.clone(), review, other]), "p").state,
            State::Superseded
        );
    }
}

#[test]
fn a_rewrite_is_found_years_later_by_its_lines_or_its_title() {
    let first = change("p", 0, "[PATCH] lark: add steps", "top", "a b c d e f");
    let retitled = change("q", 900, "[PATCH] lark: a new start", "top", "a b c d e x y");
    for (later, expected) in [
        (retitled.clone(), "superseded rewritten q"),
        (retitled.clone().from(BO).subject("[PATCH] lark: add steps"), "superseded rewritten q"),
        (retitled.from(BO), "unanswered"),
        (
            patch("q", "PATCH v2", 900, "x").subject("[PATCH v2] lark: add steps"),
            "superseded rewritten q",
        ),
        (patch("q", "PATCH", 900, "x").subject("[PATCH] lark: add steps"), "unanswered"),
    ] {
        let archive = TestArchive::of(std::slice::from_ref(&first));
        archive.add("dev", &[later]);
        check(&archive, &[("p", expected)]);
    }
}

#[test]
fn an_author_who_has_sent_much_to_one_file_over_the_years_has_rewrites_too() {
    let old = (0..110).map(|at| {
        let (name, subject) = (format!("old{at}"), format!("[PATCH] lark: step{at}"));
        change(&name, -3000 + 20 * at, &subject, &format!("at{at}"), &name)
    });
    let mut mails: Vec<Draft> = old.collect();
    mails.push(change("p", 0, "[PATCH] lark: avoid the hang on resume", "top next", "a"));
    mails.push(change("q", 20, "[PATCH] lark: avoid a hang after resume", "top next", "b"));
    check(&TestArchive::of(&mails), &[("p", "superseded rewritten q")]);
}

#[test]
fn the_next_version_may_keep_one_patch_of_two() {
    let first = vec![
        change("a-1", 0, "[PATCH 1/2] lark: avoid the hang on resume", "top next", "a"),
        patch("a-2", "PATCH 2/2", 0, "two").below(&["a-1"]),
    ];
    for (tags, expected) in
        [("PATCH v2", "superseded later_revision_without_it q"), ("PATCH v2 1/2", "unanswered")]
    {
        let subject = format!("[{tags}] lark: wake before resume, or hang");
        let mails = [first.clone(), vec![change("q", 20, &subject, "top next", "b")]].concat();
        check(&TestArchive::of(&mails), &[("a-1", "superseded rewritten q"), ("a-2", expected)]);
    }
}

#[test]
fn an_answer_to_the_first_patch_speaks_for_a_series_without_a_cover() {
    let archive = TestArchive::of(&[
        change("a-1", 0, "[PATCH 1/3] lark: prepare", "top", "a"),
        change("a-2", 0, "[PATCH 2/3] lark: use it", "next", "b").below(&["a-1"]),
        patch("a-3", "PATCH 3/3", 0, "elsewhere").below(&["a-1"]),
        reply("r", BO, &["a-1"], "Applied to lark-next."),
    ]);
    check(&archive, &[("a-2", "applied rest_of_series_applied a-1"), ("a-3", "unanswered")]);
    archive.add("dev", &[reply("s", BO, &["a-1", "a-2"], "Why this one?")]);
    check(&archive, &[("a-2", "discussed reply s")]);
    archive.redact("s");
    archive.redact("r");
    archive.add("dev", &[reply("t", BO, &["a-1"], "Applied this one to lark-next.")]);
    check(&archive, &[("a-1", "applied said_in_reply t"), ("a-2", "unanswered")]);
}

#[test]
fn a_rewrite_in_the_next_era_is_the_same_in_any_order_of_ingest() {
    // An era of 540 days ends 431 days after day 0.
    let busy = (0..100).map(|at| {
        let (name, subject) = (format!("old{at}"), format!("[PATCH] lark: step{at}"));
        change(&name, at, &subject, &format!("at{at}"), &name)
    });
    let first = change("p", 425, "[PATCH] lark: avoid the hang on resume", "top next", "a");
    let again = change("q", 440, "[PATCH] lark: avoid a hang after resume", "top next", "b");
    let archive = TestArchive::of(&[first]);
    archive.add("dev", &[again]);
    check(&archive, &[("p", "superseded rewritten q")]);
    archive.add("dev", &busy.collect::<Vec<Draft>>());
    archive.check_with_reindex(&[("state:superseded", "")]);
}

#[test]
fn another_person_who_only_moves_or_repeats_the_lines_takes_nothing_over() {
    let first = change("p", 0, "[PATCH] lark: add steps", "top next far away", "a b c d e f");
    for title in ["lark: a new start", "lark: add more steps"] {
        let theirs = change("q", 200, &format!("[PATCH] {title}"), "top", "a b c d e").from(BO);
        check(&TestArchive::of(&[first.clone(), theirs]), &[("p", "unanswered")]);
    }
}

#[test]
fn the_next_version_of_other_work_is_no_rewrite_of_a_patch_in_a_series() {
    let mails = [
        change("p", 0, "[PATCH 3/4] lark: add a reset", "top next far away up", "a"),
        reply("r", ADA, &["p"], "I will send a new one."),
        change("q", 9, "[PATCH v2 1/6] lark: add a queue", "top else", "b"),
    ];
    check(&TestArchive::of(&mails), &[("p", "unanswered")]);
}

#[test]
fn a_revision_that_a_notice_answers_is_not_left_open_though_it_met_with_doubts() {
    let copied = format!("commit {A} upstream.\n\nLink: https://lore.kernel.org/r/v1@example.org");
    let notice = format!("Patch applied to lark.git, thanks.\n\n{A} lark: mend");
    let archive = TestArchive::of(&[
        change("v1", 0, "[PATCH] lark: mend", "top", "a b c"),
        change("v2", 2, "[PATCH v2] lark: mend", "top", "a b c d"),
        reply("r", BO, &["v2"], "Why the fourth step?").at(day(3)),
        reply("s", BO, &["v2"], &notice).at(day(4)),
        change("stable", 40, "[PATCH 6.1 3/9] lark: mend", "top", "a b c").text(copied),
    ]);
    check(&archive, &[("v2", "applied earlier_revision_applied v1")]);
}
