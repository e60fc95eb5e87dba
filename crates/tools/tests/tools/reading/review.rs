//! `lore_review`.

use klmcp_testkit::series::{
    ADA, BO, CY, about, amend, assert_says, day, id, items, listed, name, patch, reply, series,
};
use klmcp_testkit::{Draft, Repository, TestArchive, mail};
use serde_json::{Value, json};

use crate::support::Serve;

const REVIEW: &str = "lore_review";

fn review(mails: &[Draft], of: &str) -> Value {
    TestArchive::of(mails).serve().call(REVIEW, &about(of))
}

/// Each comment as its text, its answer and the version that changed its code.
fn comments(reply: &Value) -> Vec<Value> {
    let facts = |it: &Value| json!([it["text"], it["answer"]["text"], it["changed_in"]]);
    items(&reply["comments"]).map(facts).collect()
}

#[test]
fn comments_on_all_revisions_are_listed_with_the_open_ones_first() {
    let first = "Hi Ada,\n\nOn Mon, 6 Jan 2025 at 10:00, Ada wrote:\n> +one_first();\n\nNeeded?\n\n\
                 > +one_second();\n\n...\n\n> +one_third();\n> +one_last();\n\nThis leaks.\n\nThanks,\nBo";
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.extend(series("b", "PATCH v2", 9, "cache", "one' two"));
    mails.extend([
        reply("first", BO, &["a-0", "a-1"], first),
        reply("answer", ADA, &["a-0", "a-1", "first"], "> > +one_first();\n> Needed?\n\nYes."),
        reply("second", CY, &["a-0", "a-2"], "> +two_third();\n\nWhy here?"),
        reply("thanks", CY, &["b-0"], "Looks good, thanks!\n\n-Cy"),
    ]);
    let archive = TestArchive::of(&mails);
    let mut client = archive.serve_with("LARK\nM:\tCy Okon <cy@example.org>\nF:\tfs/lark/\n");
    let reply = client.call(REVIEW, &about("b-2"));
    let expected = [
        json!(["Why here?", null, null]),
        json!(["Needed?", "Yes.", null]),
        json!(["This leaks.", null, 2]),
    ];
    assert_eq!(comments(&reply), expected);
    let open = json!({
        "message_id": id("second"), "lore_url": "https://lore.kernel.org/all/second@example.org/",
        "from": CY, "role": "maintainer", "version": 1, "patch": 2, "file": "fs/lark/two.c",
        "code": "+two_third();", "text": "Why here?", "changed": false, "open": true,
    });
    assert_eq!(reply["comments"][0], open);
    let has_url = items(&reply["comments"]).map(|it| it["lore_url"].is_string());
    assert_eq!(has_url.collect::<Vec<_>>(), [true, true, false]);
    assert_eq!(json!([reply["total_comments"], reply["open_comments"]]), json!([3, 1]));
    assert_eq!(client.call(REVIEW, &about("answer"))["comments"], reply["comments"]);
    assert_eq!(
        client.call(REVIEW, &json!({ "message_id": id("a-0"), "open": true }))["comments"],
        json!([open])
    );
}

#[test]
fn code_counts_as_changed_only_if_no_patch_of_the_latest_revision_has_it() {
    let remark = reply("r", BO, &["a-0", "a-2"], "> +two_third();\n> +two_last();\n\nOdd.");
    let changed = |later: &[Vec<Draft>]| {
        let mails =
            [series("a", "PATCH", 0, "cache", "one two"), vec![remark.clone()], later.concat()];
        let comment = &review(&mails.concat(), "a-0")["comments"][0];
        json!([comment["changed"], comment["changed_in"]])
    };
    let v2 = |words| series("b", "PATCH v2", 9, "cache", words);
    let moved = amend(v2("one three"), 1, |it| {
        it.diff(
            "fs/lark/two.c",
            &["first", "second", "third", "last"].map(|it| format!("+two_{it}();")),
        )
    });
    let mut partial = v2("one two'");
    partial.pop();
    assert_eq!(changed(&[]), json!([false, null]));
    assert_eq!(changed(&[v2("two one")]), json!([false, null]));
    assert_eq!(changed(&[moved]), json!([false, null]));
    assert_eq!(changed(&[v2("one three")]), json!([true, 2]));
    assert_eq!(changed(&[partial]), json!([null, null]));
    let v3 = |words| series("c", "PATCH v3", 20, "cache", words);
    assert_eq!(changed(&[v2("one two"), v3("one two'")]), json!([true, 3]));
    assert_eq!(changed(&[v2("one two'"), v3("one two")]), json!([false, null]));
    let taken = reply("taken", CY, &["a-0", "a-2"], "Applied to lark-next.").at(day(5));
    assert_eq!(changed(&[vec![taken], v2("one three")]), json!([false, null]));
}

