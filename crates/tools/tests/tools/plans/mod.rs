//! `lore_plan`, against the single calls that it stands for.

mod refusals;
mod running;
mod values;

use serde_json::{Value, json};

use crate::support::Client;

const PLAN: &str = "lore_plan";

/// A step `s` that searches all years, oldest first.
fn search(query: &str, limit: usize) -> Value {
    let args = json!({ "query": format!("{query} rt:all"), "limit": limit, "sort": "oldest" });
    json!({ "id": "s", "tool": "lore_search", "args": args })
}

/// The results of all pages.
#[track_caller]
fn results(client: &mut Client, steps: Value) -> Vec<Value> {
    let pages = client.pages(PLAN, &json!({ "steps": steps }));
    pages.iter().flat_map(|page| page["results"].as_array().unwrap().clone()).collect()
}

/// As in `s:ok t:failed`.
fn statuses(results: &[Value]) -> String {
    let status = |one: &Value| format!("{}:{}", one["step"], one["status"]).replace('"', "");
    results.iter().map(status).collect::<Vec<_>>().join(" ")
}
