//! Order, selection, failures, bounds and pages.

use klmcp_query_router::Budget;
use klmcp_testkit::{TestArchive, mail, numbered};
use serde_json::{Value, json};

use super::{PLAN, results, search, statuses};
use crate::support::{Serve, demo};

fn each_message() -> Value {
    json!({ "id": "m", "tool": "lore_message", "for_each": "${s.hits}", "args": { "message_id": "${item.message_id}" } })
}

#[test]
fn results_are_those_of_the_single_calls() {
    let mut client = demo();
    let found = client.call("lore_search", &search("is:patch", 3)["args"]);
    // A step may come before the one that it refers to.
    let results = results(&mut client, json!([each_message(), search("is:patch", 3)]));
    assert_eq!(statuses(&results), "s:ok m:ok m:ok m:ok");
    assert_eq!(results[0].get("result"), None);
    assert_eq!(results[0]["caveats"], json!({ "next_cursor": found["next_cursor"] }));
    for (hit, entry) in found["hits"].as_array().unwrap().iter().zip(&results[1..]) {
        let mut single = client.call("lore_message", &entry["args"]);
        single.as_object_mut().unwrap().shift_remove("complete");
        assert_eq!((&entry["args"]["message_id"], &entry["result"]), (&hit["message_id"], &single));
    }
}

