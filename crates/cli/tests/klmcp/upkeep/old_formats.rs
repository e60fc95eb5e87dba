//! Data directories that earlier releases wrote. The fixtures are never written again.

use std::fs;
use std::path::Path;

use klmcp_ingest::Source;

use super::copy_folder;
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
