//! `lore_bug`, and what the other tools say of bugs.

use klmcp_testkit::bugs::{EXTID, announcement, backport, rejection, syzbot, syzbot_address};
use klmcp_testkit::series::{BO, CY, about, assert_says, day, id, items, listed, name, reply};
use klmcp_testkit::{Draft, TestArchive, mail};
use serde_json::{Value, json};

use crate::support::Serve;

const BUG: &str = "lore_bug";
const CVE: &str = "CVE-2025-1001";
const BAD: &str = "badbadbad000";
const FIX: &str = "f1f1f1f1f1f1";
const STABLE_FIX: &str = "5a5a5a5a5a5a";

fn crash() -> Draft {
    syzbot("crash", EXTID, "WARNING in lark_put", "syz repro: https://example.org/x.syz")
}

/// A crash, its duplicate, its fix, and all that came of that.
fn mails() -> Vec<Draft> {
    let trailers =
        format!("Fixes: {BAD} (\"lark: sleep\")\nReported-by: {}", syzbot_address(EXTID));
    let later = mail("later").at(day(250)).from(BO).subject("[PATCH] lark: wake once");
    let mended = [
        ["6.1.2", "5b5b5b5b5b5b", "6.1.9", STABLE_FIX],
        ["6.6.3", BAD, "6.6.3", "6c6c6c6c6c6c"],
        ["6.2", BAD, "6.8", FIX],
    ];
    vec![
        crash(),
        syzbot("twin", "fedcba9876543210fedc", "KASAN in lark_put", ""),
        reply("dup", CY, &["twin"], "#syz dup: WARNING in lark_put"),
        mail("fix")
            .at(day(5))
            .subject("[PATCH] lark: wake up")
            .text(trailers)
            .diff("lark.c", &["+wake();"]),
        reply(
            "ok",
            CY,
            &["fix"],
            &format!("Applied, thanks!\n\n[1/1] lark: wake up\n      commit: {FIX}"),
        ),
        backport("queued", "5.15", "lark: wake up", FIX),
        later.text(format!("Fixes: {FIX} (\"lark: wake up\")")).diff("lark.c", &["+once();"]),
        announcement(CVE, "lark: wake up", &mended),
        announcement("CVE-2025-1002", "lark: wake once", &[["6.8", FIX, "6.9", "0e0e0e0e0e0e"]]),
    ]
}

fn column(list: &Value, field: &str) -> String {
    items(list)
        .map(|entry| entry[field].as_str().unwrap_or("-"))
        .collect::<Vec<_>>()
        .join(" ")
        .replace("@example.org", "")
}

#[test]
fn every_kind_of_id_gives_the_whole_story_in_one_reply() {
    let archive = TestArchive::of(&mails());
    let mut client = archive.serve();
    let url = format!("https://syzkaller.appspot.com/bug?extid={EXTID}");
    for typed in [
        CVE,
        " cve-2025-1001",
        &id("crash"),
        &id("fix"),
        &id("queued"),
        EXTID,
        &url,
        FIX,
        STABLE_FIX,
    ] {
        let story = client.call(BUG, &json!({ "id": typed }));
        assert!(story["next_cursor"].is_null());
        assert_eq!((&story["state"], &story["commit"]), (&json!("fixed"), &json!(FIX)), "{typed}");
        for (list, field, expected) in [
            ("reports", "message_id", "crash"),
            ("duplicates", "message_id", "twin"),
            ("fixes", "message_id", "fix"),
            ("fixes", "state", "applied"),
            ("cves", "id", CVE),
            ("fixed_in", "branch", "mainline 6.1 5.15 -"),
            ("fixed_in", "version", "6.8 6.1.9 - -"),
            ("introduced_by", "version", "6.2 6.1.2"),
            ("later_fixes", "message_id", "later"),
            ("caused_cves", "id", "CVE-2025-1002"),
        ] {
            assert_eq!(column(&story[list], field), expected, "{list} of {typed}");
        }
        assert_eq!(name(&story["reproducer"]), "crash");
    }
    let twin = client.call(BUG, &json!({ "id": id("dup") }));
    assert_eq!((&twin["state"], name(&twin["duplicate_of"])), (&json!("duplicate"), "crash"));
    assert_eq!(twin["duplicate_of"]["state"], "fixed");
    assert_eq!(name(&client.call("lore_patch_status", &about("crash"))["patch"]), "fix");
    assert_eq!(
        name(&client.call("lore_patch_status", &json!({ "commit": STABLE_FIX }))["patch"]),
        "fix"
    );
}

