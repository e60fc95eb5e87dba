//! Which mail makes a revision, and which revisions a series.

use klmcp_testkit::series::{
    BO, about, amend, assert_says, day, items, name, patch, reply, series,
};
use klmcp_testkit::{Draft, TestArchive, mail};
use serde_json::{Value, json};

use crate::support::Serve;

const SERIES: &str = "lore_series_versions";

fn outline(reply: &Value) -> Vec<String> {
    let line = |version: &Value| {
        let members = version.get("cover").into_iter().chain(items(&version["patches"]));
        format!("v{} {}", version["version"], members.map(name).collect::<Vec<_>>().join(" "))
    };
    items(&reply["versions"]).map(line).collect()
}

/// The answer must be the same from the last mail of each revision. Returns the last reply.
#[track_caller]
fn check(mails: &[Vec<Draft>], expected: &[&str]) -> Value {
    let archive = TestArchive::of(&mails.concat());
    let mut client = archive.serve();
    let mut reply = Value::Null;
    for revision in expected {
        let asked = revision.rsplit(' ').next().unwrap();
        reply = client.call(SERIES, &about(asked));
        assert_eq!(outline(&reply), expected, "from {asked}");
    }
    reply
}

#[test]
fn a_retitled_cover_is_linked_by_its_patches() {
    let old = series("a", "PATCH", 0, "cache lookups", "one two");
    let new = series("b", "PATCH v2", 9, "speed up reads", "one two' three");
    let reply = check(&[old, new], &["v1 a-0 a-1 a-2", "v2 b-0 b-1 b-2 b-3"]);
    assert_says(&reply["versions"][1]["linked_by"], &["same title or patch-id: 2", "with v1"]);
}

#[test]
fn a_rewrite_is_linked_by_change_id_or_a_labelled_link_but_not_to_its_prerequisite() {
    let pair = |old_says: &str, new_says: &str| {
        let old = series("a", "PATCH", 0, "cache", "one two");
        let new = series("b", "PATCH v2", 9, "rewrite", "three four");
        [amend(old, 0, |cover| cover.text(old_says)), amend(new, 0, |cover| cover.text(new_says))]
    };
    let (both, url) =
        (["v1 a-0 a-1 a-2", "v2 b-0 b-1 b-2"], "https://lore.kernel.org/r/a-0@example.org");
    let change_id = "\nchange-id: 20250101-cache-1a2b3c4d5e6f";
    assert_says(check(&pair(change_id, change_id), &both), &["same change-id"]);
    assert_says(check(&pair("", &format!("v1: {url}")), &both), &["link to the earlier"]);
    let alone = check(&pair("", &format!("Depends on v1: {url}")), &both[1..]);
    assert_says(&alone["notes"], &["not found: v1"]);
}

#[test]
fn a_revision_sent_in_reply_keeps_to_its_own_patches() {
    let old = series("a", "PATCH", 0, "cache", "one two");
    let new = amend(series("b", "PATCH v2", 1, "cache", "one two'"), 0, |it| it.below(&["a-0"]));
    check(&[old, new], &["v1 a-0 a-1 a-2", "v2 b-0 b-1 b-2"]);
}

#[test]
fn a_new_version_under_re_is_a_revision_and_a_suggested_diff_is_not() {
    let new = patch("b", "", 1, "one'").subject("Re: [PATCH v2] lark: one").below(&["a"]);
    let idea = reply("idea", BO, &["a"], "Try this.").diff("fs/lark/one.c", &["+other();"]);
    check(&[vec![patch("a", "PATCH", 0, "one"), new, idea]], &["v1 a", "v2 b"]);
}

#[test]
fn one_patch_sent_anew_is_completed_from_the_revision_before() {
    let again = patch("b", "PATCH v2 2/2", 1, "two'").below(&["a-0", "a-2"]);
    let mails = [series("a", "PATCH", 0, "cache", "one two"), vec![again]];
    let reply = check(&mails, &["v1 a-0 a-1 a-2", "v2 a-1 b"]);
    assert_eq!(reply["versions"][1]["patches"][0]["carried_from"], 1);
}

#[test]
fn patches_sent_anew_one_by_one_add_up() {
    let two = patch("b", "PATCH v2 2/2", 1, "two'").below(&["a-0", "a-2"]);
    let one = patch("c", "PATCH v2 1/2", 2, "one'").below(&["a-0", "a-1"]);
    let mails = [series("a", "PATCH", 0, "cache", "one two"), vec![two, one]];
    let reply = TestArchive::of(&mails.concat()).serve().call(SERIES, &about("c"));
    assert_eq!(outline(&reply), ["v1 a-0 a-1 a-2", "v2 a-1 b", "v2 c b"]);
}

#[test]
fn patches_of_one_command_are_one_revision_whatever_their_versions_and_counters() {
    let later = |name, tags, word| patch(name, tags, 0, word).at(day(0) + 1).below(&["a"]);
    let first = patch("a", "PATCH v2 1/2", 0, "one");
    check(&[vec![first.clone(), later("b", "PATCH v4 2/2", "two")]], &["v4 a b"]);
    check(&[vec![first.clone(), later("b", "PATCH", "two")]], &["v2 a b"]);
    let second = later("b", "PATCH v2 2/2", "two").at(day(0) + 2);
    check(&[vec![first, later("extra", "PATCH", "three"), second]], &["v2 a b"]);
}

