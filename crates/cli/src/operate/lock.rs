//! `klmcp lock`.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use clap::Subcommand;
use clap::builder::FalseyValueParser;
use klmcp_datadir::DataDir;
use klmcp_provenance::Inventory;
use klmcp_tools::printable;

use crate::{Outcome, output};

#[derive(Subcommand)]
pub(crate) enum Job {
    /// Record what the archive holds
    Freeze {
        /// The lock file to write
        file: PathBuf,
    },
    /// Say how the archive has drifted from a lock file
    Verify {
        /// The lock file to read
        file: PathBuf,
        /// Make drift an error, not a warning
        #[arg(long, env = "KLMCP_STRICT", value_parser = FalseyValueParser::new())]
        strict: bool,
    },
}

pub(super) fn run(dir: &DataDir, job: &Job) -> anyhow::Result<Outcome> {
    match job {
        Job::Freeze { file } => {
            output::text(&format!("frozen: {}\n", summary(&klmcp_ops::freeze(dir, file)?)))?;
        }
        Job::Verify { file, strict } => verify(dir, file, *strict)?,
    }
    Ok(Outcome::Done)
}

fn verify(dir: &DataDir, file: &Path, is_strict: bool) -> anyhow::Result<()> {
    let (inventory, drift) = klmcp_ops::drift(dir, file)?;
    if drift.is_empty() {
        return Ok(output::text(&format!("no drift: {}\n", summary(&inventory)))?);
    }
    let printed: std::io::Result<()> = output::text(&printable(&(drift.join("\n") + "\n")));
    // Fail on drift before returning a write error, since a closed pipe counts as success.
    let complaint = format!("the archive has drifted from {}", file.display());
    ensure!(!is_strict, complaint);
    super::remark(&format!("klmcp: warning: {complaint}"));
    Ok(printed?)
}

fn summary(inventory: &Inventory) -> String {
    format!("{} messages, digest {}", inventory.messages, inventory.digest)
}
