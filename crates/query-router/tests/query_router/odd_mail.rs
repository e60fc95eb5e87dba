//! Mail that other archive tools got wrong, from a real shard to a search.

use klmcp_query_router::Hit;
use klmcp_testkit::{Draft, TestArchive, mail, time};

/// Ingests `mails`, checks that each is stored byte for byte, and that just `defects` are counted.
#[track_caller]
fn ingest(mails: &[Draft], defects: &[(&str, u64)]) -> TestArchive {
    let archive = TestArchive::new();
    archive.shard("dev", 0).add(mails);
    assert_eq!(Vec::from_iter(archive.ingest().defects), defects);
    assert_stored(&archive, mails.iter().map(Draft::bytes).collect());
    archive
}

#[track_caller]
fn assert_stored(archive: &TestArchive, mut expected: Vec<Vec<u8>>) {
    let raw = |hit: &Hit| archive.snapshot().raw(hit.message.doc).unwrap();
    let mut stored: Vec<_> = archive.search("rt:all").unwrap().hits.iter().map(raw).collect();
    stored.sort();
    expected.sort();
    assert_eq!(stored, expected);
}

#[test]
fn mails_without_a_message_id_stay_apart_and_can_be_named() {
    let mails = ["first", "second"].map(|word| mail("").without("Message-ID").text(word));
    let archive = ingest(&mails, &[("missing_message_id", 2)]);
    let id = archive.only("first").message.mail.message_id;
    assert_eq!(archive.only(&format!("mid:{id}")).message.mail.text, "first\n");
    assert_eq!(archive.only("thread:{second}").message.mail.text, "second\n");
}

#[test]
fn each_of_several_message_ids_finds_the_mail_and_its_thread() {
    let mails = [mail("a").another("Message-ID", "<b@example.org>"), mail("reply").below(&["b"])];
    ingest(&mails, &[("several_message_ids", 1)]).check(&[
        ("mid:a@example.org", "a"),
        ("mid:b@example.org", "a"),
        ("thread:a@example.org", "a reply"),
    ]);
}

#[test]
fn a_reused_message_id_names_both_mails() {
    let archive = ingest(&[mail("a").text("first"), mail("a").text("second")], &[]);
    archive.check(&[("mid:a@example.org", "a a"), ("first", "a"), ("first second", "")]);
    let key = archive.only("second").message.row.key;
    assert_eq!(archive.only(&format!("mid:{key}")).message.mail.text, "second\n");
}

#[test]
fn neither_empty_references_nor_a_recurring_subject_join_threads() {
    let report =
        |name, parent| mail(name).subject("Re: weekly report").header("In-Reply-To", parent);
    let mails = [report("a", ""), report("b", ""), report("c", "<>"), report("d", "<>")];
    ingest(&mails, &[]).check(&[
        ("s:weekly", "a b c d"),
        ("thread:a@example.org", "a"),
        ("thread:c@example.org", "c"),
    ]);
}

#[test]
fn a_reference_loop_is_one_thread() {
    let mails = [mail("a").below(&["b"]), mail("b").below(&["a"]), mail("self").below(&["self"])];
    ingest(&mails, &[])
        .check(&[("thread:a@example.org", "a b"), ("thread:self@example.org", "self")]);
}

#[test]
fn an_unbelievable_date_gives_way_to_the_received_time() {
    let mails = [
        mail("past").header("Date", "Sat, 1 Jan 1853 00:00:00 +0000"),
        mail("future").header("Date", "Fri, 1 Jan 2077 00:00:00 +0000"),
        mail("none").without("Date"),
        mail("timeless").without("Date").without("Received"),
    ];
    let archive = ingest(&mails, &[("implausible_date", 2), ("missing_date", 2)]);
    archive.check_with_reindex(&[
        ("dt:20250301120000", "past future none"),
        ("d:..2024 OR d:2026..", ""),
        ("untitled", "past future none timeless"),
    ]);
    let committed = time("2025-06-30");
    assert_eq!(i64::from(archive.only("mid:timeless@example.org").message.row.date), committed);
}

#[test]
fn a_counter_may_touch_its_tag() {
    let patch = mail("a").subject("[PATCH1/8] squeeze").diff("a.c", &["+x"]);
    let subject = ingest(&[patch], &[]).only("is:patch tag:PATCH s:squeeze").message.mail.subject;
    assert_eq!((subject.index, subject.total), (Some(1), Some(8)));
}

