//! What new mail costs: its ingest, and the first request that meets it.

use std::path::Path;

use tempfile::TempDir;

use super::targets::Scale::{Grown, Million, Reference};
use super::targets::{Limit, Targets};
use crate::corpus::{Corpus, link};
use crate::program::{Cost, klmcp};
use crate::questions::Question;
use crate::session::Session;
use crate::shard;
use crate::times::Times;
use crate::variant::Variants;

const COMMITS: usize = 10;
const MAILS: usize = 100;

/// Works on a copy of the archive in `dir`.
pub(super) fn run(dir: &Path, searches: &[Question], targets: &mut Targets) -> anyhow::Result<()> {
    let scratch = TempDir::new_in(dir.join(".."))?;
    let [copy, news] = ["data", "news"].map(|name| scratch.path().join(name));
    link(dir, &copy)?;
    let (corpus, variants) = (Corpus::open(dir)?, Variants::default());
    let list = corpus.lists()?.pop_first().unwrap_or_default();
    let mut fresh = corpus.mails(list).map(|mail| Ok(variants.make(u8::MAX, mail?)));

    let mut session = Session::start(&copy)?;
    let (mut ingests, mut delays): (Times, Times) = Default::default();
    for question in searches.iter().step_by(searches.len().div_ceil(COMMITS)) {
        session.ask(question, &mut Times::default())?;
        shard::append(&news, "news", fresh.by_ref().take(MAILS))?;
        ingests.push(Cost::of(klmcp(&copy)?.arg("ingest").arg(&news))?.seconds);
        let (mut first, mut again): (Times, Times) = Default::default();
        session.ask(question, &mut first)?;
        session.ask(question, &mut again)?;
        delays.push(first.median() - again.median());
    }
    println!(
        "\n# New mail\n{:<22}{ingests}\n{:<22}{delays}",
        "ingest of 100", "the next search, more"
    );
    targets.hold(
        "100 new mails, s",
        ingests.median(),
        Limit::Max(&[(Reference, 1.0), (Million, 1.0)]),
    );
    let limit = Limit::Max(&[(Reference, 10.0), (Million, 10.0), (Grown, 10.0)]);
    targets.hold("a request that meets a new generation, ms more", delays.median() * 1e3, limit);
    Ok(())
}
