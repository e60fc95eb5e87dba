//! Adding mail: incrementally, in any order, and with the store as the only truth.

use std::fs::{self, File};

use klmcp_datadir::{Error as FileError, Tier};
use klmcp_ingest::{Error, Source};
use klmcp_testkit::{Draft, TestArchive, mail, numbered, time};
use parquet::file::reader::{FileReader, SerializedFileReader};

/// Archives of the same mails: forwards and backwards, each in one run and in a run for each mail.
fn in_every_way(mails: &[(&str, Draft)]) -> Vec<TestArchive> {
    let mut archives = Vec::new();
    for mails in [Vec::from_iter(mails), mails.iter().rev().collect::<Vec<_>>()] {
        let [piecemeal, at_once] = [(); 2].map(|()| TestArchive::new());
        for (list, mail) in &mails {
            piecemeal.add(list, std::slice::from_ref(mail));
        }
        let sources = mails
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| Source::mails(run[0].0, run.iter().map(|(_, mail)| mail.bytes()).collect()));
        at_once.writer().run(&sources.collect::<Vec<_>>()).unwrap();
        archives.extend([piecemeal, at_once]);
    }
    archives
}

#[test]
fn a_run_reads_only_what_is_new() {
    let archive = TestArchive::new();
    let mut shard = archive.shard("dev", 0);
    shard.add(&numbered(0..2));
    assert_eq!(archive.ingest().copies, 2);

    let generation = archive.snapshot().generation();
    assert_eq!(archive.ingest().copies, 0);
    assert_eq!(archive.snapshot().generation(), generation);

    shard.add(&numbered(2..3));
    archive.shard("dev", 1).add(&numbered(3..4));
    archive.shard("dev", 10).add(&numbered(4..5));
    archive.shard("dev", 11);
    assert_eq!(archive.ingest().copies, 3);
    archive.check(&[("l:dev common", "m000 m001 m002 m003 m004")]);
}

#[test]
fn a_cross_post_is_one_message_shown_by_its_least_altered_copy() {
    let original = mail("a").subject("[PATCH] tune").text("faster").diff("a.c", &["+tuned"]);
    let relayed = original.clone().relayed_by("relay").received(time("2025-03-01T11:00:00"));
    let original = original.header("To", "boris@example.org");
    let relayed = relayed.header("To", "chiara@example.org");
    for archive in in_every_way(&[("dev", original.clone()), ("relay", relayed)]) {
        archive.check(&[
            ("l:dev l:relay t:boris t:chiara faster dfb:tuned", "a"),
            ("rt:20250301110000", "a"),
            ("tag:relay OR b:mailing", ""),
        ]);
        let message = archive.only("rt:all").message;
        assert_eq!(message.lists, ["dev", "relay"]);
        assert_eq!(archive.snapshot().raw(message.doc).unwrap(), original.bytes());
    }
}

#[test]
fn an_attachment_that_one_list_strips_is_still_found() {
    let stripped = mail("a").text("See the attachment.");
    let patch = "--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-before\n+after";
    for (name, content, query) in [("x.patch", patch, "dfb:after"), ("x.log", "oops", "n:x.log")] {
        let whole = stripped.clone().attach(name, content).subject("[netdev] untitled");
        for archive in in_every_way(&[("dev", stripped.clone()), ("netdev", whole)]) {
            archive.check(&[(query, "a"), ("l:dev l:netdev", "a")]);
        }
    }
}

#[test]
fn late_mail_joins_threads() {
    let mails = [
        mail("a"),
        mail("a1").below(&["a"]),
        mail("b1").below(&["absent"]),
        mail("other"),
        mail("bridge").below(&["a", "absent"]),
    ];
    for archive in in_every_way(&mails.map(|mail| ("dev", mail))) {
        archive.check(&[
            ("thread:a1@example.org", "a a1 b1 bridge"),
            ("thread:absent@example.org", "a a1 b1 bridge"),
            ("thread:other@example.org", "other"),
        ]);
    }
}

#[test]
fn a_cover_takes_the_files_of_its_patches_whichever_comes_first() {
    let patch =
        |name: &str, subject| mail(name).subject(subject).diff(&format!("{name}.c"), &["+x"]);
    let mails = [
        mail("cover").subject("[PATCH 0/3] series"),
        patch("flat", "[PATCH 1/3] one").below(&["cover"]),
        patch("deep", "[PATCH 2/3] two").below(&["cover", "flat"]),
        patch("deeper", "[PATCH 3/3] three").below(&["cover", "flat", "deep"]),
        patch("idea", "Re: [PATCH 0/3] series").below(&["cover"]),
    ];
    for archive in in_every_way(&mails.map(|mail| ("dev", mail))) {
        archive.check(&[
            ("dfn:flat.c", "cover flat"),
            ("dfn:deep.c", "cover deep"),
            ("dfn:deeper.c", "cover deeper"),
            ("dfn:idea.c", "idea"),
            ("is:cover", "cover"),
        ]);
    }
}

