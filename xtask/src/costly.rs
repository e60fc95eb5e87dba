//! Puts every tool to each costly shape of mail, at one and ten times its size. No call may overrun
//! its deadline or its cap on memory, or keep the processor after a hang-up. It needs Linux.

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
use crate::program::{Cost, at_home, klmcp};

const MAX_OVERRUN: Duration = Duration::from_millis(500);
const MAX_TIME_TO_IDLE: Duration = Duration::from_secs(1);
/// The server that is hung up on has a deadline so far off that it cannot be what stops the work.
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
        let Some(program) = &self.program else { return klmcp(dir) };
        let mut command: Command = at_home(&program.to_string_lossy(), dir);
        command.args(["--config=/dev/null", "--data-dir"]).arg(dir);
        Ok(command)
    }
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder: &Path = options.keep.as_deref().unwrap_or(scratch.path());
    let is_wanted = |shape: &&Shape| {
        options.shape.is_empty() || options.shape.iter().any(|it| it == shape.name)
    };
    let mut faults: usize = 0;
    println!(
        "{:<18}{:>9}{:>10}{:>9}{:>9}  outcomes",
        "shape", "overrun", "hang-ups", "to idle", "memory"
    );
    for shape in SHAPES.iter().filter(is_wanted) {
        for size in options.times.iter().map(|times| times * shape.size) {
            let name = format!("{}-{size}", shape.name);
            let dir = folder.join(&name);
            if !dir.exists() {
                build(shape, size, &dir, options)?;
            }
            let found: Findings = try_calls(&dir, options)?;
            println!(
                "{name:<18}{:>6} ms{:>10}{:>6} ms{:>6.0} MB  {:?}",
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

/// Only a finished archive gets the name `dir`, so an interrupted run leaves none to be reused.
fn build(shape: &Shape, size: usize, dir: &Path, options: &Options) -> anyhow::Result<()> {
    let folder: &Path = dir.parent().unwrap_or(dir);
    fs::create_dir_all(folder)?;
    let draft = tempfile::tempdir_in(folder)?;
    let (mbox, data) = (draft.path().join("dev.mbox"), draft.path().join("data"));
    shape.write_mbox(size, &mbox)?;
    Cost::of(options.klmcp(&data)?.args(["ingest", "--list=dev"]).arg(&mbox))?;
    Ok(fs::rename(data, dir)?)
}

fn try_calls(dir: &Path, options: &Options) -> anyhow::Result<Findings> {
    let deadline = Duration::from_millis(options.deadline);
    let mut found = Findings::default();
    let mut slow: Vec<(Call, Duration)> = Vec::new();
    // Each call has a server of its own, so that none is charged with what another has left.
    let start =
        |deadline: Duration| Server::start(options.klmcp(dir)?, deadline, options.max_memory);
    for call in calls::all() {
        let limit: Duration = deadline + MAX_OVERRUN;
        // Waiting a little longer shows by how much it is late.
        let Watched { outcome, answered, idle, megabytes } =
            start(deadline)?.watch(&call, limit + MAX_OVERRUN, MAX_TIME_TO_IDLE)?;
        // The server may answer for work that has not stopped, so only that of a download may go on.
        let ended: Duration = if call.is_download { answered } else { answered + idle };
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
