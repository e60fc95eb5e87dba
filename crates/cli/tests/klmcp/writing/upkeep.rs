//! What `redact`, `compact`, `verify` and `reindex` print, and their exit statuses.

use klmcp_datadir::Tier;
use klmcp_testkit::tiers::{files, flip, section, with_removal};
use klmcp_testkit::{TestArchive, mail};

use crate::support::{Binary, done, refused};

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
fn redact_and_compact_say_what_they_erased() {
    let archive = TestArchive::new();
    refused(archive.run(&["compact"]), "no archive");
    let mut shard = archive.shard("dev", 0);
    shard.add(&["a", "b", "c"].map(mail));
    archive.ingest();
    archive.add("other", &[mail("a").relayed_by("other")]);
    let said = done(archive.run(&["redact", "<a@example.org>"]));
    assert_eq!(said, "messages taken down and kept out: 1; stored copies erased: 2\n");

    let archive = with_removal();
    assert!(done(archive.run(&["compact"])).starts_with("1 mails erased"));
    assert!(done(archive.run(&["compact"])).starts_with("0 mails erased"));
}

#[test]
fn damage_fails_each_command_with_its_remedy_until_it_is_dropped() {
    let archive = with_removal();
    assert!(done(archive.run(&["verify"])).contains("are sound"));
    let path = files(&archive, Tier::Store, "mail").pop().unwrap();
    flip(&path, section(&path, "removals").start);
    let complaint = format!("{} is damaged", path.display());

    let verify = refused(archive.run(&["verify"]), "files are damaged or missing");
    assert!(verify.stdout.contains(&complaint) && verify.stdout.contains("--drop-damaged"));
    for command in [&["show", "m001@example.org"][..], &["search", "rt:all"], &["reindex"]] {
        let run = refused(archive.run(command), &complaint);
        assert!(run.stderr.contains("klmcp reindex") && run.stdout.is_empty(), "{run:?}");
    }
    done(archive.run(&["reindex", "--drop-damaged"]));
    done(archive.run(&["verify"]));
}

#[test]
fn ingest_takes_a_text_of_unknown_order_only_with_accept_edits() {
    let archive = TestArchive::new();
    let (mut shard, stale) = (archive.shard("dev", 0), archive.scratch("stale.git"));
    let [old, new] = ["wombat", "withheld"].map(|text| mail("b").text(text));
    shard.add(&[mail("a"), old.clone()]).clone_to(&stale, &[]);
    shard.edit(&old, &new);
    archive.ingest_shard(&stale);
    let mirror = archive.mirror.to_str().unwrap();
    refused(archive.run(&["ingest", mirror]), "--accept-edits");
    done(archive.run(&["ingest", mirror, "--accept-edits"]));
    archive.check(&[("withheld", "b"), ("wombat", "")]);
}
