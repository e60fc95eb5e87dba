//! The commands that keep an archive current.

use clap::Subcommand;
use klmcp_datadir::DataDir;

use crate::Outcome;

#[derive(Subcommand)]
pub(crate) enum Operate {}

pub(crate) fn run(_: &DataDir, job: &Operate) -> anyhow::Result<Outcome> {
    match *job {}
}
