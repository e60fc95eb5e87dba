//! `lore_seen_before` for a description or a mail, and the search that leads to it.

use klmcp_testkit::crash::{report, trace};
use klmcp_testkit::topics::{ENOUGH, causes, mails, symptoms};
use klmcp_testkit::{Draft, TestArchive, hit_names, mail, time};
use serde_json::{Value, json};

use crate::support::Serve;

const SEEN: &str = "lore_seen_before";
const SENTENCE: &str = "my wombat drive vanishes after resume from suspend, in lark_wake of wake.c";

fn archive() -> TestArchive {
    let fix = mail("fix")
        .subject("[PATCH] lark: keep the wombat powered")
        .text("It vanishes in lark_wake.\n\nCloses: https://lore.kernel.org/r/old@example.org")
        .diff("drivers/lark/wake.c", &["+keep();"]);
    let old =
        mail("old").at(time("2015-01-01")).subject("[BUG] wombat drive vanishes after resume");
    let answer =
        mail("answer").subject("Re: wombat drive vanishes").below(&["old"]).text("Which drive?");
    let others = (0..60).map(|number| {
        mail(&format!("o{number}")).subject("Printing").text(format!("From my desk {number}."))
    });
    let mails: Vec<Draft> = [old.text("After suspend it is gone, in lark_wake."), answer, fix]
        .into_iter()
        .chain(others)
        .collect();
    TestArchive::of(&mails)
}

fn says(reply: &Value, words: &str) -> bool {
    reply["notes"].to_string().contains(words)
}

#[test]
fn a_sentence_finds_threads_of_any_year_with_what_they_share_and_what_became_of_them() {
    let archive = archive();
    let reply = archive.serve().call(SEEN, &json!({ "text": SENTENCE, "limit": 3 }));
    assert_eq!(hit_names([&reply])[..2], ["old", "fix"]);
    let [old, fix, other] = [0, 1, 2].map(|at| &reply["hits"][at]);
    assert_eq!(
        json!([old["state"], old["is_close"], other["is_close"]]),
        json!(["fix_posted", true, false])
    );
    assert_eq!(old["fixes"][0]["message_id"], "fix@example.org");
    assert!(old["matched"]["words"].to_string().contains("vanishes"), "{old}");
    assert_eq!(
        json!([fix["matched"]["names"], fix["matched"]["files"]]),
        json!([["lark_wake"], ["drivers/lark/wake.c"]])
    );
    assert!(fix["fixes"].is_null() && says(&reply, "no word vectors"), "{reply}");
}

#[test]
fn a_filter_comes_before_the_limit_and_a_mail_finds_others_like_it() {
    let archive = archive();
    let mut client = archive.serve();
    let mut first = |mut arguments: Value| {
        arguments["limit"] = json!(1);
        hit_names([&client.call(SEEN, &arguments)]).concat()
    };
    assert_eq!(first(json!({ "text": SENTENCE, "query": "is:patch" })), "fix");
    assert_eq!(first(json!({ "text": SENTENCE, "query": "is:reply" })), "answer");
    assert_eq!(
        first(json!({ "text": SENTENCE, "query": "b:\"is gone\"" })),
        "old",
        "no default window"
    );
    assert_eq!(first(json!({ "text": SENTENCE, "query": "f:nobody" })), "");
    assert_eq!(first(json!({ "message_id": "old@example.org" })), "fix");
}

#[test]
fn pages_hold_each_thread_once() {
    let archive = archive();
    let mut client = archive.serve();
    let whole = hit_names([&client.call(SEEN, &json!({ "text": SENTENCE, "limit": 6 }))]);
    let first = client.call(SEEN, &json!({ "text": SENTENCE, "limit": 3 }));
    let second =
        client.call(SEEN, &json!({ "text": SENTENCE, "limit": 3, "cursor": first["next_cursor"] }));
    assert_eq!(hit_names([&first, &second]), whole);
}

#[test]
fn odd_texts_are_answered_and_the_answer_says_when_nothing_is_close() {
    let archive = archive();
    let mut client = archive.serve();
    let long = "the printer on my desk is slow and loud ".repeat(2500);
    for (text, note) in [
        ("zebra quagga", "nothing like it was found"),
        ("内核在恢复后崩溃", "nothing like it was found"),
        ("my zebra has left with a quagga and an okapi", "none of these is close"),
        (&long, "only about the first 600 words"),
    ] {
        assert!(says(&client.call(SEEN, &json!({ "text": text })), note), "{note}");
    }
}

#[test]
fn a_report_with_prose_and_a_trace_is_sought_by_both_and_the_filter_holds_for_traces() {
    const UAF: &str = "BUG: KASAN: use-after-free";
    let archive = archive();
    archive.add("dev", &[report("crash", UAF, "okapi_put okapi_close")]);
    let (mut client, trace) = (archive.serve(), trace(UAF, "okapi_put okapi_close"));
    let both = client.call(SEEN, &json!({ "text": format!("{SENTENCE}\n\n{trace}"), "limit": 2 }));
    assert_eq!(both["sought"]["what"], "crash and words");
    assert_eq!(hit_names([&both]), ["crash", "old"]);
    assert_eq!(hit_names([&client.call(SEEN, &json!({ "text": trace }))]), ["crash"]);
    assert!(
        hit_names([&client.call(SEEN, &json!({ "text": trace, "query": "is:patch" }))]).is_empty()
    );
}

