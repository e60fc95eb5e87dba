//! The commands, on data directories that other releases wrote.

use std::fs;

use klmcp_testkit::TestArchive;

use crate::support::Binary;

#[test]
fn format_1_answers_every_command_and_advises_a_reindex() {
    let archive = TestArchive::fixture("format-1");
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
    let status = archive.run(&["status", "--format", "json"]).json();
    assert_eq!(status["sync"]["follow"][0], "dev");
}

#[test]
fn transport_headers_that_were_set_aside_and_a_git_tree_outlast_a_reindex() {
    let archive = TestArchive::fixture("format-1-mail-2");
    for _ in 0..2 {
        let raw = archive.run(&["show", "--view=raw", "kept@example.org"]).stdout;
        assert!(raw.contains("+0000\nDKIM-Signature: v=1\nMessage-ID"), "{raw}");
        assert!(archive.run(&["fate", "kept@example.org"]).stdout.contains("confidence: certain"));
        archive.writer().reindex().unwrap();
    }
    let status = archive.run(&["status", "--format", "json"]).json();
    assert_eq!(status["sync"]["follow"][0], "dev");
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_as_it_is() {
    let archive = TestArchive::fixture("format-1");
    let path = archive.dir.root().join("generation.json");
    let newer = fs::read_to_string(&path).unwrap().replace("\"format\": 1", "\"format\": 999");
    fs::write(&path, &newer).unwrap();
    for command in [&["search", "x"][..], &["status"], &["verify"], &["reindex"], &["compact"]] {
        let run = archive.run(command);
        assert!(run.status == 2 && run.stderr.contains("format 999"), "{command:?}: {run:?}");
    }
    assert_eq!(fs::read_to_string(path).unwrap(), newer);
}
