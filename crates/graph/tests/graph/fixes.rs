//! The fixes that do not name the report of their bug.

use klmcp_testkit::series::{ADA, BO, CY, day, reply};
use klmcp_testkit::{Draft, TestArchive};

use crate::bugs::{bug, fix, regression, summary};
use crate::support::{A, B};

fn answer(name: &str, from: &str, parent: &str, text: &str) -> Draft {
    reply(name, from, &[parent], text).at(day(3)).subject("Re: [REGRESSION] lark hangs on resume")
}

#[test]
fn a_culprit_is_followed_by_its_title() {
    let mending = fix(&format!("Fixes: {A} (\"lark: sleep\")"));
    let by_title = regression("It hangs.").subject("Regression with \"lark: sleep\"");
    let in_stable = regression(&format!("I bisected it to {B} (\"lark: sleep\")."));
    for report in [by_title, in_stable] {
        let archive = TestArchive::of(&[report]);
        archive.check(&[("bug:open", "r")]);
        archive.add("dev", std::slice::from_ref(&mending));
        archive.check_with_reindex(&[("bug:fix_posted", "r")]);
    }
}

#[test]
fn quotes_name_the_culprit_only_if_the_report_is_absent() {
    let quote = format!("> I bisected it to\n> {A} (\"lark: sleep\").\n\nOdd.");
    let mending = fix(&format!("Fixes: {A} (\"lark: sleep\")"));
    let stand_in = answer("r", CY, "absent", &quote);
    assert_eq!(summary(&[stand_in, mending.clone()]), "fix_posted, fix fixes_culprit medium");
    assert_eq!(summary(&[regression("It hangs."), answer("a", CY, "r", &quote), mending]), "open");
}

#[test]
fn the_first_reply_to_an_absent_report_is_not_taken_for_its_reporter() {
    let withdrawn = answer("r", CY, "absent", "I misread that, sorry for the noise.");
    assert_eq!(summary(&[withdrawn]), "open");
    let proposal = answer("r", CY, "absent", &format!("This was fixed by commit {B}."));
    let denial = answer("a", BO, "r", "Same problem with that.").at(day(4));
    assert_eq!(summary(&[proposal, denial]), format!("open, {B} named_in_thread low"));
}

#[test]
fn an_older_fix_of_the_culprit_that_did_not_help_is_for_another_bug() {
    for (days, words, expected) in [
        (-2, "That doesn't help.", "open, fix named_in_thread low"),
        (-2, "Will do.", "fix_posted, fix named_in_thread medium"),
        (2, "That doesn't help.", "fix_posted, fix fixes_culprit medium"),
    ] {
        let mails = [
            regression(&format!("I bisected it to {A}.")),
            fix(&format!("Fixes: {A} (\"lark: sleep\")")).at(day(days)),
            answer("try", CY, "r", "See https://lore.kernel.org/r/fix@example.org"),
            answer("tried", BO, "try", words).at(day(4)),
        ];
        assert_eq!(summary(&mails), expected, "{days} {words}");
    }
}

#[test]
fn a_diff_in_the_thread_is_a_fix_once_it_is_said_to_help() {
    for (words, expected) in [
        ("I can confirm that it helps.", "fix_posted, try answers medium"),
        ("The patch helped.", "fix_posted, try answers medium"),
        ("I will see if the patch helps.", "open"),
        ("Here is the log, I hope this helps.", "open"),
    ] {
        let proposal = answer("try", CY, "r", "How about this?").diff("lark.c", &["+wake();"]);
        let mails =
            [regression("It hangs."), proposal, answer("tried", BO, "try", words).at(day(4))];
        assert_eq!(summary(&mails), expected, "{words}");
    }
}

#[test]
fn a_backport_shows_a_fix_that_went_to_another_list() {
    let archive = TestArchive::of(&[regression(&format!("I bisected it to {A}."))]);
    let copy = fix(&format!("commit {B} upstream.\n\nFixes: {A} (\"lark: sleep\")"));
    archive.add("dev", &[copy.subject("[PATCH 6.1 3/90] lark: wake up")]);
    archive.check_with_reindex(&[("bug:fixed", "r")]);
    assert_eq!(bug(&archive, "r").fixes[0].commit.as_deref(), Some(B));
}

#[test]
fn a_revert_of_what_was_bisected_to_counts_however_late() {
    let revert = fix(&format!("This reverts commit {A}.")).at(day(300));
    let revert = revert.subject("[PATCH] Revert \"lark: sleep\"");
    for (words, expected) in [
        ("I bisected it to", "fix_posted, fix reverts_culprit medium"),
        ("It may be caused by", "open, fix reverts_culprit low"),
    ] {
        assert_eq!(summary(&[regression(&format!("{words} {A}.")), revert.clone()]), expected);
    }
}

