//! From a commit to its patch, and from there to the report, the fixes and the backports.

use klmcp_testkit::series::{BO, CY, assert_says, day, name, patch, reply};
use klmcp_testkit::{Draft, TestArchive, mail};
use serde_json::json;

use super::{A, B, brief, check, of_commit, status, thanks};
use crate::support::Serve;

fn later(name: &str, days: i64, subject: &str, text: &str) -> Draft {
    mail(name)
        .at(day(days))
        .from(BO)
        .subject(subject)
        .text(text)
        .diff("fs/lark/x.c", &[format!("+{name}();")])
}

/// `fix` is thanked for as commit A, and reaches mainline as commit B.
fn story() -> Vec<Draft> {
    let trailers = "Fixes: c3c3c3c3c3c3 (\"lark: culprit\")\nCloses: https://lore.kernel.org/r/report@example.org";
    let fixes = format!("Fixes: {B} (\"lark: fix\")");
    let stable = |name: &str, subject: &str| {
        later(name, 30, subject, &format!("commit {B} upstream.\n\n{trailers}"))
    };
    let cve = format!(
        "Issue introduced in 6.1 with commit c3c3c3c3c3c3 and fixed in 6.9 with commit {B}"
    );
    vec![
        patch("culprit", "PATCH", -90, "culprit"),
        mail("report").at(day(-1)).from(BO).subject("it hangs").text("Help."),
        mail("fix")
            .at(day(0))
            .subject("[PATCH] lark: fix")
            .text(trailers)
            .diff("fs/lark/x.c", &["+fix();"]),
        thanks("ty", 1, &["fix"], &[("[1/1] lark: fix", A)]),
        later("refix", 20, "[PATCH] lark: fix the fix", &fixes),
        mail("hint").at(day(21)).subject("Re: other").text(&fixes),
        later(
            "undo",
            25,
            "[PATCH] Revert \"lark: fix\"",
            &format!("This reverts commit {B}.\n\n{fixes}"),
        ),
        stable("s61", "[PATCH 6.1 17/90] lark: fix"),
        stable("s612", "Patch \"lark: fix\" has been added to the 6.12-stable tree"),
        later(
            "s54",
            30,
            "FAILED: patch \"[PATCH] lark: fix\" failed to apply to 5.4-stable tree",
            "It does not apply.",
        ),
        mail("cve").at(day(60)).from(CY).subject("CVE-2025-12345: lark: fix").text(cve),
    ]
}

#[test]
fn the_chain_is_followed_both_ways_across_a_rebase() {
    let archive = TestArchive::of(&story());
    let mut client = archive.serve();
    let fate = status(&mut client, "fix");
    assert_eq!(
        (&fate["commit"], &fate["other_commits"], &fate["confidence"]),
        (&json!(B), &json!([A]), &json!("high"))
    );
    let lists = ["closes", "fixes", "later_fixes", "reverts", "backports", "cves"];
    assert_eq!(
        lists.map(|list| brief(&fate[list], &["branch", "kind"])),
        [
            "report",
            "culprit",
            "refix",
            "undo",
            "6.12/queued/s612 6.1/posted/s61 5.4/failed/s54",
            "CVE-2025-12345/cve"
        ]
    );
    for typed in [
        A,
        "B2B2B2B",
        &format!("Fixes: {B} (\"x\")"),
        &format!("https://git.example.org/c/{A}00ff"),
    ] {
        assert_eq!(of_commit(&mut client, typed), fate, "{typed}");
    }
    for other in ["report", "s61", "s54", "cve"] {
        assert_eq!(name(&status(&mut client, other)["patch"]), "fix", "{other}");
    }
    let text = client.text("lore_patch_status", &json!({ "commit": A }));
    assert_says(text, &["state: applied (confidence: high)", "failed, 5.4", "CVE-2025-12345"]);
}

#[test]
fn a_commit_that_only_a_fixes_line_names_is_found_by_its_title() {
    check(&story(), &[("culprit", "applied c3c3c3c3c3c3 cited_as_commit/fix")]);
    let archive = TestArchive::of(&story());
    assert_eq!(name(&of_commit(&mut archive.serve(), "c3c3c3c3")["patch"]), "culprit");

    let archive = TestArchive::of(&story()[1..]);
    let fate = of_commit(&mut archive.serve(), "c3c3c3c3");
    assert_eq!((name(&fate["patch"]), brief(&fate["later_fixes"], &[])), ("-", "fix".to_owned()));
    assert_says(&fate["notes"], &["no posting"]);
}

