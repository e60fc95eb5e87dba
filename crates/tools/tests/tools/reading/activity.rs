//! `lore_activity`.

use std::fs;

use klmcp_testkit::series::{BO, CY, assert_says, day, items, listed, name, patch, reply, series};
use klmcp_testkit::{FIXTURES, TestArchive, mail};
use serde_json::{Value, json};

use crate::support::Serve;

const ACTIVITY: &str = "lore_activity";

/// The series `a` and its revision `b`, Bo's patch `c`, and a backport.
fn archive() -> TestArchive {
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.extend(series("b", "PATCH v2", 40, "cache", "one two'"));
    mails.extend([
        reply("review", CY, &["b-0"], &format!("Reviewed-by: {CY}")),
        patch("stable", "PATCH 6.1.y", 50, "one").from(CY),
    ]);
    let archive = TestArchive::of(&mails);
    let theirs = mail("c").at(day(20)).from(BO).subject("[PATCH] lark: mend");
    archive.add("net", &[theirs.diff("fs/lark/one.c", &[" int lark_open(void)", "+mend();"])]);
    archive
}

/// Each series as `latest: its patches that are concerned`.
fn topics(pages: &[Value]) -> Vec<String> {
    let line = |entry: &Value| {
        format!(
            "{}: {}",
            name(entry),
            items(&entry["patches"]).map(name).collect::<Vec<_>>().join(" ")
        )
    };
    listed(pages, "series").into_iter().map(line).collect()
}

#[test]
fn each_series_is_listed_once_with_the_patches_asked_about() {
    let archive = archive();
    let mut client = archive.serve();
    for (mut arguments, expected) in [
        (json!({ "file": "fs/lark/one.c" }), &["b-0: b-1", "c: c"][..]),
        (json!({ "file": "fs/lark/" }), &["b-0: b-1 b-2", "c: c"]),
        (json!({ "file": "fs/*/t*.c" }), &["b-0: b-2"]),
        (json!({ "file": "one.c", "list": "net" }), &["c: c"]),
        (json!({ "file": "one.c", "since": "2025-02-01" }), &["b-0: b-1"]),
        (json!({ "file": "one.c", "since": "..2025-01-31" }), &["c: c", "b-0: a-1"]),
        (json!({ "function": "lark_open()" }), &["c: c"]),
        (json!({ "function": "probe", "person": "Ada Voss" }), &["b-0: b-1 b-2"]),
        (json!({ "person": "bo@example.org" }), &["c: c"]),
    ] {
        arguments.as_object_mut().unwrap().entry("since").or_insert("all".into());
        for limit in [1, 20] {
            arguments["limit"] = limit.into();
            assert_eq!(topics(&client.pages(ACTIVITY, &arguments)), expected, "{arguments}");
        }
    }
}

#[test]
fn a_trailer_is_found_below_any_depth_of_discussion() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.extend([
        reply("why", CY, &["a-0", "a-2"], "Why?"),
        reply("so", BO, &["why"], "That is why."),
        reply("aside", BO, &["so", "absent"], "Agreed."),
        reply("fine", CY, &["absent"], &format!("Debugged-by: {CY}")).subject("Re: lark: two"),
    ]);
    let archive = TestArchive::of(&mails);
    let found = archive.serve().call(ACTIVITY, &json!({ "file": "fs/lark", "since": "all" }));
    let given =
        items(&found["series"][0]["patches"]).map(|patch| &patch["review_trailers"][0]["trailer"]);
    assert_eq!(given.collect::<Vec<_>>(), [&Value::Null, &json!(format!("Debugged-by: {CY}"))]);
}

