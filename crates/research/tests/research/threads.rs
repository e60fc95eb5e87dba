//! The tree of a thread.

use klmcp_query_router::Budget;
use klmcp_research::Research;
use klmcp_testkit::series::day;
use klmcp_testkit::{Draft, TestArchive, mail};

/// The thread of `asked`, each node as its depth and name.
fn outline(archive: &TestArchive, asked: &str) -> Vec<String> {
    let (snapshot, budget) = (archive.snapshot(), Budget::unlimited());
    let research = Research::new(&snapshot, &budget);
    let thread = research.thread(archive.doc(asked)).unwrap();
    let lines = thread.nodes.iter().map(|node| {
        let mark = if node.message.is_none() { " absent" } else { "" };
        format!("{} {}{mark}", node.depth, node.id.trim_end_matches("@example.org"))
    });
    lines.collect()
}

fn at(days: i64, name: &str, ancestors: &[&str]) -> Draft {
    mail(name).at(day(days)).below(ancestors)
}

#[test]
fn a_thread_is_in_reading_order_and_keeps_the_place_of_an_absent_parent() {
    let archive = TestArchive::of(&[
        at(0, "root", &[]),
        at(1, "early", &["root"]),
        at(2, "late", &["root"]),
        at(3, "deep", &["root", "early"]),
        at(4, "orphan", &["root", "lost"]),
    ]);
    let expected = ["0 root", "1 early", "2 deep", "1 late", "1 lost absent", "2 orphan"];
    for asked in ["root", "deep", "orphan"] {
        assert_eq!(outline(&archive, asked), expected, "from {asked}");
    }
}

#[test]
fn mails_that_answer_each_other_still_make_a_tree() {
    let archive = TestArchive::of(&[at(5, "hen", &["egg"]), at(6, "egg", &["hen"])]);
    assert_eq!(outline(&archive, "hen"), ["0 egg", "1 hen"]);
}
