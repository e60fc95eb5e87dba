//! The commands that keep an archive current, and say how that is going.

mod export;
mod lock;
mod snapshot;
mod status;
mod sync;
mod watch;

use clap::Subcommand;
use klmcp_datadir::DataDir;
use klmcp_tools::printable;

pub(crate) use sync::once as sync_once;
pub(crate) use watch::delivering;

use crate::format::Print;
use crate::{Outcome, output};

#[derive(Subcommand)]
pub(crate) enum Operate {
    /// Fetch lists from lore, or another upstream, and add what is new
    #[command(after_help = sync::CREDENTIAL_HELP)]
    Sync(sync::Arguments),
    /// Save a search, and have its new matches delivered to a Maildir or a command
    #[command(subcommand)]
    Watch(watch::Job),
    /// Write the archive to a folder or to S3, for replicas to pull
    #[command(after_help = snapshot::S3_HELP)]
    Publish(snapshot::Publish),
    /// Make the archive a copy of a published one
    #[command(after_help = snapshot::S3_HELP)]
    Pull(snapshot::Pull),
    /// Record what the archive holds, or check it against such a record
    #[command(subcommand)]
    Lock(lock::Job),
    /// Show what the archive holds, and how fresh it is
    Status(Print),
    /// Write the metadata of all messages as plain Parquet, for DuckDB, Polars or Spark
    Export(export::Arguments),
}

pub(crate) fn run(dir: &DataDir, job: &Operate) -> anyhow::Result<Outcome> {
    match job {
        Operate::Export(arguments) => export::run(dir, arguments),
        Operate::Sync(arguments) => sync::run(dir, arguments),
        Operate::Watch(job) => watch::run(dir, job),
        Operate::Publish(arguments) => snapshot::publish(dir, arguments),
        Operate::Pull(arguments) => snapshot::pull(dir, arguments),
        Operate::Lock(job) => lock::run(dir, job),
        Operate::Status(print) => status::run(dir, print),
    }
}

/// Prints a line to stderr with control characters escaped, since it may quote untrusted text.
pub(crate) fn remark(line: &str) {
    output::remark(&(printable(line) + "\n"));
}
