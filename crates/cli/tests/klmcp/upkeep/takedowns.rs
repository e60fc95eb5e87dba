//! `klmcp redact`, and what `compact` then erases.

use std::fs::{self, File};

use klmcp_datadir::{FileReader, Format, Terms, Tier};
use parquet::file::reader::SerializedFileReader;

use super::{files, store, walk};
use crate::support::{Draft, TestArchive, mail};

/// It has `wombat` wherever a tier might keep it.
fn secret() -> Draft {
    mail("secret")
        .from("Wanda Wombat <wombat@example.org>")
        .subject("[PATCH 1/1 wombat] wombat")
        .below(&["cover"])
        .text("wombat\n\nSigned-off-by: Wanda Wombat <wombat@example.org>")
        .diff("wombat.c", &["+wombat"])
}

/// The places that hold `wombat`, however they encode it.
fn traces(archive: &TestArchive) -> Vec<&'static str> {
    let has = |bytes: &[u8]| bytes.to_ascii_lowercase().windows(6).any(|w| w == b"wombat");
    let has_term = |tier, extension, kind, name, wanted: &dyn Fn(&[u8]) -> bool| {
        files(archive, tier, extension).iter().any(|path| {
            let file = FileReader::open(path, Format::new(kind, u32::MAX)).unwrap();
            let mut is_found = false;
            let visit = |key: &[u8], _| {
                is_found |= wanted(key);
                Ok(())
            };
            Terms::open(&file, name).unwrap().scan(b"", visit).unwrap();
            is_found
        })
    };
    let store = store(archive);
    let rows = files(archive, Tier::Metadata, "parquet").into_iter();
    let mut rows =
        rows.flat_map(|path| SerializedFileReader::new(File::open(path).unwrap()).unwrap());
    // The tiers' own look-ups know nothing of tombstones.
    let bm25 = klmcp_bm25::Index::open(&files(archive, Tier::Bm25, "bm25")).unwrap();
    let word = klmcp_bm25::Text::parse("wombat").unwrap();
    let places = [
        ("store", store.copies().any(|c| has(store.reader().read(c.unwrap().id).unwrap()))),
        ("terms", has_term(Tier::Metadata, "meta", *b"META", "terms", &has)),
        ("parquet", rows.any(|row| has(row.unwrap().to_string().as_bytes()))),
        ("trigrams", has_term(Tier::Trigram, "tri", *b"TRIG", "trigrams", &|key| key == b"omb")),
        ("words", !bm25.matching(&word, klmcp_bm25::Scope::Both).unwrap().is_empty()),
        ("bytes", walk(archive.dir.root()).iter().any(|path| has(&fs::read(path).unwrap()))),
    ];
    places.into_iter().filter(|(_, holds)| *holds).map(|(place, _)| place).collect()
}

#[test]
fn a_takedown_hides_at_once_and_compact_erases_from_every_file() {
    let archive = TestArchive::new();
    let cover = mail("cover").subject("[PATCH 0/1] x").text("stays");
    archive.shard("dev", 0).add(&[cover, secret(), mail("reply").below(&["cover", "secret"])]);
    archive.ingest();
    archive.add("other", &[secret().header("Cc", "wombat2@example.org")]);

    let run = archive.run(&["redact", "<Secret@example.org>"]);
    assert!(run.stdout.contains("to erase: 2"), "{run:?}");
    let table = [
        ("rt:all", "cover reply"),
        ("dfn:wombat.c", ""),
        ("stays", "cover"),
        ("thread:cover@example.org", "cover reply"),
    ];
    archive.check(&table);
    assert!(traces(&archive).contains(&"store"));
    assert!(archive.run(&["compact"]).stdout.starts_with("2 mails erased"));
    assert_eq!(traces(&archive), [""; 0]);
    archive.check_with_reindex(&table);
}

#[test]
fn the_search_for_traces_sees_every_tier() {
    let archive = TestArchive::of(&[secret()]);
    assert_eq!(traces(&archive), ["store", "terms", "parquet", "trigrams", "words", "bytes"]);
}

#[test]
fn a_takedown_survives_reindex_and_no_later_copy_is_stored() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[mail("a"), secret(), mail("b")]);
    archive.ingest();
    let url = "https://lore.kernel.org/all/secret@example.org/";
    assert_eq!(archive.run(&["redact", url]).status, 0);
    archive.check_with_reindex(&[("rt:all", "a b")]);
    archive.writer().compact().unwrap();

    // The purge has the whole shard compared with the store again.
    shard.purge(&mail("a")).add(&[secret().text("sent again")]);
    archive.shard("other", 0).add(&[secret().relayed_by("other")]);
    assert_eq!(archive.ingest().redacted, 2);
    assert_eq!(traces(&archive), [""; 0]);
    assert_eq!(archive.writer().redacted_blobs().unwrap().len(), 3);
    fs::remove_file(archive.dir.root().join("generation.json")).unwrap();
    archive.writer().reindex().unwrap();
    archive.add("third", &[secret()]);
    archive.check(&[("rt:all", "b")]);
}

#[test]
fn a_cite_key_spares_other_mail_with_the_same_id() {
    let archive = TestArchive::of(&[mail("same").text("one"), mail("same").text("two")]);
    let key = archive.only("one").message.row.key.to_string();
    assert_eq!(archive.run(&["redact", &key]).status, 0);
    archive.add("other", &[mail("same").text("one").relayed_by("other")]);
    archive.check_with_reindex(&[("one", ""), ("two", "same")]);
}

#[test]
fn an_unknown_id_is_recorded_only_on_request() {
    let archive = TestArchive::of(&[mail("a")]);
    assert_eq!(archive.run(&["redact", "b@example.org"]).status, 1);
    assert_eq!(archive.run(&["redact", "--even-if-absent", "c@example.org"]).status, 0);
    assert_eq!(archive.run(&["redact", "c@example.org"]).status, 0);
    archive.add("dev", &[mail("b"), mail("c")]);
    archive.check(&[("rt:all", "a b")]);
}

#[test]
fn mail_that_its_list_removed_can_be_taken_down_before_it_comes_back() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[secret()]).remove(&secret());
    archive.ingest();
    assert_eq!(archive.run(&["redact", "secret@example.org"]).status, 0);
    shard.add(&[secret()]);
    archive.ingest();
    archive.check(&[("rt:all", "")]);
}
