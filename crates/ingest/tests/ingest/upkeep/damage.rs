//! Files that are cut short, flipped or gone: `verify` names the remedy, and the remedy works.

use std::fs;
use std::path::Path;

use klmcp_datadir::Tier;
use klmcp_ingest::{Loss, Source};
use klmcp_testkit::tiers::{count, files, flip, patches, section, store, truncate, with_removal};
use klmcp_testkit::{Draft, TestArchive, copy_folder, walk};

/// What a check of all files finds wrong, or why it cannot be made.
fn faults(archive: &TestArchive) -> String {
    match archive.dir.verify() {
        Ok(verification) => verification.faults.iter().map(ToString::to_string).collect(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn verify_finds_any_damage_to_any_file_and_its_remedy_works() {
    let archive = TestArchive::new();
    let mails = patches(0..5);
    let mut shard = archive.shard("dev", 0);
    shard.add(&mails[..3]);
    archive.ingest();
    shard.add(&mails[3..]).remove(&mails[0]);
    archive.ingest();
    let (root, saved) = (archive.dir.root(), archive.mirror.with_file_name("saved"));
    copy_folder(root, &saved);
    assert_eq!(faults(&archive), "");

    let harms: [fn(&Path); 3] = [
        truncate,
        |path| flip(path, fs::metadata(path).unwrap().len() as usize / 3),
        |path| fs::remove_file(path).unwrap(),
    ];
    for path in walk(root).iter().filter(|path| !path.ends_with("writer.lock")) {
        for harm in harms {
            copy_folder(&saved, root);
            harm(path);
            let said = faults(&archive);
            assert_ne!(said, "", "{path:?}");
            let is_stored = path.parent().unwrap().ends_with("store");
            assert_eq!(said.contains("--drop-damaged"), is_stored, "{said}");
            assert!(said.contains("klmcp reindex"), "{said}");

            if is_stored {
                assert!(archive.writer().reindex().is_err(), "{path:?}");
                assert_eq!(archive.writer().reindex_dropping_damage().unwrap().losses.len(), 1);
            } else {
                archive.writer().reindex().unwrap();
                assert_eq!(count(&archive), 4);
            }
            archive.ingest();
            assert_eq!((count(&archive), store(&archive).copies().count()), (4, 5), "{path:?}");
            archive.writer().compact().unwrap();
            assert_eq!(count(&archive), 4);
            assert!(archive.dir.verify().unwrap().faults.is_empty());
        }
    }
}

#[test]
fn a_flipped_bit_costs_only_its_block() {
    let archive = TestArchive::new();
    archive.shard("a", 0).add(&patches(0..2));
    archive.shard("b", 0).add(&patches(2..4));
    archive.ingest();
    flip(&files(&archive, Tier::Store, "mail")[0], 60);
    let losses = archive.writer().reindex_dropping_damage().unwrap().losses;
    assert!(matches!(losses[..], [Loss::Mail { copies: Some(2), .. }]), "{losses:?}");
    assert_eq!(count(&archive), 2);
}

#[test]
fn a_bad_page_in_the_table_of_blocks_costs_no_other_block() {
    let archive = TestArchive::of(&patches(0..2));
    archive.add("dev", &patches(2..4));
    archive.writer().compact().unwrap();
    let path = &files(&archive, Tier::Store, "mail")[0];
    // The rows stay true, and their page's checksum does not.
    flip(path, section(path, "blocks").end);
    let losses = archive.writer().reindex_dropping_damage().unwrap().losses;
    assert!(matches!(losses[..], [Loss::Mail { copies: Some(0), .. }]), "{losses:?}");
    assert_eq!(count(&archive), 4);
}

#[test]
fn a_merge_never_hides_damage_and_new_mail_still_comes_in() {
    let archive = TestArchive::of(&patches([0]));
    archive.add("dev", &patches([1]));
    flip(&files(&archive, Tier::Metadata, "parquet")[0], 40);
    let damage = archive.add("dev", &patches([2])).damage.unwrap();
    assert!(damage.to_string().contains("its checksum is wrong"), "{damage}");
    assert!(archive.writer().compact().is_err());
    assert_eq!((count(&archive), archive.dir.verify().unwrap().faults.len()), (3, 1));
}

#[test]
fn damaged_takedowns_stop_readers_and_writers() {
    let archive = TestArchive::of(&patches(0..2));
    archive.redact("m000");
    let takedowns = &files(&archive, Tier::Store, "redactions")[0];
    flip(takedowns, section(takedowns, "names").start);
    archive.shard("other", 0).add(&patches([0]));
    assert!(archive.try_ingest().is_err() && archive.writer().reindex().is_err());
    let said = archive.open_error();
    assert!(said.contains(".redactions is damaged"), "{said}");
    assert_eq!(archive.writer().reindex_dropping_damage().unwrap().losses, [Loss::Takedowns]);
}

#[test]
fn damage_to_what_hides_mail_stops_readers_and_writers_at_once() {
    let archive = with_removal();
    let new = || [Source::mails("dev", patches([7]).iter().map(Draft::bytes).collect())];
    for (tier, extension, name) in
        [(Tier::Metadata, "meta", "tombstones"), (Tier::Store, "mail", "removals")]
    {
        let path = files(&archive, tier, extension).pop().unwrap();
        let at = section(&path, name).start;
        flip(&path, at);
        let complaint = format!("{} is damaged", path.display());
        let said = archive.open_error();
        assert!(said.contains(&complaint), "{said}");
        assert!(said.contains("klmcp reindex"), "{said}");
        assert!(archive.writer().run(&new()).unwrap_err().to_string().contains(&complaint));
        flip(&path, at);
    }
    assert_eq!(count(&archive), 2);
}
