//! Mail for every tier, the files that hold it, and damage to them.

use std::fs;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use klmcp_datadir::{FileReader, FileWriter, Format, Tier};
use klmcp_store::Store;

use crate::{Draft, TestArchive, mail, numbered};

/// As `numbered`, with something for every tier: the word `common`, the line `code`, the file
/// `a.c`.
pub fn patches(numbers: impl IntoIterator<Item = i64>) -> Vec<Draft> {
    numbered(numbers).into_iter().map(|mail| mail.diff("a.c", &["+code"])).collect()
}

/// Counts the [`patches`] in the archive, and asserts that all tiers agree.
#[track_caller]
pub fn count(archive: &TestArchive) -> usize {
    let counts = ["common", "dfb:code", "dfn:a.c"].map(|q| archive.search(q).unwrap().hits.len());
    assert_eq!(counts, [counts[0]; 3]);
    counts[0]
}

/// A patch that has `wombat` wherever a tier might keep it.
pub fn secret() -> Draft {
    mail("secret")
        .from("Wanda Wombat <wombat@example.org>")
        .subject("[PATCH 1/1 wombat] wombat")
        .below(&["cover"])
        .text("wombat\n\nSigned-off-by: Wanda Wombat <wombat@example.org>")
        .diff("wombat.c", &["+wombat"])
}

/// An archive of three [`patches`], of which the second is removed and still stored.
pub fn with_removal() -> TestArchive {
    let archive = TestArchive::new();
    let mails = patches(0..3);
    let mut shard = archive.shard("dev", 0);
    shard.add(&mails);
    archive.ingest();
    shard.remove(&mails[1]);
    archive.ingest();
    archive
}

/// The files of the newest generation that have this tier and extension.
pub fn files(archive: &TestArchive, tier: Tier, extension: &str) -> Vec<PathBuf> {
    archive.dir.paths(&archive.dir.generation().unwrap(), tier, extension)
}

/// The store of the newest generation.
pub fn store(archive: &TestArchive) -> Store {
    Store::open(&files(archive, Tier::Store, klmcp_store::EXTENSION)).unwrap()
}

/// Flips a bit of the byte `at`. It does so in place, as a server may have the file mapped.
pub fn flip(path: &Path, at: usize) {
    let byte = fs::read(path).unwrap()[at] ^ 0x10;
    fs::File::options().write(true).open(path).unwrap().write_all_at(&[byte], at as u64).unwrap();
}

/// Cuts a file down to eight bytes, in place.
pub fn truncate(path: &Path) {
    fs::File::options().write(true).open(path).unwrap().set_len(8).unwrap();
}

/// The byte range of the section `name` in a container file.
pub fn section(path: &Path, name: &str) -> Range<usize> {
    let file = FileReader::open_any(path).unwrap();
    let bytes = file.unchecked(name).unwrap();
    let start = bytes.as_ptr().addr() - file.bytes().as_ptr().addr();
    start..start + bytes.len()
}

/// A container of the same kind as `file`, as a later release might write it.
pub fn of_version(file: &[u8], version: u32) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (path, kind) = (folder.path().join("file"), file.as_chunks().0[1]);
    FileWriter::create(&path, Format::new(kind, version)).unwrap().finish().unwrap();
    fs::read(path).unwrap()
}

/// Queries and their expected hits in the fixtures of old formats. They cover every tier, a
/// cross-post that was added in a later segment, the removal and the takedown.
pub const FIXTURE_ANSWERS: [(&str, &str); 7] = [
    ("l:netdev l:linux-fsdevel -is:reply", "sendfile-stall.emeka"),
    ("b:\"use after free\" is:backport", "truncate-fix.backport"),
    ("dfn:fs/larkfs/ l:stable", "truncate-fix.devi truncate-fix.backport"),
    ("l:dev", "kept"),
    ("dfb:kept_line", "kept"),
    ("removed_word", ""),
    ("mid:wren-leak.emeka@example.org", ""),
];