#[test]
fn a_patch_from_the_thread_thanks_somebody_who_has_tried_things() {
    let asks = answer("a", ADA, "r", "Does it help to wait?");
    let tried = answer("t", CY, "r", "Yes, waiting fixes it.");
    let thanks = fix(&format!("Tested-by: {CY}"));
    let archive = TestArchive::of(&[regression("It hangs."), asks.clone(), tried.clone()]);
    archive.add("dev", std::slice::from_ref(&thanks));
    archive.check_with_reindex(&[("bug:fix_posted", "r")]);
    assert_eq!(bug(&archive, "r").fixes[0].sign.name(), "credits_tester");

    let only_talks = answer("t", CY, "r", "Why?");
    assert_eq!(summary(&[regression("It hangs."), asks, only_talks, thanks.clone()]), "open");
    assert_eq!(summary(&[regression("It hangs."), tried, thanks]), "open");
}

#[test]
fn a_fix_that_a_reply_presents_is_not_taken_for_the_culprit() {
    let url = format!("https://git.example.org/net.git/commit/?id={B}");
    for (text, is_fix) in [
        (format!("I sent a revert to fix this:\n\n{url}"), true),
        (format!("The fix from Monday works for me\n{url}"), true),
        (format!("After applying {B} (\"lark: wake\") I no longer see the hang."), true),
        (format!("6.9-rc3 will contain {B} (\"lark: wake\")."), true),
        (format!("After applying {B} (\"lark: wake\") I no longer have sound."), false),
        (format!("We need a revert here: {url}"), false),
        (format!("I will send a revert for this commit:\n\n{url}"), false),
    ] {
        let archive = TestArchive::of(&[regression("It hangs."), answer("a", CY, "r", &text)]);
        let found = bug(&archive, "r");
        let expected = if is_fix { ("fixed", 0) } else { ("open", 1) };
        assert_eq!((found.state.name(), found.culprits.len()), expected, "{text}");
    }
}

#[test]
fn a_curt_answer_closes_a_bug_until_its_reporter_sees_it_again() {
    for (text, expected) in [
        ("Fixed up, thanks.", "fixed"),
        ("Whoops, that was the wrong branch. Fixed.", "fixed"),
        ("Sorry, I missed that build, now fixed.", "fixed"),
        ("I have reverted the commit from my tree.", "fixed"),
        ("Thanks for the report, it is now fixed.", "fixed"),
        ("Thanks, fixed in git.", "fixed"),
        ("I've dropped the offending commit.", "fixed"),
        ("The patch is already dropped.", "fixed"),
        ("This is fixed by reverting that commit.", "open"),
        ("On this chip, the rate is fixed.", "open"),
        ("It is fixed in the next version.", "open"),
        ("Check the count, it has been dropped already.", "open"),
        ("I dropped that commit locally and it boots.", "open"),
        ("I reverted the commit from linux-next and it boots.", "open"),
        ("I fixed it in my config.", "open"),
        ("The patches are in linux-next.", "open"),
        ("I dropped the ball on this.", "open"),
        ("I just sent a fix.", "fix_posted"),
        ("I reverted the commit and it works.", "open"),
        ("I fixed it by turning the radio off.", "open"),
        ("Fixed size buffers are the trouble.", "open"),
        ("Thanks, will fix.", "open"),
    ] {
        assert_eq!(
            summary(&[regression("It hangs."), answer("a", CY, "r", text)]),
            expected,
            "{text}"
        );
    }
    let fixed = answer("a", CY, "r", "Fixed.");
    let again = answer("b", BO, "r", "I am still seeing this.").at(day(9));
    for said in [fixed.clone(), answer("a", CY, "r", "The fix is in my tree.")] {
        assert_eq!(summary(&[regression("It hangs."), said, again.clone()]), "open");
    }
    let in_review = fixed.subject("Re: [PATCH] lark: log more");
    assert_eq!(summary(&[regression("It hangs."), in_review]), "open");
}

#[test]
fn words_tell_that_a_fix_has_landed() {
    for (text, expected) in [
        ("The fix for this has been in linux-next for days.", "fixed"),
        ("The fixes are now in my for-next branch.", "fixed"),
        ("The fix should be in Cy’s tree.", "fixed"),
        ("I’ve pushed a fix.", "fixed"),
        ("Sorry, should be fixed now.", "fixed"),
        ("With 6.9-rc4 the hang is gone.", "fixed"),
        ("With this patch I no longer see it.", "fix_posted"),
        ("With 6.9-rc4 and that commit reverted the hang is gone.", "open"),
        ("I don’t think the fix is in mainline.", "open"),
        ("The fix should be in the device tree.", "open"),
        ("The first fix went into 6.8 but it still hangs.", "open"),
        ("I cannot confirm that it is fixed in 6.9.", "open"),
        ("Since 6.9 the second radio is gone.", "open"),
        ("With 6.9 I no longer see the second monitor.", "open"),
    ] {
        assert_eq!(
            summary(&[regression("It hangs."), answer("a", BO, "r", text)]),
            expected,
            "{text}"
        );
    }
    let tester =
        "For this attempt I found a patch to the clock driver and applied it with a slight change.";
    assert_eq!(summary(&[regression("It hangs."), answer("a", CY, "r", tester)]), "open");
}