#[test]
fn only_what_is_selected_comes_back_and_equal_calls_are_made_once() {
    let archive = TestArchive::of(&numbered(0..4));
    let mut client = archive.serve();
    let mut first = search("", 3);
    first["select"] = json!(["total", "hits[-1].message_id", "hits[*].snippet.length"]);
    let steps = json!([
        first,
        { "id": "c", "tool": "lore_count", "for_each": "s.hits.from_addr", "select": "total",
          "arguments": r#"{"query": "f:${item} rt:all"}"#, "on_error": null },
        { "tool": "lore_count", "args": { "query": "z:..${c[0].total}k rt:all" }, "select": ["total"] },
    ]);
    let reply = client.call(PLAN, &json!({ "steps": steps }));
    let short = json!({ "snippet": { "length": 6 } });
    let last = json!({ "message_id": "m002@example.org", "snippet": { "length": 6 } });
    assert_eq!(reply["results"][0]["result"], json!({ "hits": [short, short, last], "total": 4 }));
    let results = reply["results"].as_array().unwrap();
    assert_eq!(statuses(results), "s:ok c:ok c:ok c:ok step3:ok");
    assert!(results[1..].iter().all(|entry| entry["result"] == json!({ "total": 4 })), "{reply}");
    assert_eq!(reply["calls"], 3);
    assert!(reply["notes"][0].as_str().unwrap().ends_with("which have more: s"));

    let text = client.text(PLAN, &json!({ "steps": steps.to_string() }));
    assert!(
        text.contains("== c: ok\n| for query: f:\"ada@example.org\" rt:all\n| total: 4\n"),
        "{text}"
    );
}

#[test]
fn a_failure_stops_the_plan_unless_it_may_go_on() {
    let archive = TestArchive::of(&numbered(0..2));
    let mut client = archive.serve();
    let mut steps = json!([
        { "id": "m", "tool": "lore_message", "args": { "message_id": "${item}@example.org" },
          "for_each": ["m000", "absent", "m001"] },
        search("absent", 1),
        { "id": "c", "tool": "lore_count", "args": { "query": "mid:${m.message_id}" } },
        { "id": "none", "tool": "lore_thread", "for_each": "${s.hits}", "args": { "message_id": "${item.cite_key}" } },
        { "id": "first", "tool": "lore_message", "args": { "message_id": "${s.hits[0].cite_key}" }, "on_error": "continue" },
        { "id": "after", "tool": "lore_count", "args": { "query": "s:${first.subject}" } },
    ]);
    let start = "m:ok m:failed m:ok s:ok";
    let stopped = results(&mut client, steps.clone());
    assert_eq!(
        statuses(&stopped),
        format!("{start} c:skipped none:skipped first:skipped after:skipped")
    );
    assert!(stopped[1]["error"].as_str().unwrap().starts_with("not_found: "));

    steps[0]["on_error"] = "continue".into();
    let went_on = results(&mut client, steps);
    assert_eq!(statuses(&went_on), format!("{start} c:ok none:skipped first:failed after:skipped"));
    assert_eq!(went_on[4]["result"]["total"], 2);
    let errors = went_on[5..].iter().map(|entry| entry["error"].clone()).collect::<Vec<_>>();
    let lacking = "not_found: `${s.hits[0].cite_key}` has no value in that result";
    assert_eq!(errors, ["its list is empty", lacking, "`first` has no result"]);
}

#[test]
fn a_for_each_past_the_bound_makes_no_call() {
    let senders = (0..100).map(|n| mail(&format!("m{n}")).from(&format!("p{n}@example.org")));
    let archive = TestArchive::of(&senders.collect::<Vec<_>>());
    let mut client = archive.serve();
    let mut plan = |limit: usize| {
        client.call(PLAN, &json!({ "steps": [
            { "id": "s", "tool": "lore_count", "args": { "query": "rt:all", "by": "sender", "limit": limit } },
            { "tool": "lore_count", "for_each": "${s.groups}", "args": { "query": "f:${item.key} rt:all" } },
        ] }))
    };
    assert_eq!(plan(99)["calls"], 100);
    let reply = plan(100);
    assert_eq!((&reply["calls"], &reply["stopped"]), (&json!(1), &json!(true)));
    let error = reply["results"][1]["error"].as_str().unwrap();
    assert!(error.starts_with("too_large: its list has 100 items, and 99 of"), "{error}");
}

#[test]
fn pages_give_each_result_once_and_do_not_repeat_its_call() {
    let long = numbered(1..7).into_iter().zip([1, 9, 9, 40, 9, 9]);
    let long =
        long.map(|(draft, size)| draft.text("a line of ten words, or nearly\n".repeat(size * 32)));
    let archive = TestArchive::of(&long.collect::<Vec<_>>());
    let mut client = archive.serve();
    let mut arguments = json!({ "steps": [search("", 9), each_message()] });
    let pages = client.pages(PLAN, &arguments);
    let entries =
        pages.iter().flat_map(|page| page["results"].as_array().unwrap()).collect::<Vec<_>>();
    let ids =
        entries[1..].iter().map(|entry| &entry["result"]["message_id"].as_str().unwrap()[..4]);
    assert_eq!(ids.collect::<Vec<_>>(), ["m001", "m002", "m003", "m004", "m005", "m006"]);
    assert_eq!(pages.iter().map(|page| page["calls"].clone()).collect::<Vec<_>>(), [7, 4, 3]);

    // The rest of a long result is for its own tool to give.
    let rest =
        json!({ "message_id": "m004@example.org", "cursor": entries[4]["caveats"]["next_cursor"] });
    let texts = [entries[4]["result"].clone(), client.call("lore_message", &rest)];
    let lines = texts.map(|page| page["text"].as_str().unwrap().matches("nearly").count());
    assert_eq!(lines[0] + lines[1], 40 * 32);

    arguments["cursor"] = pages[0]["next_cursor"].clone();
    archive.add("dev", &numbered([0]));
    assert!(client.refusal(PLAN, &arguments, "bad_cursor").contains("new mail"));
}

#[test]
fn a_plan_that_runs_out_of_budget_gets_further_with_each_page() {
    const MAX_CALLS: usize = 100;
    let archive = TestArchive::fixture("format-1");
    let service = archive.service();
    let limits: Vec<String> = (1..=MAX_CALLS).map(|limit| limit.to_string()).collect();
    let mut arguments = json!({ "steps": [{
        "tool": "lore_search", "for_each": limits, "select": ["total"],
        "args": { "query": "rt:all", "limit": "${item}" },
    }] });
    let (mut given, mut calls, mut pages) = (Vec::<Value>::new(), 0, 0);
    while pages == 0 || !arguments["cursor"].is_null() {
        let page =
            service.call_within(PLAN, &arguments, &Budget::messages(1)).unwrap().into_structured();
        let results = page["results"].as_array().into_iter().flatten();
        given.extend(results.map(|one| one["args"]["limit"].clone()));
        (calls, pages) = (calls + page["calls"].as_u64().unwrap_or(0), pages + 1);
        assert_eq!(page["complete"], given.len() == MAX_CALLS);
        arguments["cursor"] = page["next_cursor"].clone();
    }
    assert_eq!((json!(given), calls), (json!(limits), MAX_CALLS as u64));
    assert!(pages > 1);
}
