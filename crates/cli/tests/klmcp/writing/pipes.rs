//! `klmcp ingest` on its standard input.

use std::io::Write;
use std::process::Stdio;

use klmcp_mail::mboxrd;
use klmcp_testkit::{Draft, TestArchive, gzip, mail, numbered};

use crate::support::Binary;

fn mbox(mails: &[Draft]) -> Vec<u8> {
    mails.iter().flat_map(|mail| mboxrd(&mail.bytes())).collect()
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

#[test]
fn a_pipe_is_read_whole() {
    let archive = TestArchive::new();
    let mut command = archive.command();
    command.args(["ingest", "/dev/stdin"]).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut child = command.stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&gzip(mbox(&numbered(0..2)))).unwrap();
    assert!(child.wait().unwrap().success());
    archive.check(&[("l:local", "m000 m001")]);
}