#[test]
fn another_file_a_new_header_and_a_new_trailer_are_changes() {
    let version = |name, subject: &str, days, files: &[(&str, &str)]| {
        let start = mail(name).at(day(days)).subject(subject).text("Why.");
        files.iter().fold(start, |mail, (path, line)| mail.diff(path, &[line]))
    };
    let (size, step) = ("+#define LARK_BLOCK_SIZE 4", "+lark_step();");
    let first = version("a", "[PATCH] lark: mend", 0, &[("x.h", size), ("x.c", step)]);
    let changed = |remark: &str, later: Draft| {
        let mails = [first.clone(), reply("r", BO, &["a"], remark), later];
        review(&mails, "a")["comments"][0]["changed"].clone()
    };
    let v2 = |files| version("b", "[PATCH v2] lark: mend", 9, files);
    let on_size = format!("> {size}\n\nOnly one file needs this, and it lacks bits.h.");
    let moved = [("x.h", "+int lark;"), ("x.c", size)];
    let renamed = [("y.h", size), ("x.c", step)];
    let included = [("x.h", size), ("x.c", "+#include <linux/bits.h>")];
    assert_eq!(changed(&on_size, v2(&moved)), true);
    assert_eq!(changed(&on_size, v2(&renamed)), false);
    assert_eq!(changed(&on_size, v2(&included)), true);
    let retitled = |text: &str| {
        let start = mail("b").at(day(9)).subject("[PATCH v2] lark: mend the step").text(text);
        start.diff("x.h", &[size]).diff("x.c", &[step])
    };
    let on_tag = "Please add the tag of the reporter.";
    assert_eq!(changed(on_tag, retitled("Why.")), false);
    assert_eq!(changed(on_tag, retitled(&format!("Why.\n\nReported-by: {CY}"))), true);
}

#[test]
fn a_line_that_was_asked_to_move_has_changed_once_it_has_other_neighbours() {
    let version = |name, subject: &str, days, lines: &[&str]| {
        mail(name).at(day(days)).subject(subject).text("Why.").diff("x.c", lines)
    };
    let (check, count, end) = (" lark_check(bank);", "+lark_count(bank);", " lark_end(bank);");
    let changed = |remark: &str, later: &[&str]| {
        let mails = [
            version("a", "[PATCH] lark: count", 0, &[count, check, end]),
            reply("r", BO, &["a"], &format!("> {count}\n\n{remark}")),
            version("b", "[PATCH v2] lark: count", 9, later),
        ];
        review(&mails, "a")["comments"][0]["changed"].clone()
    };
    assert_eq!(changed("Please move this below the check.", &[check, count, end]), true);
    assert_eq!(changed("Please move this below the check.", &[count, check, end]), false);
    assert_eq!(changed("This may overflow.", &[check, count, end]), false);
}

#[test]
fn a_comment_on_the_message_or_the_title_is_held_against_those() {
    let version = |name: &str, tags: &str, days, why: &str| {
        mail(name).at(day(days)).subject(tags).text(why).diff("x.c", &["+lark_step();"])
    };
    let remarks = "The subject is vague.\n\n> It closes a lekage here.\n\nTypo.\n\n> Nobody needs the rest.\n\nTypo too.";
    let mails = [
        version("a", "[PATCH] lark: mend", 0, "It closes a lekage here.\n\nNobody needs the rest."),
        reply("r", BO, &["a"], remarks),
        version(
            "b",
            "[PATCH v2] lark: mend",
            9,
            "It closes a leak here.\n\nNobody needs\nthe rest.",
        ),
    ];
    let found = review(&mails, "b");
    assert_eq!(comments(&found)[2], json!(["Typo.", null, 2]));
    assert_eq!(found["comments"][2]["code"], "It closes a lekage here.");
    assert_eq!(found["open_comments"], 2);
}

#[test]
fn settled_comments_are_shortened_only_where_that_makes_one_reply_of_them() {
    let words = "This leaks the page. ".repeat(10);
    let first_page = |count: usize| {
        let remark =
            |n| reply(&format!("r{n}"), BO, &["a-0", "a-1"], &format!("> +one_last();\n\n{words}"));
        let mut mails = series("a", "PATCH", 0, "cache", "one two");
        mails.extend(series("b", "PATCH v2", 9, "cache", "one' two"));
        mails.extend((0..count).map(remark));
        mails.push(reply("open", CY, &["b-0", "b-1"], &words));
        let found = review(&mails, "b-0");
        assert_eq!(found["comments"][0]["text"], words.trim());
        let has_note = found["notes"].to_string().contains("shortened");
        [found["comments"][1]["text"] != words.trim(), has_note, found["next_cursor"].is_string()]
    };
    assert_eq!(first_page(30), [false, false, false]);
    assert_eq!(first_page(60), [true, true, false]);
    assert_eq!(first_page(120), [false, false, true]);
}

