//! Runs every tool on each shape of costly mail, at its base size and ten times that. No call may
//! overrun its deadline or its memory cap, or keep using the processor after the client has
//! disconnected, and the time of an ingest must be about linear in the size. It needs Linux.

mod calls;
mod server;
mod shapes;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use anyhow::ensure;

use self::calls::Call;
use self::server::{Server, Watched};
use self::shapes::{SHAPES, Shape};
use crate::program::{Cost, klmcp_or};

const MAX_OVERRUN: Duration = Duration::from_millis(500);
const MAX_TIME_TO_IDLE: Duration = Duration::from_secs(1);
/// A mail of a large shape may take this many times as long to ingest as one of a small shape.
const MAX_SLOWDOWN: f64 = 3.0;
/// The deadline in the disconnect test. It is so long that it cannot be what stops the work.
const DISTANT_DEADLINE: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The `klmcp` to try [default: this very program]
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
    /// Keep the archives in this folder, and use those that it has
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// The server's deadline; a longer one reaches later stages of each call
    #[arg(long, value_name = "MS", default_value_t = 1000)]
    deadline: u64,
    /// A server whose anonymous memory passes this is killed
    #[arg(long, value_name = "MB", default_value_t = 600.0)]
    max_memory: f64,
    /// Only these shapes
    #[arg(long, value_parser = SHAPES.iter().map(|shape| shape.name).collect::<Vec<_>>())]
    shape: Vec<String>,
    /// Only these multiples of each shape's size
    #[arg(long, value_name = "N", default_values_t = [1, 10])]
    times: Vec<usize>,
    /// Only ingest each shape, and make no calls
    #[arg(long)]
    ingest_only: bool,
    /// Print a line for each call
    #[arg(long)]
    verbose: bool,
}

/// The worst of each figure, and all that went wrong.
#[derive(Default)]
struct Findings {
    outcomes: BTreeMap<String, usize>,
    overrun: Duration,
    hang_ups: usize,
    time_to_idle: Duration,
    megabytes: f64,
    faults: Vec<String>,
}

impl Options {
    fn klmcp(&self, dir: &Path) -> io::Result<Command> {
        klmcp_or(self.program.as_deref(), dir)
    }
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = options.keep.as_deref().unwrap_or(scratch.path());
    let is_wanted = |shape: &&Shape| {
        options.shape.is_empty() || options.shape.iter().any(|it| it == shape.name)
    };
    let mut faults: usize = 0;
    println!(
        "{:<18}{:>9}{:>9}{:>10}{:>9}{:>9}  outcomes",
        "shape", "ingest", "overrun", "hang-ups", "to idle", "memory"
    );
    for shape in SHAPES.iter().filter(is_wanted) {
        let mut first_pace: Option<f64> = None;
        for size in options.times.iter().map(|times| times * shape.size) {
            let name = format!("{}-{size}", shape.name);
            let dir = folder.join(&name);
            let seconds = (!dir.exists()).then(|| build(shape, size, &dir, options)).transpose()?;
            let mut found: Findings =
                if options.ingest_only { Findings::default() } else { try_calls(&dir, options)? };
            if let Some(pace) = seconds.map(|seconds| seconds / size as f64) {
                let slowdown = pace / *first_pace.get_or_insert(pace);
                if slowdown > MAX_SLOWDOWN {
                    found
                        .faults
                        .push(format!("ingest is {slowdown:.1} times as slow for its size"));
                }
            }
            println!(
                "{name:<18}{:>9}{:>6} ms{:>10}{:>6} ms{:>6.0} MB  {:?}",
                seconds.map_or("kept".to_owned(), |seconds| format!("{seconds:.1} s")),
                found.overrun.as_millis(),
                found.hang_ups,
                found.time_to_idle.as_millis(),
                found.megabytes,
                found.outcomes
            );
            found.faults.iter().for_each(|fault| println!("  FAULT {fault}"));
            faults += found.faults.len();
        }
    }
    ensure!(faults == 0, "{faults} faults");
    Ok(())
}

/// Returns the seconds that the ingest took. Only a finished archive gets the name `dir`, so an
/// interrupted run leaves none to be reused.
fn build(shape: &Shape, size: usize, dir: &Path, options: &Options) -> anyhow::Result<f64> {
    let folder = dir.parent().unwrap_or(dir);
    fs::create_dir_all(folder)?;
    let draft = tempfile::tempdir_in(folder)?;
    let (mbox, data) = (draft.path().join("dev.mbox"), draft.path().join("data"));
    shape.write_mbox(size, &mbox)?;
    let cost = Cost::of(options.klmcp(&data)?.args(["ingest", "--list=dev"]).arg(&mbox))?;
    fs::rename(data, dir)?;
    Ok(cost.seconds)
}

fn try_calls(dir: &Path, options: &Options) -> anyhow::Result<Findings> {
    let deadline = Duration::from_millis(options.deadline);
    let mut found = Findings::default();
    let mut slow: Vec<(Call, Duration)> = Vec::new();
    // Each call gets a new server, so that it is not charged for what an earlier call left behind.
    let start =
        |deadline: Duration| Server::start(options.klmcp(dir)?, deadline, options.max_memory);
    for call in calls::all() {
        let limit = deadline + MAX_OVERRUN;
        // Wait a little past the limit, to see how late the call is.
        let Watched { outcome, answered, idle, megabytes } =
            start(deadline)?.watch(&call, limit + MAX_OVERRUN, MAX_TIME_TO_IDLE)?;
        // The server may reply while its work goes on, so that time counts too,
        // except in a download.
        let ended = if call.is_download { answered } else { answered + idle };
        if options.verbose {
            println!(
                "    {:<28}{:>6} ms{:>6.0} MB  {outcome}",
                call.name,
                ended.as_millis(),
                megabytes
            );
        }
        if megabytes > options.max_memory {
            found.faults.push(format!("{}: killed at {megabytes:.0} MB", call.name));
        } else if ended > limit || idle > MAX_TIME_TO_IDLE {
            found.faults.push(format!(
                "{}: still at work after {:.1?}",
                call.name,
                answered + idle
            ));
        } else if !server::SOUND_OUTCOMES.contains(&outcome.as_str()) {
            found.faults.push(format!("{}: {outcome}", call.name));
        }
        found.overrun = found.overrun.max(ended.saturating_sub(deadline));
        found.megabytes = found.megabytes.max(megabytes);
        *found.outcomes.entry(outcome).or_default() += 1;
        if answered >= deadline / 2 {
            slow.push((call, answered.min(deadline) / 2));
        }
    }
    for (call, patience) in slow {
        let Watched { idle, megabytes, .. } =
            start(DISTANT_DEADLINE)?.watch(&call, patience, MAX_TIME_TO_IDLE)?;
        if megabytes > options.max_memory {
            found
                .faults
                .push(format!("{}: killed at {megabytes:.0} MB after a hang-up", call.name));
        } else if idle > MAX_TIME_TO_IDLE {
            found.faults.push(format!("{}: still at work {idle:.1?} after a hang-up", call.name));
        }
        found.hang_ups += 1;
        found.time_to_idle = found.time_to_idle.max(idle);
        found.megabytes = found.megabytes.max(megabytes);
    }
    Ok(found)
}
