//! Delivery to a command.

use klmcp_testkit::watches::take_box;
use klmcp_testkit::{Draft, TestArchive, mail, numbered};

use super::{run_one, save_command};

/// With the watch `c`, which owes `mails` to the command `line`.
fn owing(mails: &[Draft], line: &str) -> TestArchive {
    let archive = TestArchive::of(mails);
    save_command(&archive, "rt:all", line, true);
    archive
}

#[test]
fn only_three_failures_in_a_row_end_a_run_and_the_next_goes_on_behind_them() {
    let marked = |(mail, mark): (Draft, char)| mail.text(if mark == 'x' { "bad" } else { "good" });
    let mails =
        numbered(0..10).into_iter().zip("x.x.x.xxx.".chars()).map(marked).collect::<Vec<_>>();
    let archive = owing(&mails, "cat > one; grep -q good one && cat one >> box");
    for (counts, expected) in [((3, 7), "m001 m003 m005"), ((1, 6), "m009")] {
        let done = run_one(&archive);
        assert!((done.delivered, done.waiting) == counts && !done.problems.is_empty(), "{done:?}");
        assert_eq!(take_box(&archive), expected);
    }
}

#[test]
fn a_mail_larger_than_a_pipe_may_be_read_in_part_or_echoed_but_not_ignored() {
    let large = [mail("large").text("a line of text\n".repeat(20_000))];
    for (line, is_taken) in [("head -n 1", true), ("tee /dev/stderr", true), ("true", false)] {
        let done = run_one(&owing(&large, line));
        assert_eq!(done.problems.is_empty(), is_taken, "{done:?}");
    }
}
