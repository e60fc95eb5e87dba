//! Runs `b4 am` on a thread, and reads what it made of it.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use klmcp_mail::Mail;
use tempfile::{NamedTempFile, TempDir};

use super::series::{Patch, plain};

/// What b4 would hand to `git am`; nothing if it finds no patch, or refuses them.
#[derive(Default)]
pub(super) struct Applied {
    pub(super) mbox: String,
    pub(super) patches: Vec<Patch>,
}

/// The patches of one version in `mbox`.
pub(super) fn run(b4: &Path, mbox: &[u8], id: &str, version: u32) -> anyhow::Result<Vec<Patch>> {
    let file = NamedTempFile::new()?;
    std::fs::write(&file, mbox)?;
    let options: [&str; 2] = [
        &format!("--use-local-mbox={}", file.path().display()),
        &format!("--use-version={version}"),
    ];
    Ok(am(b4, "--offline-mode", &options, id)?.patches)
}

/// The series of `id`, as the server at `site` has it.
pub(super) fn fetch(b4: &Path, site: &str, id: &str, newer: bool) -> anyhow::Result<Applied> {
    let options: &[&str] = if newer { &["--check-newer-revisions"] } else { &[] };
    am(b4, &format!("--config=b4.midmask={site}/all/%s"), options, id)
}

fn am(b4: &Path, source: &str, options: &[&str], id: &str) -> anyhow::Result<Applied> {
    // A temporary home hides the developer's settings from b4, and keeps b4's files
    // out of their home.
    let home = TempDir::new()?;
    let output = Command::new(b4)
        .args([source, "--no-interactive", "--no-stdin"])
        .args(["--config", "b4.attestation-policy=off"])
        .args(["am", "--no-cache", "--outdir=-", "--allow-unicode-control-chars"])
        .args(options)
        .args(["--", id])
        .env("no_proxy", "*")
        .envs(
            ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]
                .map(|name| (name, home.path())),
        )
        .env("GIT_DIR", home.path())
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {}; give --b4 PATH", b4.display()))?;
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    if !output.status.success() {
        eprintln!("{id}: b4 failed: {}", log.lines().last().unwrap_or_default());
        return Ok(Applied::default());
    }
    let mbox = String::from_utf8_lossy(&output.stdout).into_owned();
    let patches: Vec<Patch> = read(&mbox, &log).with_context(|| format!("{id}:\n{log}"))?;
    Ok(Applied { mbox, patches })
}

/// Reads the patches from b4's mailbox, and the added trailers from its log. The mailbox does not
/// distinguish those from a patch's own.
fn read(mbox: &str, log: &str) -> anyhow::Result<Vec<Patch>> {
    let mut added: Vec<Vec<String>> = Vec::new();
    for line in log.lines() {
        if line.starts_with("  [") {
            added.push(Vec::new());
        } else if let Some((trailer, patch)) = line.strip_prefix("    + ").zip(added.last_mut()) {
            patch.extend(plain(trailer));
        }
    }
    let mails: Vec<&str> = mbox.split("From git@z Thu Jan  1 00:00:00 1970\n").skip(1).collect();
    ensure!(mails.len() == added.len(), "b4's log and its mailbox list different patches");
    let patch = |(mail, trailers): (&str, Vec<String>)| Patch {
        message_id: Mail::parse(mail.as_bytes()).message_id,
        trailers: trailers.into_iter().collect(),
    };
    Ok(mails.into_iter().zip(added).map(patch).collect())
}

#[test]
fn each_added_trailer_goes_to_the_patch_above_it() -> anyhow::Result<()> {
    let mbox = ["a", "b"]
        .map(|id| format!("From git@z Thu Jan  1 00:00:00 1970\nMessage-Id: <{id}@x>\n\ntext\n"));
    let log = "---\n  [PATCH 1/3] a\n  ERROR: missing [2/3]!\n  [PATCH 3/3] b\n    \
               + Acked-by: Bo <Bo@example.org>\n---\n";
    let patches = read(&mbox.concat(), log)?;
    let acked = ["acked-by: bo@example.org".to_owned()].into();
    assert_eq!(patches[0], Patch { message_id: "a@x".into(), trailers: [].into() });
    assert_eq!(patches[1], Patch { message_id: "b@x".into(), trailers: acked });
    assert!(read(&mbox[0], log).is_err());
    Ok(())
}
