//! The commands that write to an archive, and the one that checks it.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::bail;
use clap::Subcommand;
use klmcp_datadir::DataDir;
use klmcp_ingest::{Ingest, Report, Source};
use klmcp_server::printable;

use crate::{Outcome, output, progress};

#[derive(Subcommand)]
pub(crate) enum Write {
    /// Add mail from shards, mbox files, Maildirs or single mails
    Ingest {
        /// A mirror, an inbox, a shard, an mbox (also gzipped), a Maildir or a mail
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// The list's name, where the path does not give it
        #[arg(long, env = "KLMCP_LIST", value_name = "NAME")]
        list: Option<String>,
    },
    /// Rebuild the index from the stored mail
    Reindex,
}

pub(crate) fn run(dir: &DataDir, job: &Write) -> anyhow::Result<Outcome> {
    match job {
        Write::Ingest { paths, list } => {
            let mut sources: Vec<Source> = Vec::new();
            for path in paths {
                sources.extend(Source::discover(path, list.as_deref())?);
            }
            index(dir, |ingest| ingest.run(&sources))
        }
        Write::Reindex => index(dir, |ingest| ingest.reindex()),
    }
}

fn index(
    dir: &DataDir,
    job: impl FnOnce(&Ingest<'_>) -> klmcp_ingest::Result<Report>,
) -> anyhow::Result<Outcome> {
    let started: Instant = Instant::now();
    let report: Report = progress::shown(dir, job)??;
    output::text(&format!("{report}\n"))?;
    output::remark(&format!("took {:.1} s\n", started.elapsed().as_secs_f64()));
    for problem in &report.problems {
        output::remark(&printable(&format!("klmcp: {problem}\n")));
    }
    if !report.problems.is_empty() {
        bail!("not every source could be read; what the others hold was added");
    }
    Ok(Outcome::Done)
}
