//! Reports, their fixes and their states.

use klmcp_datadir::DocId;
use klmcp_graph::{Bug, Label};
use klmcp_testkit::bugs::{EXTID, backport, syzbot, syzbot_address};
use klmcp_testkit::series::{BO, CY, day, patch, reply};
use klmcp_testkit::{Budget, Draft, Repository, TestArchive, mail};

use crate::support::{A, B, name};

pub(crate) fn bug(archive: &TestArchive, report: &str) -> Bug {
    let snapshot = archive.snapshot();
    snapshot.graph(&Budget::unlimited()).unwrap().bug(archive.doc(report)).unwrap().expect(report)
}

/// The state of the bug of the mail `r`, then each fix with its sign and confidence.
pub(crate) fn summary(mails: &[Draft]) -> String {
    let archive = TestArchive::of(mails);
    let Bug { state, fixes, .. } = bug(&archive, "r");
    let fixes = fixes.iter().map(|fix| {
        let posting = fix.patch.map(|doc| name(&archive.snapshot(), doc));
        let what = posting.or(fix.commit.clone()).or(fix.title.clone()).unwrap_or_default();
        format!(", {what} {} {}", fix.sign.name(), fix.confidence.name())
    });
    format!("{}{}", state.name(), fixes.collect::<String>())
}

pub(crate) fn regression(text: &str) -> Draft {
    mail("r").at(day(0)).from(BO).subject("[REGRESSION] lark hangs on resume").text(text)
}

pub(crate) fn fix(trailers: &str) -> Draft {
    let head = mail("fix").at(day(5)).subject("[PATCH] lark: wake up");
    head.text(format!("Why.\n\n{trailers}\nSigned-off-by: Ada Voss <ada@example.org>"))
        .diff("lark.c", &["+wake();"])
}

fn answer(name: &str, from: &str, text: &str) -> Draft {
    reply(name, from, &["r"], text).at(day(3))
}

#[test]
fn each_link_from_a_patch_has_its_sign_and_confidence() {
    let report = regression(&format!("I bisected it to {A} (\"lark: sleep\")."));
    for (trailers, expected) in [
        (
            "Closes: https://lore.kernel.org/r/r@example.org".to_owned(),
            "fix_posted, fix closes high",
        ),
        (
            format!("Reported-by: {CY}\nLink: https://lore.kernel.org/r/r@example.org"),
            "fix_posted, fix closes high",
        ),
        (
            "Link: https://lore.kernel.org/r/r@example.org".to_owned(),
            "fix_posted, fix links medium",
        ),
        (format!("Reported-by: {BO}"), "fix_posted, fix credits_reporter medium"),
        (format!("Reported-by: {BO}\nCloses: https://lore.kernel.org/r/other@example.org"), "open"),
        (format!("Fixes: {A} (\"lark: sleep\")"), "fix_posted, fix fixes_culprit medium"),
        (format!("Fixes: {B} (\"lark: other\")"), "open"),
    ] {
        assert_eq!(summary(&[report.clone(), fix(&trailers)]), expected, "{trailers}");
    }
    let late = fix(&format!("Fixes: {A} (\"lark: sleep\")")).at(day(400));
    assert_eq!(summary(&[report, late]), "open, fix fixes_culprit low");
}

#[test]
fn the_state_follows_that_of_the_fix_through_its_revisions() {
    let archive = TestArchive::of(&[regression("It hangs.")]);
    archive.check(&[("is:report bug:open", "r")]);
    archive.add("dev", &[fix("Closes: https://lore.kernel.org/r/r@example.org")]);
    archive.check(&[("bug:fix_posted", "r"), ("bug:open", "")]);
    let v2 =
        mail("v2").at(day(9)).subject("[PATCH v2] lark: wake up").diff("lark.c", &["+wake();"]);
    archive.add("dev", &[v2, reply("ok", CY, &["v2"], "Applied, thanks.")]);
    archive.check(&[("bug:fixed", "r")]);
    assert_eq!(bug(&archive, "r").fixes[0].patch, Some(archive.doc("v2")));
    archive.redact("fix");
    archive.check_with_reindex(&[("bug:open", "r")]);
}

