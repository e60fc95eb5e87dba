//! Trees through reindex, compaction, crashes and damage.

use std::fs;
use std::path::PathBuf;

use klmcp_datadir::Tier;
use klmcp_datadir::failpoint::with_failures;
use klmcp_ingest::TreeSource;
use klmcp_testkit::{Repository, TestArchive, held, numbered};

fn files(archive: &TestArchive, extension: &str) -> Vec<PathBuf> {
    archive.dir.paths(&archive.dir.generation().unwrap(), Tier::Store, extension)
}

#[test]
fn trees_outlive_their_repository_and_the_generation_file() {
    let (git, archive) = (Repository::new(), TestArchive::new());
    for subjects in ["a b c", "d"] {
        git.commit_each(subjects);
        git.add_to(&archive, "t");
    }
    drop(git);
    archive.add("dev", &numbered(0..2));
    assert!(!archive.snapshot().is_reindex_advised());
    let trees = archive.snapshot().trees();
    assert_eq!(files(&archive, "commits").len(), 2);

    fs::remove_file(archive.dir.root().join("generation.json")).unwrap();
    for command in ["reindex", "reindex", "compact", "verify"] {
        let is_done = match command {
            "reindex" => archive
                .writer()
                .reindex()
                .is_ok_and(|report| report.problems.is_empty() && report.damage.is_none()),
            "compact" => archive.writer().compact().is_ok(),
            _ => archive.dir.verify().is_ok_and(|verification| verification.faults.is_empty()),
        };
        assert!(is_done, "{command}");
        assert_eq!(held(&archive), "t:a t:b t:c t:d", "{command}");
        assert_eq!(archive.snapshot().trees(), trees);
        archive.check(&[("common", "m000 m001")]);
    }
    assert_eq!(files(&archive, "commits").len(), 1);
}

#[test]
fn a_crash_at_any_step_shows_the_old_tree_or_the_new_and_keeps_what_was_read() {
    let git = Repository::new();
    git.commit_each("a b");
    git.git(&["branch", "old"]);
    git.git(&["reset", "--quiet", "--hard", "HEAD~"]);
    git.commit_each("c d");
    let add = |archive: &TestArchive, branch: &str| {
        let mut source = TreeSource::new("t", &git.path);
        source.branch = Some(branch.to_owned());
        archive.writer().segment_copies(1).add_tree(&source)
    };
    let mut read_again = Vec::new();
    for at in 0.. {
        let archive = TestArchive::new();
        add(&archive, "old").unwrap();
        if with_failures(archive.dir.root(), at..u64::MAX, || add(&archive, "master")).0.is_ok() {
            break;
        }
        if at % 2 == 1 {
            fs::remove_file(archive.dir.root().join("generation.json")).unwrap();
            archive.writer().reindex().unwrap();
        }
        assert!(["t:a t:b", "t:a t:c t:d"].contains(&held(&archive).as_str()), "at {at}");
        read_again.push(add(&archive, "master").unwrap().read);
        assert_eq!(held(&archive), "t:a t:c t:d", "at {at}");
        assert!(archive.dir.verify().unwrap().faults.is_empty(), "at {at}");
    }
    assert!([2, 1, 0].iter().all(|count| read_again.contains(count)), "{read_again:?}");
}

#[test]
fn damage_is_named_and_costs_only_the_trees() {
    let git = Repository::new();
    git.commit_each("a");
    for extension in ["commits", "trees"] {
        let archive = TestArchive::of(&numbered(0..1));
        git.add_to(&archive, "t");
        let path = &files(&archive, extension)[0];
        let mut bytes = fs::read(path).unwrap();
        bytes[20] ^= 1;
        fs::write(path, bytes).unwrap();

        let fault = archive.dir.verify().unwrap().faults[0].to_string();
        assert!(fault.contains(&format!("{extension} is damaged")));
        assert!(archive.writer().reindex().is_err());
        let report = archive.writer().reindex_dropping_damage().unwrap();
        assert!(report.to_string().contains("repeat each `klmcp tree add`"), "{report}");
        archive.check(&[("common", "m000")]);
        git.add_to(&archive, "t");
        assert_eq!(held(&archive), "t:a");
    }
}
