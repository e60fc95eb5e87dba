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

fn format_1() -> TestArchive {
    let archive = TestArchive::new();
    copy_folder(&Path::new(FIXTURES).join("format-1"), archive.dir.root());
    archive
}

#[test]
fn format_1_opens_whole_and_takes_every_job() {
    let archive = format_1();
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
    assert_eq!(archive.writer().compact().unwrap().erased, 2);
    archive.check_with_reindex(&ANSWERS);
    assert_eq!(archive.search("rt:all").unwrap().hits.len(), before + 1);
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_as_it_is() {
    let archive = format_1();
    let path = archive.dir.root().join("generation.json");
    let newer = fs::read_to_string(&path).unwrap().replace("\"format\": 1", "\"format\": 999");
    fs::write(&path, &newer).unwrap();
    for command in [&["search", "x"][..], &["status"], &["verify"], &["reindex"], &["compact"]] {
        let run = archive.run(command);
        assert!(run.status == 2 && run.stderr.contains("format 999"), "{command:?}: {run:?}");
    }
    assert_eq!(fs::read_to_string(path).unwrap(), newer);
}
