//! Each job is failed at its every write, sync, rename and delete in turn.

use std::fs;

use klmcp_datadir::failpoint::with_failures;
use klmcp_ops::{Destination, SaveOptions};
use klmcp_testkit::TestArchive;
use klmcp_testkit::watches::{copy, take, take_box, zebras};

use super::{deliver, save, save_command, searches, try_deliver};

const DAY: &str = "2025-07-01";

/// `job` tells whether it succeeded. `check` follows each failure, as a crash and as a full disk.
fn fail_everywhere(archive: &TestArchive, job: impl Fn() -> bool, check: impl Fn(u64)) {
    let (root, saved) = (archive.dir.root().parent().unwrap(), tempfile::tempdir().unwrap());
    let saved = saved.path().join("saved");
    copy(root, &saved);
    let (is_done, changes) = with_failures(root, 0..0, &job);
    assert!(is_done && changes > 2, "{changes}");
    for at in 0..changes {
        for failing in [at..u64::MAX, at..at + 1] {
            copy(&saved, root);
            assert!(!with_failures(root, failing, &job).0, "at {at}, the failure was not reported");
            let faults = klmcp_ops::verify(&archive.dir).unwrap().other_faults;
            assert!(faults.is_empty(), "at {at}: {faults:?}");
            check(at);
        }
    }
}

fn runs(archive: &TestArchive) -> bool {
    try_deliver(archive, DAY)[0].problems.is_empty()
}

#[test]
fn a_maildir_gets_each_mail_once_even_if_a_reader_has_seen_it() {
    let archive = TestArchive::of(&zebras("old"));
    save(&archive, "z", "zebra");
    archive.add("dev", &zebras("a"));
    deliver(&archive, DAY);
    assert_eq!(take(&archive, "z"), "a");
    archive.add("dev", &zebras("b c"));
    let [new, cur] = ["z/new", "z/cur"].map(|part| archive.scratch(part));
    let check = |at| {
        for name in fs::read_dir(&new).unwrap().map(|entry| entry.unwrap().file_name()) {
            fs::rename(new.join(&name), cur.join(format!("{}:2,S", name.display()))).unwrap();
        }
        deliver(&archive, DAY);
        for entry in fs::read_dir(&cur).unwrap().map(Result::unwrap) {
            fs::rename(entry.path(), new.join(entry.file_name())).unwrap();
        }
        assert_eq!(take(&archive, "z"), "b c", "at {at}");
    };
    fail_everywhere(&archive, || runs(&archive), check);
}

#[test]
fn a_command_gets_each_mail_and_at_most_one_twice() {
    let archive = TestArchive::of(&zebras("old"));
    save_command(&archive, "zebra", "cat >> box", false);
    archive.add("dev", &zebras("a b"));
    let check = |at| {
        deliver(&archive, DAY);
        let taken = take_box(&archive);
        assert!(["a b", "a a b", "a b b"].contains(&taken.as_str()), "at {at}: {taken}");
    };
    fail_everywhere(&archive, || runs(&archive), check);
}

#[test]
fn a_watch_is_added_and_removed_whole_or_not_at_all() {
    let archive = TestArchive::of(&zebras("a b"));
    let add = || {
        let mut options = SaveOptions::default();
        options.existing = true;
        let maildir = Destination::maildir(&archive.scratch("z")).unwrap();
        searches(&archive, DAY).add("z", "zebra", maildir, options).is_ok()
    };
    let check = |at| {
        assert!(searches(&archive, DAY).get("z").is_ok() || add(), "at {at}");
        deliver(&archive, DAY);
        assert_eq!(take(&archive, "z"), "a b", "at {at}");
    };
    fail_everywhere(&archive, add, check);
    let remove = || searches(&archive, DAY).remove("z").is_ok();
    assert!(remove() && add());
    fail_everywhere(&archive, remove, check);
}
