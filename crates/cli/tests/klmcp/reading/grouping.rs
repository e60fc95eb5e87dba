//! The `group` of `lore_search`.

use serde_json::json;

use super::builders::{BO, amend, day, patch, reply, series};
use crate::support::{TestArchive, hit_names, mail};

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
        ("rt:all", "series", "newest", "review answer other"),
        ("rt:all", "series", "oldest", "a-0 other question"),
        ("dfb:one_first rt:all", "series", "newest", "b-1"),
        ("dfb:one_first rt:all", "thread", "newest", "b-1 a-1"),
    ] {
        for limit in [1, 2, 20] {
            let arguments = json!({ "query": query, "group": group, "sort": sort, "limit": limit });
            let names = hit_names(&client.pages("lore_search", &arguments));
            assert_eq!(names.join(" "), expected, "{arguments}");
        }
    }
}
