//! Delivery to a command.

use std::fs;

use klmcp_testkit::watches::{take, take_box, zebras};
use klmcp_testkit::{Draft, TestArchive, mail, numbered, run};

use super::{save, says, watch};
use crate::support::Binary;

/// With the watch `c`, which owes `mails` to the command `line`.
fn owing(mails: &[Draft], line: &str, options: &[&str]) -> TestArchive {
    let archive = TestArchive::of(mails);
    let arguments = [&["add", "c", "rt:all", "--existing", "--command", line], options].concat();
    says(watch(&archive, &arguments), 0, "");
    archive
}

#[test]
fn mail_is_standard_input_and_nothing_else() {
    let trap = "`touch sprung` $(touch sprung) '; touch sprung; ' \"; touch sprung; \"";
    let hostile = mail("$(touch${IFS}sprung)")
        .from(&format!("{trap} <`touch${{IFS}}sprung`@example.org>"))
        .subject(trap)
        .text(format!("{trap}\nEOF\ntouch sprung\n\x1b[2J"));
    let line = "cat > box; env > env; echo \"$0 $#\" > arguments; cat box";
    let archive = owing(std::slice::from_ref(&hostile), line, &[]);
    // From another folder than `add`.
    let secrets = ["KLMCP_CREDENTIAL", "AWS_SECRET_ACCESS_KEY"].map(|name| (name, "u:sprung"));
    let ran = run(archive.command().args(["watch", "run"]).envs(secrets));
    assert_eq!(ran.stdout, "watch c: 1 delivered\n");
    let read = |name: &str| fs::read_to_string(archive.scratch(name)).unwrap();
    assert_eq!(read("box").as_bytes(), hostile.bytes());
    assert_eq!(read("arguments"), "/bin/sh 0\n");
    let (env, key) = (read("env"), archive.only("rt:all").message.row.key);
    assert!(env.contains("KLMCP_WATCH_NAME=c\n") && env.contains(&format!("_CITE_KEY={key}\n")));
    assert!(!env.contains("sprung") && !archive.scratch("sprung").exists());
}

#[test]
fn a_mail_that_is_not_taken_is_tried_again_and_keeps_no_other_waiting() {
    for (fault, complaint) in [
        ("cat > /dev/null; exit 3", "exit status: 3"),
        ("printf 'no\\033[2J' >&2; exit 1", "saying \"no\\u{1b}[2J\""),
        ("kill -9 $$", "signal: 9"),
        ("exit 0", "did not read"),
        ("sleep 600 | sleep 600", "took over 3 s"),
    ] {
        let line = format!("if [ -e \"$KLMCP_CITE_KEY\" ]; then {fault}; fi; cat >> box");
        let timeout = if fault.starts_with("sleep") { "3" } else { "600" };
        let archive = owing(&numbered(0..3), &line, &["--timeout", timeout]);
        let key = archive.only("mid:m000@example.org").message.row.key;
        let flag = archive.scratch(&key.to_string());
        fs::write(&flag, "").unwrap();
        says(watch(&archive, &["run"]), 2, complaint);
        assert_eq!(take_box(&archive), "m001 m002", "{fault}");
        says(watch(&archive, &["list"]), 0, "2 delivered, 1 waiting\n  last run: the command");

        fs::remove_file(flag).unwrap();
        says(watch(&archive, &["run"]), 0, "1 delivered\n");
        assert_eq!(take_box(&archive), "m000", "{fault}");
        assert!(!watch(&archive, &["list"]).stdout.contains("last run"));
    }
}

#[test]
fn a_failure_is_reported_by_ingest_and_fails_neither_that_nor_another_watch() {
    let archive = owing(&zebras("old"), "no-such-program", &[]);
    save(&archive, "z", "zebra");
    archive.shard("dev", 0).add(&zebras("a"));
    says(archive.run(&["ingest", archive.mirror.to_str().unwrap()]), 0, "exit status: 127");
    assert_eq!(take(&archive, "z"), "a");
}

#[test]
fn a_kill_repeats_only_the_mail_that_was_being_delivered() {
    let line = "cat >> box; if grep -q m001 box && mkdir once; then kill -9 $PPID; fi; true";
    let archive = owing(&numbered(0..3), line, &[]);
    assert_eq!(archive.command().args(["watch", "run"]).status().unwrap().code(), None);
    says(watch(&archive, &["run"]), 0, "2 delivered");
    assert_eq!(take_box(&archive), "m000 m001 m001 m002");
}
