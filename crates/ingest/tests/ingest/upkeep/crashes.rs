//! Each job is failed at its every write, sync, rename and delete in turn.

use klmcp_datadir::failpoint::with_failures;
use klmcp_ingest::{Result, Takedown};
use klmcp_testkit::tiers::{count, patches, store};
use klmcp_testkit::{TestArchive, copy_folder, walk};

/// Two segments with three of four mails left, and in the mirror one more removal and two more mails.
fn prepared() -> TestArchive {
    let archive = TestArchive::new();
    let mails = patches(0..6);
    let mut shard = archive.shard("dev", 0);
    shard.add(&mails[..3]);
    archive.ingest();
    shard.add(&mails[3..4]).remove(&mails[0]);
    archive.ingest();
    shard.add(&mails[4..]).remove(&mails[1]);
    archive
}

/// `counts` are the messages before the job and after it; `copies` is what the store then holds.
fn fail_everywhere(
    archive: &TestArchive,
    job: impl Fn(&TestArchive) -> Result<()>,
    counts: [usize; 2],
    copies: usize,
) {
    let (root, saved) = (archive.dir.root(), archive.mirror.with_file_name("saved"));
    std::fs::create_dir_all(root).unwrap();
    std::fs::write(root.join("writer.lock"), "").unwrap();
    copy_folder(root, &saved);
    let (outcome, changes) = with_failures(root, 0..0, || job(archive));
    outcome.unwrap();
    assert!(changes > 20, "{changes}");
    for at in 0..changes {
        for (is_crash, failing) in [(true, at..u64::MAX), (false, at..at + 1)] {
            copy_folder(&saved, root);
            let error = with_failures(root, failing, || job(archive)).0.unwrap_err().to_string();
            assert!(error.contains("make room and run it again"), "at {at}: {error}");
            if let Ok(verification) = archive.dir.verify() {
                assert!(verification.faults.is_empty(), "at {at}: {:?}", verification.faults);
                assert!(counts.contains(&count(archive)), "at {at}, crash: {is_crash}");
            } else {
                assert_eq!(counts[0], 0, "at {at}");
            }

            job(archive).unwrap();
            assert_eq!((count(archive), store(archive).copies().count()), (counts[1], copies));
            let in_tiers = walk(root).into_iter().filter(|path| path.parent() != Some(root));
            assert_eq!(in_tiers.count(), archive.dir.generation().unwrap().files.len(), "at {at}");
        }
    }
}

#[test]
fn a_first_ingest() {
    let archive = TestArchive::new();
    archive.shard("dev", 0).add(&patches(0..2));
    fail_everywhere(&archive, |archive| archive.try_ingest().map(drop), [0, 2], 2);
}

#[test]
fn an_ingest_with_a_removal_and_a_merge() {
    let archive = prepared();
    fail_everywhere(&archive, |archive| archive.try_ingest().map(drop), [3, 4], 6);
    assert_eq!(store(&archive).segment_ids().len(), 1);
}

#[test]
fn a_compaction() {
    let archive = prepared();
    fail_everywhere(&archive, |archive| archive.writer().compact().map(drop), [3, 3], 4);
    assert_eq!(store(&archive).copies().filter(|copy| copy.as_ref().unwrap().is_erased).count(), 1);
}

#[test]
fn a_reindex() {
    fail_everywhere(&prepared(), |archive| archive.writer().reindex().map(drop), [3, 3], 4);
}

#[test]
fn a_takedown() {
    let takedown = Takedown::MessageId("m002@example.org".to_owned());
    let job = |archive: &TestArchive| archive.writer().redact(&takedown, false).map(drop);
    fail_everywhere(&prepared(), job, [3, 2], 4);
}

#[test]
fn a_lost_generation_after_any_crash_of_a_merge_doubles_and_loses_nothing() {
    let archive = prepared();
    let (root, saved) = (archive.dir.root(), archive.mirror.with_file_name("saved"));
    copy_folder(root, &saved);
    for at in 0..with_failures(root, 0..0, || archive.ingest()).1 {
        copy_folder(&saved, root);
        with_failures(root, at..u64::MAX, || archive.try_ingest()).0.unwrap_err();
        std::fs::remove_file(root.join("generation.json")).unwrap();
        archive.writer().reindex().unwrap();
        archive.ingest();
        assert_eq!((count(&archive), store(&archive).copies().count()), (4, 6), "at {at}");
    }
}
