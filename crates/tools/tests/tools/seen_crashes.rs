//! `lore_seen_before` on traces: what is found, in which order, and with which fixes.

use klmcp_testkit::crash::{report, trace};
use klmcp_testkit::{Draft, TestArchive, hit_names, mail, time};
use serde_json::{Value, json};

use crate::support::{Client, Serve};

const UAF: &str = "BUG: KASAN: slab-use-after-free";

const STACK: &str = "lark_put lark_evict lark_release lark_close";

const SYZBOT: &str = "syzbot+0123456789abcdef0123@syzkaller.appspotmail.com";

fn patch(name: &str, title: &str, day: &str, message: &str) -> Draft {
    let draft = mail(name).at(time(day)).subject(title).text(message);
    draft.diff("fs/lark.c", &[format!("+{name}();")])
}

pub(crate) fn ask(client: &mut Client, text: &str) -> Value {
    client.call("lore_seen_before", &json!({ "text": text, "limit": 20 }))
}

fn fixes(hit: &Value) -> Vec<String> {
    let fix = |fix: &Value| format!("{} {}", fix["why"], fix["message_id"]).replace('"', "");
    let all = hit["fixes"].as_array().into_iter().flatten();
    all.map(|one| fix(one).replace("@example.org", "")).collect()
}

#[test]
fn kind_site_and_order_rank_reports_of_all_years() {
    let archive = TestArchive::of(&[
        report("reordered", UAF, "lark_put lark_close lark_release lark_evict"),
        report("same", UAF, STACK).at(time("2009-01-01")),
        report("other-kind", "BUG: KCSAN: data-race", STACK),
        report("deeper", UAF, &format!("wren_peck {STACK}")),
        report("unrelated", UAF, "wren_peck wren_feed wren_open"),
        mail("talk").text(format!("What do {STACK} do?")),
    ]);
    let page = ask(&mut archive.serve(), &trace(UAF, STACK));
    assert_eq!(hit_names([&page]), ["same", "reordered", "deeper", "other-kind"]);
    let close = page["hits"].as_array().unwrap().iter().map(|hit| hit["is_close"] == true);
    assert_eq!(close.collect::<Vec<_>>(), [true, true, false, false]);
    let matched =
        json!({ "bug_kind": "use-after-free", "frames": STACK.split(' ').collect::<Vec<_>>() });
    assert_eq!((&page["hits"][0]["matched"], &page["hits"][0]["score"]), (&matched, &json!(1.0)));
    assert!(page["hits"][0]["snippet"]["text"].as_str().unwrap().starts_with(UAF));
}

#[test]
fn a_rare_frame_counts_for_more_than_a_common_one() {
    let mut mails = (0..60).map(|n| mail(&format!("m{n}")).text("vfs_common")).collect::<Vec<_>>();
    mails.push(report("common", UAF, "lark_put vfs_common wren_other"));
    mails.push(report("rare", UAF, "lark_put wren_other lark_rare").at(time("2025-04-01")));
    let page =
        ask(&mut TestArchive::of(&mails).serve(), &trace(UAF, "lark_put vfs_common lark_rare"));
    assert_eq!(hit_names([&page]), ["rare", "common"]);
}

#[test]
fn a_thread_is_one_hit_and_its_first_report_stands_for_it() {
    let archive = TestArchive::of(&[
        mail("opening").subject("odd things"),
        report("first", UAF, STACK).at(time("2025-03-02")).below(&["opening"]),
        report("again", UAF, STACK).at(time("2025-03-03")).below(&["opening"]),
        patch("fix", "[PATCH] lark: hold it", "2025-02-01", &trace(UAF, STACK)),
    ]);
    let page = ask(&mut archive.serve(), &trace(UAF, STACK));
    assert_eq!(hit_names([&page]), ["first", "fix"]);
    assert_eq!(fixes(&page["hits"][0]), ["carries_trace fix"]);
}

#[test]
fn a_trace_in_a_reply_has_the_fix_of_the_report_above_it_but_not_of_a_patch() {
    let proposal = patch("opening", "[PATCH] lark: new", "2025-03-01", "");
    for (opening, expected) in [(mail("opening"), &["closes fix"][..]), (proposal, &[])] {
        let closes = "Closes: https://lore.kernel.org/r/opening@example.org";
        let archive = TestArchive::of(&[
            opening,
            report("trace", UAF, STACK).at(time("2025-03-02")).below(&["opening"]),
            patch("fix", "[PATCH] lark: mend", "2025-03-03", closes),
        ]);
        assert_eq!(fixes(&ask(&mut archive.serve(), &trace(UAF, STACK))["hits"][0]), expected);
    }
}

