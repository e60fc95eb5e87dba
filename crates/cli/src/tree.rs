//! `klmcp tree`: the git trees whose commits the archive knows.

use std::path::PathBuf;
use std::time::Instant;

use clap::Subcommand;
use indicatif::HumanCount;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use klmcp_datadir::DataDir;
use klmcp_ingest::{Ingest, TreeSource};
use klmcp_query_router::{Archive, Tree};
use klmcp_tools::printable;

use crate::format::{Format, Print};
use crate::{Outcome, operate, output, progress};

#[derive(Subcommand)]
pub(crate) enum Job {
    /// Index the commits of a git tree; `klmcp sync` then keeps it up to date
    Add {
        /// What to call it, such as mainline or linux-6.12.y
        name: String,
        /// The repository: a path, bare or not, or a URL to fetch it from
        path: PathBuf,
        /// A branch, tag or full commit id [default: as last time, else the repository's current branch]
        #[arg(long, value_name = "REV")]
        branch: Option<String>,
        /// Leave out commits from before this day, as 2020-01-31, or all [default: as last time]
        #[arg(long, value_name = "DAY", value_parser = start_of_day)]
        since: Option<i64>,
    },
    /// List the trees
    List(Print),
    /// Forget a tree
    Remove {
        /// Its name
        name: String,
    },
}

pub(crate) fn run(dir: &DataDir, job: &Job) -> anyhow::Result<Outcome> {
    match job {
        Job::Add { name, path, branch, since } => {
            let mut source = TreeSource::new(name, path);
            (source.branch, source.since) = (branch.clone(), *since);
            operate::delivering(dir, || add(dir, &source))
        }
        Job::List(print) => list(dir, print.format),
        Job::Remove { name } if klmcp_ops::remove_tree(dir, name, &Ingest::new(dir))? => {
            Ok(Outcome::Done)
        }
        Job::Remove { .. } => {
            output::remark("klmcp: there is no such tree; `klmcp tree list` names them\n");
            Ok(Outcome::NothingFound)
        }
    }
}

pub(crate) fn add(dir: &DataDir, source: &TreeSource) -> anyhow::Result<Outcome> {
    let started = Instant::now();
    let report = progress::commits(dir, |ingest| klmcp_ops::add_tree(dir, source, ingest))??;
    output::text(&printable(&format!("{report}\n")))?;
    output::remark(&format!("took {:.1} s\n", started.elapsed().as_secs_f64()));
    Ok(Outcome::Done)
}

fn list(dir: &DataDir, format: Format) -> anyhow::Result<Outcome> {
    let trees = Archive::new(dir.root()).snapshot()?.trees();
    match format {
        Format::Json => output::json(&serde_json::json!({ "trees": trees }))?,
        Format::Text if trees.is_empty() => {
            output::remark("klmcp: there is no tree; `klmcp tree add NAME PATH` adds one\n");
        }
        Format::Text => {
            let sources = klmcp_ops::tree_sources(dir)?;
            for tree in &trees {
                let source = sources.get(&tree.name).map(|source| format!("  from {source}\n"));
                output::text(&printable(&format!(
                    "{}\n{}",
                    describe(tree),
                    source.unwrap_or_default()
                )))?;
            }
        }
    }
    Ok(if trees.is_empty() { Outcome::NothingFound } else { Outcome::Done })
}

/// A tree on one line.
pub(crate) fn describe(tree: &Tree) -> String {
    let Tree { name, branch, head, count, .. } = tree;
    let since = tree.since.and_then(|time| Timestamp::from_second(time).ok());
    format!(
        "{name}: {branch} at {head:.12}, {} commits{}{}",
        HumanCount(*count),
        since.map(|time| format!(" since {}", time.strftime("%F"))).unwrap_or_default(),
        tree.lacks().map(|what| format!("; it lacks {what}")).unwrap_or_default(),
    )
}

fn start_of_day(day: &str) -> Result<i64, &'static str> {
    if day == "all" {
        return Ok(0);
    }
    let start = day.parse().and_then(|day: Date| TimeZone::UTC.to_timestamp(day.into()));
    start.map(Timestamp::as_second).map_err(|_| "write a day as 2020-01-31, or all")
}
