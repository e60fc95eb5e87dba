//! What it costs to publish an archive, to restore it, and to keep a replica current.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use klmcp_datadir::DataDir;
use klmcp_store::NewCopy;
use tempfile::TempDir;

use crate::corpus::Corpus;
use crate::program::{Cost, klmcp, megabytes_on_disk};
use crate::shard;
use crate::variant::Variants;

/// The most that one update may transfer, unless it merges segments.
const MAX_MEGABYTES: f64 = 5.0;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The archive to start from, which is only read; what is added is made from its mail
    archive: PathBuf,
    /// A new folder, in which to leave the first pulled copy
    copy: PathBuf,
    /// How many updates
    #[arg(long, value_name = "N", default_value_t = 20)]
    updates: usize,
    /// How many mails each adds
    #[arg(long, value_name = "N", default_value_t = 100)]
    mails: usize,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let scratch = TempDir::new()?;
    let [writer, storage, replica, news, lock]: [PathBuf; 5] =
        ["writer", "storage", "replica", "news", "lock"].map(|name| scratch.path().join(name));
    Cost::of(std::process::Command::new("cp").arg("-R").args([&options.archive, &writer]))?;
    println!("publish: {}", Cost::of(klmcp(&writer)?.arg("publish").arg(&storage))?);
    println!("pull:    {}", Cost::of(klmcp(&options.copy)?.arg("pull").arg(&storage))?);
    println!("freeze:  {}", Cost::of(klmcp(&writer)?.args(["lock", "freeze"]).arg(&lock))?);
    println!("{:.0} MB in storage", megabytes_on_disk(&storage)?);
    Cost::of(klmcp(&options.copy)?.args(["lock", "verify", "--strict"]).arg(&lock))?;
    moved(&replica, "pull", &storage)?;

    let corpus = Corpus::open(&options.archive)?;
    let variants = Variants::of(&corpus)?;
    let lists = corpus.lists()?;
    let mut fresh = (lists.iter().flat_map(|list| corpus.mails(list)))
        .map(|mail| -> anyhow::Result<NewCopy> { Ok(variants.make(1, mail?)) });
    for update in 1..=options.updates {
        let before = DataDir::new(&writer).generation()?;
        shard::append(&news, "news", fresh.by_ref().take(options.mails))?;
        Cost::of(klmcp(&writer)?.arg("ingest").arg(&news))?;
        let after = DataDir::new(&writer).generation()?;
        let has_merged = before.files.iter().any(|file| !after.files.contains(file));
        let up = moved(&writer, "publish", &storage)?;
        let down = moved(&replica, "pull", &storage)?;
        let remark = if has_merged { ", with a merge" } else { "" };
        println!("update {update}: {up:.2} MB published, {down:.2} MB pulled{remark}");
        ensure!(has_merged || up.max(down) < MAX_MEGABYTES, "that is over {MAX_MEGABYTES} MB");
    }
    Cost::of(klmcp(&writer)?.args(["lock", "freeze"]).arg(&lock))?;
    Cost::of(klmcp(&replica)?.args(["lock", "verify", "--strict"]).arg(&lock)).map(drop)
}

/// Runs `job`, and returns the megabytes that it reports having transferred.
fn moved(dir: &Path, job: &str, storage: &Path) -> anyhow::Result<f64> {
    let output = klmcp(dir)?.arg(job).arg(storage).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout)?;
    let bytes = report.split([';', '\n']).find_map(|part| part.strip_prefix(" bytes moved: "));
    Ok(bytes.context("nothing was moved")?.parse::<f64>()? / 1e6)
}
