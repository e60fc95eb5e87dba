//! One writer, its storage and its replicas; and lock files.

mod crashes;
mod erasure;
mod faults;
mod hosting;
mod locks;

mod publishing;
mod s3;
mod seaweed;
mod web;

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use klmcp_ops::{Location, PullOptions, Transfer};
use serde_json::Value;

use crate::support::{Run, TestArchive, numbered};
use crate::sync::support::files;

/// A writer and a replica, with a folder between them.
pub(crate) struct Fleet {
    pub(crate) writer: TestArchive,
    pub(crate) replica: TestArchive,
    storage: PathBuf,
}

impl Fleet {
    /// The writer has these [`numbered`] mails, and has not published yet.
    pub(crate) fn of(numbers: Range<i64>) -> Self {
        let writer = TestArchive::of(&numbered(numbers));
        let storage = writer.mirror.with_file_name("storage");
        Self { writer, replica: TestArchive::new(), storage }
    }

    /// The replica has two mails, and the storage a third.
    fn behind() -> Self {
        let fleet = Self::of(0..2);
        fleet.publish(&[]);
        fleet.pull(&[]);
        fleet.writer.add("dev", &numbered(2..3));
        fleet.publish(&[]);
        fleet
    }

    fn url(&self) -> &str {
        self.storage.to_str().unwrap()
    }

    fn location(&self) -> Location {
        Location::parse(self.url(), &|_| None).unwrap()
    }

    #[track_caller]
    pub(crate) fn publish(&self, options: &[&str]) -> String {
        done(self.writer.run(&[&["publish", self.url()], options].concat()))
    }

    #[track_caller]
    pub(crate) fn pull(&self, options: &[&str]) -> String {
        done(self.replica.run(&[&["pull", self.url()], options].concat()))
    }

    /// Where failpoints reach it.
    pub(crate) fn pull_in_process(&self) -> klmcp_ops::Result<Transfer> {
        klmcp_ops::pull(&self.replica.dir, &self.location(), PullOptions::default(), &|_| ())
    }

    /// Returns what puts the replica back as it is now.
    pub(crate) fn save_replica(&self) -> impl Fn() + use<> {
        save(self.replica.dir.root())
    }

    /// Returns the path of a lock file of the writer.
    pub(crate) fn freeze(&self) -> String {
        let path = self.storage.with_file_name("klmcp.lock").display().to_string();
        done(self.writer.run(&["lock", "freeze", &path]));
        path
    }

    fn pointer_path(&self) -> PathBuf {
        self.storage.join("snapshot.json")
    }

    fn pointer(&self) -> Value {
        serde_json::from_slice(&fs::read(self.pointer_path()).unwrap()).unwrap()
    }

    fn objects(&self) -> BTreeSet<String> {
        let paths = files(&self.storage.join("objects")).into_keys();
        paths.map(|path| path.file_name().unwrap().display().to_string()).collect()
    }
}

/// The checksums of an archive's files.
fn checksums(archive: &TestArchive) -> BTreeSet<String> {
    archive.dir.generation().unwrap().files.into_iter().map(|file| file.sha256).collect()
}

/// How many [`numbered`] mails an archive has, all of whose files must be sound.
#[track_caller]
fn count(archive: &TestArchive) -> usize {
    let faults = archive.dir.verify().unwrap().faults;
    assert!(faults.is_empty(), "{faults:?}");
    archive.search("common").unwrap().hits.len()
}

/// Returns what puts `folder` back as it is now.
fn save(folder: &Path) -> impl Fn() + use<> {
    fs::create_dir_all(folder).unwrap();
    let (folder, saved) = (folder.to_owned(), files(folder));
    move || {
        fs::remove_dir_all(&folder).unwrap();
        for (path, bytes) in &saved {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
    }
}

#[track_caller]
fn done(run: Run) -> String {
    assert_eq!(run.status, 0, "{run:?}");
    run.stdout
}

#[track_caller]
fn refused(run: Run, complaint: &str) -> Run {
    assert!(run.status == 2 && run.stderr.contains(complaint), "{complaint}: {run:?}");
    run
}
