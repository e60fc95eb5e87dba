//! What the commits of a git tree say about a patch.

use klmcp_testkit::{Draft, Repository, TestArchive, mail, time};

/// The last commit, as it was posted before it was made.
fn posted(repository: &Repository, name: &str, subject: &str) -> Draft {
    let diff = repository.git(&["show", "--format=", "HEAD"]);
    mail(name)
        .at(time("2024-12-01") + name.len() as i64)
        .subject(subject)
        .text("Why.\n---")
        .text(diff)
}

#[test]
fn a_patch_id_counts_whoever_committed_it_but_not_for_what_is_sent_after_a_revert() {
    let repository = Repository::new();
    repository.write("a.c", "one\n").commit("start");
    let first = repository
        .write("a.c", "two\n")
        .commit("lark: a\n\nLink: https://lore.kernel.org/r/report@example.org");
    let early = posted(&repository, "early", "[PATCH] lark: a").from("Bo Lind <bo@example.org>");
    let late = posted(&repository, "late", "[PATCH] lark: again").at(time("2025-06-01"));
    repository.write("a.c", "one\n").commit(&format!("Revert it\n\nThis reverts commit {first}."));
    let backport =
        repository.write("s.c", "s\n").commit(&format!("lark: a\n\ncommit {first} upstream."));
    let archive = TestArchive::of(&[early, late]);
    repository.add_to(&archive, "linux");
    archive.check(&[("applied:yes", "early"), (&format!("applied:{backport}"), "early")]);
}

#[test]
fn a_cherry_pick_leads_to_its_posting_though_its_original_is_in_no_tree() {
    let (repository, original) = (Repository::new(), "0123456789abcdef0123456789abcdef01234567");
    repository.write("a.c", "one\n").commit("start");
    let copy = repository
        .write("a.c", "two\n")
        .commit(&format!("lark: a\n\n(cherry picked from commit {original})"));
    let archive = TestArchive::of(&[posted(&repository, "a", "[PATCH] lark: a")]);
    repository.add_to(&archive, "stable");
    archive.check(&[(&format!("applied:{copy}"), "a"), ("applied:0123456789ab", "a")]);
}
