//! The commands that keep an archive current, and say how that is going.

mod status;
mod sync;

use clap::Subcommand;
use klmcp_datadir::DataDir;

use crate::Outcome;

#[derive(Subcommand)]
pub(crate) enum Operate {
    /// Fetch lists from lore, or another upstream, and add what is new
    #[command(after_help = sync::CREDENTIAL_HELP)]
    Sync(sync::Arguments),
    /// Show what the archive holds, and how fresh it is
    Status(status::Arguments),
}

pub(crate) fn run(dir: &DataDir, job: &Operate) -> anyhow::Result<Outcome> {
    match job {
        Operate::Sync(arguments) => sync::run(dir, arguments),
        Operate::Status(arguments) => status::run(dir, arguments),
    }
}
