//! Many small ingests, as from a timer: what each costs, and how they affect search times.

use std::path::{Path, PathBuf};

use klmcp_datadir::{DataDir, Tier};
use klmcp_store::NewCopy;
use tempfile::TempDir;

use crate::corpus::Corpus;
use crate::program::{Cost, klmcp};
use crate::questions::{self, Question};
use crate::session::Session;
use crate::shard;
use crate::times::Times;
use crate::variant::Variants;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The mail to start from; what is added is made from it
    mirror: PathBuf,
    /// How many small ingests
    #[arg(long, value_name = "N", default_value_t = 1000)]
    ingests: usize,
    /// How many mails each adds
    #[arg(long, value_name = "N", default_value_t = 100)]
    mails: usize,
    #[command(flatten)]
    questions: questions::Options,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let scratch = TempDir::new()?;
    let [dir, news]: [PathBuf; 2] = ["data", "news"].map(|name| scratch.path().join(name));
    let corpus = Corpus::ingest(&options.mirror, &dir)?;
    let questions = options.questions.gather(&dir)?;
    let variants = Variants::of(&corpus)?;
    let (corpus, variants, lists) = (&corpus, &variants, &corpus.lists()?);
    let mut fresh = (1..=u8::MAX).flat_map(|round| {
        let old = lists.iter().flat_map(|list| corpus.mails(list));
        old.map(move |mail| -> anyhow::Result<NewCopy> { Ok(variants.make(round, mail?)) })
    });

    let (mut times, mut max_segments): (Times, usize) = Default::default();
    for _ in 0..options.ingests {
        shard::append(&news, "news", fresh.by_ref().take(options.mails))?;
        times.push(Cost::of(klmcp(&dir)?.arg("ingest").args([&options.mirror, &news]))?.seconds);
        max_segments = max_segments.max(segments(&dir)?);
    }
    println!("{} ingests of {} mails: {times}", options.ingests, options.mails);
    println!("{} took a second or more; at most {max_segments} segments", times.at_least(1.0));

    let worn = search(&dir, &questions, "after them")?;
    Cost::of(klmcp(&dir)?.arg("reindex"))?;
    println!("ratio of the medians: {:.2}", worn / search(&dir, &questions, "after a reindex")?);
    Ok(())
}

fn segments(dir: &Path) -> anyhow::Result<usize> {
    let dir = DataDir::new(dir);
    Ok(dir.paths(&dir.generation()?, Tier::Metadata, klmcp_metadata::EXTENSION).len())
}

fn search(dir: &Path, questions: &[Question], when: &str) -> anyhow::Result<f64> {
    let times: Times = Session::start(dir)?.time(questions)?.into_values().collect();
    println!("searches {when}, in {} segments: {times}", segments(dir)?);
    Ok(times.median())
}
