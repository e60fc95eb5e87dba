//! Archives that earlier releases wrote, published and pulled.

use std::collections::BTreeSet;
use std::fs;

use klmcp_ingest::Source;
use klmcp_testkit::TestArchive;
use klmcp_testkit::tiers::{FIXTURE_ANSWERS, patches, store};

use crate::support::{publish_to, pull_from};

/// Publishes `source` as the release did, and lets `replica` pull it.
fn pull_as_released(source: &TestArchive, replica: &TestArchive, published: i64) {
    let storage = source.mirror.with_file_name("storage");
    let generation = source.dir.generation().unwrap();
    fs::create_dir_all(storage.join("objects")).unwrap();
    for file in &generation.files {
        fs::copy(source.dir.path(file), storage.join("objects").join(&file.sha256)).unwrap();
    }
    let listing: serde_json::Value =
        serde_json::from_slice(&generation.to_json().unwrap()).unwrap();
    let pointer = serde_json::json!({
        "magic": "klmcp-snapshot", "format": 1, "published": published,
        "generation": listing, "retired": {},
    });
    fs::write(storage.join("snapshot.json"), pointer.to_string()).unwrap();
    let pulled = pull_from(replica, storage.to_str().unwrap());
    assert!(pulled.is_ok(), "{pulled:?}");
}

#[test]
fn a_replica_keeps_the_old_files_of_its_source() {
    let (source, replica) = (TestArchive::fixture("format-1-mail-2"), TestArchive::new());
    for published in 1..3 {
        pull_as_released(&source, &replica, published);
        // As a write that fails does.
        drop(replica.dir.lock().unwrap());
        assert_eq!(replica.dir.generation().unwrap().files, source.dir.generation().unwrap().files);
    }
    replica.check(&FIXTURE_ANSWERS);
}

#[test]
fn a_replica_with_nothing_to_erase_is_not_written_to_by_a_takedown_that_fails() {
    let (source, replica) = (TestArchive::of(&patches(0..2)), TestArchive::new());
    let mut writer = source.dir.lock().unwrap();
    writer.pending().clean_since = None;
    writer.commit().unwrap();
    pull_as_released(&source, &replica, 1);
    assert!(!klmcp_ops::redact(&replica.dir, "unknown@example.org", false).unwrap().is_in_force);
    assert!(replica.dir.generation().unwrap().origin.is_some());
}

#[test]
fn what_a_release_left_unerased_goes_with_the_first_write_or_publish() {
    for job in ["ingest", "publish"] {
        let archive = TestArchive::fixture("format-1");
        let has_it = |archive: &TestArchive| {
            let store = store(archive);
            let ids: BTreeSet<_> = store.copies().map(|copy| copy.unwrap().id).collect();
            let read = |&id| klmcp_mail::Mail::parse(store.reader().read(id).unwrap()).message_id;
            ids.iter().map(read).any(|id| id == "wren-leak.emeka@example.org")
        };
        assert!(has_it(&archive));
        if job == "ingest" {
            let path = archive.scratch("empty.mbox");
            fs::write(&path, "").unwrap();
            let report = archive.writer().run(&Source::discover(&path, None).unwrap()).unwrap();
            assert!(report.problems.is_empty() && report.damage.is_none(), "{report:?}");
        } else {
            publish_to(&archive, archive.scratch("storage").to_str().unwrap()).unwrap();
        }
        assert!(!has_it(&archive), "{job}");
        assert_eq!(archive.search("rt:all").unwrap().hits.len(), 27);
    }
}
