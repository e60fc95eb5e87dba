//! Benchmarks klmcp against `git cat-file` and similar tools, on the same mail and queries.

mod chart;
mod load;
mod peers;
mod serving;
mod targets;
mod writing;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::questions::{self};
use crate::times::Times;
use chart::Comparison;
use targets::{Limit, Targets};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A public-inbox v2 mirror
    mirror: PathBuf,
    /// MIRROR is a data directory, on which only one client's calls are timed
    #[arg(long, conflicts_with = "peers")]
    calls_only: bool,
    /// How many times to ingest it; the median counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// The mirror was grown tenfold from one whose ingest took and wrote this much
    #[arg(long, num_args = 2, value_names = ["SECONDS", "MB"])]
    tenfold: Vec<f64>,
    /// The list that public-inbox and notmuch index; without it, no peer is measured
    #[arg(long, value_name = "LIST")]
    peers: Option<String>,
    /// Draw the peers' times and ours in this SVG file
    #[arg(long, value_name = "FILE", requires = "peers")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    questions: questions::Options,
}

/// Runs the benchmarks. A missed target is printed but is not an error, as the machine may be slow.
pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let mut targets = Targets::new(options.tenfold.first_chunk().copied());
    if options.calls_only {
        let dir: &Path = &options.mirror;
        serving::run(dir, &options.questions.gather(dir)?, &mut targets)?;
        println!("\n# Targets\n{targets}");
        return Ok(());
    }
    let scratch = TempDir::new()?;
    let dir: &Path = &scratch.path().join("data");
    writing::ingest(&options.mirror, dir, options.runs, &mut targets)?;
    let questions = options.questions.gather(dir)?;
    let ours: BTreeMap<String, Times> = serving::run(dir, &questions, &mut targets)?;
    targets.hold(
        "HTTP searches a second",
        load::run(dir, &questions)?,
        Limit::MinOnReference(500.0),
    );
    if let Some(list) = &options.peers {
        let mut all: Vec<Comparison> = peers::ripgrep(dir, &questions, &ours, scratch.path())?;
        all.extend(peers::indexers(&options.mirror, list, scratch.path())?);
        // The last comparison, with notmuch, has no target.
        for (Comparison { peer, theirs, ours }, least) in all.iter().zip([30.0, 30.0, 8.0]) {
            targets.hold(
                &format!("times as fast as {peer}"),
                theirs / ours,
                Limit::MinOnReference(least),
            );
        }
        if let Some(path) = &options.chart {
            std::fs::write(path, chart::svg(&all)?)?;
        }
    }
    writing::upkeep(dir, &mut targets)?;
    println!("\n# Targets\n{targets}");
    Ok(())
}
