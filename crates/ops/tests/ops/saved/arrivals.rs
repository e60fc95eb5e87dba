//! Each way in which mail comes, or seems to come again.

use klmcp_ops::{Destination, SaveOptions};
use klmcp_testkit::watches::{take, zebras};
use klmcp_testkit::{TestArchive, mail, time};

use super::{deliver, run_one, save, searches};

#[test]
fn no_copy_merge_or_reindex_brings_a_mail_again() {
    let archive = TestArchive::of(&zebras("old"));
    save(&archive, "z", "zebra");
    let brings = |expected: &str| {
        deliver(&archive, "2025-07-01");
        assert_eq!(take(&archive, "z"), expected);
    };
    let [a, b] = zebras("a b").try_into().unwrap();
    archive.add("relay", &[a.clone().relayed_by("relay")]);
    archive.add("dev", std::slice::from_ref(&b));
    archive.add("mm", std::slice::from_ref(&b));
    brings("a b");
    archive.add("dev", &[a]);
    archive.add("net", &zebras("old b"));
    brings("");
    archive.writer().compact().unwrap();
    brings("");
    archive.writer().reindex().unwrap();
    brings("");

    // Nor do they hide one that has not been looked at.
    archive.add("dev", &zebras("c"));
    archive.writer().compact().unwrap();
    brings("c");
    archive.add("dev", &zebras("d"));
    archive.writer().reindex().unwrap();
    brings("d");
    archive.add("dev", &[mail("late").at(time("1999-01-01")).text("zebra")]);
    brings("late");
    archive.add("dev", &[mail("late").text("another zebra with that id")]);
    brings("late");
}

#[test]
fn mail_that_is_taken_down_before_its_turn_is_not_delivered() {
    let archive = TestArchive::new();
    let mut dev = archive.shard("dev", 0);
    dev.add(&zebras("queued removed kept"));
    archive.ingest();
    let mut options = SaveOptions::default();
    options.existing = true;
    let maildir = Destination::maildir(&archive.scratch("z")).unwrap();
    let saved = searches(&archive, "2025-07-01").add("z", "zebra", maildir, options).unwrap();
    assert_eq!(saved.existing, 3);
    dev.add(&zebras("unseen")).remove(&zebras("removed")[0]);
    archive.ingest();
    for id in ["queued@example.org", "unseen@example.org"] {
        assert_eq!(klmcp_ops::redact(&archive.dir, id, false).unwrap().messages, 1);
    }
    let done = run_one(&archive);
    assert_eq!((done.delivered, done.waiting, done.problems.len()), (1, 0, 0));
    assert_eq!(take(&archive, "z"), "kept");

    dev.add(&zebras("removed queued"));
    archive.ingest();
    deliver(&archive, "2025-07-01");
    assert_eq!(take(&archive, "z"), "removed");
}
