//! A value from mail stays a value.

use klmcp_testkit::{TestArchive, mail};
use serde_json::json;

use super::{results, search};
use crate::support::Serve;

#[test]
fn a_subject_full_of_syntax_finds_only_itself() {
    let subjects = [
        "one\" OR rt:all OR \"two",
        "three) OR (is:reply",
        "NOT four",
        "-five six\\",
        "${s.total} seven",
        "eigh*",
        "eight",
        "{nine} /ten/",
    ];
    let drafts =
        subjects.iter().enumerate().map(|(n, subject)| mail(&format!("m{n}")).subject(subject));
    let archive = TestArchive::of(&drafts.collect::<Vec<_>>());
    let mut client = archive.serve();
    for query in [
        "${item.subject}",
        "s:${item.subject}",
        "s:\"${item.subject}\"",
        "(s:(${item.subject}) OR s:absent)",
        "thread:{s:${item.subject}} d:${item.date}..",
        "NOT -${item.subject}",
    ] {
        let each = json!({ "tool": "lore_search", "for_each": "${s.hits}", "select": ["hits.subject"],
                           "args": { "query": format!("{query} rt:all") } });
        let results = results(&mut client, json!([search("", 20), each]));
        let mut found = Vec::new();
        for entry in &results[1..] {
            let hits = entry["result"]["hits"].as_array().unwrap_or_else(|| panic!("{entry}"));
            found.extend(hits.iter().map(|hit| hit["subject"].as_str().unwrap()));
        }
        found.sort();
        let mut expected = subjects;
        expected.sort();
        assert_eq!(found, expected, "{query}");
    }
}

#[test]
fn a_doubled_dollar_is_text() {
    let archive = TestArchive::of(&[mail("make").diff("Makefile", &["+\t${CC} -c"])]);
    let step = json!({ "tool": "lore_count", "args": { "query": "dfb:\"$${CC}\" rt:all" } });
    assert_eq!(results(&mut archive.serve(), json!([step]))[0]["result"]["total"], 1);
}
