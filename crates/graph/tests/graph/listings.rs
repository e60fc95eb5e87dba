//! Shortlogs, the releases of linux-next and the logs of bisections.

use klmcp_testkit::series::{BO, CY, day, patch, series};
use klmcp_testkit::{Draft, TestArchive, mail};

use crate::support::{A, check, verdict};

fn pull(line: &str) -> Draft {
    let head = mail("pull").at(day(9)).from(CY).subject("[GIT PULL] lark");
    head.text(format!("Ada Voss (1):\n      {line}"))
}

fn titled(name: &str, title: &str) -> Draft {
    patch(name, "PATCH", 0, name).subject(&format!("[PATCH] {title}"))
}

#[test]
fn a_shortlog_may_have_put_a_subsystem_before_the_title() {
    let ours = patch("p", "PATCH", 0, "one");
    TestArchive::of(&[ours.clone(), pull("fs: lark: one")]).check(&[("state:applied", "p")]);
    let sibling = ours.subject("[PATCH] net: lark: one");
    TestArchive::of(&[sibling, pull("fs: lark: one")]).check(&[("state:applied", "")]);
}

#[test]
fn a_shortlog_may_have_words_more_or_fewer_and_others_within_the_subsystem() {
    let ours = titled("p", "lark: free the path on errors");
    for (line, expected) in [
        ("lark: free the cached path on errors", "applied like_title_in_shortlog pull"),
        ("lark: free path on errors", "applied like_title_in_shortlog pull"),
        ("lark: free the cached path on\n        errors", "applied like_title_in_shortlog pull"),
        ("lark: release the path on errors", "applied like_title_in_shortlog pull"),
        ("lark: free the inode on success", "unanswered"),
        ("wren: free the path on errors", "unanswered"),
        ("Revert \"lark: free the path on errors\"", "unanswered"),
        ("lark: free the path", "applied like_title_in_shortlog pull"),
        ("lark: free path", "unanswered"),
    ] {
        check(&TestArchive::of(&[ours.clone(), pull(line)]), &[("p", expected)]);
    }
    let like = pull("lark: free path on errors");
    for other in [
        like.clone().at(day(200)),
        like.from("Ada Voss <ada@example.org>").below(&["p"]),
        pull("wren: sing\n\nBo Lind (1):\n      lark: free path on errors"),
    ] {
        check(&TestArchive::of(&[ours.clone(), other]), &[("p", "unanswered")]);
    }
}

#[test]
fn a_long_prefix_does_not_make_titles_alike() {
    let ours = titled("p", "arm64: dts: lark: wren: add flash nodes");
    let other = pull("arm64: dts: lark: wren: add display nodes");
    check(&TestArchive::of(&[ours, other]), &[("p", "unanswered")]);
}

#[test]
fn a_like_title_yields_to_a_patch_that_has_that_very_title() {
    let archive = TestArchive::of(&[titled("p", "lark: free the path on errors")]);
    archive.add("dev", &[pull("lark: free the cached path on errors")]);
    archive.check(&[("state:applied", "p")]);
    archive.add("dev", &[titled("q", "lark: free the cached path on errors")]);
    archive.check(&[("state:applied", "q")]);
    archive.redact("q");
    archive.check(&[("state:applied", "p")]);
    archive.redact("pull");
    archive.check_with_reindex(&[("state:applied", "")]);
}

#[test]
fn a_pull_request_in_the_thread_of_a_patch_counts_unless_its_sender_offers_it() {
    let ours = patch("p", "PATCH", 0, "one");
    let answer = pull("lark: one").below(&["p"]);
    check(&TestArchive::of(&[ours.clone(), answer.clone()]), &[("p", "applied pull_request pull")]);
    let offer = answer.from("Ada Voss <ada@example.org>");
    TestArchive::of(&[ours, offer]).check(&[("state:applied", "")]);
}

#[test]
fn the_announcement_of_a_release_counts_by_its_shortlog_alone() {
    let ours = patch("p", "PATCH", 0, "one");
    let release = pull("lark: one").subject("[ANNOUNCE] lark 2.0");
    let archive = TestArchive::of(&[ours.clone(), release]);
    check(&archive, &[("p", "applied release_shortlog pull")]);
    let plans =
        pull("wren: sing\n\nStill to come (1):\n      lark: one").subject("lark 2.0 released");
    check(&TestArchive::of(&[ours, plans]), &[("p", "unanswered")]);
}

#[test]
fn the_log_of_a_bisection_cites_its_commits() {
    let log = mail("log").at(day(40)).from(BO).text(format!("# good: [{A}] lark: one"));
    let archive = TestArchive::of(&[patch("p", "PATCH", 0, "one"), log]);
    check(&archive, &[("p", "applied cited_as_commit log")]);
    assert_eq!(verdict(&archive, "p").commits, [A]);
}

