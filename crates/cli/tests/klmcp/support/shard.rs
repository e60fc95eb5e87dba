//! Public-inbox v2 shards, written by git itself.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::{Draft, time};

/// A bare repository with one commit for each mail added or removed.
pub(crate) struct Shard {
    pub(crate) path: PathBuf,
    /// Each commit's one file, `m` or `d`, and its content.
    history: Vec<(char, Vec<u8>)>,
}

impl Shard {
    pub(super) fn create(path: PathBuf) -> Self {
        std::fs::create_dir_all(&path).unwrap();
        let shard = Self { path, history: Vec::new() };
        shard.git(&["init", "--quiet", "--bare", "--template=", "--initial-branch=master"], b"");
        shard
    }

    pub(crate) fn add(&mut self, mails: &[Draft]) -> &mut Self {
        self.history.extend(mails.iter().map(|mail| ('m', mail.bytes())));
        self.write()
    }

    pub(crate) fn add_raw(&mut self, raw: &[u8]) -> &mut Self {
        self.history.push(('m', raw.to_vec()));
        self.write()
    }

    /// As `public-inbox-learn rm` does.
    pub(crate) fn remove(&mut self, mail: &Draft) -> &mut Self {
        self.history.push(('d', mail.bytes()));
        self.write()
    }

    /// As `public-inbox-purge` does: the mail is emptied, and all later commits get new ids.
    pub(crate) fn purge(&mut self, mail: &Draft) -> &mut Self {
        let purged = self.history.iter_mut().filter(|(_, raw)| *raw == mail.bytes());
        purged.for_each(|(_, raw)| raw.clear());
        self.write()
    }

    /// Goes back to the first `commits`, as a stale mirror would have it.
    pub(crate) fn rewind(&mut self, commits: usize) -> &mut Self {
        self.history.truncate(commits);
        self.write()
    }

    /// Nothing varies but the history, so the commits that it shares with the last keep their ids.
    fn write(&mut self) -> &mut Self {
        let committer = format!("inbox <inbox@example.org> {} +0000", time("2025-06-30"));
        let mut stream = b"reset refs/heads/master\n".to_vec();
        for (file, raw) in &self.history {
            writeln!(stream, "commit refs/heads/master\ncommitter {committer}\ndata 0").unwrap();
            writeln!(stream, "deleteall\nM 100644 inline {file}\ndata {}", raw.len()).unwrap();
            stream.extend(raw);
            stream.push(b'\n');
        }
        self.git(&["fast-import", "--quiet", "--force"], &stream);
        self
    }

    fn git(&self, arguments: &[&str], input: &[u8]) {
        let mut git = Command::new("git")
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("GIT_DIR", &self.path)
            .args(arguments)
            .stdin(Stdio::piped())
            .spawn()
            .expect("the tests need git");
        git.stdin.take().unwrap().write_all(input).unwrap();
        assert!(git.wait().unwrap().success(), "git {arguments:?}");
    }
}
