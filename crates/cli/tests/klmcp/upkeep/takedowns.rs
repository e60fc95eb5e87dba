//! `klmcp redact`.

use std::fs;

use crate::support::{Draft, TestArchive, mail, time};

/// It has `wombat` wherever a tier might keep it.
pub(crate) fn secret() -> Draft {
    mail("secret")
        .from("Wanda Wombat <wombat@example.org>")
        .subject("[PATCH 1/1 wombat] wombat")
        .below(&["cover"])
        .text("wombat\n\nSigned-off-by: Wanda Wombat <wombat@example.org>")
        .diff("wombat.c", &["+wombat"])
}

#[test]
fn a_takedown_erases_from_every_file() {
    let archive = TestArchive::new();
    let cover = mail("cover").subject("[PATCH 0/1] x").text("stays");
    archive.shard("dev", 0).add(&[cover, secret(), mail("reply").below(&["cover", "secret"])]);
    archive.ingest();
    archive.add("other", &[secret().header("Cc", "wombat2@example.org")]);

    let run = archive.run(&["redact", "<Secret@example.org>"]);
    assert!(run.stdout.contains("copies erased: 2"), "{run:?}");
    let table = [
        ("rt:all", "cover reply"),
        ("dfn:wombat.c", ""),
        ("stays", "cover"),
        ("thread:cover@example.org", "cover reply"),
    ];
    archive.check(&table);
    assert_eq!(archive.traces("wombat"), [""; 0]);
    archive.check_with_reindex(&table);
}

#[test]
fn the_search_for_traces_sees_every_tier() {
    let archive = TestArchive::of(&[secret()]);
    assert_eq!(
        archive.traces("wombat"),
        ["bytes", "parquet", "store", "terms", "trigrams", "words"]
    );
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

    // The purge has the whole shard compared with the store again.
    shard.purge(&mail("a")).add(&[secret().text("sent again")]);
    archive.shard("other", 0).add(&[secret().relayed_by("other")]);
    assert_eq!(archive.ingest().redacted, 2);
    assert_eq!(archive.traces("wombat"), [""; 0]);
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
fn a_cite_key_keeps_out_later_copies_that_were_edited_or_cut_short() {
    let whole = || mail("same").text("wombat one\nwombat two");
    let reused = mail("same").at(time("2025-03-02")).text("other");
    let archive = TestArchive::of(&[whole(), reused]);
    let key = archive.only("wombat").message.row.key.to_string();
    assert_eq!(archive.run(&["redact", &key]).status, 0);
    let later = [mail("same").text("wombat one"), whole().text("and a remark")];
    assert_eq!(archive.add("other", &later).redacted, 2);
    assert_eq!(archive.traces("wombat"), [""; 0]);
    archive.check_with_reindex(&[("other", "same"), ("rt:all", "same")]);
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
