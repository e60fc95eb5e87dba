//! An answer that a cap on work has cut short says that it is incomplete.

use klmcp_query_router::{Budget, Error};
use klmcp_server::ErrorCode;
use serde_json::{Value, json};

use super::builders::{BO, about, assert_says, day, id, patch, reply};
use super::costly::Tools;
use crate::support::{Draft, mail};

fn query(query: &str) -> Value {
    json!({ "query": format!("{query} rt:all") })
}

#[track_caller]
fn assert_cut(reply: &Value, reason: &str) {
    assert_eq!(reply["complete"], false, "{reply}");
    assert_says(&reply["notes"], &["incomplete", reason]);
}

/// Checks every way to ask for the state of the patch `p`, beside which `other` has a sound one.
#[track_caller]
fn assert_verdict_is_cut(mut mails: Vec<Draft>, reason: &str) -> Tools {
    mails.push(patch("other", "PATCH", 0, "unrelated"));
    let tools = Tools::of(&mails);
    assert_cut(&tools.call("lore_patch_status", &about("p")), reason);
    for state in ["state:applied", "-state:applied"] {
        let asked = format!("mid:{} {state}", id("p"));
        let found = tools.call("lore_search", &query(&asked));
        assert_cut(&found, reason);
        assert_eq!(found["total_is_exact"], false);
        assert_cut(&tools.call("lore_count", &query(&asked)), reason);
        // A mailbox for lei has no room for a note.
        let snapshot = tools.archive.snapshot();
        let set = snapshot.select_as_lore(&asked, snapshot.metadata().live(), &Budget::unlimited());
        assert!(matches!(set, Err(Error::Incomplete(_))));
    }
    let steps =
        ["p", "other"].map(|name| json!({ "tool": "lore_patch_status", "args": about(name) }));
    let plan = tools.call("lore_plan", &json!({ "steps": steps }));
    assert_eq!(plan["complete"], false);
    assert_cut(&plan["results"][0]["caveats"], reason);
    assert_eq!(plan["results"][1]["caveats"]["complete"], Value::Null);
    assert_eq!(tools.call("lore_search", &query("s:unrelated state:unanswered"))["complete"], true);
    tools
}

#[test]
fn evidence_behind_hundreds_of_mentions() {
    let mention = |n| mail(&format!("m{n}")).at(day(1) + n).from(BO).text("About lark: cache.");
    let mut mails = (0..500).map(mention).collect::<Vec<_>>();
    mails.push(patch("p", "PATCH", 0, "cache"));
    assert_eq!(Tools::of(&mails).call("lore_patch_status", &about("p"))["complete"], true);

    mails
        .push(mail("proof").at(day(2)).from(BO).text("See commit 1a2b3c4d5e6f (\"lark: cache\")."));
    mails.extend((0..40).map(|n| patch(&format!("z{n}"), "PATCH", 300 + n, &format!("z{n}"))));
    let tools = assert_verdict_is_cut(mails, "more mail names this");

    // The total runs on over several calls, and stays in doubt to the last.
    let pages = tools.pages(|| Budget::messages(1), "lore_count", &query("state:applied"));
    assert!(pages.len() > 1 && pages.iter().all(|page| page["complete"] == false));
    assert_says(&pages[pages.len() - 1]["notes"], &["an earlier call"]);
}

#[test]
fn more_revisions_than_a_series_can_have() {
    let mut mails = vec![patch("p", "PATCH", 0, "cache")];
    mails.extend((2..=110).map(|n| patch(&format!("v{n}"), &format!("PATCH v{n}"), n, "cache")));
    let tools = assert_verdict_is_cut(mails, "more postings are linked");
    assert_cut(&tools.call("lore_series_versions", &about("p")), "more postings are linked");
    let activity = json!({ "file": "fs/lark/cache.c", "since": "all" });
    assert_cut(&tools.call("lore_activity", &activity), "more postings are linked");
}

