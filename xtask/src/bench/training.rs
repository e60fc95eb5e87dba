//! Benchmarks the training of the word vectors.

use std::path::Path;
use std::sync::OnceLock;
use std::thread;
use std::time::Instant;

use anyhow::{Context, anyhow};
use klmcp_datadir::DataDir;
use klmcp_ingest::{Ingest, Progress};

use super::targets::Scale::{Million, Reference};
use super::targets::{Limit, Targets};
use crate::program::{SAMPLE_EVERY, anonymous_megabytes};

/// Trains in this process, as no command does that alone. Its memory is all that the process has,
/// so this must run before the rest.
pub(super) fn run(dir: &Path, targets: &mut Targets) -> anyhow::Result<()> {
    let (data, started, trained) = (DataDir::new(dir), Instant::now(), OnceLock::new());
    // Ingest first reports `Done` when training ends, and before it encodes the messages.
    let note = |progress: Progress<'_>| {
        if let Progress::Done(_) = progress {
            trained.get_or_init(|| started.elapsed().as_secs_f64());
        }
    };
    let mut megabytes: f64 = 0.0;
    thread::scope(|scope| {
        let ingest = Ingest::new(&data).on_progress(&note);
        let job = scope.spawn(move || ingest.train_vectors_before(u32::MAX));
        while !job.is_finished() {
            megabytes = megabytes.max(anonymous_megabytes(std::process::id()).unwrap_or_default());
            thread::sleep(SAMPLE_EVERY);
        }
        anyhow::Ok(job.join().map_err(|_| anyhow!("the training panicked"))??)
    })?;
    let seconds: f64 = *trained.get().context("the archive is too small to train on")?;

    println!("\n# Vectors");
    println!("{:<22}{seconds:6.1} s, {megabytes:.0} MB of memory", "training");
    println!("{:<22}{:6.1} s", "encoding", started.elapsed().as_secs_f64() - seconds);
    targets.hold("training, s", seconds, Limit::Max(&[(Reference, 5.0), (Million, 60.0)]));
    let memory = Limit::Max(&[(Reference, 600.0), (Million, 600.0)]);
    targets.hold("memory of training, MB", megabytes, memory);
    Ok(())
}
