//! What is coloured, when, and by whom.

use klmcp_testkit::{TestArchive, mail, run};

use super::{COVER, PATCH, demo, painted, shown};
use crate::support::{Binary, Pty};

const MATCH: &str = "30;43";

const GREEN: &str = "32";

const RED: &str = "31";

#[test]
fn colour_is_for_a_terminal_unless_the_user_says_otherwise() {
    for (option, variable, on_terminal, in_pipe) in [
        ("auto", None, true, false),
        ("auto", Some(("NO_COLOR", "1")), false, false),
        ("auto", Some(("NO_COLOR", "")), true, false),
        ("auto", Some(("TERM", "dumb")), false, false),
        ("never", None, false, false),
        ("always", Some(("NO_COLOR", "1")), true, true),
    ] {
        let mut command = demo(&["search", "truncate", "--color", option]);
        command.env_remove("CLICOLOR_FORCE").envs(variable);
        let found =
            (shown(&mut command, 80).contains('\x1b'), run(&mut command).stdout.contains('\x1b'));
        assert_eq!(found, (on_terminal, in_pipe), "{option} {variable:?}");
    }
    for format in ["json", "jsonl", "mboxrd"] {
        let run = run(&mut demo(&["search", "truncate", "--color=always", "--format", format]));
        assert!(run.status == 0 && !run.stdout.contains('\x1b'), "{format}");
    }
}

#[test]
fn colour_changes_no_text() {
    for arguments in [
        &["search", "extent cache", "OR", "dfb:lock"][..],
        &["show", PATCH],
        &["thread", COVER],
        &["thread", COVER, "--view=text"],
        &["series", COVER],
        &["diff", COVER],
        &["fate", PATCH],
        &["activity", "fs/larkfs/"],
    ] {
        let coloured = run(demo(arguments).arg("--color=always")).stdout;
        assert!(coloured.contains('\x1b'), "{arguments:?}");
        assert_eq!(console::strip_ansi_codes(&coloured), run(&mut demo(arguments)).stdout);
    }
}

#[test]
fn every_match_in_sight_is_coloured() {
    let sent = mail("a").subject("Größe of a leak").text("Ünd a Leak, a\nbad\x07 leak, no leaks.");
    let archive = TestArchive::of(&[sent.diff("x.c", &["+\tkfree(größe);"])]);
    for (query, expected) in [
        ("leak", &["leak", "Leak", "leak"][..]),
        ("s:größe", &["Größe"]),
        ("b:\"a bad\"", &["a", "bad"]),
        ("b:leak b:\"a bad\"", &["Leak", "a", "bad", "leak"]),
        ("b:leak b:\"bad leak\"", &["bad\\u0007 leak"]),
        (r"/kfree\(.*\)/", &["kfree(größe)"]),
        ("-s:absent", &[]),
    ] {
        let run = archive.run(&["search", "--color=always", "rt:all", query]);
        assert_eq!((run.status, painted(&run.stdout, MATCH)), (0, expected.to_vec()), "{query}");
    }
}

#[test]
fn only_a_diffs_own_lines_are_red_and_green() {
    let sent = mail("a").subject("[PATCH] x").text("- a point\n+ another\n> quoted");
    let archive = TestArchive::of(&[sent.diff("x.c", &[" same", "--- old", "+++ new"])]);
    for command in ["show", "patch"] {
        let text = shown(archive.command().args([command, "a@example.org"]), 80);
        assert_eq!(painted(&text, RED), ["-1", "--- old"], "{text}");
        assert_eq!(painted(&text, GREEN), ["+1", "+++ new"]);
        assert_eq!(painted(&text, "36"), ["> quoted", "@@ -1,2 +1,2 @@ int probe(void)"]);
        assert!(painted(&text, "1").contains(&"--- a/x.c"));
    }
}

#[test]
fn a_range_diff_colours_its_own_column_and_that_of_the_patches() {
    let version = |name, line| mail(name).subject("[PATCH] x").diff("x.c", &["+same();", line]);
    let archive = TestArchive::of(&[version("a", "+old();"), version("b", "-new();")]);
    let text = archive.run(&["diff", "a@example.org", "b@example.org", "--color=always"]).stdout;
    assert_eq!([painted(&text, "7;31"), painted(&text, "7;32")], [["-"], ["+"]], "{text}");
    assert_eq!([painted(&text, GREEN), painted(&text, RED)], [["+old();"], ["-new();"]]);
}

#[test]
fn no_escape_sequence_of_a_mail_reaches_the_terminal_or_the_pager() {
    // Blinking, which the palette does not have; a title; and a backspace, which less acts on.
    const JUNK: &str = "\x1b[5m\x1b]0;t\x07\u{9b}5m\x08\u{202e}";
    let hostile = |name| {
        mail(name)
            .from(&format!("N{JUNK} <n\x1bc@example.org>"))
            .text(format!("word {JUNK}\rover\n\nAcked-by: N{JUNK} <n\x1bc@example.org> # {JUNK}"))
    };
    let patch = |name, tag: &str| {
        let line = format!("+word {tag}{JUNK}");
        hostile(name).subject(&format!("[{tag}] word {JUNK}")).diff("x\x1b[5m.c", &[line])
    };
    let reply = hostile("c").subject(&format!("Re: {JUNK}")).below(&["b"]);
    let archive = TestArchive::of(&[patch("a", "PATCH"), patch("b", "PATCH v2"), reply]);
    for arguments in [
        "search word rt:all",
        "search word rt:all --format=jsonl",
        "search word rt:all --format=mboxrd",
        "show b@example.org",
        "show b@example.org --view=raw",
        "show b@example.org --view=decoded",
        "thread b@example.org",
        "thread b@example.org --view=text",
        "patch b@example.org",
        "series b@example.org",
        "series b@example.org --format=mboxrd",
        "diff a@example.org b@example.org",
        "fate b@example.org",
        "activity --function=probe --since=all",
        "count rt:all --by=file",
    ] {
        let mut command = archive.command();
        command.args(arguments.split(' ')).args(["--color=always", "--pager=cat -u"]);
        let (status, text) = Pty::start(&command, 300).finish();
        let is_ours = |rest: &str| {
            let code = rest.strip_prefix('[').and_then(|rest| rest.split_once('m'));
            code.is_some_and(|(code, _)| code != "5" && code.parse::<u8>().is_ok())
        };
        assert!(status == 0 && text.contains("\\u001b"), "{arguments}: {text:?}");
        assert!(text.split('\x1b').skip(1).all(is_ours), "{arguments}: {text:?}");
        assert!(!text.contains(['\x07', '\x08', '\r', '\u{9b}', '\u{202e}']), "{arguments}");
    }
}
