//! Which revisions make up a series, and which patch is a revision of which.

use klmcp_testkit::series::{BO, CY, amend, day, patch, reply, series};
use klmcp_testkit::{TestArchive, mail};

use crate::support::{A, change, check, code, revisions, verdict};

#[test]
fn a_series_that_is_split_off_or_depended_on_is_no_revision() {
    let link =
        |label: &str, to: &str| format!("{label} https://lore.kernel.org/r/{to}@example.org");
    let mut mails = series("big3", "RFC PATCH v3", 0, "transport", "a b c d e f g h");
    let spin_off = series("part", "PATCH", 10, "mapping", "a b");
    mails.extend(amend(spin_off, 0, |cover| cover.text(link("From the RFC:", "big3-0"))));
    mails.extend(series("dep", "PATCH v3", 11, "helpers", "x y z w"));
    let text = [
        link("RFC v3:", "big3-0"),
        link("[PATCH 0/2] mapping", "part-0"),
        link("[PATCH v3 0/4] helpers", "dep-0"),
    ];
    let next = series("big4", "RFC PATCH v4", 20, "transport", "c d e f g h");
    mails.extend(amend(next, 0, |cover| cover.text(text.join("\n"))));
    let archive = TestArchive::of(&mails);
    let found = ["big4-0", "part-0", "dep-0"].map(|cover| revisions(&archive, cover));
    assert_eq!(found, ["big3-0 big4-0", "part-0", "dep-0"]);
    check(&archive, &[("big3-1", "superseded later_revision part-1"), ("part-1", "unanswered")]);
}

#[test]
fn a_reply_without_re_is_no_revision() {
    let subject = "[PATCH v7 0/2] tidy";
    let mut mails = series("s", "PATCH v7", 0, "tidy", "one two");
    mails.push(reply("question", BO, &["s-0"], "Why?").subject(&format!("Re: {subject}")));
    mails
        .push(mail("answer").at(day(101)).subject(subject).below(&["s-0", "question"]).text("So."));
    let archive = TestArchive::of(&mails);
    assert_eq!(revisions(&archive, "answer"), "s-0");
    check(&archive, &[("s-1", "discussed reply question")]);
}

#[test]
fn a_fix_in_the_thread_of_its_patch_is_no_revision_of_it() {
    let first = || change("first", 0, "[PATCH] lark: sleep", "a b", "c d");
    let below = |context: &str, text: &str| {
        let head = mail("later").at(day(30)).from(BO).subject("[PATCH] lark: sleep less");
        let lines = [code(' ', context), code('+', "x y")].concat();
        let text = format!("{text}\n\nSigned-off-by: {BO}");
        head.below(&["first"]).text(text).diff("fs/lark/x.c", &lines)
    };
    for (later, series) in [
        (below("a b", "This is a better way."), "first later"),
        (below("a b", &format!("Since commit {A} (\"lark: sleep\") it hangs.")), "first"),
        (below("c d", "It hangs."), "first"),
    ] {
        assert_eq!(revisions(&TestArchive::of(&[first(), later]), "first"), series);
    }
}

#[test]
fn two_patches_that_are_resent_alone_keep_their_own_fates() {
    let mut mails = series("s", "PATCH", 0, "tidy", "one two");
    mails.extend([patch("one", "PATCH v2", 2, "one'"), patch("two", "PATCH v2", 3, "two'")]);
    mails.push(reply("ty", CY, &["two"], "Applied, thanks.").at(day(4)));
    let archive = TestArchive::of(&mails);
    check(
        &archive,
        &[
            ("s-1", "superseded later_revision one"),
            ("one", "unanswered"),
            ("two", "applied said_in_reply ty"),
        ],
    );
    assert_eq!(verdict(&archive, "one").applied_instead, None);
}