#[test]
fn the_culprit_is_never_the_fix() {
    let culprit = patch("bad", "PATCH", -20, "sleep");
    let mails = [
        culprit,
        reply("ok", CY, &["bad"], "Applied, thanks.").at(day(-19)),
        regression(&format!("commit {A} upstream.\n\nIt broke with {A} (\"lark: sleep\").")),
        answer("a", CY, "The patch is https://lore.kernel.org/r/bad@example.org"),
    ];
    assert_eq!(summary(&mails), "open");
    let archive = TestArchive::of(&mails);
    assert_eq!(bug(&archive, "r").culprits[0].commit, A);
    archive.check(&[("is:backport", "")]);

    let amended = [mails[2].clone(), answer("a", CY, "#regzbot fix: lark: sleep")];
    assert_eq!(summary(&amended), "fixed");
}

#[test]
fn syzbot_is_commanded_by_people_in_their_own_words_and_the_last_command_stands() {
    let report = || syzbot("r", EXTID, "WARNING in lark_put", "");
    for (texts, expected) in [
        (&[][..], "open"),
        (&["> #syz invalid\n\nWhy?", "You could say #syz invalid."], "open"),
        (&["#syz invalid"], "invalid"),
        (&["#syz dup: KASAN: use-after-free in lark_get"], "duplicate"),
        (&["#syz dup: KASAN: use-after-free in lark_get", "#syz undup"], "open"),
        (&["#syz fix:\nlark: count the users"], "fixed, lark: count the users syz_fix high"),
        (&["#syz fix: lark: one", "#syz fix: lark: two"], "fixed, lark: two syz_fix high"),
        (&["#syz fix: lark: one", "#syz unfix"], "open"),
    ] {
        let replies =
            texts.iter().zip(1..).map(|(text, n)| answer(&format!("a{n}"), CY, text).at(day(n)));
        let mails: Vec<Draft> = [report()].into_iter().chain(replies).collect();
        assert_eq!(summary(&mails), expected, "{texts:?}");
    }
    let elsewhere = mail("a").at(day(2)).header("To", &syzbot_address(EXTID)).text("#syz invalid");
    assert_eq!(summary(&[report(), elsewhere]), "invalid");
}

#[test]
fn syzbots_id_leads_to_a_patch_a_backport_or_a_commit() {
    let report =
        syzbot("r", EXTID, "WARNING in lark_put", "C reproducer:   https://example.org/x.c");
    let credit = format!("Reported-by: {}", syzbot_address(EXTID));
    assert_eq!(summary(&[report.clone(), fix(&credit)]), "fix_posted, fix syzbot_id high");
    let closes = format!("Closes: https://syzkaller.appspot.com/bug?extid={EXTID}");
    assert_eq!(summary(&[report.clone(), fix(&closes)]), "fix_posted, fix closes high");
    let copy = mail("s")
        .subject("[PATCH 6.1] lark: wake up")
        .text(format!("commit {B} upstream.\n\n{credit}"));
    assert_eq!(
        summary(&[report.clone(), copy.diff("lark.c", &["+a"])]),
        format!("fixed, {B} syzbot_id high")
    );

    let other = syzbot("other", "fedcba9876543210fedc", "WARNING in lark_get", "");
    let archive = TestArchive::of(&[report, other, backport("b", "6.1", "lark: else", A)]);
    archive.check(&[
        ("is:report bug:open has:repro tag:lark d:2025", "r"),
        ("is:report -has:repro", "other"),
    ]);
    let repository = Repository::new();
    repository.write("lark.c", "a\n").commit(&format!("lark: wake up\n\n{credit}"));
    repository.add_to(&archive, "linux");
    archive.check(&[("bug:fixed", "r")]);
    archive.writer().remove_tree("linux").unwrap();
    archive.check(&[("bug:fixed", "")]);
}

