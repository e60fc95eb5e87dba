//! The git checkout that the user is in, as git itself reads it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use klmcp_tools::checkout::Commit;

/// Only so much of a commit is read. No list takes a patch of a tenth of it.
const MAX_PATCH_BYTES: u64 = 16 << 20;
/// A range with more commits is somebody's whole history, and was given by mistake.
const MAX_COMMITS: usize = 1000;
/// So many of the user's commits show what they work on.
const OWN_COMMITS: usize = 100;
const NO_GIT: &str = "cannot run git";

/// The checkout that a folder is in.
pub(crate) struct Checkout<'a>(&'a Path);

/// Where a line of a file is from.
pub(crate) struct Blame {
    pub(crate) commit: Commit,
    /// The path and the line's number in that commit.
    pub(crate) path: String,
    pub(crate) line: usize,
}

impl<'a> Checkout<'a> {
    pub(crate) fn at(folder: &'a Path) -> anyhow::Result<Self> {
        let checkout = Self(folder);
        match checkout.output(&["rev-parse", "--git-dir"]) {
            Err(error) if error.to_string().contains("not a git repository") => {
                bail!("this folder is no git checkout; run the command in one")
            }
            outcome => outcome.map(|_| checkout),
        }
    }

    /// The id of the commit that `name` stands for: a ref, an id, or an expression such as `HEAD~2`.
    pub(crate) fn id_of(&self, name: &str) -> Option<String> {
        let name = format!("{name}^{{commit}}");
        let id = self.output(&["rev-parse", "--verify", "--quiet", "--end-of-options", &name]);
        Some(id.ok()?.trim().to_owned()).filter(|id| klmcp_mail::is_object_id(id))
    }

    /// The commits of a range such as `origin..HEAD`, oldest first and without merges.
    pub(crate) fn range(&self, range: &str) -> anyhow::Result<Vec<Commit>> {
        let limit = format!("--max-count={}", MAX_COMMITS + 1);
        let ids =
            self.output(&["rev-list", "--no-merges", &limit, "--end-of-options", range, "--"])?;
        ensure!(
            ids.lines().count() <= MAX_COMMITS,
            "the range has more than {MAX_COMMITS} commits; give a shorter one"
        );
        ids.lines().rev().map(|id| self.commit(id)).collect()
    }

    /// `id` is a full one.
    pub(crate) fn commit(&self, id: &str) -> anyhow::Result<Commit> {
        // Unlike `git format-patch`, this gives the same whatever the user has configured.
        let mut git = self.git(&["diff-tree", "--patch", "--root", "--always", "--find-renames"]);
        git.args([
            "--pretty=email",
            "--encoding=UTF-8",
            "--no-ext-diff",
            "--no-textconv",
            id,
            "--",
        ]);
        let mut git = git.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().context(NO_GIT)?;
        let mut patch = Vec::new();
        git.stdout.take().context(NO_GIT)?.take(MAX_PATCH_BYTES).read_to_end(&mut patch)?;
        // If there was more, git has ended on the closed pipe.
        let is_read = git.wait()?.success() || patch.len() as u64 == MAX_PATCH_BYTES;
        ensure!(is_read, "git cannot read the commit {id}; `git fsck` may tell why");
        Ok(Commit { id: id.to_owned(), patch })
    }

    /// `None` if the line has not been committed.
    pub(crate) fn blame(&self, file: &str, line: usize) -> anyhow::Result<Option<Blame>> {
        let lines = format!("-L{line},{line}");
        let blame = ["-c", "core.quotePath=false", "blame", "--porcelain", "--no-textconv", &lines];
        let output = self.output(&[&blame[..], &["--", file]].concat())?;
        let mut words = output.split(' ');
        let (id, line) = (words.next(), words.next().and_then(|number| number.parse().ok()));
        let path = output.lines().find_map(|line| line.strip_prefix("filename "));
        let ((id, line), path) = id.zip(line).zip(path).context("git blame named no commit")?;
        if id.bytes().all(|digit| digit == b'0') {
            return Ok(None);
        }
        Ok(Some(Blame { commit: self.commit(id)?, path: path.to_owned(), line }))
    }

    /// The top folder of its work tree.
    pub(crate) fn top(&self) -> anyhow::Result<PathBuf> {
        Ok(self.output(&["rev-parse", "--show-toplevel"])?.trim_end_matches('\n').into())
    }

    /// The files of the user's own recent commits, on any branch, and those that they are changing now.
    /// A file comes once for each commit.
    pub(crate) fn own_files(&self) -> anyhow::Result<Vec<String>> {
        let mut listing =
            self.output(&["diff", "--name-only", "-z", "--no-relative", "HEAD", "--"])?;
        if let Ok(address) = self.output(&["config", "user.email"]) {
            let (author, limit) =
                (format!("--author=<{}>", address.trim()), format!("--max-count={OWN_COMMITS}"));
            let own =
                ["--fixed-strings", "--regexp-ignore-case", &author, &limit, "--since=3.years.ago"];
            let names = [
                "--no-merges",
                "--no-show-signature",
                "--no-relative",
                "--name-only",
                "-z",
                "--format=",
            ];
            listing += &self
                .output(&[&["log"][..], &own, &names, &["--branches", "HEAD", "--"]].concat())?;
        }
        Ok(listing.split(['\0', '\n']).filter(|path| !path.is_empty()).map(str::to_owned).collect())
    }

    /// The remote branch that the user's work is based on, and whether it is Linus Torvalds's. Unlike a
    /// local branch, it has none of their commits that were not applied.
    pub(crate) fn upstream(&self) -> Option<(String, bool)> {
        let remotes = self.output(&["remote", "--verbose"]).ok()?;
        let linus = remotes.lines().find(|line| line.contains("torvalds/linux"));
        let remote = linus.and_then(|line| line.split('\t').next()).unwrap_or("origin");
        let branches =
            ["HEAD", "master", "main"].map(|name| format!("refs/remotes/{remote}/{name}"));
        Some((branches.into_iter().find(|name| self.id_of(name).is_some())?, linus.is_some()))
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(self.0).args(arguments).env("LC_ALL", "C").stdin(Stdio::null());
        git
    }

    /// If git fails, the error is the first line of its complaint.
    fn output(&self, arguments: &[&str]) -> anyhow::Result<String> {
        let output = self.git(arguments).output().context(NO_GIT)?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint =
            complaint.lines().next().unwrap_or("it failed").trim_start_matches("fatal: ");
        ensure!(output.status.success(), "git: {complaint}");
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
