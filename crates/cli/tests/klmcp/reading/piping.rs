//! What `klmcp patch` and `klmcp series` give to a pipe.

use klmcp_testkit::series::{BO, assert_says, reply, series};
use klmcp_testkit::{TestArchive, mail};

use crate::support::{Binary, done};

#[test]
fn a_diff_has_the_bytes_that_were_sent() {
    let diff = b"diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n a=\r\n+\xe9 \r\n";
    let sent = mail("p")
        .subject("[PATCH] x: add")
        .header("Content-Type", "text/plain; charset=ISO-8859-1");
    let archive = TestArchive::of(&[sent.text([b"Why.\n---\n", &diff[..]].concat())]);
    let piped = archive.command().args(["patch", "p@example.org"]).output().unwrap();
    assert_eq!(piped.stdout, diff);
    assert!(String::from_utf8_lossy(&piped.stderr).contains("lacks carriage returns"));
}

#[test]
fn a_series_is_the_mailbox_of_the_revision_that_is_named_or_nothing() {
    let mut mails = series("a", "PATCH", 0, "cache", "one two");
    mails.extend(series("b", "PATCH v2", 9, "cache", "one two'"));
    mails.push(reply("ack", BO, &["a-0", "a-2"], &format!("Acked-by: {BO}")));
    let archive = TestArchive::of(&mails);
    let arguments = ["series", "a-0@example.org", "--format=mboxrd"];
    let old = archive.run(&arguments);
    assert_says(&old.stderr, &[&format!("2: + Acked-by: {BO}"), "v2 was posted later"]);
    assert_says(done(old), &["+one_last();", "+two_last();", "Acked-by: Bo Lind"]);
    let latest = done(archive.run(&[&arguments[..], &["--revision=latest"]].concat()));
    assert!(latest.starts_with("From ") && latest.contains("+two_better();"), "{latest}");

    let run = TestArchive::of(&mails[..2]).run(&arguments);
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert!(run.stderr.contains("lacks patch 2 of 2"), "{run:?}");
}
