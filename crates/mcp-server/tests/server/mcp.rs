//! What all tools share: the session, the tool list, arguments, errors and cursors.

use klmcp_testkit::{Client, TestArchive, hit_names, numbered};
use serde_json::{Value, json};

use crate::support::Binary;

const SEARCH: &str = "lore_search";

#[test]
fn every_tool_is_read_only_and_has_plain_schemas() {
    let archive = TestArchive::demo();
    let mut client = archive.serve();
    assert_eq!(client.0.greeting["serverInfo"]["name"], "kernel-lore-mcp");
    let listed = client.request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    assert!(tools.iter().any(|tool| tool["name"] == SEARCH));
    for tool in tools {
        assert_eq!(tool["annotations"]["readOnlyHint"], true);
        assert_eq!(tool["annotations"]["openWorldHint"], false);
        for schema in [&tool["inputSchema"], &tool["outputSchema"]] {
            assert_eq!(schema["type"], "object");
            for keyword in ["\"$ref\"", "\"anyOf\"", "\"oneOf\"", "\"null\""] {
                assert!(!schema.to_string().contains(keyword), "{keyword} in {schema}");
            }
        }
    }
}

#[test]
fn arguments_may_come_as_strings() {
    let archive = TestArchive::of(&numbered(0..3));
    let arguments = json!({ "query": "rt:all", "limit": "2", "sort": "Oldest", "threads": "false", "cursor": "null" });
    assert_eq!(hit_names([&archive.serve().call(SEARCH, &arguments)]), ["m000", "m001"]);
}

#[test]
fn a_failed_call_has_a_code_and_a_remedy_and_the_session_goes_on() {
    let archive = TestArchive::of(&numbered(0..1));
    let mut client = archive.serve();
    for (arguments, code, remedy) in [
        (json!({}), "bad_argument", "`query` is missing"),
        (json!({ "query": "a", "list": "dev" }), "bad_argument", "this tool takes query"),
        (json!({ "query": ["a"] }), "bad_argument", "a single value"),
        (json!({ "query": "a", "limit": 0 }), "bad_argument", "from 1 to 200"),
        (json!({ "query": "a", "sort": "best" }), "bad_argument", "newest"),
        (json!({ "query": "a from:ada" }), "query_parse", "column 3"),
        (json!({ "query": "/[ab]*a[ab]{40}c/" }), "regex_complexity", "column 2"),
        (json!({ "query": "a ".repeat(600) }), "too_large", "split it"),
    ] {
        let message = client.refusal(SEARCH, &arguments, code);
        assert!(message.contains(remedy), "{message}");
    }
    let unknown = client.request("tools/call", json!({ "name": "lore_nothing" }));
    assert_eq!(unknown["error"]["code"], -32602);
    assert_eq!(client.call(SEARCH, &json!({ "query": "rt:all" }))["total"], 1);
}

#[test]
fn a_server_starts_without_an_archive_and_follows_it_as_it_grows() {
    let archive = TestArchive::new();
    let mut client = archive.serve();
    let all = json!({ "query": "rt:all" });
    assert!(client.refusal(SEARCH, &all, "no_archive").contains("klmcp ingest"));
    assert!(!archive.dir.root().exists());
    for count in 1..3 {
        archive.add("dev", &numbered([count]));
        assert_eq!(client.call(SEARCH, &all)["total"], count);
    }
}

/// `arguments`, with the cursor that leads to their second page.
fn second_page(client: &mut Client, mut arguments: Value) -> Value {
    arguments["cursor"] = client.call(SEARCH, &arguments)["next_cursor"].take();
    arguments
}

#[test]
fn a_cursor_is_bound_to_its_bytes_and_its_arguments() {
    let archive = TestArchive::of(&numbered(0..4));
    let mut client = archive.serve();
    let good = second_page(&mut client, json!({ "query": "rt:all", "limit": 1 }));
    let with = |name: &str, value: Value| {
        let mut arguments = good.clone();
        arguments[name] = value;
        arguments
    };
    let cursor = good["cursor"].as_str().unwrap();
    for (at, letter) in cursor.char_indices() {
        let other = if letter == 'A' { 'B' } else { 'A' };
        for altered in
            [format!("{}{other}{}", &cursor[..at], &cursor[at + 1..]), cursor[..at].into()]
        {
            if !altered.is_empty() {
                client.refusal(SEARCH, &with("cursor", altered.into()), "bad_cursor");
            }
        }
    }
    for (name, value) in [("query", "rt:all common"), ("sort", "oldest"), ("threads", "true")] {
        client.refusal(SEARCH, &with(name, value.into()), "bad_cursor");
    }
    assert_eq!(hit_names([&client.call(SEARCH, &with("limit", 2.into()))]), ["m002", "m001"]);
}

#[test]
fn servers_share_cursors_only_if_they_share_a_key() {
    let archive = TestArchive::of(&numbered(0..2));
    let keyed = |key| Client::start(archive.command().env("KLMCP_CURSOR_KEY", key));
    let first = json!({ "query": "rt:all", "limit": 1 });
    let second = second_page(&mut keyed("one"), first.clone());
    assert_eq!(hit_names([&keyed("one").call(SEARCH, &second)]), ["m000"]);
    keyed("two").refusal(SEARCH, &second, "bad_cursor");
    archive.serve().refusal(SEARCH, &second_page(&mut archive.serve(), first), "bad_cursor");
}

#[test]
fn across_generations_a_date_cursor_goes_on_and_a_relevance_cursor_is_stale() {
    let relayed = numbered([1, 3, 5, 7]).into_iter().map(|mail| mail.relayed_by("dev"));
    let archive = TestArchive::of(&relayed.collect::<Vec<_>>());
    let mut client = archive.serve();
    let [by_date, by_score] = ["oldest", "relevance"].map(|sort| {
        second_page(&mut client, json!({ "query": "common rt:all", "limit": 2, "sort": sort }))
    });
    // New mail on both sides of the cursor, and better copies that renumber what is there.
    archive.add("other", &numbered([0, 3, 4, 5]));
    assert_eq!(hit_names(&client.pages(SEARCH, &by_date)), ["m004", "m005", "m007"]);
    assert!(client.refusal(SEARCH, &by_score, "bad_cursor").contains("archive has changed"));
    archive.writer().reindex().unwrap();
    assert_eq!(hit_names(&client.pages(SEARCH, &by_date)), ["m004", "m005", "m007"]);
}

#[test]
fn the_list_of_tools_stays_small_since_every_agent_reads_it() {
    let mut tools =
        TestArchive::demo().serve().request("tools/list", json!({}))["result"]["tools"].take();
    assert!(tools.to_string().len() <= 56_000, "{}", tools.to_string().len());
    tools.as_array_mut().unwrap().iter_mut().for_each(|tool| drop(tool["outputSchema"].take()));
    assert!(tools.to_string().len() <= 16_000, "{}", tools.to_string().len());
}
