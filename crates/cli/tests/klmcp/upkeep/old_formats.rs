//! Data directories that earlier releases wrote. The fixtures are never written again.

use std::fs;
use std::path::Path;

use klmcp_datadir::{DocId, FileEntry, FileWriter, Format, Tier};
use klmcp_ingest::Source;
use klmcp_query_router::Archive;

use super::damage::{flip, section};
use super::{copy_folder, files};
use crate::support::{TestArchive, mail};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures");

/// Every tier, a cross-post that was learnt in a later segment, the removal and the takedown.
const ANSWERS: [(&str, &str); 7] = [
    ("l:netdev l:linux-fsdevel -is:reply", "sendfile-stall.emeka"),
    ("b:\"use after free\" is:backport", "truncate-fix.backport"),
    ("dfn:fs/larkfs/ l:stable", "truncate-fix.devi truncate-fix.backport"),
    ("l:dev", "kept"),
    ("dfb:kept_line", "kept"),
    ("removed_word", ""),
    ("mid:wren-leak.emeka@example.org", ""),
];

fn fixture(name: &str) -> TestArchive {
    let archive = TestArchive::new();
    copy_folder(&Path::new(FIXTURES).join(name), archive.dir.root());
    archive
}

#[test]
fn format_1_opens_whole_and_takes_every_job() {
    let archive = fixture("format-1");
    let fate = archive.run(&["fate", "ccfcb26f1ff1"]).stdout;
    assert!(fate.contains("state: applied"), "{fate}");
    for question in [
        ["search", "rt:all"],
        ["count", "rt:all"],
        ["fate", "ccfcb26f1ff1"],
        ["fate", "0123456789ab"],
        ["seen", "KASAN: use-after-free in larkfs_truncate"],
    ] {
        assert!(archive.run(&question).stderr.contains("`klmcp reindex`"), "{question:?}");
    }
    takes_every_job(&archive);
}

#[test]
fn so_does_one_with_transport_headers_set_aside_and_a_git_tree() {
    let archive = fixture("format-1-mail-2");
    for _ in 0..2 {
        let raw = archive.run(&["show", "--view=raw", "kept@example.org"]).stdout;
        assert!(raw.contains("+0000\nDKIM-Signature: v=1\nMessage-ID"), "{raw}");
        assert!(archive.run(&["fate", "kept@example.org"]).stdout.contains("confidence: certain"));
        archive.writer().reindex().unwrap();
    }
    takes_every_job(&fixture("format-1-mail-2"));
}

