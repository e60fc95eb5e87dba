//! Verdicts that follow from those on the patches around.

use klmcp_graph::Confidence;
use klmcp_testkit::series::{BO, day, patch, reply, series};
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
