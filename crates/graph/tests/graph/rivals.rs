//! Patches whose work another patch has done.

use klmcp_testkit::series::{ADA, BO, CY, day, reply};
use klmcp_testkit::{Draft, TestArchive, mail};

use crate::bugs::{regression, summary};
use crate::support::{A, check, verdict};

const OVERTAKEN: &str = "superseded overtaken q";

/// A patch to `fs/lark/x.c`, whose `lines` are parted by `|`.
fn edit(name: &str, from: &str, days: i64, title: &str, lines: &str) -> Draft {
    let lines = format!(" nest = lark_find_nest(tree);|{lines}| return lark_settle(nest);");
    let head = mail(name).at(day(days)).from(from).subject(&format!("[PATCH] lark: {title}"));
    head.diff("fs/lark/x.c", &lines.split('|').collect::<Vec<_>>())
}

fn null_check() -> Draft {
    edit("p", ADA, 0, "check for NULL", "+if (!nest)|+\treturn -ENOMEM;")
}

/// A NULL check that closes the report `r`.
fn closing_fix() -> Draft {
    let closes = "Closes: https://lore.kernel.org/r/r@example.org";
    let fix = mail("p").at(day(2)).subject("[PATCH] lark: check for NULL").text(closes);
    let lines = [" nest = lark_find_nest(tree);", "+if (!nest)", " return lark_settle(nest);"];
    fix.diff("fs/lark/x.c", &lines)
}

fn rival(days: i64) -> Draft {
    edit("q", CY, days, "avoid a crash", "+if (unlikely(!nest))|+\treturn -ENOMEM; /* no nest */")
}

fn taken() -> Draft {
    reply("taken", BO, &["q"], "Applied, thanks.").at(day(601))
}

#[test]
fn a_patch_is_overtaken_for_as_long_as_its_rival_is_applied() {
    let archive = TestArchive::of(&[null_check(), rival(5)]);
    check(&archive, &[("p", "unanswered"), ("q", "unanswered")]);
    archive.add("dev", &[taken()]);
    archive.check_with_reindex(&[("state:superseded", "p"), ("state:applied", "q")]);
    check(&archive, &[("p", OVERTAKEN)]);
    assert_eq!(verdict(&archive, "p").applied_instead, None);
    archive.add("dev", &[reply("out", BO, &["q"], "I dropped it for now.").at(day(602))]);
    check(&archive, &[("p", "unanswered")]);
    archive.redact("out");
    check(&archive, &[("p", OVERTAKEN)]);
    archive.redact("q");
    check(&archive, &[("p", "unanswered")]);
}

#[test]
fn a_rival_may_come_years_later_or_a_release_earlier() {
    for (days, expected) in [(600, OVERTAKEN), (-80, OVERTAKEN), (-100, "unanswered")] {
        let archive = TestArchive::of(&[rival(days), taken()]);
        archive.add("dev", &[null_check()]);
        check(&archive, &[("p", expected)]);
    }
}

#[test]
fn an_edit_of_the_same_spot_must_be_to_the_same_end() {
    let leak = "-put(egg);|+free_shell(egg);";
    let device = |id: u32| format!("+{{ LARK_DEVICE(0xbad, {id}), .driver_info = LARK_QUIRK }},");
    let (one, two) = (device(1234), device(9999));
    for (ours, (title, theirs), expected) in [
        (leak, ("tidy up", "-put(egg);|+if (egg)|+\tfree_shell(egg);"), OVERTAKEN),
        (leak, ("plug the leak of a shell", "-put(egg);|+discard(egg);"), OVERTAKEN),
        (leak, ("rename a helper", "-put(egg);|+lark_put(egg);"), "unanswered"),
        (leak, ("plug a shell leak", "-put(twig);|+free_shell(twig);"), "unanswered"),
        (" int a;|-put(egg);|+free_shell(egg);", ("plug a shell leak", leak), "unanswered"),
        ("-if (a > MAX)|+if (a >= MAX)", ("rename", "-if (a > MAX)|+if (a > LIMIT)"), "unanswered"),
        ("-int ret;|+int ret = 0;", ("count", "-int ret;|+int ret, count = 0;"), "unanswered"),
        (&one, ("add a device", &one), OVERTAKEN),
        (&one, ("plug a shell leak", &two), "unanswered"),
    ] {
        let patch = edit("p", ADA, 0, "plug a shell leak", ours);
        let archive = TestArchive::of(&[patch, edit("q", CY, 5, title, theirs), taken()]);
        assert_eq!(
            verdict(&archive, "p").state.name(),
            expected.split(' ').next().unwrap(),
            "{theirs}"
        );
    }
}

#[test]
fn a_rival_must_do_half_of_the_patch_at_least() {
    let mended = |names: &str| {
        let edits = names.split(' ').map(|it| format!("-put({it});|+free_shell({it});| {it}++;"));
        edits.collect::<Vec<_>>().join("|")
    };
    for (theirs, expected) in [("a b", OVERTAKEN), ("a", "unanswered")] {
        let [ours, theirs] = [("p", ADA, "a b c"), ("q", CY, theirs)]
            .map(|(name, from, names)| edit(name, from, 0, "free the shells", &mended(names)));
        check(&TestArchive::of(&[ours, theirs, taken()]), &[("p", expected)]);
    }
}

#[test]
fn a_patch_that_was_applied_itself_stays_so_and_a_nak_stays_on_record() {
    let with = |text: &str| {
        TestArchive::of(&[null_check(), rival(5), taken(), reply("r", BO, &["p"], text)])
    };
    check(&with("Applied, thanks."), &[("p", "applied said_in_reply r")]);
    let refused = with("NAK.");
    check(&refused, &[("p", OVERTAKEN)]);
    assert_eq!(verdict(&refused, "p").history[0].sign.name(), "nak");
}

#[test]
fn the_rival_of_a_fix_is_a_fix() {
    let mails = [regression("It hangs."), closing_fix(), rival(5), taken()];
    assert_eq!(summary(&mails[..3]), "fix_posted, p closes high");
    assert_eq!(summary(&mails), "fixed, p closes high, q overtakes_fix medium");
    let archive = TestArchive::of(&mails[..3]);
    archive.add("dev", &mails[3..]);
    archive.check(&[("bug:fixed", "r")]);
}

#[test]
fn a_rival_that_turns_out_to_be_the_culprit_is_no_fix() {
    let report = regression(&format!("I bisected it to {A}."));
    let archive = TestArchive::of(&[report, closing_fix(), rival(-5), taken()]);
    archive.check(&[("bug:fixed", "r")]);
    let citation = format!("See commit {A} (\"lark: avoid a crash\").");
    archive.add("dev", &[mail("c").at(day(30)).text(citation)]);
    archive.check_with_reindex(&[("bug:fix_posted", "r")]);
}
