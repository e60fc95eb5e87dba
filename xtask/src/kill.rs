//! Kills ingests at random moments, and compares what they leave with an undisturbed one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::ensure;
use klmcp_datadir::{DataDir, DocId, Error as FileError, Verification};
use klmcp_metadata::{CiteKey, Row, ThreadId};
use klmcp_query_router::{Archive, Budget};

use crate::lot::lot;
use crate::program::{Cost, Running, klmcp};

/// The latest time to kill, as a fraction of an undisturbed run. It must let a run reach a commit.
const LATEST: f64 = 0.4;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The mail to ingest
    mirror: PathBuf,
    /// A new folder, for an archive each time that one is finished
    out: PathBuf,
    /// How many times to kill
    #[arg(long, value_name = "N", default_value_t = 100)]
    kills: u32,
    /// The same seed gives the same moments
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

/// Queries that match much of any kernel mail. They check the tiers that metadata rows don't cover.
const QUERIES: [&str; 2] = ["rt:all b:the", "rt:all diff:struct"];

/// For each message, its number of copies, the least key in its thread, and the queries it matches.
type Summary = BTreeMap<CiteKey, (usize, CiteKey, [bool; 2])>;

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    std::fs::create_dir(&options.out)?;
    let ingest = |dir: &Path| -> anyhow::Result<Command> {
        let mut command = klmcp(dir)?;
        command.arg("ingest").arg(&options.mirror).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    };
    let calm = options.out.join("undisturbed");
    let seconds = Cost::of(&mut ingest(&calm)?)?.seconds;
    let expected = summary(&calm)?;

    let (mut kills, mut archives): (u32, u32) = (0, 0);
    let mut draws = (0_u64..).map(|draw| (lot(options.seed, draw.to_le_bytes()) % 10_000) as f64);
    while kills < options.kills {
        archives += 1;
        let dir = options.out.join(archives.to_string());
        let mut kept: Vec<u64> = Vec::new();
        while let Some(draw) = draws.next().filter(|_| kills < options.kills) {
            let moment = Duration::from_secs_f64(seconds * LATEST * draw / 10_000.0);
            // Dropping the child is the SIGKILL.
            let ended = Running::start(&mut ingest(&dir)?)?.wait_at_most(moment)?;
            if let Some(status) = ended {
                ensure!(status.success(), "an ingest into {} failed: {status}", dir.display());
                break;
            }
            kills += 1;
            kept.push(commits_read(&dir)?);
            ensure!(kept.is_sorted(), "progress was lost: {kept:?}");
        }
        Cost::of(&mut ingest(&dir)?)?;
        ensure!(summary(&dir)? == expected, "{} differs from {}", dir.display(), calm.display());
        println!("{}: the same as undisturbed; commits kept at each kill: {kept:?}", dir.display());
    }
    println!("{kills} kills, {archives} archives, each with all {} messages", expected.len());
    Ok(())
}

/// Verifies every file, and returns how many of the shards' commits have been ingested.
fn commits_read(dir: &Path) -> anyhow::Result<u64> {
    let Verification { generation, faults, .. } = match DataDir::new(dir).verify() {
        Err(FileError::NoArchive(_)) => return Ok(0),
        other => other?,
    };
    ensure!(faults.is_empty(), "{faults:?}");
    let shards = klmcp_store::Shards::of(&generation)?;
    Ok(shards.positions.values().flat_map(BTreeMap::values).map(|at| u64::from(at.count)).sum())
}

fn summary(dir: &Path) -> anyhow::Result<Summary> {
    let snapshot = Archive::new(dir).snapshot()?;
    let index = snapshot.metadata();
    let [words, code] =
        QUERIES.map(|query| snapshot.select(query, snapshot.now(), &Budget::unlimited()));
    let (words, code) = (words?, code?);
    let mut rows: Vec<(Row, usize, [bool; 2])> = Vec::new();
    for id in index.live() {
        let matches: [bool; 2] = [words.contains(id), code.contains(id)];
        rows.push((index.row(DocId(id))?, index.copies(DocId(id))?.len(), matches));
    }
    rows.sort_by_key(|(row, ..)| row.key);
    let mut firsts: BTreeMap<ThreadId, CiteKey> = BTreeMap::new();
    let entry = |&(row, copies, matches): &(Row, usize, [bool; 2])| {
        (row.key, (copies, *firsts.entry(row.thread).or_insert(row.key), matches))
    };
    let summary: Summary = rows.iter().map(entry).collect();
    ensure!(summary.len() == rows.len(), "{} holds a message twice", dir.display());
    Ok(summary)
}
