//! public-inbox v1 repositories, written by git itself.

use std::io::Write;
use std::process::{Command, Stdio};

use klmcp_ingest::{Error, Report};
use klmcp_testkit::{TestArchive, mail, time};

/// Makes `history` that of the inbox `dev.git`. Each word is a commit, of changes joined by commas:
/// `+a` adds the mail `a`, `-a` removes it, `~a` edits it, and `.` does nothing.
fn write(archive: &TestArchive, history: &str) {
    let committer = format!("inbox <inbox@example.org> {} +0000", time("2025-06-30"));
    let mut stream = b"reset refs/heads/master\n".to_vec();
    for commit in history.split(' ') {
        writeln!(stream, "commit refs/heads/master\ncommitter {committer}\ndata 0").unwrap();
        for (change, name) in commit.split(',').map(|change| change.split_at(1)) {
            // Two folders, so that each holds several mails.
            let path = format!("a{}/{name:0>38}", name.bytes().last().unwrap_or(0) % 2);
            let raw = mail(name).text(if change == "~" { "edited" } else { "first" }).bytes();
            match change {
                "." => {}
                "-" => writeln!(stream, "D {path}").unwrap(),
                _ => {
                    writeln!(stream, "M 100644 inline {path}\ndata {}", raw.len()).unwrap();
                    stream.extend(raw);
                }
            }
        }
    }
    std::fs::create_dir_all(&archive.mirror).unwrap();
    git(archive, &["init", "--quiet", "--bare", "--template="], b"");
    git(archive, &["fast-import", "--quiet", "--force"], &stream);
}

fn git(archive: &TestArchive, arguments: &[&str], input: &[u8]) {
    let mut git = Command::new("git")
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
        .env("GIT_DIR", archive.mirror.join("dev.git"))
        .args(["-c", "init.defaultBranch=master"])
        .args(arguments)
        .stdin(Stdio::piped())
        .spawn()
        .expect("the tests need git");
    git.stdin.take().unwrap().write_all(input).unwrap();
    assert!(git.wait().unwrap().success(), "git {arguments:?}");
}

/// Ingests each history in turn, and checks the copies read, the removals and the mail left.
#[track_caller]
fn follow(steps: &[(&str, u64, u64, &str)]) -> TestArchive {
    let archive = TestArchive::new();
    for &(history, read, removed, left) in steps {
        write(&archive, history);
        let Report { copies, removals, .. } = archive.ingest();
        assert_eq!((copies, removals), (read, removed), "{history}");
        archive.check(&[("rt:all", left)]);
    }
    archive
}

#[test]
fn additions_and_removals_are_followed_from_run_to_run() {
    let archive = follow(&[
        ("+a +b", 2, 0, "a b"),
        ("+a +b", 0, 0, "a b"),
        ("+a +b +c -a", 1, 1, "b c"),
        ("+a +b +c -a -b,-c", 0, 2, ""),
        ("+a +b +c -a -b,-c +a,+d ~d", 3, 1, "a d"),
    ]);
    archive.check_with_reindex(&[("l:dev first", "a"), ("l:dev edited", "d")]);
}

#[test]
fn a_rewrite_takes_out_its_mail_and_nothing_is_read_twice() {
    follow(&[
        ("+a +b +c +d +e", 5, 0, "a b c d e"),
        ("+a +c +d +e", 0, 1, "a c d e"),
        ("+a +c +d .", 0, 1, "a c d"),
        ("+a +c +f", 1, 1, "a c f"),
    ]);
}

#[test]
fn a_removal_reaches_its_mail_after_history_has_shrunk() {
    follow(&[
        ("+a . . . +b +c", 3, 0, "a b c"),
        ("+a,+b,+c -b", 0, 1, "a c"),
        ("+a,+b,+c -b -c", 0, 1, "a"),
    ]);
}

#[test]
fn a_rewrite_does_not_repeat_old_removals() {
    follow(&[
        ("+a +b -b +b +c -c +d", 5, 2, "a b d"),
        ("+b -b +b +c -c +d", 0, 1, "b d"),
        (". +b -b +b +c -c +d +e -e", 1, 1, "b d"),
    ]);
}

#[test]
fn a_stale_copy_neither_removes_mail_nor_brings_it_back() {
    let archive = follow(&[("+a +b +c +d", 4, 0, "a b c d"), ("+a +c +d", 0, 1, "a c d")]);
    for stale in ["+a +c", "+a +b +c +d"] {
        write(&archive, stale);
        let problems = archive.try_ingest().unwrap().problems;
        assert!(
            matches!(&problems[..], [one] if matches!(one.error, Error::StaleShard)),
            "{stale}"
        );
        archive.check(&[("rt:all", "a c d")]);
    }
}

#[test]
fn an_inbox_that_was_converted_to_v2_is_not_stored_again() {
    let archive = follow(&[("+a +b", 2, 0, "a b")]);
    std::fs::remove_dir_all(archive.mirror.join("dev.git")).unwrap();
    archive.shard("dev", 0).add(&["a", "b", "c"].map(|name| mail(name).text("first")));
    assert_eq!(archive.ingest().copies, 1);
    archive.check(&[("l:dev", "a b c")]);
}
