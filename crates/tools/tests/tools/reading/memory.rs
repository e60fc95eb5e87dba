//! The cap on what one call holds.

use klmcp_query_router::Budget;
use klmcp_testkit::series::{BO, about, listed, reply};
use klmcp_testkit::{Draft, mail};
use klmcp_tools::ErrorCode;
use serde_json::json;

use super::costly::{Tools, resent};

fn megabytes(count: usize) -> Budget {
    Budget::unlimited().with_max_bytes(count << 20)
}

/// A thread of `count` mails that have `kilobytes` each.
fn thread(count: usize, kilobytes: usize) -> Vec<Draft> {
    let trace =
        "WARNING in lark_put\n lark_put+0x1/0x9\n lark_evict+0x2/0x9\n lark_close+0x3/0x9\n";
    let log = format!("It hangs.\n{trace}") + &("-".repeat(999) + "\n").repeat(kilobytes);
    let replies = (1..count).map(|n| reply(&format!("m{n}"), BO, &["m0"], &log));
    std::iter::once(mail("m0").text(&log)).chain(replies).collect()
}

#[test]
fn a_thread_holds_no_bodies() {
    // Mail of over a megabyte is read in another way. Small mail is read on every core at once.
    for (count, kilobytes, cap) in [(8, 1100, 2), (100, 50, 4)] {
        let tools = Tools::of(&thread(count, kilobytes));
        for view in ["outline", "text"] {
            let arguments = json!({ "message_id": "m0@example.org", "view": view });
            let pages = tools.pages(|| megabytes(cap), "lore_thread", &arguments);
            let entries = listed(&pages, "messages");
            assert!(entries.len() == count && pages.iter().all(|page| page["complete"] == true));
            assert!(entries[count - 1]["text"].as_str().unwrap().starts_with("It hangs."));
        }
    }
}

#[test]
fn hits_that_do_not_fit_are_on_later_pages() {
    let tools = Tools::of(&thread(12, 300));
    let arguments = json!({ "query": "b:\"it hangs\" rt:all" });
    let pages = tools.pages(|| megabytes(1), "lore_search", &arguments);
    assert_eq!((listed(&pages, "hits").len(), &pages[0]["complete"]), (12, &json!(false)));
    let count = tools.within(&megabytes(1), "lore_count", &arguments).unwrap();
    assert_eq!((&count["total"], &count["complete"]), (&json!(12), &json!(true)));

    let crash = json!({ "text": " lark_put+0x1/0x9\n lark_evict+0x2/0x9\n lark_close+0x3/0x9" });
    assert_eq!(tools.within(&megabytes(1), "lore_seen_before", &crash).unwrap()["complete"], false);
    let too_little = Budget::unlimited().with_max_bytes(100_000);
    assert_eq!(tools.within(&too_little, "lore_search", &arguments), Err(ErrorCode::TooLarge));
}

#[test]
fn revisions_that_outgrow_their_mail_are_refused() {
    let tools = Tools::of(&resent(100));
    let within = |tool, arguments| tools.within(&megabytes(2), tool, &arguments);
    assert_eq!(within("lore_review", about("b100")), Err(ErrorCode::TooLarge));
    // A first page needs only the first few.
    assert!(within("lore_series_versions", about("b100")).unwrap()["next_cursor"].is_string());
    // A state needs none of them.
    assert_eq!(within("lore_patch_status", about("b100")).unwrap()["state"], "unanswered");
    let superseded = within("lore_count", json!({ "query": "state:superseded rt:all" }));
    assert_eq!(superseded.unwrap()["total"], 100);
    // The mail itself fits.
    let snapshot = tools.archive.snapshot();
    assert_eq!(snapshot.messages(snapshot.metadata().live(), &megabytes(2)).unwrap().len(), 201);
}