#[test]
fn an_answer_to_all_counts_for_the_comments_that_it_does_not_quote() {
    let answered = |answer: &str| {
        let remarks =
            reply("r", BO, &["p"], "> +one_first();\n\nDitto.\n\n> +one_last();\n\nToo late.");
        let mails = [patch("p", "PATCH", 0, "one"), remarks, reply("a", ADA, &["p", "r"], answer)];
        2 - review(&mails, "p")["open_comments"].as_u64().unwrap()
    };
    assert_eq!(answered("> Too late.\n\nOK"), 1);
    assert_eq!(answered("> Too late.\n\nRight, and I will mend the rest too."), 2);
    assert_eq!(answered("I will send a new one.\n\n> Ditto.\n> Too late."), 2);
    assert_eq!(answered("Thanks for the review!"), 0);
    assert_eq!(answered("Sending from my new address."), 0);
}

#[test]
fn robots_and_ai_reviewers_give_one_finding_each_and_no_comment() {
    let build = "Hi Ada,\n\nkernel test robot noticed the following build errors:\n\n[auto build test ERROR on lark]\n\n\
                 All errors (new ones prefixed by >>):\n\n>> fs/lark/one.c:3:1: error: expected ';'\n\n\
                 If you fix the issue, kindly add following tags";
    let mails = [
        patch("p", "PATCH", 0, "one"),
        reply(
            "dt",
            BO,
            &["p"],
            "My bot found errors on your patch:\n\nlint errors:\n\nschema errors:\nx.yaml: no id",
        ),
        reply("build", "kernel test robot <lkp@example.org>", &["p"], build),
        reply(
            "ai",
            CY,
            &["p"],
            "> +one_last();\n\nCan this overflow?\n\n---\nAI reviewed your patch.",
        ),
    ];
    let found = review(&mails, "p");
    let checks = items(&found["checks"]).map(|it| json!([name(it), it["failed"], it["finding"]]));
    let mut checks: Vec<_> = checks.collect();
    checks.sort_by_key(Value::to_string);
    let error = "fs/lark/one.c:3:1: error: expected ';'";
    assert_eq!(
        checks,
        [
            json!(["ai", false, "Can this overflow?"]),
            json!(["build", true, error]),
            json!(["dt", true, "x.yaml: no id"])
        ]
    );
    assert_eq!(found["comments"], json!([]));
}

#[test]
fn tags_that_are_not_carried_have_their_reason() {
    let tag = format!("Reviewed-by: {BO}");
    let mut mails = series("a", "PATCH", 0, "cache", "one two three four");
    let carrying = mail("b-4").at(day(9) + 4).below(&["b-0"]).subject("[PATCH v2 4/4] lark: four");
    let carrying = carrying.text(format!("Why.\n\n{tag}")).diff("fs/lark/four.c", &["+four();"]);
    mails.extend(amend(series("b", "PATCH v2", 9, "cache", "one two' five four"), 4, |_| carrying));
    mails.push(reply("all", BO, &["a-0"], &tag).at(day(3)));
    mails.push(reply("new", CY, &["b-0", "b-3"], &format!("Acked-by: {CY}")));
    let found = review(&mails, "b-0");
    let tags = items(&found["tags"])
        .map(|it| json!([name(it), it["version"], it["patches"], it["reason"]]));
    let expected = [
        json!(["new", 2, [3], "given_since"]),
        json!(["all", 1, [1], "same_diff"]),
        json!(["all", 1, [2], "diff_changed"]),
        json!(["all", 1, [3], "patch_dropped"]),
    ];
    assert_eq!(tags.collect::<Vec<_>>(), expected);
}

