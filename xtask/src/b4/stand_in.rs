//! Compares what `b4 am` gets from our server with what it gets from public-inbox's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::ensure;
use klmcp_query_router::Archive;
use tempfile::TempDir;

use super::am::{self};
use super::difference::Difference;
use super::draw;
use crate::corpus::Corpus;
use crate::inbox::Inbox;
use crate::program::klmcp;
use crate::served::Served;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// One list's folder in a mirror
    list: PathBuf,
    /// Where to keep public-inbox's index of that list for the next run [default: nowhere]
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// The b4 program
    #[arg(long, value_name = "PATH", default_value = "b4")]
    b4: PathBuf,
    /// How many series to draw
    #[arg(long, value_name = "N", default_value_t = 50)]
    count: usize,
    /// The same seed draws the same series from the same mail
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Have b4 search for newer revisions, too
    #[arg(long)]
    newer: bool,
}

/// Prints a line for each difference, and then the counts. It fails if there is any.
pub(crate) fn compare(options: &Options) -> anyhow::Result<()> {
    let scratch = TempDir::new()?;
    let home = std::path::absolute(options.keep.as_deref().unwrap_or(scratch.path()))?;
    std::fs::create_dir_all(&home)?;
    let dir = scratch.path().join("data");
    Corpus::ingest(&options.list, &dir)?;
    let served = Served::start(klmcp(&dir)?, &["--public-inbox"])?;
    let inbox = Inbox::serve(&options.list, &home)?;

    let snapshot = Archive::new(&dir).snapshot()?;
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    let mut differing: usize = 0;
    for first in draw(&snapshot, options.count, options.seed, false)? {
        let id: &str = &first.mail.message_id;
        let from = |site: &str| am::fetch(&options.b4, site, id, options.newer);
        let (ours, theirs) = (from(served.site())?, from(&format!("http://{}", inbox.address))?);
        let mut differences = Difference::all(&ours.patches, &theirs.patches);
        if differences.is_empty() && ours.mbox != theirs.mbox {
            differences.push(first_other_line(&ours.mbox, &theirs.mbox));
        }
        differences.iter().for_each(|Difference { kind, what }| println!("{id}: {kind}: {what}"));
        differing += usize::from(!differences.is_empty());

        let trailers: usize = theirs.patches.iter().map(|patch| patch.trailers.len()).sum();
        let mut count = |name: &'static str, more: usize| *counts.entry(name).or_default() += more;
        count("series drawn", 1);
        count("series that are the same, byte for byte", differences.is_empty().into());
        count("series of which b4 makes nothing", theirs.patches.is_empty().into());
        count("series to which b4 adds trailers", (trailers > 0).into());
        let is_other = theirs.patches.first().is_some_and(|patch| patch.message_id != id);
        count("series for which b4 takes another revision", is_other.into());
        count("patches", theirs.patches.len());
        count("trailers added", trailers);
    }
    counts.iter().for_each(|(name, count)| println!("{count:6} {name}"));
    ensure!(differing == 0, "{differing} series differ");
    Ok(())
}

fn first_other_line(ours: &str, theirs: &str) -> Difference {
    let lines: Option<(&str, &str)> =
        ours.lines().zip(theirs.lines()).find(|(one, other)| one != other);
    let what = |(one, other): (&str, &str)| format!("ours has {one:?} for {other:?}");
    Difference { kind: "text", what: lines.map_or("its length".into(), what) }
}
