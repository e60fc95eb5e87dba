//! The states short of applied, and searching by state.

use klmcp_testkit::series::{BO, CY, about, assert_says, day, listed, patch, reply, series};
use klmcp_testkit::{Draft, TestArchive, mail};
use serde_json::json;

use super::{A, check, status, thanks};
use crate::support::Serve;

fn one_of_each() -> Vec<Draft> {
    let names = ["taken", "old", "naked", "acked", "talked", "pinged", "forgiven"];
    let mut mails: Vec<_> = names.map(|name| patch(name, "PATCH", 0, name)).into();
    let ack = format!("Acked-by: {BO}");
    mails.extend([
        thanks("ty", 1, &["taken"], &[("[1/1] lark: taken", A)]),
        patch("new", "PATCH v2", 5, "old'"),
        reply("nak-old", BO, &["old"], "NAK."),
        reply("nak", CY, &["naked"], "Sorry, NAK. This is the wrong place."),
        reply("ack-naked", BO, &["naked"], &ack),
        reply("ack", BO, &["acked"], &ack),
        reply("talk", BO, &["talked"], "This is not a NAK, but why?"),
        reply("ping", "Ada Voss <ada@example.org>", &["pinged"], "Any news?"),
        reply("robot", "kernel test robot <lkp@example.org>", &["pinged"], "It warns."),
        reply("no", BO, &["forgiven"], &format!("Nacked-by: {BO}")),
        reply("yes", BO, &["forgiven", "no"], &ack).at(day(101)),
    ]);
    mails
}

#[test]
fn the_state_is_the_first_that_holds() {
    check(
        &one_of_each(),
        &[
            ("taken", "applied a1a1a1a1a1a1 b4_thanks/ty"),
            ("old", "superseded later_revision/new"),
            ("naked", "rejected nak/nak"),
            ("acked", "reviewed review/ack"),
            ("talked", "discussed reply/talk"),
            ("talk", "discussed reply/talk"),
            ("pinged", "unanswered"),
            ("forgiven", "reviewed review/yes"),
        ],
    );
}

#[test]
fn a_query_finds_patches_by_what_became_of_them() {
    let archive = TestArchive::of(&one_of_each());
    archive.check(&[
        ("applied:yes", "taken"),
        ("applied:A1A1A1A", "taken"),
        ("applied:a1a1a1a1a1a1ffff", "taken"),
        ("applied:0123456", ""),
        ("state:unanswered", "new pinged"),
        ("is:unreviewed", "new pinged talked"),
        ("state:rejected OR state:superseded", "naked old"),
        ("is:patch -applied:yes -state:unreviewed s:acked", "acked"),
        ("thread:{state:rejected} is:reply", "nak ack-naked"),
        ("state:D", ""),
    ]);
    assert_says(archive.search("state:merged").unwrap_err(), &["no state", "superseded"]);
    assert_says(archive.search("applied:no").unwrap_err(), &["no git id", "state:"]);
    let count = archive.serve().call("lore_count", &json!({ "query": "rt:all state:reviewed" }));
    assert_eq!(count["total"], 2);
}

#[test]
fn a_patch_that_a_later_revision_lacks_is_superseded_and_one_that_was_kept_is_not() {
    let mut mails = series("v1", "PATCH", 0, "tidy", "one two");
    mails.extend(series("v2", "PATCH v2", 3, "tidy", "one' three"));
    mails.push(patch("v3", "PATCH v3 2/2", 4, "three'").below(&["v2-0", "v2-2"]));
    check(
        &mails,
        &[
            ("v1-2", "superseded later_revision_without_it/v2-0"),
            ("v2-1", "unanswered"),
            ("v2-2", "superseded later_revision/v3"),
        ],
    );
}

#[test]
fn a_long_series_is_paged_and_says_how_much_of_it_is_absent() {
    let words: Vec<_> = (0..200).map(|n| format!("word{n}")).collect();
    let archive = TestArchive::of(&series("s", "PATCH", 0, "tidy", &words.join(" "))[..200]);
    let pages = archive.serve().pages("lore_patch_status", &about("s-0"));
    assert_eq!((pages.len(), listed(&pages, "patches").len()), (2, 199));
    assert_says(&pages[0]["notes"], &["lacks 1 of its patches"]);
}

#[test]
fn silence_is_no_verdict_and_bad_arguments_name_their_cause() {
    let archive = TestArchive::of(&[patch("p", "PATCH", 0, "one"), mail("question").text("Why?")]);
    let mut client = archive.serve();
    assert_says(&status(&mut client, "p")["notes"], &["no git tree", "may have been applied"]);
    for (arguments, code, cause) in [
        (json!({}), "bad_argument", "either"),
        (json!({ "commit": A, "message_id": "p@example.org" }), "bad_argument", "either"),
        (json!({ "commit": "a1a1" }), "bad_argument", "7 or more"),
        (json!({ "commit": A }), "not_found", "klmcp tree add"),
        (about("question"), "not_found", "no patch"),
    ] {
        assert_says(client.refusal("lore_patch_status", &arguments, code), &[cause]);
    }
    assert_says(client.text("lore_patch_status", &about("p")), &["state: unanswered"]);
}