#[test]
fn regzbot_and_plain_words_settle_a_persons_report() {
    for (from, text, expected) in [
        (CY, format!("#regzbot fix: {B}"), format!("fixed, {B} regzbot_fix high")),
        (
            CY,
            "#regzbot fix: lark: wake up".to_owned(),
            "fix_posted, lark: wake up regzbot_fix high".to_owned(),
        ),
        (
            CY,
            "#regzbot dup-of: https://lore.kernel.org/r/x@example.org".to_owned(),
            "duplicate".to_owned(),
        ),
        (CY, "#regzbot resolve: the cable was loose".to_owned(), "invalid".to_owned()),
        (CY, "#regzbot invalid: not a regression".to_owned(), "open".to_owned()),
        (CY, "#regzbot invalid: not a regression but hardware".to_owned(), "invalid".to_owned()),
        (CY, "This is not a regression.".to_owned(), "open".to_owned()),
        (CY, "#regzbot inconclusive: no answer".to_owned(), "open".to_owned()),
        (
            CY,
            format!("This was fixed by commit\n{B} (\"lark: wake\")."),
            format!("fixed, {B} named_in_thread medium"),
        ),
        (CY, format!("Maybe it is fixed by {B}?"), format!("open, {B} named_in_thread low")),
        (BO, format!("Reverting {A} fixes the problem."), "open".to_owned()),
        (BO, format!("# bad: [{B}] lark: wake\n"), "open".to_owned()),
        (CY, "Applied, thanks.".to_owned(), "fixed".to_owned()),
        (
            CY,
            "I tried it myself, saved the whole mail as a file and applied with patch.".to_owned(),
            "open".to_owned(),
        ),
        (BO, "It is fixed in 6.9-rc2.".to_owned(), "fixed".to_owned()),
        (BO, "It is not fixed in 6.9-rc2.".to_owned(), "open".to_owned()),
        (BO, "My cable was loose, sorry for the noise.".to_owned(), "invalid".to_owned()),
        (CY, "I misread that, sorry for the noise.".to_owned(), "open".to_owned()),
    ] {
        assert_eq!(
            summary(&[
                regression("It hangs."),
                answer("a", from, &text).subject("Re: [REGRESSION] lark hangs on resume")
            ]),
            expected,
            "{text}"
        );
    }
}

#[test]
fn any_mail_is_a_report_once_it_is_tracked_or_closed() {
    let plain = mail("r").at(day(0)).from(BO).subject("lark on my laptop").text("It is odd.");
    let archive = TestArchive::of(&[plain.clone(), patch("p", "PATCH", 0, "fix crash")]);
    archive.check(&[("is:report", "")]);
    archive.add("dev", &[answer("a", CY, &format!("#regzbot ^introduced {A}"))]);
    archive.check(&[("is:report", "r")]);
    let closes = fix("Closes: https://lore.kernel.org/r/r@example.org");
    assert_eq!(summary(&[plain, closes]), "fix_posted, fix closes high");
}

#[test]
fn a_trace_in_a_review_is_a_report_once_another_patch_links_to_it() {
    let link = "Link: https://lore.kernel.org/r/r@example.org";
    let culprit = patch("p", "PATCH", 0, "sleep");
    let review =
        |text: &str| reply("r", BO, &["p"], text).at(day(3)).subject("Re: [PATCH] lark: sleep");
    let crash = review(&klmcp_testkit::crash::trace("WARNING", "lark_put"));
    let revision = patch("v2", "PATCH v2", 5, "sleep'").text(link).diff("lark.c", &["+doze();"]);
    TestArchive::of(&[culprit.clone(), crash.clone(), revision]).check(&[("is:report", "")]);
    TestArchive::of(&[culprit.clone(), review("Why?"), fix(link)]).check(&[("is:report", "")]);
    assert_eq!(summary(&[culprit, crash, fix(link)]), "fix_posted, fix links medium");
}

