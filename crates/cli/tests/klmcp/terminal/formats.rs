//! Mail as an mbox or in a Maildir, and the one variable for all formats.

use std::fs;
use std::path::Path;

use klmcp_mail::mboxrd;
use klmcp_testkit::{Draft, TestArchive, mail, run, time};
use tempfile::TempDir;

use super::{COVER, demo};
use crate::support::Binary;

/// A patch, a reply with Latin-1 and `From` lines, and another mail with the reply's Message-ID.
fn thread() -> [Draft; 3] {
    let reply = |day| mail("b").at(time(day)).subject("Re: [PATCH] x").below(&["a"]);
    [
        mail("a").subject("[PATCH] x").diff("x.c", &["+x"]),
        reply("2025-03-02").text(b"needle, gr\xfc\xdfe\nFrom here\n>From there"),
        reply("2025-03-03").text("a namesake"),
    ]
}

fn commands() -> [(&'static str, &'static [usize]); 5] {
    [
        ("search rt:all needle", &[1]),
        ("search rt:all needle --threads --sort=oldest", &[0, 1, 2]),
        ("show a@example.org", &[0]),
        ("thread a@example.org", &[0, 1, 2]),
        ("series a@example.org", &[0, 1, 2]),
    ]
}

fn delivered(maildir: &Path) -> Vec<Vec<u8>> {
    let files = fs::read_dir(maildir.join("new")).unwrap();
    let mut mails = files.map(|file| fs::read(file.unwrap().path()).unwrap()).collect::<Vec<_>>();
    mails.sort();
    mails
}

#[test]
fn an_mbox_holds_the_mail_as_it_was_archived() {
    let (mails, archive) = (thread(), TestArchive::of(&thread()));
    // That of a series is for git.
    for (line, wanted) in commands().into_iter().filter(|(line, _)| !line.starts_with("series")) {
        let output = archive.command().args(line.split(' ')).arg("--format=mboxrd").output();
        let expected = wanted.iter().flat_map(|&n| mboxrd(&mails[n].bytes())).collect::<Vec<_>>();
        assert_eq!(output.unwrap().stdout, expected, "{line}");
    }
}

#[test]
fn a_maildir_gets_each_mail_once() {
    let (mails, archive) = (thread(), TestArchive::of(&thread()));
    for (line, wanted) in commands() {
        let folder = TempDir::new().unwrap();
        let mut command = archive.command();
        command.args(line.split(' ')).arg("--maildir").arg(folder.path());
        let mut expected = wanted.iter().map(|&n| mails[n].bytes()).collect::<Vec<_>>();
        expected.sort();
        for (added, known) in [(wanted.len(), 0), (0, wanted.len())] {
            let run = run(command.env("KLMCP_FORMAT", "json"));
            assert_eq!((run.status, run.stdout.as_str()), (0, ""), "{run:?}");
            assert!(run.stderr.ends_with(&format!("{added}; there already: {known}\n")), "{run:?}");
            assert_eq!(delivered(folder.path()), expected, "{line}");
        }
    }
}

#[test]
fn a_maildir_gets_all_hits_unless_a_limit_is_given() {
    for (query, count) in [(&["rt:all"][..], 27), (&["rt:all", "--limit=3"], 3)] {
        let folder = TempDir::new().unwrap();
        run(demo(&["search"]).args(query).arg("--maildir").arg(folder.path()));
        assert_eq!(delivered(folder.path()).len(), count);
    }
}

#[test]
fn jsonl_has_a_line_for_each_message_or_revision() {
    for (command, lines) in [("show", 1), ("thread", 6), ("series", 3)] {
        let text = run(&mut demo(&[command, COVER, "--format=jsonl"])).stdout;
        let values =
            text.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        assert_eq!(values.count(), lines, "{command}");
    }
}

#[test]
fn a_format_for_other_commands_breaks_none() {
    let archive = TestArchive::of(&thread());
    let folder = TempDir::new().unwrap();
    let config = folder.path().join("config.toml");
    fs::write(&config, "[search]\nformat = \"mboxrd\"").unwrap();
    for variable in [("KLMCP_FORMAT", "mboxrd"), ("KLMCP_CONFIG", config.to_str().unwrap())] {
        let with = |line: &str| run(archive.command().args(line.split(' ')).envs([variable]));
        assert!(with("search rt:all namesake").stdout.starts_with("From mboxrd@z"));
        for line in ["count rt:all", "patch a@example.org", "fate a@example.org", "tree list"] {
            let (found, plain) = (with(line), run(archive.command().args(line.split(' '))));
            assert_eq!((found.status, found.stdout), (plain.status, plain.stdout), "{line}");
        }
        assert_eq!((with("status").status, with("count x --format=mboxrd").status), (0, 2));
    }
    let count =
        |format| run(archive.command().args(["count", "rt:all"]).env("KLMCP_FORMAT", format));
    assert_eq!((&count("jsonl").json()["total"], count("xml").status), (&3.into(), 2));
}
