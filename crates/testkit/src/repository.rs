//! Git trees, made by git itself.

use std::cell::Cell;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use klmcp_ingest::{TreeReport, TreeSource};
use klmcp_query_router::CommitLookup;
use tempfile::TempDir;

use crate::{TestArchive, time};

/// A repository with a work tree. Its commits are a day apart, from 2025-01-01 on.
pub struct Repository {
    /// Its work tree.
    pub path: PathBuf,
    now: Cell<i64>,
    _folder: TempDir,
}

impl Repository {
    /// An empty repository on the branch `master`.
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let now = Cell::new(time("2024-12-31"));
        let repository = Self { path: folder.path().to_owned(), now, _folder: folder };
        repository.git(&["init", "--quiet", "--template=", "--initial-branch=master"]);
        repository
    }

    /// Writes a file of the work tree.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Deletes a file of the work tree.
    pub fn remove(&self, path: &str) -> &Self {
        fs::remove_file(self.path.join(path)).unwrap();
        self
    }

    /// Commits the whole work tree, and returns the id.
    pub fn commit(&self, message: &str) -> String {
        self.git(&["add", "--all"]);
        self.commit_index(message)
    }

    /// Commits what is staged, and returns the id.
    pub fn commit_index(&self, message: &str) -> String {
        self.now.set(self.now.get() + 86_400);
        self.git(&["commit", "--quiet", "--allow-empty", "--cleanup=verbatim", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// One commit for each subject, which adds a file of that name.
    pub fn commit_each(&self, subjects: &str) {
        subjects.split(' ').for_each(|subject| _ = self.write(subject, subject).commit(subject));
    }

    /// The output of git, trimmed.
    pub fn git(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.pipe(arguments, b"")).unwrap().trim().to_owned()
    }

    /// The output of git, which reads `input`.
    pub fn pipe(&self, arguments: &[&str], input: &[u8]) -> Vec<u8> {
        let mut git = Command::new("git")
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_COMMITTER_DATE", format!("{} +0000", self.now.get()))
            .current_dir(&self.path)
            .args(["-c", "user.name=Ada Voss", "-c", "user.email=Ada@Example.org"])
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the tests need git");
        git.stdin.take().unwrap().write_all(input).unwrap();
        let output = git.wait_with_output().unwrap();
        assert!(output.status.success(), "git {arguments:?}");
        output.stdout
    }

    /// Adds the repository to `archive` as the tree `name`, or updates that tree.
    pub fn add_to(&self, archive: &TestArchive, name: &str) -> TreeReport {
        archive.writer().add_tree(&TreeSource::new(name, &self.path)).unwrap()
    }
}

/// The commits that match `lookup`, each as `tree:subject`.
pub fn found(archive: &TestArchive, lookup: CommitLookup) -> Vec<String> {
    let commits = archive.snapshot().commits(&lookup).unwrap();
    commits.iter().map(|commit| format!("{}:{}", commit.tree, commit.subject)).collect()
}

/// Which of the subjects `a` to `h` each tree has, as in `linux:a linux:b next:b`.
pub fn held(archive: &TestArchive) -> String {
    let all = ('a'..='h').flat_map(|subject| found(archive, CommitLookup::Title(subject.into())));
    all.collect::<Vec<_>>().join(" ")
}
