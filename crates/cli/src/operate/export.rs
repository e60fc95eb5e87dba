//! `klmcp export`.

use std::path::PathBuf;

use clap::Args;
use klmcp_datadir::DataDir;
use klmcp_ops::Export;

use crate::arguments::expanded;
use crate::{Outcome, output};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The folder for messages.parquet; an earlier one there is replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(dir: &DataDir, arguments: &Arguments) -> anyhow::Result<Outcome> {
    let folder = expanded(&arguments.folder)?;
    let Export { path, messages, generation, .. } = klmcp_ops::export(dir, &folder)?;
    let path = path.display();
    output::text(&format!("wrote {messages} messages of generation {generation} to {path}\n"))?;
    Ok(Outcome::Done)
}
