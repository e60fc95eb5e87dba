//! Snapshots and cursors, while the archive changes under them.

use klmcp_query_router::{Budget, Error, Request, Sort};
use klmcp_testkit::{TestArchive, mail, names, numbered, pages};

#[test]
fn a_held_snapshot_outlives_later_commits_and_its_own_files() {
    let archive = TestArchive::of(&[mail("a").text("word").diff("a.c", &["+code"])]);
    let held = archive.snapshot();
    archive.add("dev", &[mail("b").text("word").diff("a.c", &["+code"])]);
    archive.writer().reindex().unwrap();
    let query = "word dfb:code dfn:a.c";
    assert_eq!(names(&pages(&held, Request::new(query), u64::MAX)[0].hits), ["a"]);
    archive.check(&[(query, "a b")]);
}

#[test]
fn ranking_and_a_date_cursor_outlive_a_compaction() {
    let archive = TestArchive::new();
    let wordy =
        |n: usize| mail(&format!("w{n}")).text("leak ".repeat(n) + &"filler ".repeat(9 - n));
    archive.add("dev", &[3, 1, 5].map(wordy));
    archive.add("dev", &[4, 2].map(wordy));
    let search =
        |request: &Request| archive.snapshot().search(request, &Budget::unlimited()).unwrap();
    let mut by_date = Request::new("leak");
    (by_date.sort, by_date.limit) = (Sort::Oldest, 2);
    let first = search(&by_date);

    assert_eq!(archive.writer().compact().unwrap().segments, [2, 1]);
    assert_eq!(names(&search(&Request::new("leak")).hits), ["w5", "w4", "w3", "w2", "w1"]);
    (by_date.after, by_date.limit) = (first.next, 9);
    let joined = names(first.hits.iter().chain(&search(&by_date).hits));
    assert_eq!(joined, names(&archive.search("leak").unwrap().hits));
    archive.check(&[("\"leak leak leak leak\"", "w4 w5")]);
}

#[test]
fn a_cursor_by_relevance_is_stale_in_a_rebuilt_archive_of_the_same_generation() {
    let page = |archive: &TestArchive, after| {
        let mut request = Request::new("common");
        (request.limit, request.after) = (2, after);
        archive.snapshot().search(&request, &Budget::unlimited())
    };
    let cursor = page(&TestArchive::of(&numbered(0..5)), None).unwrap().next;
    assert!(matches!(page(&TestArchive::of(&numbered(1..9)), cursor), Err(Error::StaleCursor)));
}
