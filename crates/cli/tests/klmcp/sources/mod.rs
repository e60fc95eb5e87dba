//! Everything that `klmcp ingest` takes besides v2 shards.

mod cut;
mod files;
mod folders;
mod v1;

use std::fs;
use std::path::PathBuf;

use klmcp_mail::mboxrd;

use crate::support::{Draft, Run, TestArchive, run};

/// Writes a file below the archive's mirror.
fn write(archive: &TestArchive, below: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = archive.mirror.join(below);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

fn ingest(archive: &TestArchive, below: &str) -> Run {
    run(archive.command().arg("ingest").arg(archive.mirror.join(below)))
}

fn mbox(mails: &[Draft]) -> Vec<u8> {
    mails.iter().flat_map(|mail| mboxrd(&mail.bytes())).collect()
}

/// The stored bytes of the one hit of `query`.
#[track_caller]
fn stored(archive: &TestArchive, query: &str) -> String {
    String::from_utf8(archive.snapshot().raw(archive.only(query).message.doc).unwrap()).unwrap()
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}
