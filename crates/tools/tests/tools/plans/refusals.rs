//! What is wrong with a plan is named before any of it runs.

use serde_json::{Value, json};

use super::{PLAN, search};
use crate::support::demo;

#[test]
fn each_fault_is_named_with_its_step() {
    let mut client = demo();
    let show = |id: &str| json!({ "tool": "lore_message", "args": { "message_id": id } });
    let with = |name: &str, value: Value| {
        let mut step = show("x");
        step[name] = value;
        step
    };
    let count = |query: &str| json!({ "tool": "lore_count", "args": { "query": query } });
    for (second, code, cause) in [
        (json!(7), "bad_argument", "step 2: a step is an object"),
        (with("tool", json!("grep")), "bad_argument", "one of lore_search, lore_message"),
        (with("tool", json!(PLAN)), "bad_argument", "cannot hold a plan"),
        (with("foreach", json!("s.hits")), "bad_argument", "`foreach` does not belong"),
        (with("id", json!("s")), "bad_argument", "two steps have the id `s`"),
        (with("id", json!("item")), "bad_argument", "not `item`"),
        (with("on_error", json!("retry")), "bad_argument", "stop or continue"),
        (with("args", json!({})), "bad_argument", "`message_id` is missing"),
        (with("args", json!({ "id": "${s.total}" })), "bad_argument", "no argument `id`"),
        (with("args", json!({ "message_id": "x", "view": "y" })), "bad_argument", "is one of"),
        (with("select", json!(["title"])), "bad_argument", "no field `title`; use one of"),
        (with("for_each", json!("${s.total}")), "bad_argument", "needs a list"),
        (with("for_each", json!(vec!["x"; 100])), "too_large", "101 calls, and 100 are allowed"),
        (show("${t.total}"), "bad_argument", "names no step's id"),
        (
            json!({ "tool": "lore_count", "for_each": ["l:dev"], "args": { "query": "${item}" } }),
            "bad_argument",
            "a step of its own",
        ),
        (show("${item.cite_key}"), "bad_argument", "a step with for_each"),
        (show("${s.hits[0].id}"), "bad_argument", "no field `id`; use one of message_id"),
        (show("${s.total[0]}"), "bad_argument", "follows no list"),
        (show("${s.total.x}"), "bad_argument", "has no fields"),
        (show("${s.hits[0]}"), "bad_argument", "is an object"),
        (show("${s.hits.cite_key}"), "bad_argument", "is a list; take one item"),
        (show("${s.total"), "bad_argument", "never closed"),
        (
            show("${step2.subject}"),
            "bad_argument",
            "cycle of references keeps these steps from running: step2",
        ),
        (show(&"${s.total}".repeat(17)), "too_large", "more than 16 references"),
        (show(&"x".repeat(1 << 20)), "too_large", "longer than"),
        (count("(${s.total}"), "query_parse", "step 2: column 1"),
        (count(r"/^\+${s.total}/"), "query_parse", "a regex cannot take a value"),
    ] {
        let message = client.refusal(PLAN, &json!({ "steps": [search("", 1), second] }), code);
        assert!(message.contains(cause), "{message}");
    }
    for (steps, code, cause) in [
        (json!(null), "bad_argument", "`steps` is missing"),
        (json!([]), "bad_argument", "one or more steps"),
        (json!("[{"), "bad_argument", "is no JSON"),
        (json!(vec![show("x"); 17]), "too_large", "17 steps, and 16 are allowed"),
    ] {
        let message = client.refusal(PLAN, &json!({ "steps": steps }), code);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_example_in_the_description_runs() {
    let mut client = demo();
    let description = klmcp_tools::tool_named(PLAN).unwrap().description();
    let example = description.lines().nth(1).unwrap();
    let reply = client.call(PLAN, &json!({ "steps": example.replace("s:leak", "s:larkfs") }));
    assert_eq!((&reply["stopped"], &reply["calls"]), (&json!(false), &json!(7)), "{reply}");
}