#[test]
fn a_revision_behind_other_work_of_the_same_title() {
    let namesake = |n: i64| {
        let head = mail(&format!("n{n}")).at(day(1) + n).from(&format!("n{n}@example.org"));
        head.subject("[PATCH] lark: cache").diff(&format!("n{n}.c"), &[format!("+other_{n}();")])
    };
    let behind = |count: i64| {
        let ours = [patch("p", "PATCH", 0, "cache"), patch("next", "PATCH v2", 90, "cache'")];
        (0..count).map(namesake).chain(ours).collect::<Vec<_>>()
    };
    assert_eq!(
        Tools::of(&behind(40)).call("lore_patch_status", &about("p"))["state"],
        "superseded"
    );
    let tools = assert_verdict_is_cut(behind(210), "more mail has this title");
    // "No earlier revision" would be wrong.
    let compared =
        tools.within(&Budget::unlimited(), "lore_patch_diff", &json!({ "new": id("next") }));
    assert_eq!(compared, Err(ErrorCode::TooLarge));
}

#[test]
fn a_notice_behind_many_mails_that_name_its_commit() {
    let behind = |count: i64| {
        let log = |n| mail(&format!("m{n}")).at(day(1) + n).text("It ran on 1a2b3c4d5e6f.");
        let thanks = "Applied, thanks!\n\n[1/1] lark: cache\n      commit: 1a2b3c4d5e6f";
        let ours = [patch("p", "PATCH", 0, "cache"), reply("thanks", BO, &["p"], thanks)];
        Tools::of(&(0..count).map(log).chain(ours).collect::<Vec<_>>())
    };
    let asked = query("applied:1a2b3c4d5e6f");
    let found = behind(100).call("lore_search", &asked);
    assert_eq!((&found["total"], &found["complete"]), (&json!(1), &json!(true)));
    assert_cut(&behind(510).call("lore_search", &asked), "more mail names this");
}

#[test]
fn a_mail_that_is_larger_than_a_call_reads() {
    let huge = patch("huge", "PATCH", 0, "cache").text("\n".repeat(300_000) + "the last words");
    let tools = Tools::of(&[huge]);
    let phrase = query("b:\"the last words\"");
    assert_cut(&tools.call("lore_search", &phrase), "only its start");
    assert_cut(&tools.call("lore_message", &about("huge")), "only its start");
    let capped = Budget::unlimited().capped();
    assert_eq!(tools.within(&capped, "lore_patch", &about("huge")), Err(ErrorCode::TooLarge));
    let trailers = Tools::of(&[mail("acks").text("@\n".repeat(50_001))]);
    assert_cut(&trailers.call("lore_message", &about("acks")), "only its start");
    // The terminal reads all of it.
    assert_eq!(tools.archive.run(&["count", "b:\"the last words\" rt:all"]).stdout.trim(), "1");
}

#[test]
fn diffs_that_are_too_long_to_align() {
    let revision = |name: &str, tags: &str| {
        let lines = std::iter::repeat_n("+;".to_owned(), 50_001).chain([format!("+{name}();")]);
        patch(name, tags, 0, "cache").diff("big.c", &lines.collect::<Vec<_>>())
    };
    let tools = Tools::of(&[revision("old", "PATCH"), revision("new", "PATCH v2")]);
    let arguments = json!({ "old": id("old"), "new": id("new"), "view": "summary" });
    assert_cut(&tools.call("lore_patch_diff", &arguments), "differ too much");
}

#[test]
fn more_patches_than_people_are_counted_over() {
    let activity = |patches: i64| {
        let one = |n| {
            let head = mail(&format!("p{n}")).at(day(1) + n).subject(&format!("[PATCH] fix {n}"));
            head.diff("busy.c", &[format!("+fix_{n}();")])
        };
        let tools = Tools::of(&(0..patches).map(one).collect::<Vec<_>>());
        tools.call("lore_activity", &json!({ "file": "busy.c", "since": "all", "limit": 1 }))
    };
    assert_eq!(activity(1000)["complete"], true);
    assert_cut(&activity(1001), "people are counted over the newest");
}

#[test]
fn a_term_of_too_many_words_is_refused() {
    let tools = Tools::of(&[mail("m").text("a ".repeat(600))]);
    let phrase = |words: usize| query(&format!("b:\"{}\"", "a ".repeat(words)));
    assert_eq!(tools.call("lore_search", &phrase(512))["total"], 1);
    assert_eq!(
        tools.within(&Budget::unlimited(), "lore_search", &phrase(513)),
        Err(ErrorCode::TooLarge)
    );
}
