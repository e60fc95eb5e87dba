//! Benchmarks klmcp against `git cat-file` and similar tools, on the same mail and queries.

mod chart;
mod cold;
mod commits;
mod load;
mod pages;
mod peers;
mod serving;
mod targets;
mod training;
mod writing;

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::questions::{self, Question};
use chart::Comparison;
use targets::{Limit, Scale, Targets};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A public-inbox v2 mirror
    #[arg(required_unless_present = "data_dir")]
    mirror: Option<PathBuf>,
    /// Keep the archive here. Without MIRROR, only calls are timed, on the archive that is there
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Which mail it is, and so which targets hold
    #[arg(long, value_enum, default_value = "reference")]
    scale: Scale,
    /// How many times to ingest it; the median counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// The list that public-inbox and notmuch index; without it, no peer is measured
    #[arg(long, value_name = "LIST", requires = "mirror")]
    peers: Option<String>,
    /// Draw the peers' times and ours in this SVG file
    #[arg(long, value_name = "FILE", requires = "peers")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    questions: questions::Options,
}

/// Runs the benchmarks. A missed target is printed but is not an error, as the machine may be slow.
pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let (scratch, mut targets) = (TempDir::new()?, Targets::new(options.scale));
    let dir: &Path = &options.data_dir.clone().unwrap_or(scratch.path().join("data"));
    if let Some(mirror) = &options.mirror {
        anyhow::ensure!(!dir.exists(), "{} exists already", dir.display());
        writing::ingest(mirror, dir, options.runs, &mut targets)?;
        if options.scale != Scale::Grown {
            training::run(dir, &mut targets)?;
        }
    }
    let searches: Vec<Question> = options.questions.gather(dir)?;
    let readings: Vec<Question> = serving::run(dir, &searches, &mut targets)?;
    pages::run(dir, searches.iter().chain(&readings), &mut targets)?;
    let rate = load::run(dir, &searches)?;
    targets.hold("HTTP searches a second", rate, Limit::Min(&[(Scale::Reference, 500.0)]));
    commits::run(dir, &searches, &mut targets)?;
    cold::run(dir, &searches, &readings, &mut targets)?;
    if let Some((list, mirror)) = options.peers.as_ref().zip(options.mirror.as_ref()) {
        let mut all: Vec<Comparison> = peers::ripgrep(dir, &searches, scratch.path())?;
        all.extend(peers::indexers(mirror, list, scratch.path())?);
        if let Some(path) = &options.chart {
            std::fs::write(path, chart::svg(&all)?)?;
        }
    }
    if options.mirror.is_some() && options.scale == Scale::Reference {
        writing::upkeep(dir, &mut targets)?;
    }
    println!("\n# Targets\n{targets}");
    Ok(())
}
