//! Postings, their revisions, and the trailers that replies give them.

use klmcp_query_router::Budget;
use klmcp_research::{Posting, Research, Route};
use klmcp_testkit::series::{BO, CY, id, patch, reply, series};
use klmcp_testkit::{Draft, TestArchive, mail};

fn members(posting: &Posting) -> String {
    let names = posting.members().map(|one| one.mail().message_id.replace("@example.org", ""));
    names.collect::<Vec<_>>().join(" ")
}

/// The revisions of the series of `asked`, each as its version and members.
fn revisions(mails: &[Vec<Draft>], asked: &str) -> Vec<String> {
    let archive = TestArchive::of(&mails.concat());
    let (snapshot, budget) = (archive.snapshot(), Budget::unlimited());
    let research = Research::new(&snapshot, &budget);
    let posting = research.posting(archive.doc(asked)).unwrap().unwrap();
    let series = research.series(&posting).unwrap();
    let postings = series.revisions.iter().map(|revision| &revision.posting);
    postings.map(|posting| format!("v{} {}", posting.version, members(posting))).collect()
}

#[test]
fn revisions_with_the_same_patches_are_one_series_from_either_end() {
    let mails = [
        series("a", "PATCH", 0, "cache lookups", "one two"),
        series("b", "PATCH v2", 9, "speed up reads", "one two' three"),
    ];
    for asked in ["a-0", "b-3"] {
        assert_eq!(revisions(&mails, asked), ["v1 a-0 a-1 a-2", "v2 b-0 b-1 b-2 b-3"]);
    }
}

#[test]
fn a_revision_of_one_patch_carries_the_others_over() {
    let again = patch("b", "PATCH v2 2/2", 1, "two'").below(&["a-0", "a-2"]);
    let mails = [series("a", "PATCH", 0, "cache", "one two"), vec![again]];
    assert_eq!(revisions(&mails, "b"), ["v1 a-0 a-1 a-2", "v2 a-1 b"]);
}

#[test]
fn a_title_alone_links_no_revisions() {
    let mails = [
        series("a", "PATCH", 0, "lark fixes", "one two"),
        series("b", "PATCH", 5, "lark fixes", "three four"),
    ];
    assert_eq!(revisions(&mails, "a-0"), ["v1 a-0 a-1 a-2"]);
}

#[test]
fn a_posting_knows_which_patches_it_lacks_and_other_mail_has_none() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two three");
    mails[2] = mail("question");
    let archive = TestArchive::of(&mails);
    let (snapshot, budget) = (archive.snapshot(), Budget::unlimited());
    let research = Research::new(&snapshot, &budget);
    let posting = research.posting(archive.doc("a-3")).unwrap().unwrap();
    assert_eq!((members(&posting).as_str(), posting.total), ("a-0 a-1 a-3", 3));
    assert_eq!(posting.missing().collect::<Vec<_>>(), [2]);
    assert!(research.posting(archive.doc("question")).unwrap().is_none());
}

#[test]
fn a_trailer_reaches_its_patch_directly_or_by_the_cover_but_only_from_its_own_person() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.extend([
        reply("all", BO, &["a-0"], &format!("Reviewed-by: {BO}")),
        reply("own", CY, &["a-0", "a-1"], &format!("Acked-by: {CY}")),
        reply("forged", BO, &["a-0", "a-2"], &format!("Acked-by: {CY}")),
    ]);
    let archive = TestArchive::of(&mails);
    let (snapshot, budget) = (archive.snapshot(), Budget::unlimited());
    let research = Research::new(&snapshot, &budget);
    let posting = research.posting(archive.doc("a-0")).unwrap().unwrap();
    let credits = |at: usize| {
        let credits = posting.credits(&posting.patches[at], &budget).unwrap();
        let mut found = credits
            .iter()
            .map(|it| (it.reply.mail.message_id.clone(), it.route))
            .collect::<Vec<_>>();
        found.sort_by(|one, other| one.0.cmp(&other.0));
        found
    };
    assert_eq!(credits(0), [(id("all"), Route::Cover), (id("own"), Route::Patch)]);
    assert_eq!(credits(1), [(id("all"), Route::Cover)]);
}
