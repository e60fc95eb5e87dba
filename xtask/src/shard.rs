//! Writes public-inbox v2 shards, through git itself.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use klmcp_store::NewCopy;

use crate::program::{Cost, Running};

/// Adds a commit for each mail to the shard of `list` in `mirror`, which need not exist yet.
pub(crate) fn append(
    mirror: &Path,
    list: &str,
    mails: impl Iterator<Item = anyhow::Result<NewCopy>>,
) -> anyhow::Result<()> {
    let path = mirror.join(list).join("git/0.git");
    let mut parent = "from refs/heads/master^0\n";
    if !path.exists() {
        let init: [&str; 4] = ["init", "--bare", "--template=", "--initial-branch=master"];
        Cost::of(Command::new("git").args(init).arg(&path))?;
        parent = "";
    }
    let mut import = Command::new("git");
    // The quickest compression, since tens of gigabytes may be written.
    let arguments: [&str; 5] = ["-c", "pack.compression=1", "fast-import", "--quiet", "--depth=0"];
    import.env("GIT_DIR", &path).args(arguments).stdin(Stdio::piped());
    let mut git = Running::start(&mut import)?;
    let mut stream = BufWriter::new(git.0.stdin.take().context("no pipe")?);
    for mail in mails {
        let NewCopy { archived, raw, .. } = mail?;
        writeln!(stream, "commit refs/heads/master")?;
        writeln!(stream, "committer inbox <inbox@example.org> {archived} +0000\ndata 0")?;
        writeln!(stream, "{}M 100644 inline m\ndata {}", std::mem::take(&mut parent), raw.len())?;
        stream.write_all(&raw)?;
    }
    drop(stream.into_inner()?);
    ensure!(git.0.wait()?.success(), "git fast-import failed in {}", path.display());
    Ok(())
}