#[test]
fn without_maintainers_people_are_counted_and_the_lack_is_named() {
    let reply = archive().serve().call(ACTIVITY, &json!({ "file": "fs/lark", "since": "all" }));
    let people = json!([
        { "name": "Cy Okon", "address": "cy@example.org", "patches": 0, "replies": 1,
          "trailers": { "reviewed-by": 2 }, "last_active": "2025-04-11" },
        { "name": "Ada Voss", "address": "ada@example.org", "patches": 2, "last_active": "2025-02-10" },
        { "name": "Bo Lind", "address": "bo@example.org", "patches": 1, "last_active": "2025-01-21" },
    ]);
    assert_eq!(reply["people"], people);
    assert_says(&reply["notes"], &["--maintainers PATH", "left out: 1"]);
}

#[test]
fn a_review_counts_from_below_mere_talk_and_from_a_cover_in_another_thread() {
    let loose = series("b", "PATCH", 50, "other", "three four").into_iter();
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.extend(loose.map(|it| it.without("In-Reply-To").without("References")));
    mails.extend([
        reply("talk", BO, &["a-1"], "Why?"),
        reply("more", BO, &["talk"], "I see."),
        reply("deep", CY, &["more"], &format!("Acked-by: {CY}")),
        reply("aside", CY, &["a-0", "a-2"], &format!("Tested-by: {CY}")),
        reply("apart", CY, &["b-0"], &format!("Reviewed-by: {CY}")),
    ]);
    let archive = TestArchive::of(&mails);
    let reply = archive.serve().call(ACTIVITY, &json!({ "file": "{one,four}.c", "since": "all" }));
    let cy = items(&reply["people"]).find(|one| one["name"] == "Cy Okon").unwrap();
    assert_eq!(cy["trailers"], json!({ "acked-by": 1, "reviewed-by": 1 }));
}

#[test]
fn files_that_no_section_covers_are_said_to_give_no_roles() {
    let maintainers = fs::read_to_string(format!("{FIXTURES}/MAINTAINERS")).unwrap();
    let archive = TestArchive::of(&[mail("a").subject("[PATCH] x").diff("gone/x.c", &["+x();"])]);
    let mut client = archive.serve_with(&maintainers);
    let reply = client.call(ACTIVITY, &json!({ "file": "gone/x.c", "since": "all" }));
    assert_says(&reply["notes"], &["no section of MAINTAINERS covers"]);
}

#[test]
fn an_empty_answer_and_a_bad_argument_say_what_to_do() {
    let archive = archive();
    let mut client = archive.serve();
    let reply = client.call(ACTIVITY, &json!({ "file": "one.c", "since": "2025-06-01" }));
    assert_says(&reply["notes"], &["3 older or newer", "since=all"]);
    let reply = client.call(ACTIVITY, &json!({ "file": "none.c" }));
    assert_says(&reply["notes"], &["at any time", "holds dev, net"]);
    for (arguments, says) in [
        (json!({ "since": "1y" }), "at least one"),
        (json!({ "function": "a b" }), "one identifier"),
        (json!({ "file": "one.c", "since": "whenever" }), "2025-01-31"),
    ] {
        assert_says(client.refusal(ACTIVITY, &arguments, "bad_argument"), &[says]);
    }
}

#[test]
fn a_patch_that_was_applied_before_the_rest_came_again_is_still_listed() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.push(reply("taken", CY, &["a-0", "a-1"], "Applied, thanks.").at(day(1)));
    mails.extend(series("b", "PATCH v2", 40, "cache", "two'"));
    let reply = TestArchive::of(&mails)
        .serve()
        .call(ACTIVITY, &json!({ "file": "fs/lark/", "since": "all" }));
    assert_eq!(reply["series"][0]["patches"][1]["carried_from"], 1);
    assert_eq!(topics(&[reply]), ["b-0: b-1 a-1"]);
}

#[test]
fn an_empty_answer_for_a_list_gives_that_lists_own_dates() {
    let arguments = json!({ "file": "one.c", "list": "net", "since": "2025-02" });
    assert_says(
        &archive().serve().call(ACTIVITY, &arguments)["notes"],
        &["holds net from 2025-01-21 to 2025-01-21"],
    );
}