#[test]
fn the_keeper_of_linux_next_applies_patches_of_their_own() {
    for (words, expected) in [
        ("I have applied the following\nmerge fix.", "applied in_linux_next p"),
        ("I fixed it up (see below) and can carry the fix.", "applied in_linux_next p"),
        ("The following may be needed.", "unanswered"),
    ] {
        let head = mail("p").at(day(0)).subject("linux-next: manual merge of the lark tree");
        let text = format!("{words}\n\nSigned-off-by: Ada Voss <ada@example.org>");
        check(&TestArchive::of(&[head.text(text).diff("lark.c", &["+a();"])]), &[("p", expected)]);
    }
}

#[test]
fn the_subject_of_a_report_of_linux_next_is_no_title() {
    let report = |name: &str, days: i64| {
        let head = mail(name)
            .at(day(days))
            .subject("linux-next: build failure after merge of the lark tree");
        let text =
            "I have applied the following patch.\n\nSigned-off-by: Ada Voss <ada@example.org>";
        head.text(text).diff("lark.c", &[format!("+{name}();")])
    };
    TestArchive::of(&[report("a", 0), report("b", 20)]).check(&[("state:applied", "a b")]);
}

#[test]
fn a_release_of_linux_next_or_of_the_mm_tree_shows_the_last_revision_that_it_lists() {
    for (subject, line) in [
        ("linux-next: Tree for Jan 6", "Merging lark/next (a1a1a1a1a1a1 lark: one)"),
        ("mmotm 2025-01-06-12-00 uploaded", "* lark-one.patch"),
    ] {
        let release = |name, days| mail(name).at(day(days)).from(BO).subject(subject).text(line);
        let archive =
            TestArchive::of(&[patch("p", "PATCH", 0, "one"), release("a", 5), release("b", 6)]);
        check(&archive, &[("p", "applied in_linux_next a")]);
        assert_eq!(verdict(&archive, "p").evidence.len(), 1);
        archive.add("dev", &[patch("v2", "PATCH v2", 9, "one'")]);
        check(&archive, &[("p", "superseded later_revision v2"), ("v2", "unanswered")]);
    }
}

#[test]
fn a_release_may_list_its_commits_without_their_authors() {
    let notes = mail("notes").at(day(9)).from(CY).text("Since 1.0:\n   * lark: one");
    for (subject, expected) in [
        ("[ANNOUNCE] lark 1.1", "applied release_shortlog notes"),
        ("A hang in the release path", "unanswered"),
    ] {
        let mails = [patch("p", "PATCH", 0, "one"), notes.clone().subject(subject)];
        check(&TestArchive::of(&mails), &[("p", expected)]);
    }
}

#[test]
fn a_maintainer_may_answer_a_patch_with_a_branch_to_pull() {
    let text = "These are available in the Git repository at:\n\nAda Voss (1):\n      lark: one";
    let offer = mail("offer").at(day(9)).subject("Re: it").below(&["p"]).text(text);
    let ours = patch("p", "PATCH", 0, "one");
    check(&TestArchive::of(&[ours.clone(), offer.clone()]), &[("p", "unanswered")]);
    check(&TestArchive::of(&[ours, offer.from(CY)]), &[("p", "applied pull_request offer")]);
}

#[test]
fn earlier_revisions_name_the_one_that_a_like_title_shows_to_be_applied() {
    let first = titled("v1", "lark: free the path on errors");
    let again =
        patch("v2", "PATCH v2", 2, "v1'").subject("[PATCH v2] lark: free the path on errors");
    let archive = TestArchive::of(&[first, again, pull("lark: free path on errors")]);
    assert_eq!(verdict(&archive, "v1").applied_instead, Some(archive.doc("v2")));
}

#[test]
fn a_like_title_shows_that_a_patch_was_left_out_of_a_revision_as_it_had_been_taken() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two three");
    mails[3] = mails[3].clone().subject("[PATCH 3/3] lark: free the path on errors");
    mails.extend(series("b", "PATCH v2", 5, "cache", "one two"));
    let archive = TestArchive::of(&mails);
    check(&archive, &[("a-3", "superseded later_revision_without_it b-0")]);
    archive.add("dev", &[pull("lark: free path on errors")]);
    check(&archive, &[("a-3", "applied like_title_in_shortlog pull")]);
}

#[test]
fn a_shortlog_may_have_the_words_of_a_title_in_another_order() {
    let mails = [titled("p", "lark: nest/egg: add a knob"), pull("lark: egg/nest: add a knob")];
    check(&TestArchive::of(&mails), &[("p", "applied like_title_in_shortlog pull")]);
}
