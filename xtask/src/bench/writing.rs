//! Benchmarks ingest against the floor: the time that git takes just to read the same mail.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::ensure;
use klmcp_datadir::Tier;
use klmcp_query_router::Archive;
use tempfile::TempDir;

use super::targets::Scale::{Grown, Million, Reference};
use super::targets::{Limit, Targets};
use crate::program::{Cost, klmcp, megabytes_on_disk};
use crate::times::Times;

const MEMORY: Limit = Limit::Max(&[(Reference, 600.0), (Million, 1000.0), (Grown, 1000.0)]);

/// Leaves the archive in `dir`. Runs of git and ingest alternate, so that other load slows both.
pub(super) fn ingest(
    mirror: &Path,
    dir: &Path,
    runs: u8,
    targets: &mut Targets,
) -> anyhow::Result<()> {
    let shards = shards(mirror)?;
    // Larger mirrors do not stay in the page cache, and are compared with each other instead.
    let timed: &[PathBuf] = if targets.scale == Reference { &shards } else { &[] };
    // Warm the page cache first, so that neither is timed while filling it.
    timed.iter().try_for_each(|shard| read(shard).map(drop))?;
    let (mut floors, mut ingests, mut megabytes): (Times, Times, f64) = Default::default();
    println!("# Ingest");
    for _ in 0..runs {
        std::fs::remove_dir_all(dir).ok();
        let floor = timed.iter().map(|shard| read(shard)).sum::<anyhow::Result<f64>>()?;
        let cost = Cost::of(klmcp(dir)?.arg("ingest").arg(mirror))?;
        timed.iter().take(1).for_each(|_| println!("{:<22}{floor:6.1} s", "git cat-file"));
        println!("{:<22}{cost}", "ingest");
        floors.push(floor);
        ingests.push(cost.seconds);
        megabytes = megabytes.max(cost.megabytes);
    }
    for name in Tier::ALL.iter().map(|tier| tier.name()).chain(["."]) {
        let label = if name == "." { "data directory" } else { name };
        println!("{label:<22}{:6.0} MB", megabytes_on_disk(&dir.join(name))?);
    }
    let (seconds, size) = (ingests.median(), megabytes_on_disk(dir)?);
    let snapshot = Archive::new(dir).snapshot()?;
    let counts = [
        ("message", snapshot.metadata().live().len()),
        ("copy", snapshot.store().next_id().0.into()),
    ];
    for (name, count) in counts {
        let [micros, bytes] = [seconds, size].map(|sum| sum * 1e6 / count as f64);
        println!("{:<22}{micros:6.0} µs and {bytes:.0} bytes, of {count}", format!("each {name}"));
    }
    targets.hold(
        "ingest, times the floor",
        seconds / floors.median(),
        Limit::Max(&[(Reference, 2.8)]),
    );
    targets.hold("data directory, MB", size, Limit::Max(&[(Reference, 370.0)]));
    targets.hold("memory of ingest, MB", megabytes, MEMORY);
    if targets.scale != Reference {
        return Ok(());
    }

    let alone = TempDir::new()?;
    let cost = Cost::of(klmcp(alone.path())?.arg("ingest").arg(&shards[0]))?;
    println!("{:<22}{cost}", "largest shard alone");
    targets.hold("cores that one shard fills", cost.cores(), Limit::Min(&[(Reference, 1.6)]));
    Ok(())
}

pub(super) fn upkeep(dir: &Path, targets: &mut Targets) -> anyhow::Result<()> {
    println!("\n# Upkeep");
    for job in ["reindex", "compact"] {
        let cost = Cost::of(klmcp(dir)?.arg(job))?;
        println!("{job:<22}{cost}");
        targets.hold(&format!("memory of {job}, MB"), cost.megabytes, MEMORY);
    }
    Ok(())
}

/// The shards of `mirror`, largest first.
fn shards(mirror: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut shards: Vec<(f64, PathBuf)> = Vec::new();
    for list in mirror.read_dir()? {
        for shard in list?.path().join("git").read_dir().into_iter().flatten() {
            let shard = shard?.path();
            shards.push((megabytes_on_disk(&shard)?, shard));
        }
    }
    shards.sort_by(|one, other| other.0.total_cmp(&one.0));
    ensure!(!shards.is_empty(), "{} holds no LIST/git/N.git", mirror.display());
    Ok(shards.into_iter().map(|(_, shard)| shard).collect())
}

fn read(shard: &Path) -> anyhow::Result<f64> {
    let all: [&str; 4] = ["cat-file", "--batch-all-objects", "--unordered", "--batch"];
    Ok(Cost::of(Command::new("git").env("GIT_DIR", shard).args(all))?.seconds)
}
