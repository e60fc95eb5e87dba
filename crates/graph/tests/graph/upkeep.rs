//! An archive without the tier, and erasure.

use klmcp_datadir::Tier;
use klmcp_testkit::series::{CY, day, patch, reply};
use klmcp_testkit::tiers::files;
use klmcp_testkit::{TestArchive, numbered};

use crate::support::{A, change, check, dump};

#[test]
fn an_archive_of_the_first_release_is_answered_at_once_and_gains_the_tier_with_its_next_writer() {
    for name in ["format-1", "format-1-mail-2"] {
        let archive = TestArchive::fixture(name);
        let before = archive.dir.generation().unwrap();
        let temporary = dump(&archive);
        assert!(
            temporary.values().any(|described| described.contains("Revision")),
            "{temporary:?}"
        );
        assert_eq!(archive.dir.generation().unwrap(), before);

        archive.writer().run(&[]).unwrap();
        assert_eq!(files(&archive, Tier::Graph, "graph").len(), 1);
        assert_eq!(dump(&archive), temporary);
    }
}

#[test]
fn a_late_part_of_an_unthreaded_series_takes_its_commit_from_a_namesake() {
    let thanks = format!("Applied, thanks!\n\n[2/2] lark: wake\n      commit: {A}");
    let archive = TestArchive::of(&[
        change("namesake", -400, "[PATCH] lark: wake", "", "a b").from(CY),
        change("first", 0, "[PATCH 1/2] lark: sleep", "", "c d"),
        reply("ty", CY, &["first"], &thanks),
        reply("cited", CY, &["other"], &format!("See commit {A} (\"lark: wake\").")).at(day(900)),
    ]);
    check(&archive, &[("namesake", "applied cited_as_commit cited")]);
    archive.add("dev", &[change("second", 0, "[PATCH 2/2] lark: get up", "", "e f")]);
    check(&archive, &[("namesake", "unanswered"), ("second", "applied b4_thanks ty")]);
}

#[test]
fn a_takedown_leaves_no_quote_in_a_record_that_was_overridden() {
    // The first file of records is too large to be merged with the later ones.
    let mut mails: Vec<_> =
        (0..1200).map(|n| patch(&format!("p{n}"), "PATCH", 0, &format!("w{n}"))).collect();
    mails.push(reply("ty", CY, &["p0"], "Applied to zanzibar-next, thanks."));
    let archive = TestArchive::of(&mails);
    archive.add("dev", &numbered(0..1));
    check(&archive, &[("p0", "applied said_in_reply ty")]);
    let holds_quote = || {
        let mut all =
            ["graph", "facts"].into_iter().flat_map(|kind| files(&archive, Tier::Graph, kind));
        all.any(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains("zanzibar"))
    };
    assert!(holds_quote());
    archive.redact("ty");
    check(&archive, &[("p0", "unanswered")]);
    assert!(!holds_quote());
}