#[test]
fn a_bugzilla_ticket_is_one_bug_with_its_resolution() {
    let comment = |name: &str, days: i64, text: &str| {
        let draft = mail(name)
            .header("Message-ID", &format!("<bug-17-1{name}@https.bugzilla.example.org/>"));
        draft
            .at(day(days))
            .from("bugzilla-daemon@example.org")
            .subject("[Bug 17] lark is slow")
            .text(text)
    };
    let states = |archive: &TestArchive| {
        ["open", "fix_posted", "fixed"]
            .map(|state| archive.search(&format!("bug:{state}")).unwrap().total)
    };
    let archive = TestArchive::of(&[comment("", 0, "It is slow."), comment("-a", 1, "Same here.")]);
    assert_eq!(states(&archive), [1, 0, 0]);
    archive.add("dev", &[fix("Link: https://bugzilla.example.org/show_bug.cgi?id=17")]);
    assert_eq!(states(&archive), [0, 1, 0]);
    archive.add("dev", &[comment("-b", 9, "  Resolution|---   |CODE_FIX")]);
    assert_eq!(states(&archive), [0, 0, 1]);
}

#[test]
fn a_comment_on_a_ticket_is_read_as_a_reply() {
    let of_tracker = |id: &str, text: &str| {
        let draft = mail(id).header("Message-ID", &format!("<{id}@https.bugzilla.example.org/>"));
        draft.from("bugzilla-daemon@example.org").subject("[Bug 17] lark is slow").text(text)
    };
    for (text, state, culprits) in [
        ("It is fixed in 6.9-rc2.".to_owned(), "fixed", 0),
        ("It’s a duplicate of bug 9.".to_owned(), "duplicate", 0),
        ("*** Bug 18 has been marked as a duplicate of this bug. ***".to_owned(), "open", 0),
        (format!("See commit {B} (\"lark: wake\")."), "open", 0),
        (format!("I bisected it to {A} (\"lark: sleep\")."), "open", 1),
    ] {
        let comment = of_tracker("bug-17-1-a", &text).at(day(1));
        let comment = comment.header("In-Reply-To", "<bug-17-1@https.bugzilla.example.org/>");
        let archive = TestArchive::of(&[of_tracker("bug-17-1", "It is slow.").at(day(0)), comment]);
        let snapshot = archive.snapshot();
        let graph = snapshot.graph(&Budget::unlimited()).unwrap();
        let report = graph.labelled(&Label::Report).unwrap().min().unwrap();
        let found = graph.bug(DocId(report)).unwrap().unwrap();
        assert_eq!((found.state.name(), found.culprits.len()), (state, culprits), "{text}");
    }
}

#[test]
fn the_build_warning_of_a_proposed_fix_is_no_reproducer_of_the_bug() {
    let steps = "reproduce (this is a W=1 build): https://example.org/reproduce";
    for (from, found) in [(CY, "r"), ("kernel test robot <lkp@intel.com>", "")] {
        TestArchive::of(&[regression("It hangs."), answer("a", from, steps)])
            .check(&[("has:repro", found)]);
    }
}

#[test]
fn who_passes_on_a_ticket_is_not_its_reporter() {
    let url = "https://bugzilla.example.org/show_bug.cgi?id=17";
    for forward in [
        regression(url).subject("[bugzilla-daemon@example.org: [Bug 17] New: lark hangs]"),
        regression(&format!("> {url}")).subject("Fwd: [Bug 17] New: lark hangs").below(&["absent"]),
    ] {
        assert_eq!(summary(&[forward.clone(), fix(&format!("Reported-by: {BO}"))]), "open");
        let linking = fix(&format!("Link: {url}"));
        assert_eq!(summary(&[forward, linking]), "fix_posted, fix links medium");
    }
    let own = regression(url).subject("[REGRESSION] [Bug 17] lark hangs");
    let crediting = fix(&format!("Reported-by: {BO}"));
    assert_eq!(summary(&[own, crediting]), "fix_posted, fix credits_reporter medium");
}

