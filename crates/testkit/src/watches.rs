//! Mail for saved searches, and what they have delivered.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Draft, TestArchive, mail};

/// A mail with the word `zebra` for each name.
pub fn zebras(names: &str) -> Vec<Draft> {
    names.split_whitespace().map(|name| mail(name).text("zebra")).collect()
}

/// The folder of the saved searches.
pub fn watch_dir(archive: &TestArchive) -> PathBuf {
    archive.dir.root().join("watches")
}

/// The short names of the mails in `text`, in order.
fn names_in(text: &str) -> Vec<String> {
    let ids = text.lines().filter_map(|line| line.strip_prefix("Message-ID: <"));
    ids.map(|id| id.trim_end_matches("@example.org>").to_owned()).collect()
}

/// Empties a Maildir, so that a duplicate delivery will show. Returns the mails' names, sorted.
pub fn take(archive: &TestArchive, maildir: &str) -> String {
    let mut names = Vec::new();
    for entry in fs::read_dir(archive.scratch(maildir).join("new")).unwrap() {
        let path = entry.unwrap().path();
        names.extend(names_in(&fs::read_to_string(&path).unwrap()));
        fs::remove_file(path).unwrap();
    }
    names.sort();
    names.join(" ")
}

/// Deletes the file `box`, which watch commands append to. Returns its mails' names, in order.
pub fn take_box(archive: &TestArchive) -> String {
    let text = fs::read_to_string(archive.scratch("box")).unwrap_or_default();
    fs::remove_file(archive.scratch("box")).ok();
    names_in(&text).join(" ")
}

/// Replaces `to` with a copy of `from`, keeping file modes and empty folders.
pub fn copy(from: &Path, to: &Path) {
    fs::remove_dir_all(to).ok();
    assert!(Command::new("cp").arg("-Rp").args([from, to]).status().unwrap().success());
}