#[test]
fn a_cover_keeps_its_files_when_a_better_copy_arrives() {
    let cover = mail("cover").subject("[PATCH 0/1] series").text("why");
    let patch = mail("patch").subject("[PATCH 1/1] one").below(&["cover"]).diff("a.c", &["+x"]);
    let mails = [("relay", cover.clone().relayed_by("relay")), ("relay", patch), ("dev", cover)];
    for archive in in_every_way(&mails) {
        archive.check(&[("dfn:a.c", "cover patch"), ("thread:{why}", "cover patch")]);
    }
}

#[test]
fn a_broken_shard_is_reported_and_the_others_are_read() {
    let archive = TestArchive::new();
    archive.shard("good", 0).add(&[mail("a")]);
    let mut broken = archive.shard("broken", 0);
    broken.add(&[mail("b")]);
    fs::remove_dir_all(broken.path.join("objects")).unwrap();

    let problems = archive.try_ingest().unwrap().problems;
    assert!(
        matches!(&problems[..], [one] if one.name.ends_with("broken/git/0.git")),
        "{problems:?}"
    );
    archive.check(&[("rt:all", "a")]);

    fs::remove_dir_all(&broken.path).unwrap();
    archive.shard("broken", 0).add(&[mail("b")]);
    archive.ingest();
    archive.check(&[("rt:all", "a b")]);
}

#[test]
fn a_second_writer_is_refused_while_readers_go_on() {
    let archive = TestArchive::of(&[mail("a")]);
    archive.shard("dev", 0).add(&[mail("b")]);
    let _writer = archive.dir.lock().unwrap();
    assert!(matches!(archive.try_ingest(), Err(Error::File(FileError::Locked(_)))));
    assert!(matches!(archive.writer().reindex(), Err(Error::File(FileError::Locked(_)))));
    archive.check(&[("rt:all", "a")]);
}

#[test]
fn reindex_needs_nothing_but_the_store() {
    let tiers = ["metadata", "trigram", "bm25"];
    for loses_generation in [false, true] {
        let archive = TestArchive::new();
        let kept = mail("kept").text("word").diff("a.c", &["+code"]);
        let spam = mail("spam").text("word");
        let mut shard = archive.shard("dev", 0);
        shard.add(&[kept.clone(), spam.clone()]);
        archive.ingest();
        shard.remove(&spam);
        archive.shard("other", 0).add(&[kept]);
        archive.ingest();

        let (root, away) = (archive.dir.root(), archive.mirror.with_extension("away"));
        fs::rename(&archive.mirror, &away).unwrap();
        tiers.iter().for_each(|tier| fs::remove_dir_all(root.join(tier)).unwrap());
        if loses_generation {
            fs::remove_file(root.join("generation.json")).unwrap();
        }
        assert!(archive.open_error().contains("klmcp reindex"));
        assert_eq!(archive.writer().reindex().unwrap().messages, 1);
        let table = [("word", "kept"), ("dfb:code dfn:a.c l:dev l:other", "kept")];
        archive.check(&table);

        fs::rename(&away, &archive.mirror).unwrap();
        assert_eq!(archive.ingest().copies, 0);
        archive.check(&table);
    }
}

#[test]
fn the_parquet_files_open_with_a_plain_reader() {
    const COLUMNS: &str = "message_id list from to cc subject_raw subject_normalized subject_tags \
        date in_reply_to references tid touched_files touched_functions series_version \
        series_index series_total is_cover_letter has_patch patch_stats patch_ids signed_off_by \
        reviewed_by acked_by tested_by co_developed_by reported_by fixes link closes \
        other_trailers cross_posted_to body_offset body_length body_sha256 schema_version";
    let patch = mail("a").subject("[PATCH v2 1/3] tune").text("Acked-by: Bo <bo@example.org>");
    let archive = TestArchive::of(&[patch.diff("fs/a.c", &["+x"])]);
    let paths = archive.dir.paths(&archive.dir.generation().unwrap(), Tier::Metadata, "parquet");
    let reader = SerializedFileReader::new(File::open(&paths[0]).unwrap()).unwrap();
    assert_eq!(reader.metadata().file_metadata().num_rows(), 1);

    let row = reader.get_row_iter(None).unwrap().next().unwrap().unwrap();
    let cell = |column: &str| {
        row.get_column_iter().find(|(name, _)| *name == column).map(|(_, value)| value.to_string())
    };
    COLUMNS.split(' ').for_each(|column| assert!(cell(column).is_some(), "{column}"));
    for (column, expected) in [
        ("message_id", r#""a@example.org""#),
        ("subject_normalized", r#""tune""#),
        ("series_version", "2"),
        ("touched_files", r#"["fs/a.c"]"#),
        ("touched_functions", r#"["probe"]"#),
        ("acked_by", r#"["Bo <bo@example.org>"]"#),
    ] {
        assert_eq!(cell(column).unwrap(), expected);
    }
}
