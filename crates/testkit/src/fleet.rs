//! One writer, its storage and its replica.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use serde_json::Value;

use crate::{TestArchive, files, numbered, save};

/// A writer and a replica, which share a storage folder.
pub struct Fleet {
    /// The archive that publishes.
    pub writer: TestArchive,
    /// The archive that pulls.
    pub replica: TestArchive,
    /// The folder that the writer publishes to and the replica pulls from.
    pub storage: PathBuf,
}

impl Fleet {
    /// The writer has these [`numbered`] mails, and has not published yet.
    pub fn of(numbers: Range<i64>) -> Self {
        let writer = TestArchive::of(&numbered(numbers));
        let storage = writer.mirror.with_file_name("storage");
        Self { writer, replica: TestArchive::new(), storage }
    }

    /// The storage, as `publish` and `pull` are given it.
    pub fn url(&self) -> &str {
        self.storage.to_str().unwrap()
    }

    /// Returns a closure that restores the replica to its current state.
    pub fn save_replica(&self) -> impl Fn() + use<> {
        save(self.replica.dir.root())
    }

    /// The file that names the published generation.
    pub fn pointer_path(&self) -> PathBuf {
        self.storage.join("snapshot.json")
    }

    /// The content of that file.
    pub fn pointer(&self) -> Value {
        serde_json::from_slice(&fs::read(self.pointer_path()).unwrap()).unwrap()
    }

    /// The names of the objects in storage.
    pub fn objects(&self) -> BTreeSet<String> {
        let paths = files(&self.storage.join("objects")).into_keys();
        paths.map(|path| path.file_name().unwrap().display().to_string()).collect()
    }
}

/// The checksums of an archive's files.
pub fn checksums(archive: &TestArchive) -> BTreeSet<String> {
    archive.dir.generation().unwrap().files.into_iter().map(|file| file.sha256).collect()
}
