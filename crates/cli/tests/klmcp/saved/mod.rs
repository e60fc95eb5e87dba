//! Saved searches: `klmcp watch`.

mod arrivals;
mod commands;
mod files;
mod managing;

use klmcp_ops::{Destination, SaveOptions, SavedSearches};
use klmcp_testkit::{Run, TestArchive, run, time};

use crate::support::Binary;

/// `klmcp watch`, in the folder that holds the data directory.
fn watch(archive: &TestArchive, arguments: &[&str]) -> Run {
    run(archive.command().current_dir(archive.scratch(".")).arg("watch").args(arguments))
}

#[track_caller]
fn says(run: Run, status: i32, text: &str) {
    let is_said = run.stdout.contains(text) || run.stderr.contains(text);
    assert!(run.status == status && is_said, "{status}, {text}: {run:?}");
}

/// Adds, on 2025-07-01, a watch that delivers to the Maildir of its name.
#[track_caller]
fn save(archive: &TestArchive, name: &str, query: &str) {
    let maildir = Destination::maildir(&archive.scratch(name)).unwrap();
    SavedSearches::of(&archive.dir)
        .with_clock(time("2025-07-01") as u32)
        .add(name, query, maildir, SaveOptions::default())
        .unwrap();
}
