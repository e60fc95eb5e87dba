//! Merging segments changes no answer.

use std::fs::File;

use klmcp_datadir::Tier;
use klmcp_testkit::tiers::{count, files, patches};
use klmcp_testkit::{TestArchive, mail, numbered};
use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;

#[test]
fn many_small_ingests_leave_few_segments() {
    let archive = TestArchive::new();
    for n in 0..20 {
        archive.add(["a", "b"][n as usize % 2], &patches([n]));
        assert_eq!(count(&archive), n as usize + 1);
        for (tier, extension) in [(Tier::Store, "mail"), (Tier::Bm25, "bm25")] {
            assert!(files(&archive, tier, extension).len() < 3);
        }
    }
    assert_eq!(archive.search("l:a").unwrap().hits.len(), 10);
    assert!(archive.dir.verify().unwrap().faults.is_empty());
}

#[test]
fn overlays_survive_a_merge_with_or_without_the_segment_that_they_amend() {
    let archive = TestArchive::new();
    let cover = mail("cover").subject("[PATCH 0/1] x");
    // Large enough that the small segments after it merge only with each other.
    let mut first = numbered(0..400);
    first.extend([cover.clone(), mail("left"), mail("right")]);
    archive.add("dev", &first);
    archive.add("dev", &[mail("bridge").below(&["left", "right"])]);
    archive.add("other", &[cover.header("Cc", "Boris Kay <boris@example.org>")]);
    archive
        .add("dev", &[mail("p").subject("[PATCH 1/1] x").below(&["cover"]).diff("x.c", &["+x"])]);
    assert_eq!(files(&archive, Tier::Metadata, "meta").len(), 2);
    let table = [
        ("thread:left@example.org", "left right bridge"),
        ("l:other", "cover"),
        ("c:kay", "cover"),
        ("dfn:x.c", "cover p"),
    ];
    archive.check(&table);
    assert_eq!(archive.writer().compact().unwrap().segments, [2, 1]);
    archive.check(&table);
    assert_eq!(archive.only("l:other").message.lists, ["dev", "other"]);

    let parquet = File::open(&files(&archive, Tier::Metadata, "parquet")[0]).unwrap();
    let mut threads = Vec::new();
    for row in SerializedFileReader::new(parquet).unwrap() {
        let row = row.unwrap().into_columns();
        let field = |name: &str| row.iter().find(|(column, _)| column == name).unwrap().1.clone();
        if ["left", "right"]
            .map(|n| Field::Str(format!("{n}@example.org")))
            .contains(&field("message_id"))
        {
            threads.push(field("tid"));
        }
    }
    assert!(matches!(&threads[..], [left, right] if left == right), "{threads:?}");
}

#[test]
fn a_second_compaction_changes_nothing_and_an_emptied_archive_still_works() {
    let archive = TestArchive::new();
    assert!(archive.writer().compact().is_err());
    let mut shard = archive.shard("dev", 0);
    shard.add(&patches([0]));
    archive.ingest();
    shard.remove(&patches([0])[0]);
    archive.ingest();
    assert_eq!(archive.writer().compact().unwrap().erased, 1);
    let compacted = archive.dir.generation().unwrap();
    assert_eq!(archive.writer().compact().unwrap().erased, 0);
    assert_eq!(archive.dir.generation().unwrap(), compacted);
    assert_eq!(count(&archive), 0);
    shard.add(&patches([0]));
    archive.ingest();
    assert_eq!(count(&archive), 1);
}
