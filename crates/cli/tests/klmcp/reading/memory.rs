//! The cap on what one call holds.

use std::io::Read;

use klmcp_query_router::Budget;
use klmcp_server::ErrorCode;
use serde_json::json;

use super::builders::{BO, about, listed, reply};
use super::costly::{Tools, resent};
use crate::support::{Draft, Server, mail};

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
    for (tool, arguments) in [
        ("lore_series_versions", about("b100")),
        ("lore_patch_status", about("b100")),
        ("lore_search", json!({ "query": "state:applied rt:all" })),
        ("lore_count", json!({ "query": "state:applied rt:all" })),
    ] {
        assert_eq!(
            tools.within(&megabytes(2), tool, &arguments),
            Err(ErrorCode::TooLarge),
            "{tool}"
        );
    }
    // The mail itself fits.
    let snapshot = tools.archive.snapshot();
    assert_eq!(snapshot.messages(snapshot.metadata().live(), &megabytes(2)).unwrap().len(), 201);
}

#[test]
fn a_mail_that_is_zipped_in_several_steps_arrives_whole() {
    let mails =
        [mail("m0").text(("-".repeat(999) + "\n").repeat(9000)), reply("m1", BO, &["m0"], "End.")];
    let tools = Tools::of(&mails);
    let server = Server::http(tools.archive.command().env("KLMCP_PUBLIC_INBOX", "1"));
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let url = format!("http://{}/all/m0@example.org/t.mbox.gz", server.address);
    let zipped = agent.get(url).call().unwrap().into_body().into_reader();
    let mut mbox = Vec::new();
    flate2::read::GzDecoder::new(zipped).read_to_end(&mut mbox).unwrap();
    assert!(mbox == mails.map(|mail| klmcp_mail::mboxrd(&mail.bytes())).concat());
}
