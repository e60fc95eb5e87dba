//! `klmcp` as a person or a script runs it.

use std::fs;

use klmcp_testkit::{Run, TestArchive, hit_names, mail, numbered, run, time};
use serde_json::Value;

use crate::support::{Binary, klmcp};

fn search(archive: &TestArchive, arguments: &[&str]) -> Run {
    archive.run(&[&["search", "rt:all"], arguments].concat())
}

#[test]
fn the_exit_status_tells_done_from_nothing_found_from_an_error() {
    let archive = TestArchive::of(&numbered(0..1));
    for (arguments, status, remark) in [
        (&["common"][..], 0, "1 match"),
        (&["absent"], 1, "`absent` matches nothing"),
        (&["from:ada"], 2, "column 8"),
        (&["--format", "xml"], 2, "jsonl"),
    ] {
        let run = search(&archive, arguments);
        assert_eq!((run.status, run.stdout.is_empty()), (status, status != 0), "{run:?}");
        assert!(run.stderr.contains(remark), "{run:?}");
    }
    let run = search(&TestArchive::new(), &[]);
    assert!(run.status == 2 && run.stderr.contains("klmcp ingest"), "{run:?}");
}

#[test]
fn each_format_holds_the_same_hits() {
    let first = mail("a").at(time("2025-01-01")).subject("hello").text("From here\n>From there");
    let mails = [first, mail("b").text("bye")];
    let archive = TestArchive::of(&mails);
    let print = |format| search(&archive, &["--sort", "oldest", "--format", format]);

    let json = print("json").json();
    assert_eq!(hit_names([&json]), ["a", "b"]);
    let lines = print("jsonl").stdout;
    let hits = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(hits.collect::<Value>(), json["hits"]);

    let text = print("text").stdout;
    assert!(text.starts_with("hello\n  2025-01-01 Ada Voss <ada@example.org> dev\n"), "{text}");
    assert!(text.contains("b@example.org") && text.contains("| bye"), "{text}");

    let mbox = print("mboxrd").stdout;
    assert_eq!(mbox.lines().filter(|line| line.starts_with("From ")).count(), 2);
    assert!(mbox.contains("\n>From here\n>>From there\n"), "{mbox}");
    assert!(mbox.contains(str::from_utf8(&mails[1].bytes()).unwrap()));
}

#[test]
fn options_and_terms_mix_as_the_shell_leaves_them() {
    let archive = TestArchive::of(&[
        mail("a").text("two words, -ENOMEM"),
        mail("b").at(time("2025-04-01")).below(&["a"]).text("words two"),
    ]);
    for (arguments, expected) in [
        (&["b:two words"][..], &["a"][..]),
        (&["-b:two words"], &["b"]),
        (&["-ENOMEM"], &["a"]),
        (&["-enomem", "--limit", "5"], &["b"]),
        (&["--limit", "1"], &["b"]),
        (&["enomem", "--threads", "--sort", "oldest"], &["a", "b"]),
    ] {
        let run = search(&archive, &[arguments, &["--format", "json"]].concat());
        assert_eq!(hit_names([&run.json()]), expected, "{arguments:?}");
    }
}

#[test]
fn limit_zero_prints_all_however_many_pages_that_takes() {
    let archive = TestArchive::of(&numbered(0..2010));
    assert!(search(&archive, &[]).stderr.contains("there is more; --limit 0 shows all"));
    let all = search(&archive, &["--limit", "0", "--sort", "oldest", "--format", "json"]).json();
    assert_eq!(hit_names([&all]), (0..2010).map(|n| format!("m{n:03}")).collect::<Vec<_>>());
}

#[test]
fn options_are_read_from_the_environment() {
    let archive = TestArchive::of(&numbered(0..3));
    let mut command = klmcp();
    command.env("KLMCP_DATA_DIR", archive.dir.root());
    command.envs([("KLMCP_FORMAT", "json"), ("KLMCP_LIMIT", "1"), ("KLMCP_SORT", "oldest")]);
    assert_eq!(hit_names([&run(command.args(["search", "rt:all"])).json()]), ["m000"]);
}

#[test]
fn phrases_of_prose_can_be_refused_with_a_rewrite_that_works() {
    let archive = TestArchive::of(&[mail("a").subject("two words").text("words two")]);
    let strict = |query| search(&archive, &["--prose-phrases", "reject", query]);
    let refused = strict("b:\"two words\"");
    assert!(refused.status == 2 && refused.stderr.contains("`b:(two words)`"), "{refused:?}");
    assert_eq!(strict("\"two words\"").status, 2);
    assert_eq!(strict("b:(two words)").status, 0);
    assert_eq!(strict("s:\"two words\"").status, 0);
}

#[test]
fn control_characters_are_never_printed() {
    const ACTIVE: [char; 5] = ['\x1b', '\x07', '\x7f', '\u{9b}', '\u{202e}'];
    let junk = String::from_iter(ACTIVE);
    let hostile = mail(&format!("a{junk}")).subject(&format!("[x{junk}] y{junk}"));
    let archive = TestArchive::of(&[hostile.from(&format!("N{junk} <n@example.org>")).text(&junk)]);
    let bad_date = format!("d:{junk}");
    for arguments in
        [&[][..], &["--format", "json"], &["--format", "jsonl"], &[&junk], &[&bad_date]]
    {
        let run = search(&archive, arguments);
        let printed = run.stdout + &run.stderr;
        assert!(!printed.contains(ACTIVE) && printed.contains("\\u202e"), "{printed:?}");
    }
}

#[test]
fn ingest_takes_a_mirror_a_list_or_a_shard() {
    let source = TestArchive::new();
    source.shard("dev", 0).add(&[mail("a").without("Date")]);
    source.shard("other", 0).add(&[mail("b")]);
    for (below, list, query, expected) in [
        ("", None, "l:dev OR l:other", "a b"),
        ("dev", None, "l:dev OR rt:all", "a"),
        ("dev/git/0.git", None, "l:dev", "a"),
        ("dev/git/0.git", Some("renamed"), "l:renamed", "a"),
    ] {
        let archive = TestArchive::new();
        let mut command = archive.command();
        command.arg("ingest").arg(source.mirror.join(below));
        let run = run(command.args(list.map(|list| format!("--list={list}"))));
        assert!(
            run.status == 0 && run.stdout.contains("1 indexed despite: missing date"),
            "{run:?}"
        );
        assert_eq!(archive.run(&["reindex"]).status, 0);
        archive.check(&[(query, expected)]);
    }
}

#[test]
fn a_write_that_cannot_be_done_in_full_is_an_error() {
    let archive = TestArchive::new();
    archive.shard("dev", 0).add(&[mail("a")]);
    fs::create_dir_all(archive.mirror.join("broken/git/0.git")).unwrap();
    let path = |below: &str| archive.mirror.join(below).display().to_string();
    for (arguments, remark) in [
        (&["reindex"][..], "no archive"),
        (&["ingest", &path("absent")], "absent"),
        (&["ingest", &path("dev/git/0.git/refs")], "no public-inbox v2 shard"),
        (&["ingest", &path(""), "--list", "one"], "several lists"),
        (&["ingest", &path("dev"), "--list", "two words"], "no list name"),
        (&["ingest", &path("dev"), "--demo"], "leave out --demo"),
        (&["ingest", &path("")], "broken/git/0.git"),
    ] {
        let run = archive.run(arguments);
        assert!(run.status == 2 && run.stderr.contains(remark), "{arguments:?}: {run:?}");
    }
    archive.check(&[("rt:all", "a")]);
}