#[test]
fn the_base_and_each_prerequisite_have_their_state() {
    let git = Repository::new();
    let base = git.write("a", "a").commit("Start");
    let first = patch("first", "PATCH", 0, "one");
    let patch_id = &klmcp_mail::Mail::parse(&first.bytes()).patch_ids()[0];
    let needs = format!(
        "It depends on [1].\nIt was asked for in [2].\n\n[1] https://lore.kernel.org/r/second@example.org\n\
         [2] https://lore.kernel.org/r/wish@example.org\n\nbase-commit: {base}\n\
         prerequisite-message-id: <first@example.org>\nprerequisite-patch-id: {patch_id}\n\
         prerequisite-change-id: 20250101-gone-1a2b:v2"
    );
    let mut mails = amend(series("a", "PATCH", 9, "cache", "three four"), 0, |it| it.text(needs));
    mails.extend([
        first,
        patch("second", "PATCH", 1, "two"),
        reply("r", BO, &["first"], "Applied."),
    ]);
    let archive = TestArchive::of(&mails);
    assert_eq!(archive.serve().call(REVIEW, &about("a-1"))["base"]["state"], "unknown");
    git.add_to(&archive, "linux");
    let found = archive.serve().call(REVIEW, &about("a-1"));
    assert_eq!(found["base"], json!({ "commit": base, "state": "applied", "trees": ["linux"] }));
    let all =
        items(&found["prerequisites"]).map(|it| json!([it["named_by"], name(it), it["state"]]));
    let expected = [
        json!(["message-id", "first", "applied"]),
        json!(["change-id", "-", "unknown"]),
        json!(["link", "second", "unanswered"]),
    ];
    assert_eq!(all.collect::<Vec<_>>(), expected);
}

#[test]
fn every_comment_is_on_some_page_here_and_in_a_comparison() {
    let remarks = |what: &str| -> String {
        (0..150)
            .map(|n| {
                format!("> +one_first();\n\nRemark {n} on the {what}. {}\n\n", "So. ".repeat(40))
            })
            .collect()
    };
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.extend(series("b", "PATCH v2", 9, "cache", "one two'"));
    mails.extend([
        reply("c", BO, &["a-0"], &remarks("cover")),
        reply("p", CY, &["a-1"], &remarks("patch")),
    ]);
    let archive = TestArchive::of(&mails);
    let mut client = archive.serve();
    let pages = client.pages(REVIEW, &about("b-0"));
    assert!(pages.len() > 2 && listed(&pages, "comments").len() == 300);

    let pages = client.pages("lore_patch_diff", &json!({ "new": id("b-0") }));
    let on_patches =
        listed(&pages, "patches").into_iter().flat_map(|entry| items(&entry["review"]));
    let on_cover = pages.iter().flat_map(|page| items(&page["cover_review"]));
    assert_eq!([on_patches.count(), on_cover.count()], [150; 2]);
    assert!(pages.iter().all(|page| page["truncated"].is_null()));
}

#[test]
fn a_commit_stands_for_its_posting_in_every_tool() {
    let thanks =
        reply("r", BO, &["p"], "Applied, thanks!\n\n[1/1] lark: one\n      commit: a1a1a1a1a1a1");
    let archive = TestArchive::of(&[patch("p", "PATCH", 0, "one"), thanks]);
    let mut client = archive.serve();
    assert_eq!(name(&client.call(REVIEW, &json!({ "commit": "a1a1a1a1" }))["latest"]), "p");
    let commit = json!({ "message_id": "a1a1a1a1a1a1" });
    assert_eq!(name(&client.call("lore_thread", &commit)["messages"][0]), "p");
    assert_eq!(client.call("lore_series_versions", &commit)["versions"][0]["state"], "applied");
    assert_says(
        client.refusal(REVIEW, &json!({ "commit": "b2b2b2b2" }), "not_found"),
        &["tree add"],
    );
    client.refusal(REVIEW, &json!({}), "bad_argument");
}

#[test]
fn little_to_review_is_said_in_a_note() {
    let alone = patch("p", "PATCH", 0, "one");
    assert_says(&review(std::slice::from_ref(&alone), "p")["notes"], &["no reply"]);
    assert_says(
        &review(&[alone, reply("r", BO, &["p"], "Why?")], "p")["notes"],
        &["only one revision"],
    );
    assert_says(
        &review(&series("a", "PATCH", 0, "cache", "one two")[1..], "a-1")["notes"],
        &["no cover"],
    );
    let archive = TestArchive::of(&[mail("q").text("Hello?")]);
    assert_says(archive.serve().refusal(REVIEW, &about("q"), "not_found"), &["no patch"]);
}

#[test]
fn markdown_links_each_mail_and_keeps_its_text_as_text() {
    let hostile = patch("p", "PATCH", 0, "one").subject("[PATCH] lark: ![x](y) <b> *z*");
    let archive = TestArchive::of(&[hostile, reply("r", BO, &["p"], "Why?\n```\n# not a heading")]);
    let request = klmcp_tools::review::Request::of_message(id("p"));
    let page = archive.service().run(&request).unwrap().markdown();
    let first = "- \\[PATCH\\] lark: \\!\\[x\\](y) \\<b\\> \\*z\\* \
                 [\\<p@example.org\\>](https://lore.kernel.org/all/p@example.org/)\n";
    assert!(page.starts_with(first), "{page}");
    assert!(
        page.ends_with("\n    ````\n    Why?\n    ```\n    # not a heading\n    ````\n"),
        "{page}"
    );
}
