//! An answer that a cap on work has cut short says that it is incomplete.

use klmcp_query_router::{Budget, Error};
use klmcp_testkit::series::{BO, about, assert_says, day, id, patch, reply};
use klmcp_testkit::{Draft, mail};
use klmcp_tools::ErrorCode;
use serde_json::{Value, json};

use super::costly::Tools;
use crate::support::Serve;

fn query(query: &str) -> Value {
    json!({ "query": format!("{query} rt:all") })
}

#[track_caller]
fn assert_cut(reply: &Value, reason: &str) {
    assert_eq!(reply["complete"], false, "{reply}");
    assert_says(&reply["notes"], &["incomplete", reason]);
}

/// Checks every way to ask for the state of the patch `p`.
#[track_caller]
fn assert_verdict_is_whole(mails: &[Draft], state: &str) -> Tools {
    let tools = Tools::of(mails);
    let status = tools.call("lore_patch_status", &about("p"));
    assert_eq!((&status["state"], &status["complete"]), (&json!(state), &json!(true)));
    for tool in ["lore_search", "lore_count"] {
        let found = tools.call(tool, &query(&format!("mid:{} state:{state}", id("p"))));
        assert_eq!((&found["total"], &found["complete"]), (&json!(1), &json!(true)), "{tool}");
    }
    tools
}

#[test]
fn a_cap_shows_in_a_search_a_count_a_plan_and_a_mailbox() {
    let mut mails = vec![mail("huge").text("\n".repeat(300_000) + "the last words")];
    mails.extend((1..40).map(|n| mail(&format!("m{n}")).at(day(-n)).text("the last words")));
    mails.extend((1..40).map(|n| mail(&format!("n{n}")).at(day(100 + n)).text("the last words")));
    let tools = Tools::of(&mails);
    let asked = format!("mid:{} b:\"the last words\"", id("huge"));
    let found = tools.call("lore_search", &query(&asked));
    assert_cut(&found, "only its start");
    assert_eq!(found["total_is_exact"], false);
    assert_cut(&tools.call("lore_count", &query(&asked)), "only its start");

    // A mailbox for lei has no room for a note.
    let (snapshot, capped) = (tools.archive.snapshot(), || Budget::unlimited().capped());
    let set = snapshot.select_as_lore(&asked, snapshot.metadata().live(), &capped());
    assert!(matches!(set, Err(Error::Incomplete(_))));

    let steps = ["huge", "m1"].map(|name| json!({ "tool": "lore_message", "args": about(name) }));
    let plan = tools.call("lore_plan", &json!({ "steps": steps }));
    assert_eq!(plan["complete"], false);
    assert_cut(&plan["results"][0]["caveats"], "only its start");
    assert_eq!(plan["results"][1]["caveats"]["complete"], Value::Null);

    // The total runs on over several calls, and stays in doubt to the last.
    let all = query("b:\"the last words\"");
    let pages = tools.pages(|| Budget::messages(1).capped(), "lore_count", &all);
    assert!(pages.len() > 1 && pages.iter().all(|page| page["complete"] == false));
    assert_says(&pages[pages.len() - 1]["notes"], &["an earlier call"]);
}

#[test]
fn evidence_behind_hundreds_of_mentions_is_found() {
    let mention = |n| mail(&format!("m{n}")).at(day(1) + n).from(BO).text("About lark: cache.");
    let mut mails = (0..510).map(mention).collect::<Vec<_>>();
    let proof = "See commit 1a2b3c4d5e6f (\"lark: cache\").";
    mails.extend([patch("p", "PATCH", 0, "cache"), mail("proof").at(day(2)).from(BO).text(proof)]);
    assert_verdict_is_whole(&mails, "applied");
}

#[test]
fn more_fixes_than_one_call_reads() {
    let fix = |n: i64| {
        let head = mail(&format!("f{n}")).at(day(1) + n).subject(&format!("[PATCH] fix {n}"));
        head.text("Fixes: 1a2b3c4d5e6f (\"lark: cache\")").diff("a.c", &[format!("+fix_{n}();")])
    };
    let mails = (0..510).map(fix).chain([patch("p", "PATCH", 0, "cache")]).collect::<Vec<_>>();
    let status = Tools::of(&mails).call("lore_patch_status", &about("p"));
    assert_cut(&status, "more mail names this");
    assert_eq!(status["state"], "applied");
}

#[test]
fn more_revisions_than_one_call_reads() {
    let mut mails = vec![patch("p", "PATCH", 0, "cache")];
    mails.extend((2..=110).map(|n| patch(&format!("v{n}"), &format!("PATCH v{n}"), n, "cache")));
    let tools = assert_verdict_is_whole(&mails, "superseded");
    assert_cut(&tools.call("lore_series_versions", &about("p")), "more revisions");
    let activity = json!({ "file": "fs/lark/cache.c", "since": "all" });
    assert_cut(&tools.call("lore_activity", &activity), "more revisions");
}

#[test]
fn a_revision_behind_other_work_of_the_same_title_is_found() {
    let namesake = |n: i64| {
        let head = mail(&format!("n{n}")).at(day(1) + n).from(&format!("n{n}@example.org"));
        head.subject("[PATCH] lark: cache").diff(&format!("n{n}.c"), &[format!("+other_{n}();")])
    };
    let ours = [patch("p", "PATCH", 0, "cache"), patch("next", "PATCH v2", 90, "cache'")];
    let mails = (0..210).map(namesake).chain(ours).collect::<Vec<_>>();
    let tools = assert_verdict_is_whole(&mails, "superseded");
    assert_eq!(tools.call("lore_patch_diff", &json!({ "new": id("next") }))["complete"], true);
}

#[test]
fn a_notice_behind_many_mails_that_name_its_commit_is_found() {
    let log = |n| mail(&format!("m{n}")).at(day(1) + n).text("It ran on 1a2b3c4d5e6f.");
    let thanks = "Applied, thanks!\n\n[1/1] lark: cache\n      commit: 1a2b3c4d5e6f";
    let ours = [patch("p", "PATCH", 0, "cache"), reply("thanks", BO, &["p"], thanks)];
    let tools = Tools::of(&(0..510).map(log).chain(ours).collect::<Vec<_>>());
    let found = tools.call("lore_search", &query("applied:1a2b3c4d5e6f"));
    assert_eq!((&found["total"], &found["complete"]), (&json!(1), &json!(true)));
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
    let counted = tools.archive.service().unbounded().call("lore_count", &phrase).unwrap();
    assert_eq!(counted.output["total"], 1);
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
