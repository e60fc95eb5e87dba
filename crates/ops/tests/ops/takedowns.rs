//! Takedowns, by each name that the operator may type.

use std::fs;

use klmcp_ops::redact;
use klmcp_testkit::tiers::secret;
use klmcp_testkit::{TestArchive, mail};

#[test]
fn a_takedown_erases_from_every_file() {
    let archive = TestArchive::new();
    let cover = mail("cover").subject("[PATCH 0/1] x").text("stays");
    archive.shard("dev", 0).add(&[cover, secret(), mail("reply").below(&["cover", "secret"])]);
    archive.ingest();
    archive.add("other", &[secret().header("Cc", "wombat2@example.org")]);

    assert_eq!(redact(&archive.dir, "<Secret@example.org>", false).unwrap().copies, 2);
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
fn a_takedown_survives_reindex_and_no_later_copy_is_stored() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[mail("a"), secret(), mail("b")]);
    archive.ingest();
    let url = "https://lore.kernel.org/all/secret@example.org/";
    assert!(redact(&archive.dir, url, false).unwrap().is_in_force);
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
    assert!(redact(&archive.dir, &key, false).unwrap().is_in_force);
    archive.add("other", &[mail("same").text("one").relayed_by("other")]);
    archive.check_with_reindex(&[("one", ""), ("two", "same")]);
}