fn takes_every_job(archive: &TestArchive) {
    assert!(archive.dir.verify().unwrap().faults.is_empty());
    archive.check(&ANSWERS);
    let status = archive.run(&["status", "--format", "json"]).json();
    assert_eq!(status["sync"]["follow"][0], "dev");
    let before = archive.search("rt:all").unwrap().hits.len();
    assert_eq!(before, 27);

    // What it has is not stored again, and what was taken down stays out.
    let netdev = Source::discover(&Path::new(FIXTURES).join("archive/netdev.mbox"), Some("again"));
    let report = archive.writer().run(&netdev.unwrap()).unwrap();
    assert_eq!((report.messages, report.redacted), (0, 1));
    archive.add("new", &[mail("new")]);
    archive.check(&ANSWERS);
    archive.writer().compact().unwrap();
    let store = super::store(archive);
    assert_eq!(store.copies().filter(|copy| copy.as_ref().unwrap().is_erased).count(), 3);
    archive.check_with_reindex(&ANSWERS);
    assert_eq!(archive.search("rt:all").unwrap().hits.len(), before + 1);
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_as_it_is() {
    let archive = fixture("format-1");
    let path = archive.dir.root().join("generation.json");
    let newer = fs::read_to_string(&path).unwrap().replace("\"format\": 1", "\"format\": 999");
    fs::write(&path, &newer).unwrap();
    for command in [&["search", "x"][..], &["status"], &["verify"], &["reindex"], &["compact"]] {
        let run = archive.run(command);
        assert!(run.status == 2 && run.stderr.contains("format 999"), "{command:?}: {run:?}");
    }
    assert_eq!(fs::read_to_string(path).unwrap(), newer);
}

fn lacking_checksums(archive: &TestArchive) -> Vec<FileEntry> {
    let mut files = archive.dir.generation().unwrap().files;
    files.retain(|file| archive.dir.lacks_checksums(file));
    files
}

#[test]
fn no_flipped_bit_in_files_without_checksums_shows_hidden_mail() {
    let archive = fixture("format-1");
    // Every mail that it shows when it is opened anew.
    let shown = || -> Option<Vec<Vec<u8>>> {
        let snapshot = Archive::new(archive.dir.root()).snapshot().ok()?;
        snapshot.metadata().live().iter().map(|id| snapshot.raw(DocId(id)).ok()).collect()
    };
    let sound = shown().unwrap();
    let hiding = [
        (Tier::Metadata, "meta", &["tombstones", "record"][..]),
        (Tier::Store, "mail", &["copies", "blocks", "first"]),
        (Tier::Store, "redactions", &["blobs"]),
    ];
    for (tier, extension, names) in hiding {
        for path in files(&archive, tier, extension) {
            let length = fs::metadata(&path).unwrap().len() as usize;
            let in_sections =
                names.iter().flat_map(|name| section(&path, name).step_by(4).take(22));
            let frame = (0..16).chain((length - 200.min(length)..length).step_by(9));
            for at in in_sections.chain(frame).collect::<Vec<_>>() {
                flip(&path, at);
                assert!(shown().is_none_or(|found| found == sound), "{path:?}, byte {at}");
                flip(&path, at);
            }
        }
    }
}

#[test]
fn a_writer_gives_every_file_checksums_and_refuses_one_that_is_damaged() {
    let archive = fixture("format-1-mail-2");
    assert_eq!(lacking_checksums(&archive).len(), 10);
    let path = &files(&archive, Tier::Trigram, "tri")[0];
    flip(path, 100);
    assert!(archive.dir.lock().unwrap_err().to_string().contains(path.to_str().unwrap()));
    assert_eq!(lacking_checksums(&archive).len(), 10);
    flip(path, 100);

    drop(archive.dir.lock().unwrap());
    assert_eq!(lacking_checksums(&archive), []);
    assert!(archive.dir.verify().unwrap().faults.is_empty());
    archive.check(&ANSWERS);
    assert!(archive.run(&["fate", "kept@example.org"]).stdout.contains("confidence: certain"));

    let archive = fixture("format-1-mail-2");
    flip(&files(&archive, Tier::Trigram, "tri")[0], 100);
    archive.writer().reindex().unwrap();
    assert_eq!(lacking_checksums(&archive), []);
}

#[test]
fn an_upgrade_that_is_cut_off_anywhere_leaves_a_whole_archive() {
    for crash in 0.. {
        let archive = fixture("format-1-mail-2");
        let upgrade = || archive.dir.lock().is_ok();
        let (is_done, _) =
            klmcp_datadir::failpoint::with_failures(archive.dir.root(), crash..u64::MAX, upgrade);
        archive.check(&ANSWERS[3..]);
        assert!(upgrade() && lacking_checksums(&archive).is_empty());
        if is_done {
            return assert!(crash > 30);
        }
    }
}

/// Publishes `source` as the release did, and lets `replica` pull it.
fn pull_as_released(source: &TestArchive, replica: &TestArchive, published: i64) {
    let storage = source.mirror.with_file_name("storage");
    let generation = source.dir.generation().unwrap();
    fs::create_dir_all(storage.join("objects")).unwrap();
    for file in &generation.files {
        fs::copy(source.dir.path(file), storage.join("objects").join(&file.sha256)).unwrap();
    }
    let listing: serde_json::Value =
        serde_json::from_slice(&generation.to_json().unwrap()).unwrap();
    let pointer = serde_json::json!({
        "magic": "klmcp-snapshot", "format": 1, "published": published,
        "generation": listing, "retired": {},
    });
    fs::write(storage.join("snapshot.json"), pointer.to_string()).unwrap();
    let run = replica.run(&["pull", storage.to_str().unwrap()]);
    assert_eq!(run.status, 0, "{run:?}");
}

#[test]
fn a_replica_keeps_the_old_files_of_its_source() {
    let (source, replica) = (fixture("format-1-mail-2"), TestArchive::new());
    for published in 1..3 {
        pull_as_released(&source, &replica, published);
        // As a write that fails does.
        drop(replica.dir.lock().unwrap());
        assert_eq!(replica.dir.generation().unwrap().files, source.dir.generation().unwrap().files);
    }
    replica.check(&ANSWERS);
}

#[test]
fn a_replica_with_nothing_to_erase_is_not_written_to_by_a_takedown_that_fails() {
    let (source, replica) = (TestArchive::of(&super::patches(0..2)), TestArchive::new());
    let mut writer = source.dir.lock().unwrap();
    writer.pending().clean_since = None;
    writer.commit().unwrap();
    pull_as_released(&source, &replica, 1);
    assert_eq!(replica.run(&["redact", "unknown@example.org"]).status, 1);
    assert!(replica.dir.generation().unwrap().origin.is_some());
}

/// A container of the same kind as `file`, as a later release might write it.
pub(crate) fn of_version(file: &[u8], version: u32) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (path, kind) = (folder.path().join("file"), file.as_chunks().0[1]);
    FileWriter::create(&path, Format::new(kind, version)).unwrap().finish().unwrap();
    fs::read(path).unwrap()
}
