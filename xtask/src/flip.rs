//! Flips one bit of an archive at a time, and compares a server's answers with the undamaged ones.

mod answers;
mod archive;
mod places;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::ensure;
use klmcp_datadir::DataDir;
use rayon::prelude::*;

use self::answers::{Baseline, Outcome};
use self::places::Place;
use crate::program::klmcp_or;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// How many bits to flip
    #[arg(long, value_name = "N", default_value_t = 1000)]
    flips: usize,
    /// The same seed gives the same places
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The klmcp that serves [default: this checkout's]
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
    /// The klmcp that writes the archive [default: the one that serves]
    #[arg(long, value_name = "PATH")]
    writer: Option<PathBuf>,
}

/// A build of `klmcp`; `None` is this one.
#[derive(Clone, Copy)]
struct Program<'a>(Option<&'a Path>);

impl Program<'_> {
    fn on(self, dir: &Path) -> anyhow::Result<Command> {
        Ok(klmcp_or(self.0, dir)?)
    }
}

/// What one flip led to.
struct Trial<'a> {
    place: &'a Place,
    before: Outcome,
    after: Outcome,
}

/// What a trial adds to a column of the table.
type Count = fn(&Trial<'_>) -> usize;

const COLUMNS: [(&str, Count); 7] = [
    ("flips", |_| 1),
    ("showed hidden mail", |it| usize::from(it.before.leaks + it.after.leaks > 0)),
    ("refused before the scrub", |it| usize::from(it.before.reports > 0)),
    ("changed answers silently before it", |it| usize::from(it.before.changes > 0)),
    ("answers so changed", |it| it.before.changes),
    ("answers so changed after it", |it| it.after.changes),
    ("unreported after it", |it| usize::from(it.after.reports == 0)),
];

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let program = Program(options.program.as_deref());
    let scratch = tempfile::tempdir()?;
    let sound = archive::make(Program(options.writer.as_deref().or(program.0)), scratch.path())?;
    let baseline = Baseline::of(program, sound.root())?;
    let places = places::draw(&sound, options.seed, options.flips)?;

    let share = places.len().div_ceil(rayon::current_num_threads()).max(1);
    let try_each = |(number, places): (usize, _)| {
        let copy = scratch.path().join(format!("copy-{number}"));
        copy_archive(&sound, &copy)?;
        <[Place]>::iter(places).map(|place| try_flip(&baseline, &copy, place)).collect()
    };
    let trials: anyhow::Result<Vec<Vec<Trial<'_>>>> =
        places.par_chunks(share).enumerate().map(try_each).collect();
    let trials: Vec<Trial<'_>> = trials?.into_iter().flatten().collect();

    println!("{} questions for each flip, before the scrub and after it\n", baseline.len());
    print_table(&trials);
    let is_failure = |Trial { before, after, .. }: &&Trial<'_>| {
        before.leaks + after.leaks + after.changes > 0 || after.reports == 0
    };
    let mut failures: Vec<&Trial<'_>> = trials.iter().filter(is_failure).collect();
    failures.sort_by_key(|trial| (trial.before.leaks == 0, trial.after.changes == 0));
    for Trial { place, before, after } in failures.iter().take(5) {
        println!("{place}: before the scrub {before}; after it {after}");
    }
    ensure!(failures.is_empty(), "{} of {} flips failed", failures.len(), trials.len());
    Ok(())
}

fn try_flip<'a>(
    baseline: &Baseline<'_>,
    dir: &Path,
    place: &'a Place,
) -> anyhow::Result<Trial<'a>> {
    place.flip(dir)?;
    let before = baseline.before_scrub(dir)?;
    let after = baseline.after_scrub(dir)?;
    place.flip(dir)?;
    Ok(Trial { place, before, after })
}

fn copy_archive(from: &DataDir, to: &Path) -> anyhow::Result<()> {
    for name in places::files(from)? {
        let path = to.join(&name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(from.root().join(name), path)?;
    }
    Ok(())
}

fn print_table(trials: &[Trial<'_>]) {
    let mut rows: BTreeMap<&str, Vec<&Trial<'_>>> = BTreeMap::new();
    for trial in trials {
        rows.entry(trial.place.kind()).or_default().push(trial);
    }
    println!("| file | {} |", COLUMNS.map(|(name, _)| name).join(" | "));
    println!("{}|", "|---".repeat(COLUMNS.len() + 1));
    for (kind, trials) in rows.into_iter().chain([("all", trials.iter().collect())]) {
        let sums = COLUMNS.map(|(_, count)| trials.iter().copied().map(count).sum::<usize>());
        println!("| {kind} | {} |", sums.map(|sum| sum.to_string()).join(" | "));
    }
}
