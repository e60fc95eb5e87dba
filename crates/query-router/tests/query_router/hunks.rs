//! `hunk:{...}`, and the terms on bugs that pasted text resembles.

use klmcp_testkit::{TestArchive, mail};

fn archive() -> TestArchive {
    let apart = mail("apart").diff("a.c", &["+\tlock(a);"]).diff("b.c", &["+\tput(a);"]);
    let moved = mail("moved").diff("a.c", &["-\tlock(a);", "+\tlock(a);", "+\tput(a);"]);
    let new = mail("new")
        .diff("a.c", &["-\tlock(b);"])
        .diff("b.c", &[" \tget(a);", "+\tlock(a);", "+\tput(a);"]);
    TestArchive::of(&[
        apart,
        moved,
        new,
        mail("log").text("BUG:KASAN:use-after-free hung:task hash:abc"),
    ])
}

#[test]
fn the_terms_hold_in_one_hunk_which_is_the_snippet() {
    let archive = archive();
    archive.check(&[
        ("dfb:lock dfb:put -dfa:lock", "apart"),
        ("hunk:{dfb:lock dfb:put}", "moved new"),
        ("hunk:{dfb:lock dfb:put -dfa:lock}", "new"),
        ("hunk:{dfhh:prob* /get/}", "new"),
        ("hunk:{dfhh:other dfb:put}", ""),
    ]);
    let hit = archive.only("hunk:{dfb:lock dfb:put -dfa:lock}");
    let shown = &hit.message.mail.text[hit.snippet];
    assert_eq!(shown, "@@ -1,1 +1,3 @@ int probe(void)\n \tget(a);\n+\tlock(a);\n+\tput(a);");
}

#[test]
fn of_a_long_hunk_the_lines_around_the_match_are_shown() {
    let lines: Vec<String> = (0..900).map(|n| format!("+\tstep_{n}(é);")).collect();
    let hit = TestArchive::of(&[mail("long").diff("a.c", &lines)]).only("hunk:{dfb:step_500}");
    let shown = &hit.message.mail.text[hit.snippet];
    assert!(
        shown.contains("step_500(")
            && shown.len() <= 1500
            && shown.lines().all(|it| lines.iter().any(|own| own == it))
    );
}

#[test]
fn what_cannot_be_meant_is_refused_and_pasted_text_is_not() {
    let archive = archive();
    archive.check(&[("BUG:KASAN:use-after-free hung:task hash:abc", "log")]);
    for (query, remedy) in [
        ("hunk:{dfb:lock f:ada}", "outside the braces"),
        ("hunk:lock", "braces"),
        ("bug:closed", "fix_posted"),
        ("has:patch", "has:repro"),
        ("cve:17", "CVE-2025"),
        ("stable:new", "6.6"),
    ] {
        let error = archive.search(query).unwrap_err().to_string();
        assert!(error.contains(remedy), "{query}: {error}");
    }
}