#[test]
fn a_forwarded_ticket_keeps_the_fix_in_its_thread_beside_the_trackers_own_mail() {
    let original = mail("t").header("Message-ID", "<bug-17-1@https.bugzilla.example.org/>");
    let original = original.at(day(-1)).from("bugzilla-daemon@example.org");
    let forward = regression("https://bugzilla.example.org/show_bug.cgi?id=17");
    let mails = [
        original.subject("[Bug 17] New: lark hangs").text("It hangs."),
        forward.subject("Fwd: [Bug 17] New: lark hangs"),
        fix("").below(&["r"]),
    ];
    assert_eq!(summary(&mails), "fix_posted, fix answers medium");
}

#[test]
fn a_report_is_not_mended_by_the_diff_that_shows_its_fault() {
    let report = regression(&format!("I bisected it to {A} (\"lark: sleep\"). To catch it:"));
    assert_eq!(summary(&[report.diff("lark.c", &["+WARN_ON(asleep);"])]), "open");
}

#[test]
fn a_digest_of_many_bugs_is_no_report() {
    for digest in [
        regression("See below.").subject("Reminder: 11 open syzbot bugs in lark"),
        regression("See below.").subject("Build regressions/improvements in v6.9-rc1"),
        regression("## Test Regressions").from("lkft@example.org"),
    ] {
        TestArchive::of(&[digest]).check(&[("is:report", "")]);
    }
}

#[test]
fn a_takedown_leaves_no_word_in_a_bug() {
    let archive =
        TestArchive::of(&[regression("It hangs."), answer("a", CY, "#regzbot invalid: zanzibar")]);
    assert!(archive.traces("zanzibar").contains(&"bytes"));
    archive.redact("a");
    assert_eq!(archive.traces("zanzibar"), [""; 0]);
}

#[test]
fn a_failed_bisection_blames_nothing_and_what_broke_it_is_no_candidate_fix() {
    let failed =
        regression(&format!("The first bad commit could be any of:\n{A}\nWe cannot bisect more!"));
    assert!(bug(&TestArchive::of(&[failed]), "r").culprits.is_empty());

    let blame = answer("a", CY, &format!("Pretty sure that this patch broke it:\n\ncommit {A}"));
    let found = bug(&TestArchive::of(&[regression("It hangs."), blame]), "r");
    assert_eq!((found.culprits[0].commit.as_str(), found.fixes.len()), (A, 0));
}

#[test]
fn good_news_of_tests_is_no_report() {
    let news =
        ["lark passes the regression tests", "Regression tests added", "regression test fails"];
    let mails: Vec<Draft> =
        news.iter().zip(["a", "b", "c"]).map(|(it, name)| mail(name).subject(it)).collect();
    TestArchive::of(&mails).check(&[("is:report", "c")]);
}

#[test]
fn a_patch_from_before_a_report_does_not_thank_for_it() {
    let report = regression("It hangs.").from(CY).at(day(1));
    let credit = |at: i64| fix(&format!("Reported-by: {CY}")).at(at);
    assert_eq!(summary(&[report.clone(), credit(day(1) - 3600)]), "open");
    assert_eq!(summary(&[report, credit(day(2))]), "fix_posted, fix credits_reporter medium");
}

#[test]
fn the_digits_in_a_message_id_are_no_commit() {
    for at in ["@", "%40"] {
        let link = format!("https://lore.kernel.org/r/{A}.1699649085.git.cy{at}example.org/");
        for words in ["This is fixed by", "It is caused by"] {
            let said = answer("a", CY, &format!("{words} {link}"));
            let found = bug(&TestArchive::of(&[regression("It hangs."), said]), "r");
            assert!(found.culprits.is_empty() && found.fixes.iter().all(|it| it.commit.is_none()));
        }
    }
}

#[test]
fn a_later_fix_reaches_an_absent_report_that_only_regzbot_was_told_of() {
    let tracking = answer("a", CY, &format!("#regzbot ^introduced {A}")).subject("Re: a question");
    let archive = TestArchive::of(&[tracking]);
    archive.check(&[("bug:open", "a")]);
    archive.add("dev", &[fix("Closes: https://lore.kernel.org/r/r@example.org")]);
    archive.check(&[("bug:fix_posted", "a")]);
}
