//! Calls while the store is not in the page cache, as on a machine that holds all of lore.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use klmcp_datadir::{DataDir, Tier};

use super::targets::Scale::{Grown, Million};
use super::targets::{Limit, Targets};
use crate::program::klmcp;
use crate::questions::Question;
use crate::session::Session;
use crate::times::Times;

/// So many calls of each kind are made after one eviction.
const CALLS: usize = 12;

pub(super) fn run(
    dir: &Path,
    searches: &[Question],
    readings: &[Question],
    targets: &mut Targets,
) -> anyhow::Result<()> {
    println!("\n# With the store evicted");
    let mut kinds: BTreeMap<&str, Vec<&Question>> = BTreeMap::new();
    readings.iter().for_each(|question| kinds.entry(&question.kind).or_default().push(question));
    let spread: Vec<&Question> =
        searches.iter().step_by(searches.len().div_ceil(2 * CALLS)).collect();

    // A new server for each, since one that has mapped a page keeps it in the cache.
    let (mut times, mut megabytes) = (Times::default(), 0.0);
    for question in &spread {
        megabytes += measure(dir, &[question], &mut times)? / spread.len() as f64;
    }
    println!("{:<22}{times}, {megabytes:.2} MB each", "a first search");
    targets.hold("read for one search, MB", megabytes, Limit::Max(&[(Million, 1.0), (Grown, 1.0)]));
    kinds.insert("lore_search", spread);
    for (kind, questions) in kinds {
        let (mut times, questions) = (Times::default(), &questions[..questions.len().min(CALLS)]);
        let megabytes = measure(dir, questions, &mut times)? / questions.len() as f64;
        println!("{kind:<22}{times}, {megabytes:.2} MB each");
    }
    Ok(())
}

/// Asks a new server, and returns the megabytes that it read from disk to answer.
fn measure(dir: &Path, questions: &[&Question], times: &mut Times) -> anyhow::Result<f64> {
    let data = DataDir::new(dir);
    for path in data.paths(&data.generation()?, Tier::Store, klmcp_store::EXTENSION) {
        // This is how coreutils spells `posix_fadvise(DONTNEED)`.
        let input = format!("if={}", path.display());
        Command::new("dd").args([&input, "iflag=nocache", "count=0", "status=none"]).status()?;
    }
    // The scrubber's reads would count too.
    let mut session = Session::with(klmcp(dir)?.args(["serve", "--scrub-rate=0"]))?;
    let before = session.megabytes_read()?;
    for question in questions {
        session.ask(question, times)?;
    }
    Ok(session.megabytes_read()? - before)
}
