//! Public-inbox v2 shards, written by git itself.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Draft, time};

/// A bare repository with one commit for each mail added or removed.
pub struct Shard {
    /// The repository.
    pub path: PathBuf,
    /// Each commit's one file, `m` or `d`, and its content.
    history: Vec<(char, Vec<u8>)>,
    /// Commit messages, by their place in the history.
    messages: HashMap<usize, String>,
    /// Commit times, likewise.
    times: HashMap<usize, i64>,
}

/// A guard for a git object that was moved away. Dropping it puts the object back.
pub struct Missing(PathBuf);

impl Drop for Missing {
    fn drop(&mut self) {
        std::fs::rename(self.0.with_extension("away"), &self.0).unwrap();
    }
}

impl Shard {
    pub(crate) fn create(path: PathBuf) -> Self {
        std::fs::create_dir_all(&path).unwrap();
        let shard =
            Self { path, history: Vec::new(), messages: HashMap::new(), times: HashMap::new() };
        shard.git(&["init", "--quiet", "--bare", "--template=", "--initial-branch=master"], b"");
        shard
    }

    /// Commits each mail.
    pub fn add(&mut self, mails: &[Draft]) -> &mut Self {
        self.history.extend(mails.iter().map(|mail| ('m', mail.bytes())));
        self.write()
    }

    /// Commits each mail as sent and received at its Unix time, which public-inbox gives the commit too.
    pub fn add_dated(&mut self, mails: impl IntoIterator<Item = (i64, Draft)>) -> &mut Self {
        for (second, mail) in mails {
            self.times.insert(self.history.len(), second);
            self.history.push(('m', mail.at(second).bytes()));
        }
        self.write()
    }

    /// Commits bytes that need not be a mail.
    pub fn add_raw(&mut self, raw: &[u8]) -> &mut Self {
        self.history.push(('m', raw.to_vec()));
        self.write()
    }

    /// Removes a mail, as `public-inbox-learn rm` does.
    pub fn remove(&mut self, mail: &Draft) -> &mut Self {
        self.history.push(('d', mail.bytes()));
        self.write()
    }

    /// As `public-inbox-purge` does: the mail is emptied, and all later commits get new ids.
    pub fn purge(&mut self, mail: &Draft) -> &mut Self {
        let purged = self.history.iter_mut().filter(|(_, raw)| *raw == mail.bytes());
        purged.for_each(|(_, raw)| raw.clear());
        self.write()
    }

    /// As [`Self::purge`], with the commit message in which public-inbox names the blob.
    pub fn purge_and_say_so(&mut self, mail: &Draft) -> &mut Self {
        let blob = self.git(&["hash-object", "--stdin"], &mail.bytes());
        let places = (0..self.history.len()).filter(|&at| self.history[at].1 == mail.bytes());
        self.messages.extend(places.map(|at| (at, format!("purged {blob}"))));
        self.purge(mail)
    }

    /// As `public-inbox-edit` does: the blob is swapped, and all later commits get new ids.
    pub fn edit(&mut self, old: &Draft, new: &Draft) -> &mut Self {
        let edited = self.history.iter_mut().filter(|(_, raw)| *raw == old.bytes());
        edited.for_each(|(_, raw)| *raw = new.bytes());
        self.write()
    }

    /// Whether its history holds `mail`, even if as a removal.
    pub fn holds(&self, mail: &Draft) -> bool {
        self.history.iter().any(|(_, raw)| *raw == mail.bytes())
    }

    /// The length of its history.
    pub fn commits(&self) -> usize {
        self.history.len()
    }

    /// The git name of the blob in the commit `depth` below the head. `None` if it was purged.
    pub fn file_at(&self, depth: usize) -> Option<String> {
        let (file, raw) = &self.history[self.history.len() - 1 - depth];
        (!raw.is_empty()).then(|| format!("master~{depth}:{file}"))
    }

    /// Makes `path` a clone of the shard as it is now, with these options of `git clone`.
    pub fn clone_to(&self, path: &Path, options: &[&str]) {
        self.git(&["config", "uploadpack.allowFilter", "true"], b"");
        let url = format!("file://{}", self.path.display());
        let clone = ["clone", "--quiet", "--bare", "--template=", &url, path.to_str().unwrap()];
        std::fs::remove_dir_all(path).ok();
        self.git(&[&clone, options].concat(), b"");
    }

    /// Hides an object such as `master~2:m` until the result is dropped. This works because git
    /// stores a small import as loose objects.
    pub fn without(&self, revision: &str) -> Missing {
        let id = self.git(&["rev-parse", revision], b"");
        let path = self.path.join("objects").join(&id[..2]).join(id[2..].trim());
        std::fs::rename(&path, path.with_extension("away")).unwrap();
        Missing(path)
    }

    /// Goes back to the first `commits`, as a stale mirror would have it.
    pub fn rewind(&mut self, commits: usize) -> &mut Self {
        self.history.truncate(commits);
        self.messages.retain(|&at, _| at < commits);
        self.write()
    }

    /// Rewrites the whole history. The import is deterministic, so unchanged leading
    /// commits keep their ids.
    fn write(&mut self) -> &mut Self {
        let mut stream = b"reset refs/heads/master\n".to_vec();
        for (at, (file, raw)) in self.history.iter().enumerate() {
            let message = self.messages.get(&at).map_or("", String::as_str);
            let second = self.times.get(&at).copied().unwrap_or(time("2025-06-30"));
            let committer = format!("inbox <inbox@example.org> {second} +0000");
            writeln!(stream, "commit refs/heads/master\ncommitter {committer}").unwrap();
            write!(stream, "data {}\n{message}", message.len()).unwrap();
            writeln!(stream, "deleteall\nM 100644 inline {file}\ndata {}", raw.len()).unwrap();
            stream.extend(raw);
            stream.push(b'\n');
        }
        self.git(&["fast-import", "--quiet", "--force"], &stream);
        self
    }

    fn git(&self, arguments: &[&str], input: &[u8]) -> String {
        let mut git = Command::new("git")
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("GIT_DIR", &self.path)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the tests need git");
        git.stdin.take().unwrap().write_all(input).unwrap();
        let output = git.wait_with_output().unwrap();
        assert!(output.status.success(), "git {arguments:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}
