//! Mail that the operator takes down.

use klmcp_ingest::Takedown;
use klmcp_testkit::tiers::secret;
use klmcp_testkit::{TestArchive, mail, time};

#[test]
fn the_search_for_traces_sees_every_tier() {
    let archive = TestArchive::of(&[secret()]);
    assert_eq!(
        archive.traces("wombat"),
        ["bytes", "parquet", "store", "terms", "trigrams", "words"]
    );
}

#[test]
fn a_cite_key_keeps_out_later_copies_that_were_edited_or_cut_short() {
    let whole = || mail("same").text("wombat one\nwombat two");
    let reused = mail("same").at(time("2025-03-02")).text("other");
    let archive = TestArchive::of(&[whole(), reused]);
    let key = archive.only("wombat").message.row.key;
    assert!(archive.writer().redact(&Takedown::Key(key), false).unwrap().is_in_force);
    let later = [mail("same").text("wombat one"), whole().text("and a remark")];
    assert_eq!(archive.add("other", &later).redacted, 2);
    assert_eq!(archive.traces("wombat"), [""; 0]);
    archive.check_with_reindex(&[("other", "same"), ("rt:all", "same")]);
}

#[test]
fn mail_that_its_list_removed_can_be_taken_down_before_it_comes_back() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[secret()]).remove(&secret());
    archive.ingest();
    archive.redact("secret");
    shard.add(&[secret()]);
    archive.ingest();
    archive.check(&[("rt:all", "")]);
}
