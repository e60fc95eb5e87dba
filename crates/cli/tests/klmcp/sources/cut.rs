//! Downloads that broke off, and the sound copies that follow them.

use std::io::Write;
use std::process::Stdio;

use super::{ingest, mbox, write};
use crate::support::{Draft, TestArchive, mail, numbered};
use crate::sync::support::gzip;

fn patch() -> Draft {
    let patch = mail("p").subject("[PATCH] mend it").text("because of café");
    patch.diff("a.c", &["-first", "+second", "+last"])
}

fn attached() -> Draft {
    let diff = "--- a/a.c\n+++ b/a.c\n@@ -1 +1,2 @@\n-first\n+second\n+last\n";
    mail("p").subject("[PATCH] mend it").text("because").attach("fix.patch", diff)
}

#[track_caller]
fn check_whole(archive: &TestArchive, context: &str) {
    archive.check(&[("mid:p@example.org", "p"), ("dfb:last", "p")]);
    let run = archive.run(&["patch", "p@example.org"]);
    assert!(run.status == 0 && run.stdout.contains("+last\n"), "{context}: {run:?}");
}

#[test]
fn the_sound_copy_replaces_one_that_was_cut_anywhere_in_either_order() {
    for draft in [patch(), attached()] {
        let whole = mbox(&[draft]);
        let after = |text: &[u8]| {
            whole.windows(text.len()).position(|it| it == text).map(|at| at + text.len())
        };
        let ends: [&[u8]; 6] =
            [b"Subject: [PAT", b"becau", b"caf\xc3", b"+++ b/", b"+second\n", b"+la"];
        for (number, end) in ends.into_iter().filter_map(after).enumerate() {
            let archive = TestArchive::new();
            write(&archive, "cut.mbox", &whole[..end]);
            write(&archive, "whole.mbox", &whole);
            let mut names = ["cut.mbox", "whole.mbox"];
            names.rotate_left(number % 2);
            names.iter().for_each(|name| assert_eq!(ingest(&archive, name).status, 0));
            check_whole(&archive, &format!("cut at {end}"));
            archive.check_with_reindex(&[("l:cut l:whole dfb:last", "p"), ("rt:all", "p")]);
        }
    }
}

#[test]
fn so_does_the_copy_in_an_inbox_and_the_cut_ones_cite_key_then_names_it() {
    let archive = TestArchive::new();
    let whole = mbox(&[patch()]);
    write(&archive, "dev.mbox", &whole[..whole.len() - 9]);
    ingest(&archive, "dev.mbox");
    let key = archive.only("rt:all").message.row.key.to_string();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[patch().header("List-Id", "<dev.example.org>")]);
    archive.ingest();
    check_whole(&archive, "from the inbox");
    assert!(archive.run(&["patch", &key]).stdout.contains("+last\n"));

    shard.purge(&patch().header("List-Id", "<dev.example.org>"));
    archive.ingest_shard(&shard.path);
    assert_eq!(archive.traces("because"), [""; 0]);
}

#[test]
fn a_sound_copy_from_a_file_replaces_a_patch_that_its_inbox_has_cut() {
    for is_file_first in [false, true] {
        let (archive, whole) = (TestArchive::new(), patch().bytes());
        archive.shard("dev", 0).add_raw(&whole[..whole.len() - 9]);
        is_file_first.then(|| archive.add("dev", &[patch()]));
        archive.ingest();
        assert!(archive.add("dev", &[patch()]).problems.is_empty());
        check_whole(&archive, "from the file");
    }
}

#[test]
fn a_file_that_ends_in_a_separator_adds_nothing_to_its_last_mail() {
    for start in ["F", "From ", "From mboxrd@z Thu J"] {
        let archive = TestArchive::new();
        write(&archive, "dev.mbox", [mbox(&[patch()]), start.into()].concat());
        let run = ingest(&archive, "dev.mbox");
        assert!(run.status == 2 && run.stderr.contains("cut short"), "{start}: {run:?}");
        write(&archive, "dev.mbox", mbox(&[patch()]));
        assert_eq!(archive.ingest().copies, 0, "{start}");
    }
}

#[test]
fn a_short_mail_is_not_taken_for_the_start_of_a_longer_one_with_its_id() {
    let [short, long] = [mail("a").text("ping"), mail("a").text("ping again")];
    let archive = TestArchive::of(&[short.clone().subject("other"), long.clone()]);
    archive.shard("inbox", 0).add(&[short, long]);
    archive.ingest();
    archive.check_with_reindex(&[("ping", "a a a")]);
}

#[test]
fn nothing_from_a_gzip_pipe_is_stored_unless_its_checksum_holds() {
    let whole = gzip(mbox(&numbered(0..3)));
    let mut wrong_sum = whole.clone();
    wrong_sum[whole.len() - 6] ^= 1;
    for input in [&wrong_sum[..], &whole[..whole.len() - 9]] {
        let archive = TestArchive::of(&[mail("a")]);
        let mut command = archive.command();
        command.args(["ingest", "/dev/stdin"]).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        assert!(said.contains("none of its mail was read"), "{said}");
        archive.check(&[("rt:all", "a")]);
    }
}
