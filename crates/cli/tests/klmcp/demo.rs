//! The demo archive tells the stories that `fixtures/README.md` says it does.

use std::fs;
use std::path::Path;

use klmcp_ingest::Source;
use serde_json::json;

use crate::support::{Client, TestArchive, hit_names, klmcp, run};

#[test]
fn the_demo_answers_with_no_archive_and_leaves_none() {
    let archive = TestArchive::new();
    let found = archive.run(&["search", "--demo", "b:\"use after free\" dfn:fs/larkfs/"]);
    assert!(found.status == 0 && found.stdout.contains("truncate-fix.devi@"), "{found:?}");
    assert!(!archive.dir.root().exists());
}

#[test]
fn its_clock_stands_still() {
    let recent = run(klmcp().args(["search", "--demo", "rt:30d", "--format", "json"])).json();
    assert_eq!(hit_names([&recent]), ["sendfile-stall.ada", "sendfile-stall.emeka"]);
    let all = Client::demo().call("lore_search", &json!({ "query": "z:1.." }));
    assert_eq!((&all["total"], all.get("notes")), (&json!(27), None));
}

#[test]
fn its_mail_is_sound_and_tells_its_stories() {
    let source = |list| {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("demo/{list}.mbox"));
        Source::mbox(list, &fs::read(path).unwrap()[..]).unwrap()
    };
    let archive = TestArchive::new();
    let report = archive.writer().run(&["linux-fsdevel", "netdev", "stable"].map(source)).unwrap();
    assert_eq!((report.copies, report.messages, Vec::from_iter(report.defects)), (30, 27, vec![]));
    archive.check(&[
        (
            "changeid:20250113-extent-cache-*",
            "extent-cache-v1-0 extent-cache-v2-0 extent-cache-v3-0",
        ),
        ("dfn:Documentation/", "extent-cache-v3-0 extent-cache-v3-4"),
        ("dfb:WRITE_ONCE", "extent-cache-v2-2 extent-cache-v3-3"),
        ("is:reply reviewed-by:*", "review-v2-2.boris review-v3-0.chiara truncate-fix.ada"),
        ("is:bot larkfs_truncate", "kasan-truncate.fuzzbot"),
        (
            "fixes:917f9989ea4c closes:kasan-truncate.fuzzbot",
            "truncate-fix.devi truncate-fix.backport",
        ),
        ("patchid:fac930261b41", "truncate-fix.devi truncate-fix.backport"),
        ("ccfcb26f1ff1", "truncate-fix.applied truncate-fix.backport"),
        ("is:backport f:devi", "truncate-fix.backport"),
        ("l:netdev l:linux-fsdevel", "sendfile-stall.emeka sendfile-stall.ada"),
    ]);
}
