//! An archive and the upstream that it syncs from.

use std::path::{Path, PathBuf};

use crate::{Draft, Shard, Site, TestArchive, git, grokmirror, mail};

/// The path of a grokmirror manifest.
pub const MANIFEST: &str = "/manifest.js.gz";

/// An archive, and an upstream on loopback.
pub struct World {
    /// Its mirror holds upstream's shards.
    pub archive: TestArchive,
    /// The upstream.
    pub site: Site,
}

impl World {
    /// Its site serves the shards that [`shard`](Self::shard) makes, as a grokmirror site does.
    pub fn new() -> Self {
        let archive = TestArchive::new();
        let root = archive.mirror.clone();
        Self { archive, site: Site::start(move |request| grokmirror::serve(&root, request)) }
    }

    /// Adds a shard upstream, with a mail for each of `names`.
    pub fn shard(&self, list: &str, epoch: u32, names: &str) -> Shard {
        let mut shard = self.archive.shard(list, epoch);
        shard.add(&mails(names));
        shard
    }

    /// Checks the names of all the mail in the archive.
    #[track_caller]
    pub fn holds(&self, names: &str) {
        self.archive.check(&[("rt:all", names)]);
    }

    /// The file in which sync remembers what it follows.
    pub fn state_path(&self) -> PathBuf {
        self.archive.dir.root().join("mirror/state.json")
    }

    /// Where sync keeps its clone of a shard.
    pub fn clone_of(&self, list: &str, epoch: u32) -> PathBuf {
        self.archive.dir.root().join(format!("mirror/shards/{list}/git/{epoch}.git"))
    }

    /// A path for a test's own file.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.archive.dir.root().with_file_name(name)
    }
}

/// The [`letter`] of each of `names`.
pub fn mails(names: &str) -> Vec<Draft> {
    names.split_whitespace().map(letter).collect()
}

/// A mail whose text has its name.
pub fn letter(name: &str) -> Draft {
    mail(name).text(format!("the text of {name}"))
}

/// Whether any object in `repository`, reachable or not, is the [`letter`] of that name.
pub fn has_letter(repository: &Path, name: &str) -> bool {
    let objects = git(repository, &["cat-file", "--batch-all-objects", "--batch"]);
    objects.contains(&format!("the text of {name}\n"))
}
