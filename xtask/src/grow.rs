//! Grows a mirror by adding lists that span the same years, as lore's lists do.

use std::path::PathBuf;

use rayon::prelude::*;
use tempfile::TempDir;

use crate::corpus::Corpus;
use crate::shard;
use crate::variant::Variants;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The mail to start from
    mirror: PathBuf,
    /// A new folder, for the larger mirror
    out: PathBuf,
    /// How many times as large
    #[arg(long, value_name = "N", default_value_t = 10)]
    times: u8,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    std::fs::create_dir(&options.out)?;
    let scratch = TempDir::new()?;
    let corpus = Corpus::ingest(&options.mirror, scratch.path())?;
    let variants = Variants::of(&corpus)?;
    let lists = corpus.lists()?;
    let jobs = (0..options.times).flat_map(|round| lists.iter().map(move |&list| (round, list)));
    jobs.par_bridge().try_for_each(|(round, list)| {
        let name = if round == 0 { list.to_owned() } else { format!("{list}-{round}") };
        eprintln!("writing {name}");
        shard::append(&options.out, &name, corpus.mails(list).map(|m| Ok(variants.make(round, m?))))
    })
}
