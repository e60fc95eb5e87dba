//! The size cap and the deadline. The client checks the size of every reply.

use std::time::Duration;

use klmcp_query_router::Archive;
use klmcp_testkit::series::{
    BO, about, day, id, items, joined, listed, name, patch, reply, series,
};
use klmcp_testkit::{Draft, TestArchive, mail};
use klmcp_tools::{ErrorCode, Service};
use serde_json::{Value, json};

use crate::support::Serve;

/// A call of each tool that reads threads, for a series whose second revision is `b`.
fn calls() -> [(&'static str, Value); 7] {
    [
        ("lore_thread", about("b-0")),
        ("lore_thread", json!({ "message_id": id("b-0"), "view": "text" })),
        ("lore_series_versions", about("b-0")),
        ("lore_review", about("b-0")),
        ("lore_queue", json!({ "file": "fs/lark", "since": "all" })),
        ("lore_patch_diff", json!({ "new": id("b-0") })),
        ("lore_activity", json!({ "file": "fs/lark", "since": "all" })),
    ]
}

#[test]
fn a_mail_of_four_megabytes_comes_in_pages_and_does_not_crowd_its_thread() {
    let log = "[   12.345678] lark: probe failed, and is tried once more\n".repeat(70_000);
    let report = mail("big").text("It hangs at boot.").attach("dmesg.txt", &log);
    let archive = TestArchive::of(&[report, reply("answer", BO, &["big"], "Try this.")]);
    let mut client = archive.serve();
    let mut arguments = about("big");
    let first = client.call("lore_message", &arguments);
    assert!(first["attachments"][0]["size"].as_u64().unwrap() > 4_000_000);
    assert!(first["bytes_left"].as_u64().unwrap() > 4_000_000);
    arguments["cursor"] = first["next_cursor"].clone();
    let text = joined(&[first, client.call("lore_message", &arguments)], "text");
    let shown = text.strip_prefix("It hangs at boot.").unwrap().trim_start();
    assert!(shown.len() > 40_000 && log.starts_with(shown));

    let thread = client.call("lore_thread", &json!({ "message_id": id("big"), "view": "text" }));
    assert!(thread["messages"][0]["truncated"].as_u64().unwrap() > 4_000_000);
    assert_eq!(thread["messages"][1]["text"], "Try this.");
}

#[test]
fn hostile_headers_break_neither_the_cap_nor_the_terminal() {
    // JSON writes each of these in six bytes.
    let junk = "\x1b".repeat(600);
    let people = (0..30).map(|n| format!("{junk}{n} <{n}{junk}@example.org>")).collect::<Vec<_>>();
    let trailers = people.iter().map(|one| format!("Acked-by: {one}\n")).collect::<String>();
    let hostile = |name: &str, subject: &str, days: i64| -> Draft {
        let head = mail(name).at(day(days)).subject(&format!("{subject} {junk}")).from(&people[0]);
        let head = head.header("To", &people.join(", ")).header("Cc", &people.join(", "));
        head.text(format!("{junk} a b c d\n\nChanges in v2:\n{junk}{junk}\n\n{trailers}"))
    };
    let mut mails = Vec::new();
    for (series, version) in [("a", 1), ("b", 2)] {
        let cover = format!("{series}-0");
        mails.push(hostile(&cover, &format!("[PATCH v{version} 0/9999] cache"), version));
        for index in 1..=4 {
            let (name, tags) =
                (format!("{series}-{index}"), format!("[PATCH v{version} {index}/9999]"));
            let patch = hostile(&name, &format!("{tags} part {index}"), version).below(&[&cover]);
            mails.push((0..9).fold(patch, |patch, file| {
                patch.diff(&format!("fs/lark/{file}{junk}.c"), &[format!("+{series}{junk}")])
            }));
        }
        for (n, person) in people.iter().enumerate().take(12) {
            let above = [format!("{series}-{}", n % 2), format!("{n}{junk}")];
            let review = hostile(&format!("{series}{n}{junk}"), "Re: it", 5).from(person);
            mails.push(review.below(&above[..if n < 10 { 1 } else { 2 }]));
        }
    }
    let archive = TestArchive::of(&mails);
    let mut client = archive.serve();
    let single = [("lore_message", about("b-1")), ("lore_patch", about("b-1"))];
    for (tool, arguments) in calls().into_iter().chain(single) {
        let pages = client.pages(tool, &arguments);
        let cut = pages.iter().flat_map(|page| page["truncated"].as_object()).flatten();
        let allowed: &[&str] = match tool {
            "lore_patch" => &["files", "commit_message"],
            _ => &["missing", "changelog"],
        };
        cut.for_each(|(field, _)| assert!(allowed.contains(&&**field), "{tool} cuts {field}"));
        assert!(!client.text(tool, &arguments).contains('\x1b'), "{tool}");
    }
}

#[test]
fn a_series_too_long_for_a_page_loses_no_patch() {
    let words = (1..=250).map(|n| format!("part{n}")).collect::<Vec<_>>().join(" ");
    let mails = [series("a", "PATCH", 0, "all", &words), series("b", "PATCH v2", 9, "all", &words)];
    let archive = TestArchive::of(&mails.concat());
    let mut client = archive.serve();
    let names = |series| (1..=250).map(|n| format!("{series}-{n}")).collect::<Vec<_>>();

    let pages = client.pages("lore_series_versions", &about("b-0"));
    let patches = listed(&pages, "versions").into_iter().flat_map(|it| items(&it["patches"]));
    assert_eq!(patches.map(name).collect::<Vec<_>>(), [names("a"), names("b")].concat());
    let pages = client.pages("lore_patch_diff", &json!({ "new": id("b-0") }));
    let pairs = listed(&pages, "patches").into_iter();
    assert_eq!(pairs.map(|pair| name(&pair["new"])).collect::<Vec<_>>(), names("b"));
}

#[test]
fn long_lists_inside_an_entry_are_reached_by_cursor() {
    let people = || (0..900).map(|n| format!("Al Lind{n} <al{n}@example.org>"));
    let own: Vec<String> = people().map(|person| format!("Acked-by: {person}")).collect();
    let given: Vec<String> = (0..900).map(|n| format!("Closes: https://example.org/{n}")).collect();
    let words = (1..=150).map(|n| format!("part{n}")).collect::<Vec<_>>().join(" ");
    let mut mails = series("a", "PATCH", 0, "all", &words);
    let copied: Vec<String> = people().collect();
    mails[0] = mails[0].clone().header("Cc", &copied.join(",\n ")).text(own.join("\n"));
    let wide = (0..500).fold(mail("wide").subject("[PATCH] all"), |patch, n| {
        patch.diff(&format!("drivers/{n}.c"), &["+a"])
    });
    let lone = patch("lone", "PATCH", 30, "other");
    mails.extend([wide, lone, reply("r", BO, &["lone"], &given.join("\n"))]);
    let archive = TestArchive::of(&mails);
    let mut client = archive.serve();
    let count = |entries: &[&Value], list: &str| -> usize {
        entries.iter().filter_map(|entry| entry.pointer(list)?.as_array()).map(Vec::len).sum()
    };

    let pages = client.pages("lore_message", &about("a-0"));
    let lists = ["/cc", "/trailers"].map(|list| count(&pages.iter().collect::<Vec<_>>(), list));
    assert_eq!(lists, [900, 900]);
    assert!(joined(&pages, "text").trim().ends_with(&own.join("\n")));
    let pages = client.pages("lore_message", &about("wide"));
    assert_eq!(count(&pages.iter().collect::<Vec<_>>(), "/patch/files"), 500);

    let pages = client.pages("lore_series_versions", &about("a-0"));
    assert_eq!(count(&listed(&pages, "versions"), "/cover/trailers"), 900);
    let pages = client.pages("lore_series_versions", &about("lone"));
    let parts = listed(&pages, "versions").into_iter().flat_map(|it| items(&it["patches"]));
    assert_eq!(count(&parts.collect::<Vec<_>>(), "/review_trailers"), 900);

    let mut arguments = json!({ "file": "fs/lark", "since": "all" });
    let mut pages = client.pages("lore_activity", &arguments);
    let entry = listed(&pages, "series").into_iter().find(|it| name(it) == "a-0").unwrap().clone();
    arguments["cursor"] = entry["patches_cursor"].clone();
    pages = client.pages("lore_activity", &arguments);
    let entries = [&entry].into_iter().chain(listed(&pages, "series"));
    let patches: Vec<&str> = entries.flat_map(|it| items(&it["patches"])).map(name).collect();
    assert_eq!(patches, (1..=150).map(|n| format!("a-{n}")).collect::<Vec<_>>());
}

#[test]
fn a_call_that_is_out_of_time_says_so() {
    let mails =
        [series("a", "PATCH", 0, "cache", "one"), series("b", "PATCH v2", 9, "cache", "one")];
    let archive = TestArchive::of(&mails.concat());
    let service = || Service::new(Archive::new(archive.dir.root())).unwrap();
    let (late, patient) = (service().with_deadline(Duration::ZERO), service().unbounded());
    for (tool, arguments) in calls() {
        assert_eq!(late.call(tool, &arguments).unwrap_err().code, ErrorCode::Deadline, "{tool}");
        assert_eq!(patient.call(tool, &arguments).unwrap().into_structured()["complete"], true);
    }
}