#[test]
fn a_patch_is_followed_when_it_comes_back_retitled_split_or_squashed() {
    let whole = |name: &str, days: i64| {
        change(name, days, "[PATCH] lark: do it all", "top", "a b c d e f g h")
    };
    let parts = |days: i64| {
        [("first", "a b c"), ("second", "f g h")].map(|(name, lines)| {
            change(name, days, &format!("[PATCH] lark: the {name}"), "top", lines)
        })
    };
    let retitled = change("new", 9, "[PATCH] wren: something else", "top", "a b c d e f g x");
    let archive = TestArchive::of(&[whole("old", 0), retitled]);
    check(&archive, &[("old", "superseded later_revision new")]);
    assert_eq!(revisions(&archive, "old"), "old new");

    let split = TestArchive::of(&[&[whole("old", 0)][..], &parts(9)].concat());
    assert_eq!(verdict(&split, "old").evidence.len(), 2);
    split.check(&[("state:superseded", "old")]);
    let squashed = TestArchive::of(&[&parts(0)[..], &[whole("new", 9)]].concat());
    check(
        &squashed,
        &[
            ("first", "superseded split_or_squashed new"),
            ("second", "superseded split_or_squashed new"),
        ],
    );
}

#[test]
fn the_same_lines_elsewhere_or_by_another_author_are_other_work() {
    let archive = TestArchive::of(&[
        change("here", 0, "[PATCH] lark: check in open", "open", "a b c d"),
        change("there", 1, "[PATCH] lark: check in close", "close", "a b c d"),
        change("theirs", 2, "[PATCH] lark: mend", "open", "a b c d").from(BO),
    ]);
    archive.check(&[("state:unanswered", "here there theirs")]);
}

#[test]
fn a_quick_rewrite_at_the_same_place_is_the_next_version() {
    let rewritten = |tags: &str, context: &str| {
        let new =
            change("new", 3, &format!("[{tags}] wren: quite new words"), context, "a v w x y z");
        revisions(
            &TestArchive::of(&[change("old", 0, "[PATCH] lark: mend", "top", "a b c d e f"), new]),
            "old",
        )
    };
    assert_eq!(
        [("PATCH v2", "top"), ("PATCH v2", "end"), ("PATCH", "top")].map(|(a, b)| rewritten(a, b)),
        ["old new", "old", "old"]
    );
}

#[test]
fn two_series_that_share_a_patch_and_each_go_on_stay_apart() {
    for has_change_id in [true, false] {
        let revision = |name: &str, tags: &str, days: i64, words: &str| {
            let title = &name[..1];
            let id = if has_change_id {
                format!("---\nchange-id: 20250101-{title}")
            } else {
                String::new()
            };
            amend(series(name, tags, days, title, words), 0, |cover| cover.text(id))
        };
        let mails = [
            revision("a1", "PATCH", 0, "one two three"),
            revision("a2", "PATCH v2", 5, "one two three"),
            revision("b1", "PATCH", 6, "one two other"),
            revision("a3", "PATCH v3", 9, "three four"),
            revision("b2", "PATCH v2", 20, "one two other"),
        ];
        let archive = TestArchive::of(&mails.concat());
        let found = ["a1-0", "b1-0"].map(|cover| revisions(&archive, cover));
        assert_eq!(found, ["a1-0 a2-0 a3-0", "b1-0 b2-0"], "{has_change_id}");
    }
}

#[test]
fn a_series_goes_on_under_a_new_change_id() {
    let revision = |name: &str, tags: &str, days: i64| {
        let id = format!("---\nchange-id: 20250101-{name}");
        amend(series(name, tags, days, "cache", "one two"), 0, |cover| cover.text(id))
    };
    let archive =
        TestArchive::of(&[revision("a", "PATCH", 0), revision("b", "PATCH v2", 5)].concat());
    assert_eq!(revisions(&archive, "a-0"), "a-0 b-0");
}

#[test]
fn a_series_is_open_while_any_of_its_patches_is() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two three four");
    mails.push(patch("again", "PATCH", 100, "one"));
    let archive = TestArchive::of(&mails);
    check(&archive, &[("a-1", "superseded later_revision again"), ("a-0", "unanswered")]);
    archive.check(&[("state:open", "a-2 a-3 a-4 again")]);
}