#[test]
fn pages_of_a_search_by_trace_and_words_follow_one_order() {
    const UAF: &str = "BUG: KASAN: use-after-free";
    let archive = archive();
    let crashes =
        (0..6).map(|n| report(&format!("c{n}"), UAF, &format!("okapi_put okapi_close okapi_{n}")));
    archive.add("dev", &crashes.collect::<Vec<_>>());
    let (mut client, text) =
        (archive.serve(), format!("{SENTENCE}\n\n{}", trace(UAF, "okapi_put okapi_close")));
    let whole = hit_names([&client.call(SEEN, &json!({ "text": text, "limit": 8 }))]);
    let mut pages = vec![client.call(SEEN, &json!({ "text": text, "limit": 1 }))];
    while pages.len() < 8 {
        let cursor = &pages[pages.len() - 1]["next_cursor"];
        pages.push(client.call(SEEN, &json!({ "text": text, "limit": 1, "cursor": cursor })));
    }
    assert_eq!(hit_names(&pages), whole);
    assert!(
        whole[..4].iter().all(|name| name.starts_with('c')) && whole.contains(&"old".into()),
        "{whole:?}"
    );
}

#[test]
fn the_highest_version_stands_for_a_patch_and_the_others_come_last() {
    let archive = archive();
    let again = mail("v2").subject("[PATCH v2] lark: keep the wombat powered");
    archive.add("dev", &[again.diff("drivers/lark/power.c", &["+hold();"])]);
    let names = hit_names([&archive.serve().call(SEEN, &json!({ "text": SENTENCE }))]);
    assert_eq!(names[..2], ["old", "v2"]);
    assert_ne!(names[2], "fix");
}

#[test]
fn an_empty_search_blames_no_term_that_keeps_nothing_out() {
    let reply =
        archive().serve().call("lore_search", &json!({ "query": "wombat printing rt:all" }));
    assert!(says(&reply, "`wombat`") && !says(&reply, "`rt:all`"), "{reply}");
}

#[test]
fn with_vectors_a_description_finds_mail_that_shares_no_word_with_it() {
    let patch = |topic: usize| {
        mail(&format!("p{topic}")).subject("[PATCH] mend").text(causes(topic)).diff("x.c", &["+1"])
    };
    let archive = TestArchive::of(&[mails(0..ENOUGH), (0..9).map(patch).collect()].concat());
    let reply = archive.serve().call(SEEN, &json!({ "text": symptoms(7), "query": "is:patch" }));
    assert_eq!(hit_names([&reply])[0], "p7");
    assert!(!says(&reply, "no word vectors"));
}

#[test]
fn an_empty_search_leads_to_likeness_and_to_the_list_that_is_missing() {
    let archive = archive();
    let mut client = archive.serve_with("OKAPI\nL:\tlinux-okapi@example.org\nF:\tfs/okapi/\n\nLARK\nL:\tdev@example.org\nF:\tfs/lark/\n");
    let reply = client.call("lore_search", &json!({ "query": "my wombat disk disappears" }));
    assert!(reply["next_actions"][0].to_string().contains(SEEN), "{reply}");
    let mut lacks = |path: &str| {
        says(
            &client.call("lore_search", &json!({ "query": format!("dfn:{path}") })),
            "klmcp sync linux-okapi",
        )
    };
    assert!(lacks("fs/okapi/a.c") && !lacks("fs/lark/a.c"));
}

#[test]
fn a_fix_that_the_filter_keeps_out_does_not_move_the_mail_that_it_closes() {
    let question =
        |name: &str| mail(name).subject(&format!("wombat drive, {name}")).text("It vanishes.");
    let first_with_fix_for = |name: &str| {
        let closes = format!("Closes: https://lore.kernel.org/r/{name}@example.org");
        let fix =
            mail("fix").subject("[PATCH] lark: hold").text(closes).diff("lark.c", &["+hold();"]);
        let archive = TestArchive::of(&[question("one"), question("two"), fix]);
        let arguments = json!({ "text": SENTENCE, "query": "-is:patch" });
        hit_names([&archive.serve().call(SEEN, &arguments)])
    };
    assert_eq!(first_with_fix_for("one"), first_with_fix_for("two"));
}

#[test]
fn a_shared_number_decides_between_like_mails_and_is_shown() {
    let failure = |test: &str| {
        let name = test.replace('.', "_");
        mail(&name)
            .subject(&format!("wombat fails, {name}x"))
            .text(format!("It fails in larks/{test}."))
    };
    let archive = TestArchive::of(&["013", "0134", "013.5", "475"].map(failure));
    for test in ["013", "475"] {
        let text = format!("Why does the wombat fail (larks/{test})?");
        let reply = archive.serve().call(SEEN, &json!({ "text": text }));
        assert_eq!(hit_names([&reply])[0], test);
        let hits = reply["hits"].as_array().unwrap().iter();
        let sharing = hits.filter(|hit| hit["matched"]["words"].to_string().contains("larks/"));
        assert_eq!(sharing.count(), 1, "{reply}");
    }
}

#[test]
fn a_long_patch_is_ranked_by_its_start_and_shown_whole() {
    let lines = vec!["+hold_the_power_rail_up_for_a_while_longer();"; 3000];
    let patch =
        mail("long").subject("[PATCH] lark: keep the wombat powered").diff("lark.c", &lines);
    let archive = TestArchive::of(&[patch]);
    let mut client = archive.serve();
    let seen = client.call(SEEN, &json!({ "text": "the wombat loses power" }));
    let searched = client.call("lore_search", &json!({ "query": "wombat rt:all" }));
    assert!(searched["hits"][0]["patch_stats"].to_string().contains("3000"), "{searched}");
    assert_eq!(seen["hits"][0]["patch_stats"], searched["hits"][0]["patch_stats"]);
}
