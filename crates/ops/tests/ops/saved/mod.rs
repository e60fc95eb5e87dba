//! Saved searches.

mod arrivals;
mod commands;
mod crashes;
mod maildirs;
mod queries;
mod random;

use klmcp_ingest::Source;
use klmcp_ops::{Deliveries, Destination, SaveOptions, SavedSearches};
use klmcp_testkit::{Draft, TestArchive, mail, time};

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

/// In this process, with the clock at the start of `day`.
fn searches(archive: &TestArchive, day: &str) -> SavedSearches {
    SavedSearches::of(&archive.dir).with_clock(time(day) as u32)
}

/// Adds, on 2025-07-01, a watch that delivers to the Maildir of its name.
#[track_caller]
fn save(archive: &TestArchive, name: &str, query: &str) {
    let maildir = Destination::maildir(&archive.scratch(name)).unwrap();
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

/// Adds a watch whose command `line` runs in the folder that holds the data directory.
#[track_caller]
fn save_command(archive: &TestArchive, query: &str, line: &str, existing: bool) {
    let line = format!("cd {:?} || exit; {line}", archive.dir.root().parent().unwrap());
    let mut options = SaveOptions::default();
    options.existing = existing;
    searches(archive, "2025-07-01")
        .add("c", query, Destination::command(&line).unwrap(), options)
        .unwrap();
}

/// Runs the one watch of `archive`.
fn run_one(archive: &TestArchive) -> Deliveries {
    try_deliver(archive, "2025-07-01").remove(0)
}
