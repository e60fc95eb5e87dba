//! How often a description finds the mail that is linked to it, and the fit of that ranking.

mod cases;
mod fit;
mod question;
mod weights;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use klmcp_datadir::{DataDir, DocId};
use klmcp_metadata::ThreadId;
use klmcp_query_router::{Archive, Budget, Snapshot};
use klmcp_research::{Description, Method, Research};
use tempfile::TempDir;

use self::cases::{Case, Task};
use self::question::{Form, Questions};
use crate::corpus::{Choice, link};
use crate::lot::shuffled;
use crate::times::Times;

const TOP: usize = 10;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    archive: Choice,
    /// Train on the mail before this day, in a copy of the archive, and ask only with later mail
    #[arg(long, value_name = "DAY")]
    split: Option<jiff::civil::Date>,
    /// The mail to draw the questions from
    #[arg(long, default_value = "rt:all")]
    query: String,
    /// The most questions of each kind
    #[arg(long, default_value_t = 400)]
    cases: usize,
    /// How much of a mail is asked with
    #[arg(long, value_enum, default_value = "paragraph")]
    form: Form,
    /// Print the ranking's weights, fitted to these questions in all forms
    #[arg(long)]
    fit: bool,
    /// Fit to questions from all of this archive too. Vectors tell more in a small one than in a large one
    #[arg(long, value_name = "DIR", requires = "fit")]
    also: Vec<PathBuf>,
    /// The same seed draws the same questions
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let scratch = TempDir::new()?;
    let mut dir: &Path = options.archive.prepare(scratch.path())?;
    let (copy, mut query) = (TempDir::new_in(dir.join(".."))?, options.query.clone());
    if let Some(day) = options.split {
        link(dir, copy.path())?;
        let end = jiff::tz::TimeZone::UTC.to_timestamp(day.into())?.as_second().try_into()?;
        klmcp_ingest::Ingest::new(&DataDir::new(copy.path())).train_vectors_before(end)?;
        (dir, query) = (copy.path(), format!("({query}) d:{day}.."));
    }
    let draw = |(dir, query): (&Path, &str)| -> anyhow::Result<(Arc<Snapshot>, Vec<Case>)> {
        let snapshot = Archive::new(dir).snapshot()?;
        let drawn: Vec<DocId> = shuffled(&snapshot, query, options.seed)?;
        let cases = cases::draw(&snapshot, &drawn, options.cases)?;
        Ok((snapshot, cases))
    };
    if options.fit {
        let archives = options.also.iter().map(|dir| (&**dir, "rt:all")).chain([(dir, &*query)]);
        weights::print(&archives.map(draw).collect::<anyhow::Result<Vec<_>>>()?)
    } else {
        let (snapshot, cases) = draw((dir, &query))?;
        measure(&snapshot, &cases, options.form)
    }
}

fn measure(snapshot: &Snapshot, cases: &[Case], form: Form) -> anyhow::Result<()> {
    let (questions, budget, mut times) = (Questions::new()?, Budget::unlimited(), Times::default());
    let thread = |doc: DocId| snapshot.metadata().row(doc).map(|row| row.thread);
    let mut ranks: BTreeMap<Task, [Vec<Option<usize>>; 3]> = BTreeMap::new();
    let mut close: BTreeMap<Task, usize> = BTreeMap::new();
    for case in cases {
        let description = Description::new(&questions.text(snapshot, case, form)?);
        let research = Research::new(snapshot, &budget).within(case.within(snapshot, true)?);
        let rank = |threads: Vec<ThreadId>| {
            let mut met: BTreeSet<ThreadId> = BTreeSet::new();
            threads
                .into_iter()
                .filter(|&it| met.insert(it))
                .take(TOP)
                .position(|it| case.answers.contains(&it))
        };
        let [by_words, by_vectors, by_whole] = ranks.entry(case.task).or_default();
        for (method, ranks) in [(Method::Words, by_words), (Method::Vectors, by_vectors)] {
            let proposed = research.proposed_for(&description, method)?.into_iter();
            ranks.push(rank(proposed.map(|(doc, _)| thread(doc)).collect::<Result<_, _>>()?));
        }
        let hits = times.measure(|| research.seen_description(&description, TOP))?.sightings;
        by_whole.push(rank(hits.iter().map(|hit| hit.message.row.thread).collect()));
        let mut counted = hits.iter().filter(|hit| {
            case.task == Task::Novel || case.answers.contains(&hit.message.row.thread)
        });
        *close.entry(case.task).or_default() += usize::from(counted.any(|hit| hit.is_close));
    }
    println!("recall at {TOP} and MRR   cases     BM25          vectors       whole         close");
    for (task, ranks) in ranks {
        let count = ranks[0].len() as f64;
        print!("{:21} {count:5}", format!("{task:?}"));
        for ranks in ranks {
            let found = ranks.iter().flatten();
            let mrr: f64 =
                found.clone().map(|&at| 1.0 / (at + 1) as f64).fold(0.0, |sum, one| sum + one)
                    / count;
            print!("   {:5.1}% {mrr:.2}", 100.0 * found.count() as f64 / count);
        }
        println!("   {:5.1}%", 100.0 * close[&task] as f64 / count);
    }
    println!("without the filter's time: {times}");
    Ok(())
}
