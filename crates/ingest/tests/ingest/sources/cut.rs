//! Downloads that broke off, and the sound copies that follow them.

use klmcp_datadir::DocId;
use klmcp_ingest::Source;
use klmcp_mail::Mail;
use klmcp_testkit::{Draft, TestArchive, mail, time};

use super::{ingest, mbox, problems, try_ingest, write};

fn patch() -> Draft {
    let patch = mail("p").subject("[PATCH] mend it").text("because of café");
    patch.diff("a.c", &["-first", "+second", "+last"])
}

fn attached() -> Draft {
    let diff = "--- a/a.c\n+++ b/a.c\n@@ -1 +1,2 @@\n-first\n+second\n+last\n";
    mail("p").subject("[PATCH] mend it").text("because").attach("fix.patch", diff)
}

/// The text of the one message that a Message-ID or a cite key names.
#[track_caller]
fn named(archive: &TestArchive, typed: &str) -> String {
    let snapshot = archive.snapshot();
    let docs = Vec::from_iter(snapshot.named(typed).unwrap().docs);
    assert_eq!(docs.len(), 1, "{typed}");
    Mail::parse(&snapshot.raw(DocId(docs[0])).unwrap()).text
}

#[track_caller]
fn check_whole(archive: &TestArchive, context: &str) {
    archive.check(&[("mid:p@example.org", "p"), ("dfb:last", "p")]);
    let text = named(archive, "p@example.org");
    assert!(text.contains("+last\n"), "{context}: {text}");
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
            names.iter().for_each(|name| drop(ingest(&archive, name)));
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
    try_ingest(&archive, "dev.mbox");
    let key = archive.only("rt:all").message.row.key.to_string();
    let mut shard = archive.shard("dev", 0);
    shard.add(&[patch().header("List-Id", "<dev.example.org>")]);
    archive.ingest();
    check_whole(&archive, "from the inbox");
    assert!(named(&archive, &key).contains("+last\n"));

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
        let said = problems(&try_ingest(&archive, "dev.mbox"));
        assert!(said.contains("cut short"), "{start}: {said}");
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
fn a_copy_that_lacks_only_the_blank_end_of_its_hunk_loses_to_the_whole_one() {
    for number in 0..12 {
        let diff = "--- a/a.c\n+++ b/a.c\n@@ -1,3 +1,3 @@\n-first\n+last\n \n \n";
        let encoded = |text: &str| {
            let draft = mail("p").subject("[PATCH] mend it").at(time("2025-03-01") + number);
            let body = data_encoding::BASE64_MIME.encode(text.as_bytes());
            draft.header("Content-Transfer-Encoding", "base64").text(body.trim_end())
        };
        let mut copies = [encoded(&diff[..diff.len() - 4]), encoded(diff)];
        copies.rotate_left(number as usize % 2);
        let archive = TestArchive::of(&copies[..1]);
        archive.add("other", &copies[1..]);
        assert_eq!(archive.only("rt:all").message.mail.text, diff, "{number}");
    }
}

#[test]
fn of_two_texts_from_files_the_stored_one_stays_until_the_operator_picks_the_other() {
    let delivered = |text: &str| {
        let received =
            "by lists.example.org with ESMTP\n\tid 4F2A1; Sat, 1 Mar 2025 12:00:00 +0000";
        mail("a").header("Received", received).text(text)
    };
    let [old, new] = ["call me on zqxjv today", "call me on [removed] today"].map(delivered);
    let archive = TestArchive::of(std::slice::from_ref(&new));
    let report = archive.add("dev", &[old.clone(), mail("b").text("today")]);
    let problems: Vec<_> = report.problems.iter().map(ToString::to_string).collect();
    assert!(problems.len() == 1 && problems[0].contains("<a@example.org> has another text"));
    archive.check(&[("today", "a b"), ("removed", "a")]);
    assert_eq!(archive.traces("zqxjv"), [""; 0]);

    // A wrong choice can be taken back.
    for (chosen, with_the_word) in [(old, "a"), (new, "")] {
        let source = Source::mails("dev", vec![chosen.bytes()]).accepting_edits(true);
        assert!(archive.writer().run(&[source]).unwrap().problems.is_empty());
        archive.check_with_reindex(&[("today", "a b"), ("zqxjv", with_the_word)]);
    }
    assert_eq!(archive.traces("zqxjv"), [""; 0]);
}
