//! A value from mail stays a value.

use klmcp_query_router::QueryTemplate;
use serde_json::json;

use super::{results, search};
use crate::support::{TestArchive, mail, names};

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
fn wildcards_count_in_the_template_and_not_in_the_value() {
    let archive = TestArchive::of(&[
        mail("star").diff("fs/*.c", &["+(char *)p \"q\""]),
        mail("plain").diff("fs/a.c", &["+(char)p"]).subject("refcount"),
    ]);
    let fill = |template: &str, values: &[&str]| {
        let template = QueryTemplate::new(&template.split('?').collect::<Vec<_>>()).unwrap();
        template.fill(&[values.iter().map(|value| value.to_string()).collect()])
    };
    for (template, values, expected) in [
        ("dfn:?", &["fs/*.c"][..], &["star"][..]),
        ("dfn:(?)", &["fs/{a,b}.c"], &[]),
        ("dfn:?/a.*", &["fs"], &["plain"]),
        ("dfb:?", &["*)p \"q\""], &["star"]),
        ("dfb:?", &["char)p", "absent"], &["plain"]),
        ("dfb:(?)", &["char)p"], &["plain"]),
        ("s:?*", &["ref"], &["plain"]),
        ("s:?", &["ref*"], &[]),
    ] {
        let query = fill(template, values).unwrap();
        assert_eq!(names(&archive.search(&query).unwrap().hits), expected, "{query}");
    }
    for (template, value) in [("/fs ?", "a/ OR b"), ("'tis ?", "a' OR b"), ("thread:?", "{rt:all}")]
    {
        let error = fill(template, &[value]).unwrap_err().to_string();
        assert!(error.contains("would be read as syntax"), "{template}: {error}");
    }
}

#[test]
fn a_doubled_dollar_is_text() {
    let archive = TestArchive::of(&[mail("make").diff("Makefile", &["+\t${CC} -c"])]);
    let step = json!({ "tool": "lore_count", "args": { "query": "dfb:\"$${CC}\" rt:all" } });
    assert_eq!(results(&mut archive.serve(), json!([step]))[0]["result"]["total"], 1);
}
