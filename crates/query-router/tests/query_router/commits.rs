//! What is kept of a commit, and the ways to find it.

use klmcp_query_router::CommitLookup::{Backports, Fixes, Id, Link, PatchId, Reverts, Title};
use klmcp_testkit::{Repository, TestArchive, found, time};

const UPSTREAM: &str = "0123456789abcdef0123456789abcdef01234567";

#[test]
fn a_commit_is_found_by_all_that_it_says() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    let bug =
        git.write("a.c", "one\n").commit("demo: Add\nthe knob\n\nMessage-Id: <v1@example.org>");
    let fix = git.write("a.c", "two\n").commit(&format!(
        "fix\n\n[ Upstream commit {UPSTREAM} ]\n\nSee https://lore.kernel.org/r/aside@example.org.\n\
         -- \n\nFixes: {bug:.12} (\"demo: Add the knob\")\n\
         Link: https://patch.msgid.link/a%2Fb@example.org\n\
         Link: https://lore.kernel.org/all/report@example.org/ [1]\n\
         Link: https://bugs.example.org/7\nSigned-off-by: Ada Voss <ada@example.org>"
    ));
    git.write("a.c", "one\n").commit(&format!("undo\n\nThis reverts commit\n{fix}."));
    git.add_to(&archive, "linux");

    let commit = archive.snapshot().commits(&Id(fix.clone())).unwrap().remove(0);
    assert_eq!((commit.time, commit.author.as_str()), (time("2025-01-02"), "ada@example.org"));
    assert_eq!(commit.links, ["a/b@example.org", "report@example.org"]);
    assert_eq!((commit.id, commit.fixes), (fix.clone(), vec![bug[..12].to_owned()]));
    assert_eq!(commit.upstream, [UPSTREAM]);

    let unlike = format!("{}{}", &bug[..7], "0".repeat(33));
    let knob = "linux:demo: Add the knob";
    for (lookup, expected) in [
        (Id(bug[..12].to_uppercase()), knob),
        (Id(bug[..5].to_owned()), knob),
        (Id(bug[..3].to_owned()), ""),
        (Id(unlike.clone()), ""),
        (Id("é".repeat(9)), ""),
        (PatchId(commit.patch_id.unwrap()), "linux:fix"),
        (Title("[PATCH v2 1/3] demo: add the knob.".into()), knob),
        (Title("demo: add the".into()), ""),
        (Title(String::new()), ""),
        (Link("v1@example.org".into()), knob),
        (Link("<a/b@example.org>".into()), "linux:fix"),
        (Link("aside@example.org".into()), ""),
        (Fixes(bug.clone()), "linux:fix"),
        (Fixes(bug[..8].to_owned()), "linux:fix"),
        (Fixes(unlike), ""),
        (Reverts(fix), "linux:undo"),
        (Reverts(bug), ""),
        (Backports(UPSTREAM.into()), "linux:fix"),
    ] {
        assert_eq!(found(&archive, lookup.clone()).join(" "), expected, "{lookup:?}");
    }
}
