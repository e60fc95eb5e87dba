//! `klmcp plan`.

use klmcp_testkit::{TestArchive, numbered, run};
use serde_json::{Value, json};

use crate::support::Binary;

/// A step `s` that searches all years, oldest first.
fn search(query: &str, limit: usize) -> Value {
    let args = json!({ "query": format!("{query} rt:all"), "limit": limit, "sort": "oldest" });
    json!({ "id": "s", "tool": "lore_search", "args": args })
}

fn each_message() -> Value {
    json!({ "id": "m", "tool": "lore_message", "for_each": "${s.hits}", "args": { "message_id": "${item.message_id}" } })
}

#[test]
fn the_command_reads_a_file_or_standard_input() {
    let archive = TestArchive::of(&numbered(0..2));
    let path = archive.mirror.with_file_name("plan.json");
    let steps = json!([search("", 9), each_message()]);
    let pretty = serde_json::to_string_pretty(&steps).unwrap().replace('\n', "\r\n");
    for text in [format!("\u{feff}{pretty}"), json!({ "steps": steps }).to_string()] {
        std::fs::write(&path, text).unwrap();
        let named = archive.run(&["plan", path.to_str().unwrap(), "--format", "json"]);
        assert_eq!((named.status, &named.json()["calls"]), (0, &json!(3)));
        let piped = run(archive.command().arg("plan").stdin(std::fs::File::open(&path).unwrap()));
        assert_eq!(piped.stdout.matches("| common").count(), 2, "{piped:?}");
    }
    std::fs::write(&path, r#"[{"tool": "lore_message", "args": {"message_id": "absent"}}]"#)
        .unwrap();
    let failed = archive.run(&["plan", path.to_str().unwrap()]);
    assert!(failed.status == 2 && failed.stdout.starts_with("== step1: failed"), "{failed:?}");
}
