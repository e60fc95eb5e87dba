//! Calls end at their deadline. None is timed: a budget of checks is a clock that ticks when it is read.

use klmcp_query_router::Budget;
use klmcp_testkit::mail;
use klmcp_testkit::series::{BO, about, id, listed, name, patch, reply, series};
use klmcp_tools::ErrorCode;
use serde_json::{Value, json};

use super::costly::{Tools, lone, resent, under_one_id};

/// What a call may still do once its time is up: its grace, and a check in each loop that it leaves.
const CHECKS_TO_STOP: u64 = 500;

fn query(query: &str) -> Value {
    json!({ "query": format!("{query} rt:all") })
}

/// Checks that a call meets a deadline of `checks`, says so, and stops.
#[track_caller]
fn assert_stops(tools: &Tools, checks: u64, tool: &str, arguments: &Value) {
    let budget = Budget::checks(checks);
    match tools.within(&budget, tool, arguments) {
        Ok(reply) => assert_eq!(reply["complete"], false, "{tool} {arguments}"),
        Err(code) => assert_eq!(code, ErrorCode::Deadline, "{tool} {arguments}"),
    }
    let made = budget.checks_made();
    assert!((checks / 2..checks + CHECKS_TO_STOP).contains(&made), "{tool} {arguments}: {made}");
}

#[test]
fn threads_of_hundreds_of_revisions_cost_little_more_than_their_reading() {
    for (mails, asked) in [(resent(100), "b100"), (lone(200), "p0"), (under_one_id(200), "p0")] {
        let tools = Tools::of(&mails);
        // Enough to read each mail ten times.
        let checks = 10 * mails.len() as u64;
        let steps = json!([{ "tool": "lore_patch_status", "args": about(asked) }]);
        for (tool, arguments, is_cheap) in [
            ("lore_patch_status", about(asked), true),
            ("lore_search", query("state:rejected"), true),
            ("lore_count", query("state:rejected"), true),
            ("lore_plan", json!({ "steps": steps }), true),
            ("lore_thread", about(asked), true),
            ("lore_series_versions", about(asked), false),
            ("lore_review", about(asked), false),
            ("lore_queue", json!({ "file": "fs/lark", "since": "all" }), false),
            ("lore_patch_diff", json!({ "new": id(asked) }), false),
            ("lore_activity", json!({ "file": "fs/lark", "since": "all" }), false),
            ("lore_search", json!({ "query": "rt:all", "group": "series" }), false),
        ] {
            let budget = Budget::checks(checks);
            let outcome = tools.within(&budget, tool, &arguments);
            if is_cheap {
                assert_eq!(outcome.unwrap()["complete"], true, "{tool} {arguments}");
            }
            assert!(budget.checks_made() < checks + CHECKS_TO_STOP, "{tool} {arguments}");
        }
    }
}

#[test]
fn reading_a_long_series_is_given_up() {
    let tools = Tools::of(&resent(100));
    for (tool, arguments) in [
        ("lore_series_versions", about("b100")),
        ("lore_review", about("b100")),
        ("lore_queue", json!({ "file": "fs/lark", "since": "all" })),
        ("lore_activity", json!({ "file": "fs/lark", "since": "all" })),
    ] {
        assert_stops(&tools, tools.checks(tool, &arguments) / 2, tool, &arguments);
    }
}

#[test]
fn ranking_a_wide_query_is_given_up() {
    let words = |n| (0..50).map(|at| format!("a{}", n * 50 + at)).collect::<Vec<_>>().join(" ");
    let tools =
        Tools::of(&(0..20).map(|n| mail(&format!("m{n}")).text(words(n))).collect::<Vec<_>>());
    let wide = query(&format!("({})", vec!["a*"; 50].join(" OR ")));
    let mut by_date = wide.clone();
    by_date["sort"] = "newest".into();
    // All but the ranking fits.
    let budget = Budget::checks(tools.checks("lore_search", &by_date));
    assert_eq!(tools.within(&budget, "lore_search", &wide), Err(ErrorCode::Deadline));
    assert!(budget.checks_made() < tools.checks("lore_search", &wide));
}

#[test]
fn a_later_page_of_groups_keeps_its_deadline() {
    let forwarded = |n| {
        let body = mail(&format!("m{n}")).from(&format!("s{n}@example.org")).subject("[PATCH] it");
        body.text(format!("From: {BO}\n\nSent on.")).diff("a.c", &[format!("+{n}")])
    };
    let tools = Tools::of(&(0..200).map(forwarded).collect::<Vec<_>>());
    let mut arguments = json!({ "query": "rt:all b:\"sent on\"", "by": "sender", "limit": 5 });
    arguments["cursor"] = tools.call("lore_count", &arguments)["next_cursor"].clone();
    assert_eq!(tools.call("lore_count", &arguments)["group_count"], 200);
    assert_eq!(
        tools.within(&Budget::checks(100), "lore_count", &arguments),
        Err(ErrorCode::Deadline)
    );

    // Each share is small enough to be counted again for its other pages.
    arguments["cursor"] = Value::Null;
    let pages = tools.pages(|| Budget::checks(100), "lore_count", &arguments);
    assert_eq!((listed(&pages, "groups").len(), &pages[0]["complete"]), (200, &json!(false)));
}

