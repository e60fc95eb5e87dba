//! The CVEs and the stable branches of a fix.

use klmcp_testkit::bugs::{announcement, backport, rejection};
use klmcp_testkit::series::{CY, day, patch, reply};
use klmcp_testkit::{Draft, Repository, TestArchive, mail};

use crate::support::{A, B};

const CVE: &str = "CVE-2025-1001";

/// Two revisions of a fix, of which the second became the commit `A`.
fn fix() -> Vec<Draft> {
    let thanks = format!("Applied, thanks!\n\n[1/1] lark: one\n      commit: {A}");
    vec![
        patch("v1", "PATCH", 0, "one"),
        patch("v2", "PATCH v2", 5, "one'"),
        reply("ok", CY, &["v2"], &thanks),
    ]
}

#[test]
fn a_cve_has_its_announcement_its_postings_and_its_backports_until_it_is_rejected() {
    let archive = TestArchive::of(&fix());
    archive.add("stable", &[backport("b", "6.1", "lark: one", A)]);
    archive.check(&[("cve:*", "")]);
    let ranges = [["6.0", B, "6.6.9", "c3c3c3c3c3c3"], ["6.0", B, "6.8", A]];
    archive.add("cves", &[announcement(CVE, "lark: retitled", &ranges)]);
    let all = "CVE-2025-1001 v1 v2 b";
    archive.check(&[("cve:* rt:all", all), ("cve:cve-2025-1001", all), ("cve:CVE-2025-1002", "")]);
    archive.check(&[("stable:6.6", "v2"), ("stable:6.1", "v2"), ("stable:6.8", "")]);
    archive.add("cves", &[rejection(CVE, "lark: retitled", 1)]);
    archive.check_with_reindex(&[("cve:* rt:all", ""), ("cve:2025-1001 is:patch", "v1 v2 b")]);
}

#[test]
fn only_what_has_reached_a_branch_is_in_it() {
    let failed = mail("f")
        .at(day(150))
        .subject("FAILED: patch \"[PATCH] lark: one\" failed to apply to 5.4-stable tree");
    let picked =
        backport("auto", "5.10", "lark: one", A).subject("[PATCH AUTOSEL 5.10 3/90] lark: one");
    let archive = TestArchive::of(&fix());
    archive.add(
        "stable",
        &[failed.text(format!("It does not apply.\n\nFrom {A} Mon Sep 17")), picked],
    );
    archive.check(&[
        ("stable:failed", "v2"),
        ("stable:any", ""),
        ("state:applied -stable:5.10", "v2"),
    ]);
    archive.add("stable", &[backport("b", "5.4", "lark: one", A)]);
    archive.check(&[("stable:failed", ""), ("stable:any", "v2"), ("stable:5.4.y", "v2")]);

    let repository = Repository::new();
    repository.write("x.c", "a\n").commit(&format!("lark: reworded\n\ncommit {A} upstream."));
    repository.add_to(&archive, "linux-6.12.y");
    archive.check_with_reindex(&[("stable:6.12", "v2")]);
}

#[test]
fn a_patch_is_tagged_by_its_own_trailer() {
    let tagged = mail("t").subject("[PATCH] lark: two").text("Cc: <stable@vger.kernel.org> # 6.1+");
    let archive = TestArchive::of(&[tagged.diff("x.c", &["+a"]), patch("p", "PATCH", 0, "one")]);
    archive.check(&[("stable:tagged", "t")]);
}

#[test]
fn another_projects_mail_with_a_cve_in_its_subject_announces_nothing() {
    let tracker =
        mail("tracker").subject("[Bug 7] CVE-2025-1001: overflow in mount.lark").text("CC changed");
    TestArchive::of(&[tracker]).check(&[("cve:* rt:all", "")]);
}