#[test]
fn a_question_about_fixes_is_prose() {
    let review = mail("a").subject("Re: [PATCH] x").text("Fixes: ?\n\nWhich commit broke it?");
    ingest(&[review], &[]).check(&[("b:broke", "a"), ("b:fixes", "a"), ("fixes:1234567", "")]);
}

#[test]
fn unusual_diffs_are_diffs() {
    let hunk = "@@ -1 +1 @@\n-before\n+after";
    let mails = [
        mail("mime").text("See below.").attach("x.patch", &format!("--- a/m.c\n+++ b/m.c\n{hunk}")),
        mail("mode").text("diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755"),
        mail("bare").text(format!("diff --git fs/n.c fs/n.c\n--- fs/n.c\n+++ fs/n.c\n{hunk}")),
        mail("dashes").diff("d.c", &["-- ", "+beyond"]).text("-- \nsignature"),
        mail("short").text("--- a/s.c\n+++ b/s.c\n@@ -1,9 +1,9 @@\n+cut\nprose resumes"),
    ];
    ingest(&mails, &[("damaged_hunk", 1)]).check(&[
        ("dfb:after", "mime bare"),
        ("b:after", ""),
        ("dfn:m.c n:x.patch", "mime"),
        ("dfn:run.sh", "mode"),
        ("dfn:/fs/n.c", "bare"),
        ("/^-- $/ dfb:beyond", "dashes"),
        ("signature", ""),
        ("dfb:cut b:resumes", "short"),
    ]);
}

#[test]
fn binary_junk_is_kept_and_stops_nothing() {
    let junk: Vec<u8> = (0..=255).cycle().step_by(7).take(3000).collect();
    let mails = [mail("a").text(&junk).text("needle"), mail("b").text("needle")];
    let archive = TestArchive::new();
    archive.shard("dev", 0).add_raw(b"\0\xff\xfe\x01").add(&mails);
    assert_eq!(archive.ingest().defects["unparsable_mail"], 1);
    assert_stored(&archive, vec![b"\0\xff\xfe\x01".to_vec(), mails[0].bytes(), mails[1].bytes()]);
    archive.check_with_reindex(&[("needle", "a b")]);
}

#[test]
fn a_date_is_read_past_its_comment_and_never_made_up() {
    let dated = |name, date| mail(name).header("Date", date);
    let mails = [
        dated("comment", "Mon, 6 Jan 2025 10:00:00 +0100 (CET; winter)"),
        dated("numeric", "6 01 2025 09:00:00 +0000"),
        dated("month", "Mon, 6 Xan 2025 09:00:00 +0000"),
        dated("day", "Mon, 31 Feb 2025 09:00:00 +0000"),
        mail("hop").header("Received", "by x; Sun, 2 Mar 2025 09:00:00 +0000 (from a; to b)"),
    ];
    ingest(&mails, &[("missing_date", 2)]).check(&[
        ("dt:20250106090000", "comment numeric"),
        ("dt:20250301120000", "month day hop"),
        ("rt:20250302090000", "hop"),
    ]);
}

#[test]
fn a_carriage_return_ends_lines_where_nothing_else_does() {
    let diff = "--- a/m.c\n+++ b/m.c\n@@ -1 +1 @@\n-before\n+after";
    let whole = String::from_utf8(mail("whole").text(diff).bytes()).unwrap().replace('\n', "\r");
    let mails = [
        mail("part").attach("x.patch", &diff.replace('\n', "\r")),
        mail("content").diff("m.c", &["+one\r-two"]),
    ];
    let archive = TestArchive::new();
    archive.shard("dev", 0).add_raw(whole.as_bytes()).add(&mails);
    assert!(archive.ingest().defects.is_empty());
    archive.check(&[("dfb:after f:voss", "whole part"), ("dfb:two", "content")]);
}

#[test]
fn a_label_of_utf_16_is_believed_only_of_utf_16() {
    let wide: Vec<u8> = "plain words ".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let labelled = |name| mail(name).header("Content-Type", "text/plain; charset=UTF-16LE");
    let mails = [labelled("false").text("plain words"), labelled("true").text(wide)];
    ingest(&mails, &[]).check(&[("b:\"plain words\"", "false true")]);
}
