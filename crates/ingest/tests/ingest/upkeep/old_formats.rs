//! Data directories that earlier releases wrote. The fixtures are never written again.

use std::path::Path;

use klmcp_datadir::{FileEntry, Tier};
use klmcp_ingest::Source;
use klmcp_testkit::tiers::{FIXTURE_ANSWERS, files, flip, store};
use klmcp_testkit::{FIXTURES, TestArchive, mail};

#[test]
fn each_old_format_opens_whole_and_takes_every_job() {
    for name in ["format-1", "format-1-mail-2"] {
        takes_every_job(&TestArchive::fixture(name));
    }
}

fn takes_every_job(archive: &TestArchive) {
    assert!(archive.dir.verify().unwrap().faults.is_empty());
    archive.check(&FIXTURE_ANSWERS);

    let before = archive.search("rt:all").unwrap().hits.len();
    assert_eq!(before, 27);

    // What it has is not stored again, and what was taken down stays out.
    let netdev = Source::discover(&Path::new(FIXTURES).join("archive/netdev.mbox"), Some("again"));
    let report = archive.writer().run(&netdev.unwrap()).unwrap();
    assert_eq!((report.messages, report.redacted), (0, 1));
    archive.add("new", &[mail("new")]);
    archive.check(&FIXTURE_ANSWERS);
    archive.writer().compact().unwrap();
    let store = store(archive);
    assert_eq!(store.copies().filter(|copy| copy.as_ref().unwrap().is_erased).count(), 3);
    archive.check_with_reindex(&FIXTURE_ANSWERS);
    assert_eq!(archive.search("rt:all").unwrap().hits.len(), before + 1);
}

fn lacking_checksums(archive: &TestArchive) -> Vec<FileEntry> {
    let mut files = archive.dir.generation().unwrap().files;
    files.retain(|file| archive.dir.lacks_checksums(file));
    files
}

#[test]
fn a_writer_gives_every_file_checksums_and_refuses_one_that_is_damaged() {
    let archive = TestArchive::fixture("format-1-mail-2");
    assert_eq!(lacking_checksums(&archive).len(), 10);
    let path = &files(&archive, Tier::Trigram, "tri")[0];
    flip(path, 100);
    assert!(archive.writer().run(&[]).unwrap_err().to_string().contains(path.to_str().unwrap()));
    assert_eq!(lacking_checksums(&archive).len(), 10);
    flip(path, 100);

    archive.writer().run(&[]).unwrap();
    assert_eq!(lacking_checksums(&archive), []);
    assert!(archive.dir.verify().unwrap().faults.is_empty());
    archive.check(&FIXTURE_ANSWERS);
    assert_eq!(archive.confidence("kept"), "certain");

    let archive = TestArchive::fixture("format-1-mail-2");
    flip(&files(&archive, Tier::Trigram, "tri")[0], 100);
    archive.writer().reindex().unwrap();
    assert_eq!(lacking_checksums(&archive), []);
}

#[test]
fn an_upgrade_that_is_cut_off_anywhere_leaves_a_whole_archive() {
    for crash in 0.. {
        let archive = TestArchive::fixture("format-1-mail-2");
        let upgrade = || archive.writer().run(&[]).is_ok();
        let (is_done, _) =
            klmcp_datadir::failpoint::with_failures(archive.dir.root(), crash..u64::MAX, upgrade);
        archive.check(&FIXTURE_ANSWERS[3..]);
        assert!(upgrade() && lacking_checksums(&archive).is_empty());
        if is_done {
            return assert!(crash > 30);
        }
    }
}