#[test]
fn each_sign_names_a_fix_and_revisions_are_one() {
    let url = "https://lore.kernel.org/r/bug@example.org";
    let credit = format!("Reported-by: {SYZBOT}");
    let explained = "#syz fix: exact-commit-title";
    let archive = TestArchive::of(&[
        report("bug", UAF, STACK).from(SYZBOT).text(explained),
        mail("told").subject("Re: bug").below(&["bug"]).text("#syz fix:\nlark: named"),
        patch("named", "[PATCH] lark: named", "2025-03-02", ""),
        patch("v1", "[PATCH] lark: closed", "2025-03-03", &format!("Closes: {url}")),
        patch("v2", "[PATCH v2] lark: closed", "2025-03-04", &format!("Link: {url}")),
        patch("credited", "[PATCH] lark: credited", "2025-03-05", &credit),
        patch("backport", "[PATCH AUTOSEL 6.1] lark: credited", "2025-03-09", &credit),
        patch("linked", "[PATCH] lark: linked", "2025-03-06", &format!("See {url}")),
        patch("answer", "[PATCH] lark: answered", "2025-03-07", "").below(&["bug"]),
        patch("trial", "Re: bug", "2025-03-08", "#syz test").below(&["bug"]),
        patch("stranger", "[PATCH] lark: else", "2025-03-08", "Reported-by: syzbot+ff@example.org"),
    ]);
    let page = ask(&mut archive.serve(), &trace(UAF, STACK));
    let expected =
        ["syz_fix named", "closes v2", "syzbot_id credited", "links linked", "answers answer"];
    assert_eq!(fixes(&page["hits"][0]), expected);
    assert_eq!(
        page["next_actions"][1]["arguments"]["message_id"],
        page["hits"][0]["fixes"][0]["cite_key"]
    );
}

#[test]
fn a_fix_that_the_archive_lacks_is_named_until_it_is_taken_back() {
    let command =
        |name, day, text| mail(name).at(time(day)).subject("Re: bug").below(&["bug"]).text(text);
    let archive = TestArchive::of(&[
        report("bug", UAF, STACK).from(SYZBOT),
        command("told", "2025-03-02", "#syz fix: mm: elsewhere"),
    ]);
    let mut client = archive.serve();
    let page = ask(&mut client, &trace(UAF, STACK));
    assert_eq!(fixes(&page["hits"][0]), ["syz_fix told"]);
    assert_eq!(page["hits"][0]["fixes"][0]["absent_title"], "mm: elsewhere");
    archive.add("dev", &[command("untold", "2025-03-03", "#syz unfix")]);
    assert_eq!(fixes(&ask(&mut client, &trace(UAF, STACK))["hits"][0]), [""; 0]);
}

#[test]
fn a_trace_is_found_in_an_attachment_and_in_a_titled_quote_of_an_absent_report() {
    let quote: String = trace(UAF, STACK).lines().map(|line| format!("> {line}\n")).collect();
    let archive = TestArchive::of(&[
        mail("attached").text("See the log.").attach("dmesg.txt", &trace(UAF, STACK)),
        mail("titled")
            .at(time("2025-04-01"))
            .subject("Re: crash in lark_put")
            .below(&["x"])
            .text(&quote),
        mail("untitled").subject("Re: crash").below(&["y"]).text(&quote),
    ]);
    assert_eq!(hit_names([&ask(&mut archive.serve(), &trace(UAF, STACK))]), ["attached", "titled"]);
}

#[test]
fn without_a_close_hit_it_says_so_and_what_it_cannot_see() {
    let archive = TestArchive::of(&[report("bug", UAF, STACK)]);
    let mut client = archive.serve();
    for (stack, hits, verdict) in [
        ("wren_peck wren_feed", 0, "nothing like it"),
        ("wren_peck lark_put lark_evict lark_release", 1, "none of these is close"),
    ] {
        let page = ask(&mut client, &trace(UAF, stack));
        assert_eq!(hit_names([&page]).len(), hits);
        let note = page["notes"][0].as_str().unwrap();
        assert!(
            note.starts_with(verdict) && note.contains("quoted text") && note.contains("holds dev")
        );
    }
    assert!(ask(&mut client, &trace(UAF, STACK)).get("notes").is_none());
}

