//! Shards that lack objects: damaged copies, and shallow or filtered clones.

use std::fs;

use klmcp_ingest::Report;
use klmcp_testkit::{Shard, TestArchive, files, mail, numbered};

/// `a` to `e`, of which `d` is removed in the last commit.
fn upstream(archive: &TestArchive) -> Shard {
    let mut shard = archive.shard("dev", 0);
    shard.add(&["a", "b", "c", "d", "e"].map(mail)).remove(&mail("d"));
    shard
}

#[track_caller]
fn lacks(report: &Report) -> String {
    assert!(report.problems.is_empty(), "{report:?}");
    report.gaps.values().map(ToString::to_string).collect()
}

#[test]
fn later_mail_and_removals_are_read_past_a_missing_object_which_is_read_when_it_turns_up() {
    for (object, shown, gap) in [
        ("master~4:m", "a c e", "1 mail that could not be read"),
        ("master~4^{tree}", "a c e", "1 mail that could not be read"),
        ("master~4", "c e", "part of its history"),
        ("master~2:m", "a b c e", ""),
    ] {
        let archive = TestArchive::new();
        let shard = upstream(&archive);
        let missing = shard.without(object);
        assert_eq!(lacks(&archive.ingest()), gap, "{object}");
        archive.check_with_reindex(&[("rt:all", shown)]);
        let generation = archive.dir.generation().unwrap();
        assert_eq!(lacks(&archive.ingest()), gap, "{object}");
        assert_eq!(archive.dir.generation().unwrap(), generation);

        drop(missing);
        let report = archive.ingest();
        assert_eq!(
            (lacks(&report), report.copies as usize),
            (String::new(), 4 - shown.split(' ').count())
        );
        archive.check_with_reindex(&[("rt:all", "a b c e")]);
    }
}

#[test]
fn a_shallow_clone_is_read_and_each_deepening_adds_the_rest() {
    let archive = TestArchive::new();
    let (shard, clone) = (upstream(&archive), archive.scratch("clone.git"));
    for (depth, shown) in [(1, ""), (2, "e"), (4, "c e"), (2, "c e"), (5, "b c e"), (9, "a b c e")]
    {
        shard.clone_to(&clone, &[&format!("--depth={depth}")]);
        assert_eq!(lacks(&archive.ingest_shard(&clone)).is_empty(), depth == 9, "{depth}");
        archive.check(&[("rt:all", shown)]);
    }
    assert_eq!(archive.ingest().copies, 0);
}

#[test]
fn shallow_clones_that_do_not_overlap_leave_a_gap_between_them() {
    let archive = TestArchive::new();
    let (mut shard, clone) = (upstream(&archive), archive.scratch("clone.git"));
    archive.ingest();
    shard.remove(&mail("a")).add(&["f", "g"].map(mail)).remove(&mail("b"));
    shard.clone_to(&clone, &["--depth=2"]);
    assert_eq!(lacks(&archive.ingest_shard(&clone)), "part of its history");
    archive.check(&[("rt:all", "a c e g")]);
    shard.clone_to(&clone, &["--depth=6"]);
    archive.ingest_shard(&clone);
    archive.check_with_reindex(&[("rt:all", "c e f g")]);
    assert_eq!(lacks(&archive.ingest()), "");
}

#[test]
fn a_shallow_clone_shows_purges_and_edits_and_removes_nothing_else() {
    let archive = TestArchive::new();
    let (mut shard, clone) = (upstream(&archive), archive.scratch("clone.git"));
    shard.clone_to(&clone, &[]);
    archive.ingest_shard(&clone);
    shard.purge_and_say_so(&mail("e")).edit(&mail("c"), &mail("c").text("edited"));
    shard.add(&[mail("f")]).clone_to(&clone, &["--depth=6"]);
    archive.ingest_shard(&clone);
    archive.check_with_reindex(&[("rt:all", "a b c f"), ("edited", "c")]);
}

#[test]
fn a_rewrite_before_the_edge_of_a_shallow_clone_is_a_gap_until_all_history_is_read() {
    for first in [&[][..], &["--depth=3"]] {
        let archive = TestArchive::new();
        let (mut shard, clone) = (upstream(&archive), archive.scratch("clone.git"));
        shard.clone_to(&clone, first);
        archive.ingest_shard(&clone);
        shard.purge_and_say_so(&mail("a")).add(&[mail("f")]);
        for depth in ["--depth=3", "--depth=5"] {
            shard.clone_to(&clone, &[depth]);
            assert_eq!(lacks(&archive.ingest_shard(&clone)), "part of its history");
        }
        assert_eq!(lacks(&archive.ingest()), "");
        archive.check(&[("rt:all", "b c e f")]);
    }
}

#[test]
fn a_copy_that_is_behind_still_fills_the_gaps() {
    let archive = TestArchive::new();
    let (mut shard, clone) = (upstream(&archive), archive.scratch("clone.git"));
    shard.clone_to(&clone, &[]);
    let _missing = shard.add(&[mail("f")]).without("master~5:m");
    archive.ingest();
    assert!(archive.ingest_shard(&clone).gaps.is_empty());
    archive.check(&[("rt:all", "a b c e f")]);
    assert_eq!(archive.ingest().copies, 0);
}

#[test]
fn a_filtered_clone_is_read_and_a_full_one_adds_the_rest() {
    let large = mail("large").text("word ".repeat(1000));
    for (filter, read, gap) in [
        ("blob:limit=2k", 110, "1 mail"),
        ("blob:none", 0, "111 mails"),
        ("tree:0", 0, "111 mails"),
    ] {
        let archive = TestArchive::new();
        let (mut shard, clone) = (archive.shard("dev", 0), archive.scratch("clone.git"));
        shard.add(std::slice::from_ref(&large)).add(&numbered(0..110));
        shard.clone_to(&clone, &[&format!("--filter={filter}")]);
        for copies in [read, 0] {
            let report = archive.ingest_shard(&clone);
            assert_eq!(
                (report.copies, lacks(&report)),
                (copies, format!("{gap} that could not be read"))
            );
        }
        let report = archive.ingest();
        assert_eq!((report.copies, lacks(&report)), (111 - read, String::new()));
    }
}

#[test]
fn a_mail_past_the_limit_is_a_gap_and_is_never_inflated() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[mail("a"), mail("huge").text(vec![b'x'; 65 << 20]), mail("b")]);
    // Cut off after its header, it can be measured but not read.
    let objects = files(&shard.path.join("objects"));
    let (path, bytes) = objects.iter().max_by_key(|(_, bytes)| bytes.len()).unwrap();
    fs::remove_file(path).and_then(|()| fs::write(path, &bytes[..4096])).unwrap();
    assert_eq!(lacks(&archive.ingest()), "1 mail over the size limit");
    archive.check(&[("rt:all", "a b")]);
}
