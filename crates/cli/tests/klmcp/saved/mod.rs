//! Saved searches: `klmcp watch`.

mod arrivals;
mod commands;
mod crashes;
mod files;
mod managing;
mod queries;
mod random;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use klmcp_ingest::Source;
use klmcp_ops::{Deliveries, Destination, SaveOptions, SavedSearches};

use crate::support::{Draft, Run, TestArchive, mail, run, time};

/// A mail with the word `zebra` for each name.
fn zebras(names: &str) -> Vec<Draft> {
    names.split_whitespace().map(|name| mail(name).text("zebra")).collect()
}

/// With a first segment that [`add`] and [`ingest`] never merge. A merged segment is searched whole,
/// which would hide what a search of the changes alone misses.
fn with_old_segment(mails: &[Draft]) -> TestArchive {
    let filler = (0..40).map(|n| mail(&format!("filler{n}")));
    TestArchive::of(&filler.chain(mails.iter().cloned()).collect::<Vec<_>>())
}

fn add(archive: &TestArchive, list: &str, mails: &[Draft]) {
    read(archive, &[Source::mails(list, mails.iter().map(Draft::bytes).collect())]);
}

fn ingest(archive: &TestArchive) {
    read(archive, &Source::discover(&archive.mirror, None).unwrap());
}

fn read(archive: &TestArchive, sources: &[Source]) {
    let segments = || archive.snapshot().metadata().segment_ids();
    let first = segments().remove(0);
    assert!(archive.writer().segment_copies(200).run(sources).unwrap().problems.is_empty());
    assert_eq!(segments()[0], first);
}

/// A path beside the data directory.
fn beside(archive: &TestArchive, name: &str) -> PathBuf {
    archive.dir.root().with_file_name(name)
}

fn watch_dir(archive: &TestArchive) -> PathBuf {
    archive.dir.root().join("watches")
}

/// `klmcp watch`, in the folder that holds the data directory.
fn watch(archive: &TestArchive, arguments: &[&str]) -> Run {
    run(archive.command().current_dir(beside(archive, ".")).arg("watch").args(arguments))
}

#[track_caller]
fn says(run: Run, status: i32, text: &str) {
    let is_said = run.stdout.contains(text) || run.stderr.contains(text);
    assert!(run.status == status && is_said, "{status}, {text}: {run:?}");
}

/// In this process, with the clock at the start of `day`.
fn searches(archive: &TestArchive, day: &str) -> SavedSearches {
    SavedSearches::of(&archive.dir).with_clock(time(day) as u32)
}

/// Adds, on 2025-07-01, a watch that delivers to the Maildir of its name.
#[track_caller]
fn save(archive: &TestArchive, name: &str, query: &str) {
    let maildir = Destination::maildir(&beside(archive, name)).unwrap();
    searches(archive, "2025-07-01").add(name, query, maildir, SaveOptions::default()).unwrap();
}

fn try_deliver(archive: &TestArchive, day: &str) -> Vec<Deliveries> {
    let searches = searches(archive, day);
    searches.run(&searches.names().unwrap())
}

#[track_caller]
fn deliver(archive: &TestArchive, day: &str) {
    for done in try_deliver(archive, day) {
        assert!(done.problems.is_empty() && done.waiting == 0, "{done:?}");
    }
}

/// The short names of the mails in `text`, in order.
fn names_in(text: &str) -> Vec<String> {
    let ids = text.lines().filter_map(|line| line.strip_prefix("Message-ID: <"));
    ids.map(|id| id.trim_end_matches("@example.org>").to_owned()).collect()
}

/// Empties a Maildir, so that it cannot hide a second delivery. Gives the names, sorted.
fn take(archive: &TestArchive, maildir: &str) -> String {
    let mut names = Vec::new();
    for entry in fs::read_dir(beside(archive, maildir).join("new")).unwrap() {
        let path = entry.unwrap().path();
        names.extend(names_in(&fs::read_to_string(&path).unwrap()));
        fs::remove_file(path).unwrap();
    }
    names.sort();
    names.join(" ")
}

/// Deletes the file `box` that commands append to. Gives the names, in order.
fn take_box(archive: &TestArchive) -> String {
    let text = fs::read_to_string(beside(archive, "box")).unwrap_or_default();
    fs::remove_file(beside(archive, "box")).ok();
    names_in(&text).join(" ")
}

/// Replaces `to`, and keeps modes and empty folders.
fn copy(from: &Path, to: &Path) {
    fs::remove_dir_all(to).ok();
    assert!(Command::new("cp").arg("-Rp").args([from, to]).status().unwrap().success());
}
