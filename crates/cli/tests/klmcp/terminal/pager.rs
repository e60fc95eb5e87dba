//! The pager, and readers that leave early.

use std::process::Command;

use klmcp_testkit::{TestArchive, has_programs, mail, run};

use super::{COVER, PATCH, demo};
use crate::support::{Binary, Pty};

fn on_terminal(command: &Command) -> (i32, String) {
    Pty::start(command, 80).finish()
}

/// Far more than a pipe holds.
fn long_thread() -> (TestArchive, Command) {
    let archive = TestArchive::of(&[mail("a").text("many words\n".repeat(50_000) + "the end")]);
    let mut command = archive.command();
    command.args(["thread", "a@example.org", "--view=text", "--color=never"]);
    (archive, command)
}

#[test]
fn the_pager_is_chosen_as_git_chooses_it() {
    let (own, general) = (("KLMCP_PAGER", "sed s/^/own:/"), ("PAGER", "sed s/^/general:/"));
    for (variables, expected) in [
        (&[general][..], "general:27\n"),
        (&[general, own], "own:27\n"),
        (&[general, ("KLMCP_PAGER", "")], "27\n"),
        (&[own, ("KLMCP_NO_PAGER", "1")], "27\n"),
        (&[("PAGER", "echo $LESS")], "FRX\n"),
        (&[("PAGER", "echo $LESS"), ("LESS", "S")], "S\n"),
    ] {
        let (_, text) = on_terminal(demo(&["count", "rt:all"]).envs(variables.iter().copied()));
        assert_eq!(text, format!("{expected}27 matches\n"), "{variables:?}");
    }
    assert_eq!(run(demo(&["count", "rt:all"]).envs([own])).stdout, "27\n");
}

#[test]
fn only_results_are_paged() {
    let archive = TestArchive::of(&[mail("a")]);
    for (arguments, status, said) in [
        (&["verify"][..], 0, "are sound"),
        (&["search", "absent"], 1, "matches nothing"),
        (&["show", "absent@example.org"], 1, "no such message"),
        (&["search", "from:ada"], 2, "column"),
    ] {
        let (found, text) =
            on_terminal(archive.command().args(arguments).env("PAGER", "echo paged"));
        assert!(found == status && text.contains(said) && !text.contains("paged"), "{text}");
    }
}

#[test]
fn leaving_the_pager_early_is_no_error_and_the_notes_are_still_shown() {
    let (_archive, mut command) = long_thread();
    let ended = on_terminal(command.env("PAGER", "echo left"));
    assert_eq!(ended, (0, "left\nmessages in the thread: 1\n".to_owned()));
}

#[test]
fn a_missing_pager_loses_nothing() {
    let (_archive, mut command) = long_thread();
    let piped = run(&mut command);
    for pager in ["no-such-pager -R", "/dev/null"] {
        let (status, text) = on_terminal(command.env("PAGER", pager));
        let (complaint, rest) = text.split_once('\n').unwrap();
        assert!(status == 0 && complaint.contains(pager.trim_end_matches(" -R")), "{complaint}");
        assert!(rest == piped.stdout.clone() + &piped.stderr);
    }
}

#[test]
fn a_pager_that_fails_is_named_as_the_cause() {
    for pager in ["false", "less 'unclosed"] {
        let (_, text) = on_terminal(demo(&["count", "rt:all"]).env("PAGER", pager));
        assert!(text.contains("the pager failed") && text.ends_with("27 matches\n"), "{text}");
    }
}

#[test]
fn less_keeps_the_terminal_through_ctrl_c_until_it_is_left() {
    if !has_programs(&["less"]) {
        return;
    }
    let (_archive, mut command) = long_thread();
    let mut pty = Pty::start(command.env("LESS", "RX -Psprompt"), 80);
    // If the signal comes before less waits for a key, it takes the next key with it.
    pty.answer("prompt", "\x03qqq");
    let (status, text) = pty.finish();
    assert!(status == 0 && text.ends_with("messages in the thread: 1\n"), "{status} {text:?}");
    assert!(text.contains("many words") && !text.contains("the end"));
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let archive = TestArchive::of(&[mail("a")]);
    let reading = [
        &["search", "rt:all"][..],
        &["search", "rt:all", "--format=json"],
        &["search", "rt:all", "--format=mboxrd"],
        &["show", PATCH, "--view=raw"],
        &["thread", COVER],
        &["patch", PATCH],
        &["series", COVER, "--format=mboxrd"],
        &["diff", COVER],
        &["activity", "fs/larkfs/"],
        &["fate", PATCH],
        &["seen", "BUG: KASAN: use-after-free in larkfs_truncate+0x1b/0x70"],
        &["count", "rt:all"],
    ];
    let others = ["man", "completions bash", "--help", "status", "verify", "compact", "reindex"];
    let other = |line: &str| {
        let mut command = archive.command();
        command.args(line.split(' '));
        command
    };
    for mut command in reading.map(demo).into_iter().chain(others.map(other)) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = run(command.stdout(writer));
        assert_eq!((run.status, run.stderr.as_str()), (0, ""), "{command:?}");
    }
}
