//! `klmcp seen`.

use std::fs::{self, File};

use klmcp_testkit::crash::{report, trace};
use klmcp_testkit::{TestArchive, hit_names, run, time};
use serde_json::json;

use crate::support::Binary;

const UAF: &str = "BUG: KASAN: use-after-free";

#[test]
fn the_command_reads_a_file_its_arguments_or_standard_input() {
    let archive = TestArchive::of(&[report("a", UAF, "lark_put lark_close")]);
    let (text, path) =
        (trace(UAF, "lark_put lark_close"), archive.dir.root().with_file_name("log"));
    fs::write(&path, [b"\xfd\xfe noise\n", text.as_bytes()].concat()).unwrap();
    let from_file = archive.run(&["seen", path.to_str().unwrap()]);
    assert!(from_file.stdout.contains("close (1.00): use-after-free, shares lark_put, lark_close"));
    assert_eq!(archive.run(&["seen", &text]).stdout, from_file.stdout);
    assert_eq!(
        run(archive.command().arg("seen").stdin(File::open(&path).unwrap())).stdout,
        from_file.stdout
    );
    assert_eq!(
        archive.run(&["seen", &text, "--format=json"]).json(),
        archive.serve().call("lore_seen_before", &json!({ "text": text, "limit": 20 }))
    );

    let marked = format!("\u{feff}{text}");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        fs::write(&path, marked.encode_utf16().flat_map(order).collect::<Vec<u8>>()).unwrap();
        assert_eq!(archive.run(&["seen", path.to_str().unwrap()]).stdout, from_file.stdout);
    }

    let statuses =
        [&["WARNING", "in", "lark_put"][..], &["wren+0x1/0x2"], &["0x10 ..."], &["absent.log"]];
    assert_eq!(
        statuses.map(|words| archive.run(&[&["seen"], words].concat()).status),
        [0, 1, 2, 2]
    );
    assert_eq!(archive.run(&["seen", "插入集线器后内核崩溃"]).status, 1);
}

#[test]
fn limit_zero_prints_every_report_in_the_order_of_the_tools_pages() {
    let stack = "lark_put lark_evict lark_close";
    let one = |n: i64| report(&format!("r{n}"), UAF, stack).at(time("2025-01-01") + n);
    let (archive, text) =
        (TestArchive::of(&(0..70).map(one).collect::<Vec<_>>()), trace(UAF, stack));
    let whole = hit_names([&archive.run(&["seen", &text, "--limit=0", "--format=json"]).json()]);
    assert_eq!(whole.len(), 70);
    let pages = archive.serve().pages("lore_seen_before", &json!({ "text": text, "limit": 40 }));
    assert_eq!(hit_names(&pages), whole);
}

#[test]
fn notes_name_commands_and_not_tools() {
    let archive = TestArchive::of(&[report("a", UAF, "lark_put lark_close")]);
    let notes = archive.run(&["seen", "it is slow", "--query", "f:nobody"]).stderr;
    assert!(notes.contains("`klmcp search`") && !notes.contains("lore_"), "{notes}");
    let notes = archive.run(&["search", "my disk is very slow"]).stderr;
    assert!(notes.contains("`klmcp seen`") && !notes.contains("://"), "{notes}");
}