#[test]
fn a_rejected_cve_and_a_reissued_one_are_shown_as_such() {
    let archive = TestArchive::of(&mails());
    let status = || {
        let story = archive.serve().call(BUG, &json!({ "id": CVE }));
        format!("{} {}", story["state"].as_str().unwrap(), column(&story["cves"], "status"))
    };
    archive.add("dev", &[rejection(CVE, "lark: wake up", 1)]);
    assert_eq!(status(), "invalid rejected");
    let again = announcement(CVE, "lark: wake up", &[["6.2", BAD, "6.8", FIX]]);
    archive.add("dev", &[again.header("Message-ID", "<again@example.org>").at(day(310))]);
    assert_eq!(status(), "fixed reissued");
}

#[test]
fn what_the_archive_cannot_know_is_said() {
    let archive = TestArchive::of(&mails()[..5]);
    archive.add(
        "dev",
        &[mail("hang").at(day(120)).subject("lark hangs"), mail("chat").subject("lunch")],
    );
    let mut client = archive.serve();
    let syncs = ["klmcp sync linux-cve-announce", "klmcp sync stable"];
    assert_says(client.text(BUG, &json!({ "id": EXTID })), &syncs);
    assert_says(client.text("lore_search", &json!({ "query": "cve:* OR -stable:6.6" })), &syncs);
    assert_says(client.refusal(BUG, &json!({ "id": CVE }), "not_found"), &syncs[..1]);
    assert_says(
        client.text(BUG, &json!({ "id": id("hang") })),
        &["open", "no fix is known here as of 2025-"],
    );
    assert_says(client.refusal("lore_patch_status", &about("hang"), "not_found"), &["open", BUG]);
    assert_says(
        client.refusal(BUG, &json!({ "id": id("chat") }), "not_found"),
        &["lore_seen_before"],
    );
    client.refusal(BUG, &json!({ "id": " " }), "bad_argument");
}

#[test]
fn hits_and_counts_have_the_states_of_reports() {
    let archive = TestArchive::of(&mails());
    let mut client = archive.serve();
    let hits = client.call("lore_search", &json!({ "query": "is:report has:repro" }));
    assert_eq!(column(&hits["hits"], "state"), "fixed");
    let counts = client.call("lore_count", &json!({ "query": "is:report", "by": "state" }));
    assert_says(&counts["groups"], &["fixed", "duplicate"]);
}

#[test]
fn a_bug_with_very_many_fixes_is_paged() {
    let credit = format!("Reported-by: {}", syzbot_address(EXTID));
    let fixes = (0..60).map(|n| {
        mail(&format!("p{n}"))
            .subject(&format!("[PATCH] lark: part {n} {}", "x".repeat(300)))
            .text(&credit)
            .diff(&format!("{n}.c"), &[format!("+part{n}();")])
    });
    let archive = TestArchive::of(&[crash()].into_iter().chain(fixes).collect::<Vec<_>>());
    let pages = archive.serve().pages(BUG, &json!({ "id": EXTID }));
    assert!(pages.len() > 1 && listed(&pages, "fixes").len() == 60);
}

#[test]
fn the_commit_that_a_fix_reverts_is_no_candidate() {
    let words = format!("See commit {BAD} (\"lark: sleep\").\n\n#syz fix: Revert \"lark: sleep\"");
    let archive = TestArchive::of(&[crash(), reply("closing", CY, &["crash"], &words)]);
    let story = archive.serve().call(BUG, &json!({ "id": id("crash") }));
    assert_eq!(items(&story["fixes"]).map(|fix| &fix["why"]).collect::<Vec<_>>(), ["syz_fix"]);
}

#[test]
fn a_patch_is_not_taken_for_the_fix_of_a_crash_that_another_person_shows_in_its_review() {
    let trace = klmcp_testkit::crash::trace("WARNING", "lark_put");
    let patch = klmcp_testkit::series::patch("p", "PATCH", 0, "sleep");
    let archive = TestArchive::of(&[patch, reply("crash", BO, &["p"], &trace)]);
    archive.serve().refusal(BUG, &json!({ "id": id("crash") }), "not_found");
}
