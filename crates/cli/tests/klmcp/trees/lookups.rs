//! What is kept of a commit, and the ways to find it.

use klmcp_query_router::CommitLookup::{Backports, Fixes, Id, Link, PatchId, Reverts, Title};

use super::{Repository, found};
use crate::support::{TestArchive, time};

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

#[test]
fn the_commands_add_list_and_remove() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    git.commit_each("a b c");
    git.git(&["tag", "-a", "-m", "one", "v1", "HEAD~"]);
    git.git(&["clone", "--quiet", "--bare", ".", "bare.git"]);
    let bare = git.path.join("bare.git");
    let bare = bare.to_str().unwrap();

    for (arguments, cause) in [
        (&["linux", "/dev/null"][..], "give the top folder of a git repository"),
        (&["a b", bare], "is no tree name"),
        (&["linux", bare, "--branch", "v2"], "the repository has no \"v2\""),
        (&["linux", bare, "--since", "May"], "write a day as"),
    ] {
        let run = archive.run(&[&["tree", "add"], arguments].concat());
        assert!(run.status == 2 && run.stderr.contains(cause), "{run:?}");
    }
    assert_eq!(archive.run(&["tree", "list"]).status, 1);

    let run = archive.run(&["tree", "add", "old", bare, "--branch", "v1", "--since", "2025-01-02"]);
    assert!(run.stdout.ends_with("has 1 commits; 1 added, 0 dropped, 1 read\n"), "{run:?}");
    assert_eq!(archive.run(&["tree", "add", "linux", bare]).status, 0);
    let head = git.git(&["rev-parse", "HEAD"]);
    let line = format!("linux: master at {head:.12}, 3 commits\n");
    assert!(archive.run(&["tree", "list"]).stdout.ends_with(&format!("since 2025-01-02\n{line}")));
    assert!(archive.run(&["status"]).stdout.contains(&line));

    assert_eq!([0, 1].map(|_| archive.run(&["tree", "remove", "old"]).status), [0, 1]);
    let trees = &archive.run(&["status", "--format", "json"]).json()["trees"];
    assert_eq!(*trees, archive.run(&["tree", "list", "--format", "json"]).json()["trees"]);
    assert_eq!((&trees[0]["head"], trees.get(1)), (&head.into(), None));
}
