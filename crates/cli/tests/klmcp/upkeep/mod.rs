//! An archive over the years: merges, takedowns, crashes, damage and old formats.

mod compaction;
mod crashes;
mod damage;
mod erasure;
mod history;
mod live_readers;
pub(crate) mod old_formats;
mod takedowns;

use std::fs;
use std::path::{Path, PathBuf};

use klmcp_datadir::Tier;
use klmcp_store::Store;

use crate::support::{Draft, TestArchive, numbered};

/// As `numbered`, with something for every tier: the word `common`, the line `code`, the file `a.c`.
fn patches(numbers: impl IntoIterator<Item = i64>) -> Vec<Draft> {
    numbered(numbers).into_iter().map(|mail| mail.diff("a.c", &["+code"])).collect()
}

/// How many of `patches` there are, on which all tiers must agree.
#[track_caller]
fn count(archive: &TestArchive) -> usize {
    let counts = ["common", "dfb:code", "dfn:a.c"].map(|q| archive.search(q).unwrap().hits.len());
    assert_eq!(counts, [counts[0]; 3]);
    counts[0]
}

fn files(archive: &TestArchive, tier: Tier, extension: &str) -> Vec<PathBuf> {
    archive.dir.paths(&archive.dir.generation().unwrap(), tier, extension)
}

fn store(archive: &TestArchive) -> Store {
    Store::open(&files(archive, Tier::Store, klmcp_store::EXTENSION)).unwrap()
}

/// Every file below `folder`.
fn walk(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { walk(&path) } else { vec![path] }).collect()
}

/// Replaces the folder `to` with a copy of `from`.
fn copy_folder(from: &Path, to: &Path) {
    fs::remove_dir_all(to).ok();
    for path in walk(from) {
        let copy = to.join(path.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(path, copy).unwrap();
    }
}
