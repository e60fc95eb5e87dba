//! Everything that can be ingested besides v2 shards.

mod cut;
mod files;
mod folders;
mod v1;

use std::fs;
use std::path::PathBuf;

use klmcp_ingest::{Report, Source};
use klmcp_mail::mboxrd;
use klmcp_testkit::{Draft, TestArchive};

/// Writes a file below the archive's mirror.
fn write(archive: &TestArchive, below: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = archive.mirror.join(below);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, content).unwrap();
    path
}

fn try_ingest(archive: &TestArchive, below: &str) -> Report {
    archive.writer().run(&Source::discover(&archive.mirror.join(below), None).unwrap()).unwrap()
}

/// Ingests a path below the mirror, all of which must be readable.
#[track_caller]
fn ingest(archive: &TestArchive, below: &str) -> Report {
    let report = try_ingest(archive, below);
    assert!(report.problems.is_empty() && report.damage.is_none(), "{report:?}");
    report
}

/// What could not be read, a line each.
fn problems(report: &Report) -> String {
    report.problems.iter().map(|problem| format!("{problem}\n")).collect::<Vec<_>>().concat()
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
