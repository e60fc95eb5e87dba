//! Trailers that are given in replies, and the patches that get them.

use klmcp_testkit::series::{BO, CY, about, items, name, reply, series};
use klmcp_testkit::{Draft, TestArchive};

use crate::support::Serve;

const SERIES: &str = "lore_series_versions";

/// With `more` beside the patches `a-1` and `a-2`, each credit as `patch via trailer`.
fn credits(more: &[Draft]) -> Vec<String> {
    let archive = TestArchive::of(&[&series("a", "PATCH", 0, "cache", "one two"), more].concat());
    let reply = archive.serve().call(SERIES, &about("a-0"));
    let patches = items(&reply["versions"]).flat_map(|version| items(&version["patches"]));
    let lines = patches.flat_map(|patch| {
        items(&patch["review_trailers"]).map(move |given| {
            let [via, trailer] = ["via", "trailer"].map(|field| given[field].as_str().unwrap());
            format!("{} {via} {}", name(patch), trailer.split(" <").next().unwrap())
        })
    });
    lines.collect()
}

fn review(name: &str, from: &str, ancestors: &[&str]) -> Draft {
    reply(name, from, ancestors, &format!("Reviewed-by: {from}"))
}

#[test]
fn a_reply_credits_the_patch_above_it_however_deep_and_once() {
    let replies = [
        reply("ask", CY, &["a-0", "a-2"], "Why?"),
        review("deep", BO, &["a-0", "a-2", "ask"]),
        review("again", BO, &["a-0", "a-2"]),
    ];
    assert_eq!(credits(&replies), ["a-2 patch Reviewed-by: Bo Lind"]);
}

#[test]
fn a_reply_to_the_cover_credits_every_patch_and_the_text_form_says_so_once() {
    let replies = [review("all", BO, &["a-0"])];
    assert_eq!(
        credits(&replies),
        ["a-1", "a-2"].map(|n| format!("{n} cover Reviewed-by: Bo Lind"))
    );

    let archive =
        TestArchive::of(&[&series("a", "PATCH", 0, "cache", "one two"), &replies[..]].concat());
    let text = archive.serve().text(SERIES, &about("a-0"));
    assert_eq!(text.matches("Reviewed-by: Bo Lind").count(), 1, "{text}");
    assert!(text.contains("on each of these patches:\n    + Reviewed-by: Bo Lind"), "{text}");
}

#[test]
fn a_trailer_counts_only_unquoted_and_from_its_own_person() {
    let to_first = |name, from, text: &str| reply(name, from, &["a-0", "a-1"], text);
    let replies = [
        to_first("forged", BO, &format!("Acked-by: {CY}")),
        to_first("quoted", CY, &format!("> Acked-by: {CY}\n\nNo longer.")),
        to_first("at-work", "\"Lind, Bo\" <lind@work.example.org>", &format!("Tested-by: {BO}")),
        to_first(
            "known",
            "Ada Voss <ada@example.org>",
            "Signed-off-by: Ada Voss <ada@example.org>",
        ),
    ];
    assert_eq!(credits(&replies), ["a-1 patch Tested-by: Bo Lind"]);
}

#[test]
fn a_name_is_the_same_without_its_accents() {
    let signed = "Acked-by: Zoe Lukasz <zl@work.example.org>";
    let review = reply("r", "Zoë Łukasz <zoe@example.org>", &["a-0", "a-1"], signed);
    assert_eq!(credits(&[review]), ["a-1 patch Acked-by: Zoe Lukasz"]);
}

#[test]
fn the_trailers_of_a_counter_proposal_are_its_own() {
    let text = format!("Fixes: 1a2b3c4d5e6f (\"lark: start\")\nSigned-off-by: {BO}");
    let proposal = reply("idea", BO, &["a-0", "a-1"], &text).diff("fs/lark/one.c", &["+x();"]);
    let remark = reply("remark", CY, &["a-0", "a-2"], "Fixes: 6f5e4d3c2b1a (\"lark: go on\")");
    assert_eq!(credits(&[proposal, remark]), ["a-2 patch Fixes: 6f5e4d3c2b1a (\"lark: go on\")"]);
}

#[test]
fn the_review_of_a_missing_patch_is_not_the_covers() {
    assert_eq!(credits(&[review("stray", BO, &["a-0", "absent"])]), [""; 0]);
}

#[test]
fn a_review_goes_on_to_later_revisions_of_the_same_diff_and_not_back() {
    let mut more = series("b", "PATCH v2", 9, "cache", "one two'");
    more.extend([review("early", BO, &["a-0"]), review("late", CY, &["b-0", "b-1"])]);
    let expected = [
        "a-1 cover Reviewed-by: Bo Lind",
        "a-2 cover Reviewed-by: Bo Lind",
        "b-1 patch Reviewed-by: Cy Okon",
        "b-1 v1 Reviewed-by: Bo Lind",
    ];
    assert_eq!(credits(&more), expected);
}

#[test]
fn a_review_that_the_next_revision_has_under_a_new_address_is_no_news() {
    let mut more = series("b", "PATCH v2", 9, "cache", "one two");
    more[1] = more[1].clone().text("\nReviewed-by: Bo Lind <lind@work.example.org>");
    more.push(review("early", BO, &["a-0", "a-1"]));
    assert_eq!(credits(&more), ["a-1 patch Reviewed-by: Bo Lind"]);
}
