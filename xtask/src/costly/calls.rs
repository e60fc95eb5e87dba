//! The calls that are made on each shape: every tool, the resources, and public-inbox's routes.

use serde_json::{Value, json};

use super::shapes::{COMMIT, TRACE};

pub(super) struct Call {
    pub(super) name: &'static str,
    /// The whole HTTP request.
    pub(super) request: String,
    /// For a download, the deadline applies only to the first byte.
    pub(super) is_download: bool,
}

pub(super) fn all() -> Vec<Call> {
    let (first, last) = ("first@example.org", "last@example.org");
    let about = |id: &str| json!({ "message_id": id });
    let search = |name, query: &str| {
        tool(name, "lore_search", json!({ "query": format!("({query}) rt:all") }))
    };
    let count = |name, query: &str, by: &str| {
        tool(name, "lore_count", json!({ "query": format!("{query} rt:all"), "by": by }))
    };
    let any_of =
        |term: &dyn Fn(usize) -> String| (0..500).map(term).collect::<Vec<_>>().join(" OR ");
    let diff =
        "--- a/fs/lark/f1.c\n+++ b/fs/lark/f1.c\n@@ -1,0 +1,1 @@\n+\tlark_shared_step(inode);\n";
    let steps = json!([
        { "tool": "lore_series_versions", "args": about(last), "on_error": "continue" },
        { "tool": "lore_patch_status", "args": about(first), "on_error": "continue" },
        { "tool": "lore_thread", "args": about(first), "on_error": "continue" },
    ]);
    vec![
        search("search", "lark"),
        search("search by state", "state:rejected"),
        search("search by commit", &format!("applied:{COMMIT}")),
        search("search of prefixes", &any_of(&|_| "a*".to_owned())),
        search("search of phrases", &any_of(&|n| format!("\"lark probe {}*\"", ["a", "f"][n % 2]))),
        search("search of globs", &any_of(&|n| format!("dfn:*{n}*x"))),
        search("search of a long phrase", &format!("b:\"{}lark\"", "again ".repeat(500))),
        search("search of a regex", r"/.*a.{0,40}[0-9]{2}Z/"),
        tool("search by series", "lore_search", json!({ "query": "rt:all", "group": "series" })),
        count("count by sender", "", "sender"),
        count("count by file", "", "file"),
        count("count of a state", "state:unanswered", "thread"),
        tool("message", "lore_message", about(last)),
        tool("outline", "lore_thread", about(first)),
        tool("patch", "lore_patch", about(last)),
        tool("series", "lore_series_versions", about(last)),
        tool("patch diff", "lore_patch_diff", json!({ "old": first, "new": last, "series": true })),
        tool("activity", "lore_activity", json!({ "file": "fs/lark", "since": "all" })),
        tool("reviewers", "lore_activity", json!({ "diff": diff, "since": "all" })),
        tool("review", "lore_review", about(last)),
        tool("bug", "lore_bug", json!({ "id": "first@example.org" })),
        tool("hunk", "lore_count", json!({ "query": "rt:all hunk:{dfb:lark -dfa:step}" })),
        tool("queue", "lore_queue", json!({ "file": "fs/lark", "since": "all" })),
        tool("status of the first", "lore_patch_status", about(first)),
        tool("status of the last", "lore_patch_status", about(last)),
        tool("seen crash", "lore_seen_before", json!({ "text": TRACE })),
        tool("seen diff", "lore_seen_before", json!({ "text": diff })),
        tool("seen words", "lore_seen_before", json!({ "text": "the lark patch fixes a leak" })),
        tool("seen like the last", "lore_seen_before", about(last)),
        tool("plan", "lore_plan", json!({ "steps": steps })),
        rpc(
            "thread resource",
            "resources/read",
            json!({ "uri": format!("lore://thread/{first}") }),
        ),
        download("inbox raw", &format!("GET /all/{last}/raw")),
        download("inbox thread", &format!("GET /all/{first}/t.mbox.gz")),
        download("inbox search", "POST /all/?x=m&q=state:rejected"),
    ]
}

fn tool(name: &'static str, tool: &str, arguments: Value) -> Call {
    rpc(name, "tools/call", json!({ "name": tool, "arguments": arguments }))
}

fn rpc(name: &'static str, method: &str, params: Value) -> Call {
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    Call { name, request: request("POST /mcp", &body.to_string()), is_download: false }
}

fn download(name: &'static str, route: &str) -> Call {
    Call { name, request: request(route, ""), is_download: true }
}

fn request(route: &str, body: &str) -> String {
    format!(
        "{route} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: application/json\r\n\
         Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}
