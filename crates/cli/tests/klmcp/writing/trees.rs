//! `klmcp tree`.

use klmcp_testkit::{Repository, TestArchive};

use crate::support::{Binary, done};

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
    let from = format!("  from {}\n", std::fs::canonicalize(bare).unwrap().display());
    let listed = archive.run(&["tree", "list"]).stdout;
    assert!(listed.ends_with(&format!("since 2025-01-02\n{from}{line}{from}")), "{listed}");
    assert!(archive.run(&["status"]).stdout.contains(&line));

    assert_eq!([0, 1].map(|_| archive.run(&["tree", "remove", "old"]).status), [0, 1]);
    let trees = &archive.run(&["status", "--format", "json"]).json()["trees"];
    assert_eq!(*trees, archive.run(&["tree", "list", "--format", "json"]).json()["trees"]);
    assert_eq!((&trees[0]["head"], trees.get(1)), (&head.into(), None));
}

#[test]
fn status_says_what_a_tree_lacks() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    git.commit_each("a b c");
    git.git(&["config", "uploadpack.allowFilter", "true"]);
    git.git(&["clone", "--quiet", "--no-local", "--bare", "--filter=blob:none", ".", "clone"]);
    done(archive.run(&["tree", "add", "t", git.path.join("clone").to_str().unwrap()]));
    assert!(archive.run(&["status"]).stdout.contains("lacks the changes of 3 commits"));
}
