//! An archive and the upstream that it syncs from. No command here goes without `--upstream`.

mod inboxes;
mod mirror;
mod site;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, io::Write, thread};

use serde_json::Value;

use crate::support::{Draft, Run, Shard, TestArchive, mail, run};
pub(super) use inboxes::Inboxes;
pub(crate) use inboxes::has_programs;
pub(crate) use mirror::gzip;
pub(crate) use site::{Reply, Request, Site};

pub(super) const MANIFEST: &str = "/manifest.js.gz";

pub(crate) struct World {
    pub(crate) archive: TestArchive,
    pub(super) site: Site,
}

impl World {
    /// Its site serves the shards that [`shard`](Self::shard) makes, as a grokmirror site does.
    pub(crate) fn new() -> Self {
        let archive = TestArchive::new();
        let root = archive.mirror.clone();
        Self { archive, site: Site::start(move |request| mirror::serve(&root, request)) }
    }

    /// Adds a shard upstream, with a mail for each of `names`.
    pub(super) fn shard(&self, list: &str, epoch: u32, names: &str) -> Shard {
        let mut shard = self.archive.shard(list, epoch);
        shard.add(&mails(names));
        shard
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.archive.command();
        command.args(["sync", "--upstream", &self.site.url]).args(arguments);
        command
    }

    /// A sync that must succeed.
    #[track_caller]
    pub(crate) fn sync(&self, arguments: &[&str]) -> Run {
        let run = run(&mut self.command(arguments));
        assert_eq!(run.status, 0, "{run:?}");
        run
    }

    /// A sync that must fail, and say `complaint`.
    #[track_caller]
    pub(super) fn fails(&self, arguments: &[&str], complaint: &str) -> Run {
        let run = run(&mut self.command(arguments));
        assert!(run.status == 2 && run.stderr.contains(complaint), "{complaint}: {run:?}");
        run
    }

    #[track_caller]
    pub(super) fn check_nothing_new_costs_one_request(&self) {
        self.site.requests();
        assert_eq!(self.sync(&[]).stdout, "nothing new\n");
        assert_eq!(self.site.paths(), [MANIFEST]);
    }

    /// Checks the names of all the mail in the archive.
    #[track_caller]
    pub(super) fn holds(&self, names: &str) {
        self.archive.check(&[("rt:all", names)]);
    }

    pub(super) fn status(&self) -> Value {
        self.archive.run(&["status", "--format", "json"]).json()
    }

    pub(super) fn state_path(&self) -> PathBuf {
        self.archive.dir.root().join("mirror/state.json")
    }

    pub(super) fn clone_of(&self, list: &str, epoch: u32) -> PathBuf {
        self.archive.dir.root().join(format!("mirror/shards/{list}/git/{epoch}.git"))
    }

    /// A path for a test's own file.
    pub(super) fn scratch(&self, name: &str) -> PathBuf {
        self.archive.dir.root().with_file_name(name)
    }
}

pub(super) fn mails(names: &str) -> Vec<Draft> {
    names.split_whitespace().map(letter).collect()
}

pub(super) fn letter(name: &str) -> Draft {
    mail(name).text(format!("the text of {name}"))
}

/// The output of a program that must succeed.
#[track_caller]
pub(super) fn pipe(command: &mut Command, input: &[u8]) -> Vec<u8> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A program that knows nothing of the developer's configuration.
pub(crate) fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

#[track_caller]
pub(super) fn git(repository: &Path, arguments: &[&str]) -> String {
    let output = pipe(isolated("git").env("GIT_DIR", repository).args(arguments), b"");
    String::from_utf8_lossy(&output).into_owned()
}

/// Whether any object in `repository`, reachable or not, is the [`letter`] of that name.
pub(super) fn has_letter(repository: &Path, name: &str) -> bool {
    let objects = git(repository, &["cat-file", "--batch-all-objects", "--batch"]);
    objects.contains(&format!("the text of {name}\n"))
}

/// Every file below `folder`, and its content.
pub(crate) fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files(&path))
        } else {
            found.extend([(path.clone(), fs::read(path).unwrap())])
        }
    }
    found
}

/// The limit only keeps a broken test from hanging.
#[track_caller]
pub(crate) fn wait_until(mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}
