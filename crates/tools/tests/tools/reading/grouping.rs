//! The `group` of `lore_search`.

use klmcp_testkit::series::{BO, amend, assert_says, day, name, patch, reply, series};
use klmcp_testkit::{TestArchive, hit_names, mail};
use serde_json::json;

use crate::support::Serve;

#[test]
fn each_group_has_one_hit_whatever_the_page_size() {
    // `other` is unrelated work in the thread of `a`, and `b` revises `a` in a thread of its own.
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.extend(amend(series("b", "PATCH v2", 9, "cache", "one two'"), 0, |it| it.text("v2")));
    mails.extend([
        patch("other", "PATCH", 3, "three").from(BO).below(&["a-0"]),
        mail("question").at(day(5)),
        reply("answer", BO, &["question"], "Yes.").at(day(6)),
        reply("review", BO, &["a-0", "a-1"], "Late.").at(day(20)),
    ]);
    let archive = TestArchive::of(&mails);
    let mut client = archive.serve();
    for (query, group, sort, expected) in [
        ("rt:all", "thread", "newest", "review b-2 answer"),
        ("rt:all", "thread", "oldest", "a-0 question b-0"),
        ("rt:all", "series", "newest", "a-0 answer other"),
        ("rt:all", "series", "oldest", "a-0 other question"),
        ("dfb:one_first rt:all", "series", "newest", "b-0"),
        ("dfb:one_first rt:all", "thread", "newest", "b-1 a-1"),
    ] {
        for limit in [1, 2, 20] {
            let arguments = json!({ "query": query, "group": group, "sort": sort, "limit": limit });
            let names = hit_names(&client.pages("lore_search", &arguments));
            assert_eq!(names.join(" "), expected, "{arguments}");
        }
    }
}

#[test]
fn the_hit_of_a_series_is_its_cover_with_its_state_and_names_what_matched() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    let thanks = "Applied, thanks!\n\n[1/2] lark: one\n      commit: 1a2b3c4d5e6f";
    mails.push(reply("thanks", BO, &["a-0"], thanks));
    let archive = TestArchive::of(&mails);
    let mut client = archive.serve();
    let mut arguments = json!({ "query": "dfb:one_first rt:all" });
    assert_eq!(client.call("lore_search", &arguments)["hits"][0]["state"], "applied");
    arguments["group"] = "series".into();
    let found = client.call("lore_search", &arguments);
    let hit = &found["hits"][0];
    assert_eq!((name(hit), &hit["state"]), ("a-0", &json!("discussed")));
    assert_eq!(hit["matched"]["subject"], "[PATCH 1/2] lark: one");
    assert_says(&found["notes"], &["no git tree"]);

    let activity = client.call("lore_activity", &json!({ "file": "fs/lark", "since": "all" }));
    let shown = &activity["series"][0];
    assert_eq!((&shown["state"], &shown["applied"]), (&json!("discussed"), &json!(1)));
    assert_says(&activity["notes"], &["no git tree"]);
}