#[test]
fn a_patch_sent_again_from_another_address_joins_its_series() {
    let second = patch("b", "PATCH 2/2", 0, "two").at(day(0) + 2000).below(&["a"]);
    let second = second.from("Ada Voss <voss@work.example.org>");
    check(&[vec![patch("a", "PATCH 1/2", 0, "one"), second]], &["v1 a b"]);
}

#[test]
fn a_cover_keeps_patches_whose_version_differs_from_its_own() {
    let with = |cover: &str, patches: &str| {
        let new = series("b", patches, 9, "cache", "one two'");
        let new = amend(new, 0, |it| it.subject(&format!("[{cover} 0/2] cache")));
        [series("a", "PATCH", 0, "cache", "one two"), new]
    };
    for (cover, patches) in
        [("PATCH v2", "PATCH"), ("PATCH", "PATCH v2"), ("PATCHSET v2", "PATCH v3")]
    {
        check(&with(cover, patches), &["v1 a-0 a-1 a-2", "v2 b-0 b-1 b-2"]);
    }
}

#[test]
fn a_missing_patch_is_counted_and_a_missing_cover_parts_nothing() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two three");
    mails.remove(2);
    let version = &check(&[mails.clone()], &["v1 a-0 a-1 a-3"])["versions"][0];
    assert_eq!((&version["present"], &version["missing"]), (&json!("2 of 3 present"), &json!([2])));
    check(&[mails[1..].to_vec()], &["v1 a-1 a-3"]);
}

#[test]
fn patches_sent_without_threading_are_one_revision() {
    let mails = series("a", "PATCH", 0, "cache", "one two");
    let loose = mails.into_iter().map(|it| it.without("In-Reply-To").without("References"));
    check(&[loose.collect()], &["v1 a-0 a-1 a-2"]);
}

#[test]
fn backports_and_notices_are_no_revisions() {
    let upstream = format!("commit {} upstream.\n", "1a".repeat(20));
    let backport = |name, tags| {
        let lines = ["first", "second", "third", "last"].map(|step| format!("+one_{step}();"));
        let head = mail(name).at(day(20)).subject(&format!("[{tags}] lark: one"));
        head.text(&upstream).diff("fs/lark/one.c", &lines)
    };
    let mails = [vec![
        patch("a", "PATCH", 0, "one"),
        patch("b", "PATCH v2", 1, "one"),
        backport("stable", "PATCH 6.1 07/99"),
        backport("stable-again", "PATCH v3 5.15.y"),
        patch("tip", "tip: fs/core", 5, "one")
            .from("tip-bot2 <tip-bot2@example.org>")
            .below(&["b"]),
        patch("robot", "PATCH v3", 6, "one").from("CI <ci-bot@example.org>"),
    ]];
    check(&mails, &["v1 a", "v2 b"]);
    assert_says(&check(&mails, &["v1 stable"])["notes"], &["backport"]);
}

#[test]
fn a_recurring_title_or_another_persons_same_fix_is_no_revision() {
    let spring = series("a", "PATCH", 0, "lark fixes", "one two");
    check(&[spring, series("b", "PATCH", 5, "lark fixes", "three four")], &["v1 a-0 a-1 a-2"]);
    let theirs = patch("b", "PATCH", 1, "one").from(BO);
    check(&[vec![patch("a", "PATCH", 0, "one"), theirs]], &["v1 a"]);
}

#[test]
fn a_reply_stands_for_its_series_and_other_mail_is_refused() {
    let new = series("b", "PATCH v2", 9, "cache", "one");
    let mut mails = amend(new, 0, |cover| cover.text("\nChanges in v2:\n- faster"));
    mails.extend([reply("review", BO, &["b-0", "b-1"], "Fine."), mail("question")]);
    let archive = TestArchive::of(&mails);
    let mut client = archive.serve();
    let reply = client.call(SERIES, &about("review"));
    assert_eq!(outline(&reply), ["v2 b-0 b-1"]);
    assert_eq!(reply["versions"][0]["changelog"], "Changes in v2:\n- faster");
    assert_says(client.refusal(SERIES, &about("question"), "not_found"), &["lore_thread"]);
}

#[test]
fn version_picks_one_revision() {
    let archive =
        TestArchive::of(&[patch("a", "PATCH", 0, "one"), patch("c", "PATCH v3", 9, "one")]);
    let mut client = archive.serve();
    let asking = |version: Value| json!({ "message_id": "a@example.org", "version": version });
    for (version, expected) in
        [(json!(1), "v1 a"), (json!("v3"), "v3 c"), (json!("latest"), "v3 c")]
    {
        assert_eq!(outline(&client.call(SERIES, &asking(version))), [expected]);
    }
    assert_says(client.refusal(SERIES, &asking(json!(2)), "not_found"), &["one of 1, 3"]);
}