#[test]
fn one_huge_mail_does_not_outlast_the_deadline() {
    let lines = |stride| {
        (0..30_000).map(|n| format!("+a_step({});", n * stride % 30_000)).collect::<Vec<_>>()
    };
    let prose = "again ".repeat(200_000) + "but\nagain lark";
    let tools = Tools::of(&[
        patch("old", "PATCH", 0, "cache").diff("fs/lark/big.c", &lines(1)),
        patch("new", "PATCH v2", 1, "cache").diff("fs/lark/big.c", &lines(7)),
        patch("line", "PATCH", 0, "long").diff("a.c", &["+".to_owned() + &"a-".repeat(150_000)]),
        reply("prose", BO, &["other"], &prose),
    ]);
    for (checks, tool, arguments) in [
        (100, "lore_patch_diff", json!({ "old": id("old"), "new": id("new") })),
        (20, "lore_search", query("b:\"again again lark\"")),
        (40, "lore_search", query("s:long /a.{0,40}[0-9]/")),
        (40, "lore_count", query("s:cache /[0-9]{9}/")),
    ] {
        assert_stops(&tools, checks, tool, &arguments);
    }
}

#[test]
fn a_search_and_a_thread_go_on_from_their_deadline() {
    let large = "x".repeat(1000) + "\n";
    let mut mails = vec![mail("m0").text("use after free")];
    mails.extend((1..60).map(|n| reply(&format!("m{n}"), BO, &["m0"], "use after free")));
    mails.extend((0..8).map(|n| reply(&format!("l{n}"), BO, &["m0"], &large.repeat(1100))));
    let tools = Tools::of(&mails);
    let thread = tools.checks("lore_thread", &about("m0"));
    for (checks, tool, arguments, field) in [
        (40, "lore_search", query("b:\"use after free\""), "hits"),
        (thread - 20, "lore_thread", about("m0"), "messages"),
    ] {
        let names = |pages: &[Value]| {
            listed(pages, field).into_iter().map(|it| name(it).to_owned()).collect::<Vec<_>>()
        };
        let pages = tools.pages(|| Budget::checks(checks), tool, &arguments);
        assert!(pages.iter().any(|page| page["complete"] == false), "{tool}");
        assert_eq!(names(&pages), names(&tools.pages(Budget::unlimited, tool, &arguments)));
    }
}

/// Many loops just end when the time is up, and rely on a later check.
#[test]
fn no_deadline_changes_an_answer_that_says_it_is_complete() {
    let trace = "WARNING in lark_put\n lark_put+0x1/0x9\n lark_evict+0x2/0x9\n lark_close+0x3/0x9";
    let thanks = "Applied, thanks!\n\n[1/2] lark: one\n      commit: 1a2b3c4d5e6f";
    let mut mails = [
        series("a", "PATCH", 0, "cache", "one two"),
        series("b", "PATCH v2", 9, "cache", "one' two"),
    ]
    .concat();
    mails.extend([
        reply(
            "review",
            BO,
            &["a-0", "a-2"],
            &format!("> +two_last();\nWhy so late?\n\nReviewed-by: {BO}"),
        ),
        reply("nak", BO, &["b-0", "b-2"], "NAK."),
        reply("thanks", BO, &["b-0"], thanks),
        mail("report").text(trace),
        patch("fix", "PATCH", 120, "put").below(&["report"]),
    ]);
    let tools = Tools::of(&mails);
    let diff = "--- a/one.c\n+++ b/one.c\n@@ -1,0 +1,2 @@\n+one_first();\n+one_second();\n";
    for (tool, arguments) in [
        ("lore_search", query("(/two_l/ OR \"why so\" OR dfn:*one*) -dfb:better")),
        ("lore_search", query("state:applied")),
        ("lore_search", json!({ "query": "lark rt:all", "group": "series" })),
        ("lore_count", json!({ "query": "state:superseded rt:all", "by": "file" })),
        ("lore_message", about("b-1")),
        ("lore_thread", about("b-1")),
        ("lore_patch", json!({ "message_id": id("b-1"), "file": "one.c" })),
        ("lore_series_versions", about("b-0")),
        ("lore_patch_diff", json!({ "new": id("b-0") })),
        ("lore_activity", json!({ "file": "fs/lark", "since": "all" })),
        ("lore_patch_status", about("a-2")),
        ("lore_patch_status", about("b-2")),
        ("lore_patch_status", json!({ "commit": "1a2b3c4d5e6f" })),
        ("lore_seen_before", json!({ "text": trace })),
        ("lore_seen_before", json!({ "text": diff })),
    ] {
        let whole = tools.call(tool, &arguments);
        assert_eq!(whole["complete"], true, "{tool}");
        let cancelled = Budget::unlimited();
        cancelled.cancel();
        assert_eq!(tools.within(&cancelled, tool, &arguments), Err(ErrorCode::Deadline), "{tool}");
        for checks in 0..tools.checks(tool, &arguments).min(500) {
            match tools.within(&Budget::checks(checks), tool, &arguments) {
                Ok(reply) if reply["complete"] == false => {}
                Ok(reply) => assert_eq!(reply, whole, "{tool} {arguments} within {checks}"),
                Err(code) => assert_eq!(code, ErrorCode::Deadline, "{tool} within {checks}"),
            }
        }
    }
}
