//! The archive behind `--demo`: invented mail, built into the binary and indexed on each run.

use klmcp_datadir::DataDir;
use klmcp_ingest::{Ingest, Source};
use tempfile::TempDir;

/// 2025-07-01, just after the last mail. The demo's clock is fixed at this time, so that its mail
/// never falls out of the default date range.
pub(crate) const NOW: u32 = 1_751_328_000;

const LISTS: [(&str, &[u8]); 3] = [
    ("linux-fsdevel", include_bytes!("../demo/linux-fsdevel.mbox")),
    ("netdev", include_bytes!("../demo/netdev.mbox")),
    ("stable", include_bytes!("../demo/stable.mbox")),
];

/// Builds the demo archive in a temporary data directory.
pub(crate) fn build() -> anyhow::Result<TempDir> {
    let folder = TempDir::with_prefix("klmcp-demo-")?;
    let sources: Vec<Source> =
        LISTS.iter().map(|&(list, mbox)| Source::mbox(list, mbox)).collect::<Result<_, _>>()?;
    match Ingest::new(&DataDir::new(folder.path())).run(&sources)?.problems.pop() {
        Some(problem) => Err(problem.into()),
        None => Ok(folder),
    }
}