#[test]
fn a_commit_that_is_cited_in_prose_counts_unless_its_author_or_a_robot_does() {
    let text = format!("Thanks, this is now commit {A}\n(\"lark: one\") in next.");
    for (from, expected) in [
        (BO, "applied a1a1a1a1a1a1 cited_as_commit/r"),
        ("Ada Voss <ada@example.org>", "unanswered"),
        ("kernel test robot <lkp@example.org>", "unanswered"),
    ] {
        check(
            &[patch("p", "PATCH", 0, "one"), reply("r", from, &["p"], &text)],
            &[("p", expected)],
        );
    }
}

#[test]
fn a_rejected_cve_says_so_and_many_backports_crowd_out_no_branch() {
    let mut mails = story();
    mails.push(
        mail("void")
            .at(day(70))
            .from(CY)
            .subject("REJECTED: CVE-2025-12345: lark: fix")
            .text("No bug."),
    );
    let again = |n: usize| {
        later(&format!("s{n}x"), 29, "[PATCH 6.12] lark: fix", &format!("commit {B} upstream."))
    };
    mails.extend((0..150).map(again));
    let archive = TestArchive::of(&mails);
    let fate = status(&mut archive.serve(), "fix");
    assert_eq!(brief(&fate["cves"], &["kind"]), "CVE-2025-12345 (rejected)/void");
    assert!(
        brief(&fate["backports"], &["branch", "kind"]).ends_with("6.1/posted/s61 5.4/failed/s54")
    );
    let pages = archive.serve().pages("lore_patch_status", &klmcp_testkit::series::about("fix"));
    let on_later_pages = pages[1..].iter().flat_map(|page| page["backports"].as_array().unwrap());
    assert!(fate["backports"].as_array().unwrap().len() + on_later_pages.count() > 150);
}

#[test]
fn a_commit_that_is_older_than_a_patch_is_not_that_patch() {
    let mut mails = story();
    mails.push(later("namesake", 40, "[PATCH] lark: fix", "Another matter."));
    mails.push(later("late", 45, "[PATCH] lark: more", &format!("Fixes: {B} (\"lark: fix\")")));
    mails.retain(|one| !String::from_utf8_lossy(&one.bytes()).contains("CVE-"));
    check(&mails, &[("namesake", "unanswered")]);
}

#[test]
fn a_title_that_recurs_means_its_last_patch() {
    let bump =
        |name: &str, days: i64| later(name, days, "[PATCH] lark: raise the version", "Time.");
    let fix = later(
        "fix",
        310,
        "[PATCH] lark: a typo",
        &format!("Fixes: {A} (\"lark: raise the version\")"),
    );
    check(
        &[bump("old", 0), bump("new", 300), bump("next", 600), fix],
        &[
            ("old", "unanswered"),
            ("new", "applied a1a1a1a1a1a1 cited_as_commit/fix"),
            ("next", "unanswered"),
        ],
    );
}

#[test]
fn a_short_id_of_two_commits_is_refused_with_both() {
    let twin = "a1a1a1a1ffff";
    let archive = TestArchive::of(&[
        patch("one", "PATCH", 0, "one"),
        patch("two", "PATCH", 0, "two"),
        thanks("ty1", 1, &["one"], &[("[1/1] lark: one", A)]),
        thanks("ty2", 1, &["two"], &[("[1/1] lark: two", twin)]),
    ]);
    let refusal = archive.serve().refusal(
        "lore_patch_status",
        &json!({ "commit": "a1a1a1a1" }),
        "bad_argument",
    );
    assert_says(refusal, &["ambiguous", A, twin]);
    let query = json!({ "query": "applied:a1a1a1a1" });
    assert_says(archive.serve().refusal("lore_count", &query, "bad_argument"), &[A, twin]);
    archive.check(&[("applied:a1a1a1a1f", "two")]);
}

#[test]
fn a_fix_in_its_own_thread_gives_an_applied_patch_its_id() {
    let fix = |of: &str, id: &str| {
        let fixes = format!("Fixes: {id} (\"lark: {of}\")");
        later(&format!("fix-{of}"), 9, &format!("[PATCH] lark: mend {of}"), &fixes).below(&[of])
    };
    let archive = TestArchive::of(&[
        patch("taken", "PATCH", 0, "taken"),
        reply("ty", CY, &["taken"], "Applied, thanks.").at(day(1)),
        fix("taken", A),
        patch("waiting", "PATCH", 0, "waiting"),
        fix("waiting", B),
    ]);
    archive.check(&[(&format!("applied:{A}"), "taken"), (&format!("applied:{B}"), "")]);
    assert_eq!(of_commit(&mut archive.serve(), A)["commit"], A);
}
