//! Requests and replies as Rust types, beside the same calls as JSON.

use klmcp_testkit::{TestArchive, hit_names, numbered};
use klmcp_tools::{
    ErrorCode, Service, Tool, activity, all_tools, count, message, patch, patch_diff, plan, queue,
    review, search, seen_before, series, status, thread,
};
use serde_json::{Value, json};

use crate::support::Serve;

const PATCH: &str = "truncate-fix.devi@example.org";

const COVER: &str = "extent-cache-v3-0@example.org";

/// Checks that both ways to ask give one reply, and returns the tool's name.
#[track_caller]
fn compare<T: Tool>(service: &Service, request: T, arguments: Value) -> &'static str {
    let (typed, by_name) =
        (service.run(&request).unwrap(), service.call(T::NAME, &arguments).unwrap());
    assert_eq!(typed.text(), by_name.text(), "{}", T::NAME);
    assert_eq!(serde_json::to_value(&typed).unwrap(), by_name.into_structured(), "{}", T::NAME);
    T::NAME
}

#[test]
fn a_typed_request_gets_the_reply_of_its_json_from_every_tool() {
    let archive = TestArchive::demo();
    let service = &archive.service();
    let mut about_a_file = activity::Request::default();
    about_a_file.file = Some("fs/larkfs/".to_owned());
    let mut waiting = queue::Request::default();
    waiting.file.clone_from(&about_a_file.file);
    let crash = "KASAN: use-after-free in larkfs_truncate";
    let steps = json!([{ "tool": "lore_count", "args": { "query": "is:patch" } }]);
    let compared = [
        compare(service, search::Request::new("is:patch"), json!({ "query": "is:patch" })),
        compare(service, message::Request::new(PATCH), json!({ "message_id": PATCH })),
        compare(service, thread::Request::new(COVER), json!({ "message_id": COVER })),
        compare(service, patch::Request::new(PATCH), json!({ "message_id": PATCH })),
        compare(service, series::Request::new(COVER), json!({ "message_id": COVER })),
        compare(service, patch_diff::Request::new(COVER), json!({ "new": COVER })),
        compare(service, review::Request::of_message(COVER), json!({ "message_id": COVER })),
        compare(service, waiting, json!({ "file": "fs/larkfs/" })),
        compare(service, about_a_file, json!({ "file": "fs/larkfs/" })),
        compare(service, status::Request::of_message(PATCH), json!({ "message_id": PATCH })),
        compare(service, klmcp_tools::bug::Request::new(PATCH), json!({ "id": PATCH })),
        compare(service, seen_before::Request::new(crash), json!({ "text": crash })),
        compare(service, count::Request::new("is:patch"), json!({ "query": "is:patch" })),
        compare(service, plan::Request::new(steps.to_string()), json!({ "steps": steps })),
    ];
    assert_eq!(all_tools().map(|tool| tool.name()).collect::<Vec<_>>(), compared);
}

#[test]
fn a_request_is_paged_by_its_cursor_which_also_works_as_json() {
    let archive = TestArchive::of(&numbered(0..5));
    let service = archive.service();
    let mut request = search::Request::new("rt:all");
    request.limit = 2;
    let mut pages = Vec::new();
    while pages.is_empty() || request.cursor.is_some() {
        let arguments = json!({ "query": "rt:all", "limit": 2, "cursor": request.cursor });
        let reply = service.run(&request).unwrap();
        let page = serde_json::to_value(&reply).unwrap();
        assert_eq!(page, service.call("lore_search", &arguments).unwrap().into_structured());
        pages.push(hit_names([&page]).join(" "));
        request.cursor = reply.common.next_cursor;
    }
    assert_eq!(pages, ["m004 m003", "m002 m001", "m000"]);
}

#[test]
fn every_tool_has_an_optional_cursor() {
    for tool in all_tools() {
        let schema = Value::from(tool.input_schema());
        assert_eq!(schema["properties"]["cursor"]["type"], "string", "{}", tool.name());
        assert!(!schema["required"].to_string().contains("cursor"), "{}", tool.name());
    }
}

#[test]
fn strings_do_for_numbers_flags_and_null() {
    let arguments = json!({ "query": "a", "limit": "10", "threads": "true", "cursor": "null" });
    let request = search::Request::from_json(&arguments).unwrap();
    assert_eq!((request.limit, request.threads, request.cursor), (10, true, None));
    for (name, value) in [("limit", "ten"), ("threads", "perhaps")] {
        let refusal = search::Request::from_json(&json!({ "query": "a", name: value }));
        assert_eq!(refusal.err().map(|error| error.code), Some(ErrorCode::BadArgument), "{name}");
    }
}

#[test]
fn a_typed_request_is_held_to_the_limits_of_its_schema() {
    let archive = TestArchive::of(&numbered(0..1));
    let mut request = search::Request::new("rt:all");
    request.limit = 0;
    let error = archive.service().run(&request).err().unwrap();
    assert!(
        error.code == ErrorCode::BadArgument && error.message.contains("from 1 to 200"),
        "{error}"
    );
}
