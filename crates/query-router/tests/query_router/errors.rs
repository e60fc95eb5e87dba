//! Queries that are refused: each with its column and a fix, and none with a panic.

use std::cell::Cell;

use klmcp_query_router::{Error, join_arguments};
use klmcp_testkit::{TestArchive, mail, seeded};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

#[test]
fn an_error_gives_its_column_and_a_fix() {
    let archive = TestArchive::of(&[mail("a")]);
    let mut faults = Vec::new();
    for (query, column, fix) in [
        ("", 1, "give a word"),
        ("&& ->", 1, "diff:"),
        ("s:&&", 3, "diff:"),
        ("leak from:ada", 6, "`f:`"),
        ("subject:leak", 1, "`s:`"),
        ("é file:a.c", 3, "`dfn:`"),
        ("dnf:a.c", 1, "`dfn:`"),
        ("reviewd-by:ada", 1, "`reviewed-by:`"),
        ("suggested-by:ada", 1, "`trailer:suggested-by:`"),
        ("q:leak", 1, "`b:`"),
        ("l:netdev", 3, "it has: dev"),
        ("is:spam", 4, "patch, cover"),
        ("a (b OR c", 3, "add `)`"),
        ("thread:{a", 8, "add `}`"),
        ("a b)", 4, "remove it"),
        ("a ()", 4, "add one"),
        ("a OR", 5, "add one"),
        ("AND a", 1, "add one"),
        ("a NOT", 6, "add one"),
        ("b:\"use after", 3, "closing"),
        ("f:\"\"", 3, "f:ada@example.org"),
        ("a /^kfree", 3, "end it with"),
        ("a /kfree(/", 9, "`\\`"),
        ("a /kfree\\n.*goto/", 4, "a term of its own"),
        ("dfb:\"kfree(a);\ngoto\"", 5, "a term of its own"),
        ("s:/^fix/", 3, "a regex stands alone"),
        ("dfb:\"a\nb\"", 5, "each line"),
        ("dfn:[a", 5, "a glob has"),
        (&format!("dfn:{}a{}", "{".repeat(9000), "}".repeat(9000)), 5, "a glob has"),
        (&format!("n:{}a{}", "{a,".repeat(300), "}".repeat(300)), 3, "a glob has"),
        ("fixed:1234567", 1, "`fixes:`"),
        ("reviewed-by:?", 13, "`*`"),
        ("fixes:12345", 7, "7 to 40"),
        ("patchid:xyz", 9, "7 to 40"),
        ("d:soon", 3, "2025-01-31"),
        ("d:2025-02-30", 3, "2025-01-31"),
        ("d:2025-13", 3, "2025-01-31"),
        ("d:1738324800", 3, "2025-01-31"),
        ("rt:..", 4, "2025-01-31"),
        ("d:2025..2024", 3, "swap"),
        ("z:big", 3, "2000..50k"),
    ] {
        match archive.search(query) {
            Err(Error::QueryParse(error)) if error.column == column && error.fix.contains(fix) => {}
            other => faults.push(format!("{query}: {:?}", other.map(|page| page.total))),
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn each_limit_admits_its_own_size_and_no_more() {
    let archive = TestArchive::of(&[mail("a")]);
    type OfSize = fn(usize) -> String;
    let limits: [(usize, OfSize); 6] = [
        (32 << 10, |bytes| "a".repeat(bytes)),
        (512, |terms| "a ".repeat(terms)),
        (16, |regexes| "/a/ ".repeat(regexes)),
        (32, |depth| format!("{}a{}", "(".repeat(depth), ")".repeat(depth))),
        (32, |depth| format!("{}a{}", "thread:{".repeat(depth), "}".repeat(depth))),
        (32, |depth| format!("{}a", "NOT ".repeat(depth))),
    ];
    for (most, query) in limits {
        assert!(archive.search(&query(most)).is_ok(), "{}", query(2));
        for size in [most + 1, most * 100] {
            assert!(
                matches!(archive.search(&query(size)), Err(Error::TooLarge(_))),
                "{}",
                query(2)
            );
        }
    }
    let refusal = archive.search("x /[ab]*a[ab]{40}c/");
    assert!(matches!(refusal, Err(Error::RegexComplexity(error)) if error.column == 4));
}

#[test]
fn any_text_gets_an_answer_or_a_column_within_it() {
    const CASES: u32 = 4000;
    const PIECES: &str = "( ) { } [ ] \" ' “ ” / /i \\ - * : .. . @ < > % , é İ \0 \n a a_b 0 2025 \
        9999 0123456789ab 99999999999 y ago OR AND NOT s: b: f: d: dt: rt: z: n: l: mid: dfn: dfb: \
        dfhh: fixes: link: tag: trailer: thread: thread:{ thread:\"{ https://lore.kernel.org/r/";
    let archive =
        TestArchive::of(&[mail("a").text("a é İ a_b\nLink: a").diff("a/é", &["+İ é a_b"])]);
    let piece = prop_oneof![4 => select(PIECES.split(' ').collect::<Vec<_>>()), 1 => Just(" ")];
    let answered = Cell::new(0);
    let outcome = seeded(CASES).run(&vec(piece, 1..9), |pieces| {
        let query = pieces.concat();
        match archive.search(&query) {
            Ok(_) => answered.update(|count| count + 1),
            Err(Error::QueryParse(error)) => {
                prop_assert!((1..=query.chars().count() + 1).contains(&error.column), "{}", error);
            }
            Err(other) => prop_assert!(false, "{}", other),
        }
        prop_assert!(join_arguments(&[&query, "last"]).ends_with(" last"));
        Ok(())
    });
    outcome.unwrap();
    assert!((CASES / 5..CASES * 4 / 5).contains(&answered.get()), "{answered:?} answered");
}