#[test]
fn guessed_frames_and_the_machinery_stand_in_where_there_is_nothing_else() {
    let guessed = "Call Trace:\n ? lark_a+0x1/0x9\n ? lark_b+0x1/0x9\n ? lark_c+0x1/0x9";
    let generic = trace(UAF, "__lock_acquire process_one_work");
    let archive = TestArchive::of(&[mail("guessed").text(guessed), mail("generic").text(&generic)]);
    for (text, name) in [(guessed, "guessed"), (&generic, "generic")] {
        let page = ask(&mut archive.serve(), text);
        assert_eq!(hit_names([&page]), [name]);
        assert_eq!(page["hits"][0]["is_close"], false);
        assert!(page["notes"][0].as_str().unwrap().contains("only frames with a ?"));
    }
}

#[test]
fn pages_join_to_the_whole_answer_until_new_mail_makes_them_stale() {
    let one = |n: i64| {
        let stack =
            format!("{STACK}{}", (0..n % 4).map(|k| format!(" wren_{k}")).collect::<String>());
        report(&format!("r{n}"), UAF, &stack).at(time("2025-01-01") + n)
    };
    let archive = TestArchive::of(&(0..70).map(one).collect::<Vec<_>>());
    let text = trace(UAF, STACK);
    let uncapped = archive
        .service()
        .unbounded()
        .call("lore_seen_before", &json!({ "text": text, "limit": 70 }));
    let whole = hit_names([&uncapped.unwrap().into_structured()]);
    assert_eq!(whole.len(), 70);
    let mut client = archive.serve();
    for limit in [7, 40] {
        let pages = client.pages("lore_seen_before", &json!({ "text": text, "limit": limit }));
        assert_eq!(hit_names(&pages), whole);
    }
    let cursor = ask(&mut client, &text)["next_cursor"].take();
    archive.add("dev", &[one(70)]);
    client.refusal("lore_seen_before", &json!({ "text": text, "cursor": cursor }), "bad_cursor");
}

#[test]
fn the_cap_on_work_is_reported_and_spent_on_traces_first() {
    let mut mails = (0..2005).map(|n| mail(&format!("m{n}")).text(STACK)).collect::<Vec<_>>();
    mails.push(report("oldest", UAF, STACK).at(time("2020-01-01")));
    let page = ask(&mut TestArchive::of(&mails).serve(), &trace(UAF, STACK));
    assert_eq!(hit_names([&page]), ["oldest"]);
    assert_eq!(page["complete"], false);
    assert!(page["notes"][0].as_str().unwrap().contains("left 6 mails unread"), "{page}");
}

#[test]
fn a_trace_that_the_author_of_a_fix_shows_in_its_review_leads_to_that_fix() {
    let fix =
        patch("fix", "[PATCH] lark: mend", "2025-03-01", "Fixes: badbadbad000 (\"lark: new\")");
    let shown = report("trace", UAF, STACK).at(time("2025-03-02")).below(&["fix"]);
    let other = shown.clone().from("Bo <bo@example.org>");
    for (reply, expected) in [(shown, &["carries_trace fix"][..]), (other, &[])] {
        let archive = TestArchive::of(&[fix.clone(), reply]);
        assert_eq!(fixes(&ask(&mut archive.serve(), &trace(UAF, STACK))["hits"][0]), expected);
    }
}

#[test]
fn a_revision_that_links_to_a_crash_in_the_review_is_a_candidate_for_its_fix() {
    let crash = report("trace", UAF, STACK).at(time("2025-03-02")).below(&["v1"]);
    let archive = TestArchive::of(&[
        patch("v1", "[PATCH] lark: mend", "2025-03-01", ""),
        crash.subject("Re: [PATCH] lark: mend").from("Bo <bo@example.org>"),
        patch(
            "v2",
            "[PATCH v2] lark: mend",
            "2025-03-03",
            "Link: https://lore.kernel.org/r/trace@example.org",
        ),
    ]);
    assert_eq!(fixes(&ask(&mut archive.serve(), &trace(UAF, STACK))["hits"][0]), ["links v2"]);
}
