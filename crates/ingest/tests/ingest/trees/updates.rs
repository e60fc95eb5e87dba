//! A tree follows its branch, wherever that goes.

use klmcp_ingest::{TreeReport, TreeSource};
use klmcp_testkit::{CommitLookup, Repository, TestArchive, held, time};

/// Commits held, added, dropped and read.
fn counts(report: TreeReport) -> [u64; 4] {
    [report.tree.count, report.added, report.dropped, report.read]
}

#[test]
fn growth_merges_rewinds_and_rebases() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    let update = || counts(git.add_to(&archive, "t"));
    git.commit_each("a b");
    assert_eq!(update(), [2, 2, 0, 2]);
    let generation = archive.snapshot().generation();
    assert_eq!((update(), archive.snapshot().generation()), ([2, 0, 0, 0], generation));

    git.git(&["checkout", "--quiet", "-b", "side", "HEAD~"]);
    git.commit_each("c");
    assert_eq!(update(), [2, 0, 0, 0], "it keeps to its branch");
    git.git(&["checkout", "--quiet", "master"]);
    git.git(&["merge", "--quiet", "-m", "d", "side"]);
    assert_eq!((update(), held(&archive).as_str()), ([4, 2, 0, 2], "t:a t:b t:c t:d"));

    git.git(&["reset", "--quiet", "--hard", "side"]);
    assert_eq!((update(), held(&archive).as_str()), ([2, 0, 2, 0], "t:a t:c"));

    git.git(&["reset", "--quiet", "--hard", "HEAD~"]);
    git.commit_each("e");
    git.git(&["branch", "--quiet", "-D", "side"]);
    git.git(&["reflog", "expire", "--expire=now", "--all"]);
    git.git(&["gc", "--quiet", "--prune=now"]);
    assert_eq!((update(), held(&archive).as_str()), ([2, 1, 1, 1], "t:a t:e"));
}

#[test]
fn trees_share_their_commits_and_leave_alone() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    git.commit_each("a b c");
    git.add_to(&archive, "linux");
    git.git(&["checkout", "--quiet", "-b", "next", "HEAD~"]);
    git.commit_each("d");
    assert_eq!(counts(git.add_to(&archive, "next")), [3, 3, 0, 1]);
    assert_eq!(held(&archive), "linux:a next:a linux:b next:b linux:c next:d");

    assert!(archive.writer().remove_tree("linux").unwrap());
    assert_eq!(held(&archive), "next:a next:b next:d");
    archive.writer().compact().unwrap();
    assert_eq!(held(&archive), "next:a next:b next:d");
    git.git(&["checkout", "--quiet", "master"]);
    assert_eq!(counts(git.add_to(&archive, "linux")), [3, 3, 0, 1], "`c` was erased");
    assert!(["linux", "next"].iter().all(|name| archive.writer().remove_tree(name).unwrap()));
    assert_eq!(archive.dir.generation().unwrap().files, []);
}

#[test]
fn the_first_day_is_kept_until_it_is_changed() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    let since = |since| {
        let mut source = TreeSource::new("t", &git.path);
        source.since = since;
        archive.writer().add_tree(&source).unwrap();
        held(&archive)
    };
    git.commit_each("a b c");
    assert_eq!(since(Some(time("2025-01-02"))), "t:b t:c");
    git.commit_each("d");
    assert_eq!(since(None), "t:b t:c t:d");
    assert_eq!(since(Some(time("2025-01-04"))), "t:d");
    assert_eq!(since(Some(0)), "t:a t:b t:c t:d");
}

#[test]
fn a_shallow_clone_gains_what_it_lacked_when_it_is_deepened() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    git.commit_each("a b c");
    git.git(&["clone", "--quiet", "--no-local", "--depth=2", ".", "clone"]);
    let update = || {
        archive.writer().add_tree(&TreeSource::new("t", git.path.join("clone"))).unwrap();
        let edge = archive.snapshot().commits(&CommitLookup::Title("b".into())).unwrap();
        (held(&archive), edge[0].patch_id.is_some())
    };
    assert_eq!(update(), ("t:b t:c".into(), false));
    assert!(archive.snapshot().trees_note().to_string().contains("t (lacks its older history)"));
    git.git(&["-C", "clone", "fetch", "--quiet", "--unshallow"]);
    assert_eq!(update(), ("t:a t:b t:c".into(), true));
}

#[test]
fn a_filtered_clone_is_read_and_gains_its_patch_ids_with_its_files() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let (git, archive) = (Repository::new(), TestArchive::new());
        git.commit_each("a b c");
        git.git(&["config", "uploadpack.allowFilter", "true"]);
        git.git(&["clone", "--quiet", "--no-local", "--bare", filter, ".", "clone"]);
        let clone = TreeSource::new("t", git.path.join("clone"));
        let report = archive.writer().add_tree(&clone).unwrap();
        assert_eq!((held(&archive), report.tree.gaps), ("t:a t:b t:c".into(), 3));
        let lacks = archive.snapshot().trees()[0].lacks().unwrap();
        assert!(lacks.starts_with("the changes of 3 commits"), "{lacks}");
        let generation = archive.dir.generation().unwrap();
        archive.writer().add_tree(&clone).unwrap();
        assert_eq!(archive.dir.generation().unwrap(), generation);

        assert_eq!(git.add_to(&archive, "t").tree.gaps, 0);
        let commits = archive.snapshot().commits(&CommitLookup::Title("b".into())).unwrap();
        assert!(matches!(&commits[..], [one] if one.patch_id.is_some()), "{commits:?}");
    }
}

#[test]
fn a_missing_commit_ends_the_history_until_it_turns_up() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    git.commit_each("a b c d");
    let id = git.git(&["rev-parse", "HEAD~2"]);
    let object = git.path.join(".git/objects").join(&id[..2]).join(&id[2..]);
    std::fs::rename(&object, git.path.join("away")).unwrap();
    assert!(git.add_to(&archive, "t").tree.is_shallow);
    assert_eq!(held(&archive), "t:c t:d");
    std::fs::rename(git.path.join("away"), &object).unwrap();
    assert_eq!(git.add_to(&archive, "t").tree.lacks(), None);
    assert_eq!(held(&archive), "t:a t:b t:c t:d");
}

#[test]
fn a_shallow_clone_that_moves_on_loses_no_commit() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    git.commit_each("a b c");
    git.git(&["clone", "--quiet", "--no-local", "--bare", "--depth=2", ".", "clone"]);
    let update =
        || archive.writer().add_tree(&TreeSource::new("t", git.path.join("clone"))).unwrap();
    update();
    git.write("d", "d").git(&["add", "d"]);
    git.commit_index("d");
    git.git(&["-C", "clone", "fetch", "--quiet", "--depth=2", "origin", "master:master"]);
    assert_eq!((update().dropped, held(&archive)), (0, "t:b t:c t:d".into()));
}

#[test]
fn an_earlier_first_day_keeps_the_commits_that_a_shallow_clone_has_dropped() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    git.commit_each("a b c");
    git.git(&["clone", "--quiet", "--no-local", "--bare", "--depth=2", ".", "clone"]);
    let mut source = TreeSource::new("t", git.path.join("clone"));
    source.since = Some(time("2025-01-02"));
    archive.writer().add_tree(&source).unwrap();
    git.write("d", "d").git(&["add", "d"]);
    git.commit_index("d");
    git.git(&["-C", "clone", "fetch", "--quiet", "--depth=2", "origin", "master:master"]);
    source.since = Some(0);
    archive.writer().add_tree(&source).unwrap();
    assert_eq!(held(&archive), "t:b t:c t:d");
}