#[test]
fn the_first_reply_to_an_absent_report_tells_who_has_sent_it() {
    let robot = "kernel test robot <lkp@intel.com>";
    for (answered, credited, expected) in [(BO, BO, "a"), (BO, CY, ""), (robot, robot, "")] {
        let first = answer("a", ADA, "r", "Let me look.").header("To", answered);
        let archive = TestArchive::of(&[first]);
        archive.add("dev", &[fix(&format!("Reported-by: {credited}"))]);
        archive.check_with_reindex(&[("bug:fix_posted", expected)]);
    }
}

#[test]
fn regression_tests_are_no_regression() {
    for (subject, expected) in [("More regression tests", ""), ("A regression test fails", "r")] {
        let archive = TestArchive::of(&[regression("See there.").subject(subject)]);
        archive.check(&[("is:report", expected)]);
    }
}

#[test]
fn thanks_alone_do_not_close_a_bug() {
    let thanks = fix(&format!("Reported-by: {BO}")).at(day(20));
    for (title, expected) in [
        ("lark: wake up", "fix_posted, fix credits_reporter medium"),
        ("wren: sing on time", "open, fix credits_reporter low"),
    ] {
        let mails = [regression("It hangs."), thanks.clone().subject(&format!("[PATCH] {title}"))];
        assert_eq!(summary(&mails), expected);
    }
    let thread = [answer("a", ADA, "r", "Try to wait."), answer("t", CY, "r", "That fixes it.")];
    let late = fix(&format!("Tested-by: {CY}")).at(day(40));
    let mails = [&[regression("It hangs."), late], &thread[..]].concat();
    assert_eq!(summary(&mails), "open, fix credits_tester low");
}

#[test]
fn an_older_fix_of_the_culprit_for_another_reporter_is_only_a_candidate() {
    let older = fix(&format!("Fixes: {A} (\"lark: sleep\")\nReported-by: {CY}"));
    for (words, days, expected) in [
        ("It is caused by", -2, "open, fix fixes_culprit low"),
        ("It is caused by", 2, "fix_posted, fix fixes_culprit medium"),
        ("I bisected it to", -2, "fix_posted, fix fixes_culprit medium"),
    ] {
        let mails = [regression(&format!("{words} {A}.")), older.clone().at(day(days))];
        assert_eq!(summary(&mails), expected);
    }
}

#[test]
fn a_cover_without_a_tag_is_no_report() {
    let cover = regression("These mend it.").at(day(0)).subject("Fix the bugs in lark");
    let first = fix("Why.").from(BO).subject("[PATCH 1/2] lark: wake up").below(&["r"]);
    for (sent, expected) in [(day(0) + 1, ""), (day(1), "r")] {
        TestArchive::of(&[cover.clone(), first.clone().at(sent)]).check(&[("is:report", expected)]);
    }
}

#[test]
fn only_plain_last_words_make_a_report_invalid() {
    for (sender, text, expected) in [
        (CY, "This is not a bug.", "invalid"),
        (CY, "The fallback is used, so this is expected.", "open"),
        (CY, "Tell me if you think that it is not a bug.", "open"),
        (BO, "[    0.51] lark: no unit found - This is not a bug.", "open"),
        (BO, "Sorry for the noise.", "invalid"),
        (BO, "Cy has fixed it already. Sorry for the noise.", "open"),
        (BO, "False alarm. A new BIOS fixed it.", "invalid"),
        (BO, "My bad, here is the right log.", "open"),
    ] {
        let mails = [regression("It hangs."), answer("a", sender, "r", text)];
        assert_eq!(summary(&mails), expected, "{text}");
    }
    let mut mails = vec![regression("It hangs."), answer("a", CY, "r", "This is not a bug.")];
    mails.extend((4..8).map(|at| answer(&format!("m{at}"), BO, "r", "Look again.").at(day(at))));
    assert_eq!(summary(&mails), "open");
}

#[test]
fn a_fix_that_a_later_reply_quotes_is_no_culprit_of_an_absent_report() {
    let stand_in = answer("r", CY, "absent", &format!("> I bisected it to {A}.\n\nOdd."));
    let quote = format!("> I sent a revert to fix this: commit {B}\n\nThanks.");
    let archive = TestArchive::of(&[stand_in, answer("a", BO, "r", &quote).at(day(9))]);
    let culprits = bug(&archive, "r").culprits;
    assert_eq!(culprits.iter().map(|it| it.commit.as_str()).collect::<Vec<_>>(), [A]);
}

#[test]
fn a_commit_that_is_named_beside_the_culprit_is_not_what_has_helped() {
    let named = format!("It came in for commit {B} (\"lark: mount\").");
    for (text, expected) in
        [(named.clone(), "fixed"), (format!("{named}\n\nPlease revert {A}."), "open")]
    {
        let works = answer("tried", BO, "try", "That works for me.").at(day(4));
        let summary = summary(&[regression("It hangs."), answer("try", CY, "r", &text), works]);
        assert_eq!(summary.split(',').next(), Some(expected), "{text}");
    }
}
