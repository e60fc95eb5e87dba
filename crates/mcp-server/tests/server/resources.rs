//! Resources and prompts.

use klmcp_query_router::PREFIXES;
use klmcp_testkit::{Client, TestArchive, mail, numbered};
use serde_json::{Value, json};

use crate::support::Binary;

#[track_caller]
fn read(client: &mut Client, uri: &str) -> String {
    let response = client.request("resources/read", json!({ "uri": uri }));
    let contents = &response["result"]["contents"][0];
    assert_eq!(contents["uri"], uri, "{response}");
    contents["text"].as_str().unwrap().to_owned()
}

#[test]
fn coverage_names_the_blind_spots_and_follows_the_archive() {
    let archive = TestArchive::new();
    let mut client = archive.serve();
    let before = read(&mut client, "blind-spots://coverage");
    assert!(before.contains("security@kernel.org") && before.contains("klmcp ingest"), "{before}");
    archive.add("dev", &numbered([0, 1, 1440]));
    for uri in ["blind-spots://coverage", "blind_spots://coverage"] {
        let after = read(&mut client, uri);
        assert!(after.contains("embargo") && after.contains("dev 3 2025-03-01..2025-03-02"));
    }
    assert!(!client.request("resources/list", json!({})).to_string().contains("blind_spots"));
}

#[test]
fn the_syntax_page_has_every_prefix_and_examples_that_parse() {
    let archive = TestArchive::demo();
    let mut client = archive.serve();
    let page = read(&mut client, "lore://query-syntax");
    assert!(PREFIXES.iter().all(|prefix| page.contains(prefix.example)));
    let examples: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("    ")).collect();
    assert_eq!(examples.len(), 3);
    for query in examples {
        client.call("lore_search", &json!({ "query": query }));
    }
}

#[test]
fn odd_ids_work_literally_and_percent_encoded() {
    let patch = mail("a/b+c%41=d$e").subject("[PATCH] fix it").text("why").diff("a.c", &["+new"]);
    let archive = TestArchive::of(&[patch]);
    let mut client = archive.serve();
    for id in ["a/b+c%41=d$e@example.org", "a%2Fb%2Bc%2541%3Dd%24e%40example.org"] {
        for (template, part) in [("message", "why"), ("thread", "why"), ("patch", "+new")] {
            let text = read(&mut client, &format!("lore://{template}/{id}"));
            assert!(text.contains(part), "{text}");
        }
    }
}

#[test]
fn a_long_resource_is_cut_and_names_the_call_that_goes_on() {
    let lines: Vec<_> = (0..9000).map(|number| format!("line {number} of a log")).collect();
    let archive = TestArchive::of(&[mail("long").text(lines.join("\n"))]);
    let mut client = archive.serve();
    let text = read(&mut client, "lore://message/long%40example.org");
    assert!(text.len() < 30_000 && text.contains("line 0 of"));
    let call = text.lines().last().unwrap().strip_prefix("next: lore_message ").unwrap();
    let arguments: Value = serde_json::from_str(call.split(' ').next().unwrap()).unwrap();
    let second = client.text("lore_message", &arguments);
    assert!(second.contains(" of a log") && !second.contains("line 0 of"));
}

#[test]
fn an_unknown_resource_is_not_found() {
    let archive = TestArchive::demo();
    let mut client = archive.serve();
    for uri in ["lore://thread/no@example.org", "lore://message/", "lore://x/y", "x", ""] {
        let error = client.request("resources/read", json!({ "uri": uri }))["error"].take();
        assert_eq!((&error["code"], &error["data"]["uri"]), (&json!(-32002), &json!(uri)));
    }
}

#[test]
fn a_prompt_needs_its_argument_and_bounds_it() {
    let archive = TestArchive::demo();
    let mut client = archive.serve();
    let mut get = |name: &str, arguments: Value| {
        client.request("prompts/get", json!({ "name": name, "arguments": arguments }))
    };
    let trace = format!("BUG: first\x1b{}last", "\n frame".repeat(100_000));
    let response = get("already_reported", json!({ "problem": trace }));
    let text = response["result"]["messages"][0]["content"]["text"].as_str().unwrap();
    assert!(text.len() < 20_000 && text.contains("BUG: first\\u001b") && text.ends_with("last"));
    for (name, file) in
        [("find_reviewers", json!(" ")), ("find_reviewers", json!([])), ("x", json!("a"))]
    {
        assert_eq!(get(name, json!({ "file": file }))["error"]["code"], -32602);
    }
}
