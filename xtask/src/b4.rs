//! Compares our series with those of `b4 am`, run offline on the same threads.

mod am;
mod difference;

mod series;
pub(crate) mod stand_in;

use std::collections::BTreeMap;
use std::path::PathBuf;

use klmcp_mail::{Subject, mboxrd};
use klmcp_query_router::{Archive, Budget, Message, Snapshot};
use klmcp_tools::Service;

use crate::lot::shuffled;
use difference::Difference;
use series::{Ours, Patch};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The archive to draw from
    #[arg(long, env = "KLMCP_DATA_DIR", value_name = "DIR")]
    data_dir: PathBuf,
    /// The b4 program
    #[arg(long, value_name = "PATH", default_value = "b4")]
    b4: PathBuf,
    /// How many series to draw
    #[arg(long, value_name = "N", default_value_t = 200)]
    count: usize,
    /// The same seed draws the same series from the same mail
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Draw lone patches instead of series of two or more
    #[arg(long)]
    lone: bool,
}

/// Prints a line for each difference, and then the counts.
pub(crate) fn compare(options: &Options) -> anyhow::Result<()> {
    let service = Service::new(Archive::new(&options.data_dir))?.unbounded();
    let snapshot = service.archive().snapshot()?;
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for first in draw(&snapshot, options.count, options.seed, options.lone)? {
        let id: &str = &first.mail.message_id;
        let mut thread =
            snapshot.messages(&snapshot.thread_of(first.doc)?, &Budget::unlimited())?;
        thread.sort_by_key(|message| (message.row.date, message.row.key));
        let mut mbox: Vec<u8> = Vec::new();
        for message in &thread {
            mbox.extend(mboxrd(&snapshot.raw(message.doc)?));
        }
        let ours = Ours::ask(&service, &first, &thread)?;
        let version = first.mail.subject.version.unwrap_or(ours.version);
        let mut theirs: Vec<Patch> = am::run(&options.b4, &mbox, id, version)?;
        // If only the cover has a version, b4 may file the patches under v1.
        let is_renumbered =
            theirs.is_empty() && first.mail.subject.version.is_none() && version != 1;
        if is_renumbered {
            theirs = am::run(&options.b4, &mbox, id, 1)?;
        }

        let differences = Difference::all(&ours.patches, &theirs);
        differences.iter().for_each(|Difference { kind, what }| println!("{id}: {kind}: {what}"));
        let mut count = |name: &str, more: usize| *counts.entry(name.into()).or_default() += more;
        let trailers = |patches: &[Patch]| patches.iter().map(|patch| patch.trailers.len()).sum();
        count("series drawn", 1);
        count("series that agree", differences.is_empty().into());
        count("series that b4 has as v1, against their cover", is_renumbered.into());
        count("series to which b4 adds trailers", (trailers(&theirs) > 0).into());
        count("patches by b4", theirs.len());
        count("patches by us", ours.patches.len());
        count("trailers by b4", trailers(&theirs));
        count("trailers by us", trailers(&ours.patches));
        count("trailers by us from other threads, not compared", ours.from_other_threads);
        differences.iter().for_each(|difference| count(difference.kind, 1));
    }
    counts.iter().for_each(|(name, count)| println!("{count:6} {name}"));
    Ok(())
}

/// Draws random series, and returns the first patch of each. Only its subject decides, so that our
/// way of assembling series cannot bias the sample.
fn draw(
    snapshot: &Snapshot,
    count: usize,
    seed: u64,
    are_lone: bool,
) -> anyhow::Result<Vec<Message>> {
    let query = "is:patch -is:backport -is:bot rt:all";
    let mut drawn: Vec<Message> = Vec::new();
    for doc in shuffled(snapshot, query, seed)? {
        if drawn.len() == count {
            break;
        }
        let message = snapshot.message(doc)?;
        let Subject { index, total, .. } = message.mail.subject;
        if index.unwrap_or(1) == 1 && (total.unwrap_or(1) == 1) == are_lone {
            drawn.push(message);
        }
    }
    Ok(drawn)
}
