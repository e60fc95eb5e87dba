//! What is erased when, and what is rewritten for it.

use klmcp_datadir::Tier;
use klmcp_datadir::failpoint::with_failures;
use klmcp_ingest::{Source, Takedown};
use klmcp_testkit::tiers::{files, secret};
use klmcp_testkit::{TestArchive, copy_folder, mail, numbered};

const NONE: [&str; 0] = [];

fn take_down(archive: &TestArchive) -> klmcp_ingest::Result<()> {
    archive.writer().redact(&Takedown::MessageId("secret@example.org".into()), false).map(drop)
}

#[test]
fn a_purge_is_erased_from_every_segment_that_holds_any_of_it_and_from_no_other() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    // Segments of four, too few to merge: the patch, its cover, a better copy, and other mail.
    let relayed = secret().relayed_by("dev");
    let cover = mail("cover").subject("[PATCH 0/1] x");
    let firsts =
        [relayed.clone(), cover, mail("spam"), secret().header("Cc", "wombat2@example.org")];
    for (number, first) in (0..).zip(firsts.clone()) {
        shard.add(&[first]).add(&numbered(number * 3..number * 3 + 3));
        archive
            .writer()
            .segment_copies(4)
            .run(&Source::discover(&archive.mirror, None).unwrap())
            .unwrap();
    }
    let of_spam = |tier, extension| files(&archive, tier, extension)[2].clone();
    let untouched = [
        of_spam(Tier::Store, "mail"),
        of_spam(Tier::Metadata, "meta"),
        of_spam(Tier::Bm25, "bm25"),
    ];

    shard.remove(&mail("spam")).purge_and_say_so(&relayed).purge_and_say_so(&firsts[3]);
    let sources = Source::discover(&archive.mirror, None).unwrap();
    assert_eq!(archive.writer().segment_copies(4).run(&sources).unwrap().erased.len(), 2);
    assert_eq!(archive.traces("wombat"), NONE);
    assert!(untouched.iter().all(|path| path.exists()), "{untouched:?}");
    archive.check(&[("is:cover", "cover"), ("dfn:wombat.c", ""), ("mid:spam@example.org", "")]);
}

#[test]
fn an_ordinary_removal_waits_for_a_merge_unless_it_is_then_purged_or_taken_down() {
    for next in ["merge", "purge", "takedown"] {
        let archive = TestArchive::new();
        let mut shard = archive.shard("dev", 0);
        shard.add(&[secret(), mail("a")]);
        archive.ingest();
        shard.remove(&secret());
        archive.ingest();
        assert!(archive.traces("wombat").contains(&"store"));
        match next {
            "merge" => _ = shard.add(&[mail("b")]),
            "purge" => _ = shard.purge_and_say_so(&secret()),
            _ => take_down(&archive).unwrap(),
        }
        archive.ingest();
        assert_eq!(archive.traces("wombat"), NONE, "{next}");
    }
}

#[test]
fn mail_that_arrives_after_its_removal_is_never_stored() {
    let archive = TestArchive::new();
    archive.shard("dev", 1).remove(&secret());
    archive.ingest();
    archive.shard("dev", 0).add(&[secret()]);
    archive.ingest();
    assert_eq!(archive.traces("wombat"), NONE);
}

#[test]
fn any_writer_finishes_an_erasure_that_was_cut_off() {
    let archive = TestArchive::of(&[secret(), mail("a")]);
    let (root, saved) = (archive.dir.root(), archive.scratch("saved"));
    copy_folder(root, &saved);
    let writers: [fn(&TestArchive); 5] = [
        |archive| _ = archive.add("dev", &[]),
        |archive| _ = archive.writer().reindex().unwrap(),
        |archive| _ = archive.writer().compact().unwrap(),
        |archive| _ = archive.writer().remove_tree("none").unwrap(),
        |archive| _ = archive.writer().redact(&Takedown::MessageId("other".into()), false).unwrap(),
    ];
    let mut finished = 0;
    for at in 0..with_failures(root, 0..0, || take_down(&archive)).1 {
        copy_folder(&saved, root);
        with_failures(root, at..u64::MAX, || take_down(&archive)).0.unwrap_err();
        if archive.search("wombat").unwrap().hits.is_empty() {
            writers[at as usize % writers.len()](&archive);
            assert_eq!(archive.traces("wombat"), NONE, "at {at}");
            finished += 1;
        }
    }
    assert!(finished > 20, "{finished}");
}

#[test]
fn removed_mail_stays_hidden_when_the_file_of_its_removal_is_given_up() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[secret(), mail("a")]);
    archive.ingest();
    shard.remove(&secret());
    archive.ingest();
    std::fs::write(&files(&archive, Tier::Store, "mail")[1], "").unwrap();
    archive.writer().reindex_dropping_damage().unwrap();
    archive.check(&[("rt:all", "a")]);
    shard.add(&[mail("b")]);
    archive.ingest();
    archive.check_with_reindex(&[("rt:all", "a b")]);
}
