//! Measures klmcp beside the floor and its peers, on the same mail and questions.

mod chart;
mod load;
mod peers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::ensure;
use klmcp_datadir::{DocId, Tier};
use klmcp_query_router::{Archive, Snapshot};
use tempfile::TempDir;

use crate::program::{Cost, klmcp, megabytes_on_disk};
use crate::questions::{self, Question};
use crate::session::Session;
use crate::times::Times;

const BROAD: [&str; 5] = ["rt:all", "the", "df:ret", "NOT f:x", "b:\"of the\""];
/// No trigram can be drawn from it, and no diff has it.
const SCAN: &str = r"/[0-9]{40}[a-z]{40}[A-Z]{40}/";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A public-inbox v2 mirror
    mirror: PathBuf,
    /// The list that public-inbox and notmuch index; without it, no peer is measured
    #[arg(long, value_name = "LIST")]
    peers: Option<String>,
    /// Draw the peers' times and ours in this SVG file
    #[arg(long, value_name = "FILE", requires = "peers")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    questions: questions::Options,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let scratch: TempDir = TempDir::new()?;
    let dir: &Path = &scratch.path().join("data");
    writing(&options.mirror, dir)?;
    let questions: Vec<Question> = options.questions.gather(dir)?;
    let ours: BTreeMap<String, Times> = serving(dir, &questions)?;
    load::run(dir, &questions)?;
    if let Some(list) = &options.peers {
        let mut all: Vec<chart::Comparison> =
            peers::ripgrep(dir, &questions, &ours, scratch.path())?;
        all.extend(peers::indexers(&options.mirror, list, scratch.path())?);
        if let Some(path) = &options.chart {
            std::fs::write(path, chart::svg(&all)?)?;
        }
    }
    println!("\n# Upkeep");
    for job in ["reindex", "compact"] {
        print_cost(job, &Cost::of(klmcp(dir)?.arg(job))?);
    }
    Ok(())
}

fn writing(mirror: &Path, dir: &Path) -> anyhow::Result<()> {
    let mut shards: Vec<(f64, PathBuf)> = Vec::new();
    for list in mirror.read_dir()? {
        for shard in list?.path().join("git").read_dir().into_iter().flatten() {
            let shard: PathBuf = shard?.path();
            shards.push((megabytes_on_disk(&shard)?, shard));
        }
    }
    shards.sort_by(|one, other| other.0.total_cmp(&one.0));
    ensure!(!shards.is_empty(), "{} holds no LIST/git/N.git", mirror.display());
    let read = |(_, shard): &(f64, PathBuf)| -> anyhow::Result<f64> {
        let all: [&str; 4] = ["cat-file", "--batch-all-objects", "--unordered", "--batch"];
        Ok(Cost::of(Command::new("git").env("GIT_DIR", shard).args(all))?.seconds)
    };
    let floors: Vec<f64> = shards.iter().map(read).collect::<anyhow::Result<_>>()?;
    let floor: f64 = floors.iter().sum();
    println!("# Ingest\n{:<22}{floor:6.1} s", "git cat-file");
    let cost: Cost = Cost::of(klmcp(dir)?.arg("ingest").arg(mirror))?;
    print_cost("ingest", &cost);
    println!("{:<22}{:6.2}", "times the floor", cost.seconds / floor);
    let alone: TempDir = TempDir::new()?;
    let cost: Cost = Cost::of(klmcp(alone.path())?.arg("ingest").arg(&shards[0].1))?;
    println!("{:<22}{:6.2}", "largest shard alone", cost.seconds / floors[0]);
    for name in Tier::ALL.iter().map(|tier| tier.name()).chain(["."]) {
        let label: &str = if name == "." { "data directory" } else { name };
        println!("{label:<22}{:6.0} MB", megabytes_on_disk(&dir.join(name))?);
    }
    Ok(())
}

fn serving(dir: &Path, questions: &[Question]) -> anyhow::Result<BTreeMap<String, Times>> {
    let snapshot: Arc<Snapshot> = Archive::new(dir).snapshot()?;
    println!("\n# First page over MCP, of {} messages", snapshot.metadata().live().len());
    let mut starts: Times = Times::default();
    for question in questions.iter().step_by(questions.len().div_ceil(10)) {
        starts.measure(|| Session::start(dir)?.ask(question, &mut Times::default()))?;
    }
    println!("{:<22}{starts}", "start to first answer");

    let mut session: Session = Session::start(dir)?;
    let kinds: BTreeMap<String, Times> = session.time(questions)?;
    print_times(&kinds);
    println!("{:<22}{}", "all of these", Times::from_iter(kinds.values().cloned()));
    let windowed: Vec<Question> = questions.iter().map(Question::in_default_window).collect();
    println!(
        "{:<22}{}",
        "without rt:all",
        Times::from_iter(session.time(&windowed)?.into_values())
    );
    let list: String = format!("l:{}", snapshot.metadata().lists()?.first().map_or("", |l| l));
    let broad = BROAD.into_iter().chain([&*list]).map(|query| Question::search(query, query));
    print_times(&session.time(&Vec::from_iter(broad))?);
    println!("{:<22}{:6.0} MB", "server's memory", session.server.megabytes().unwrap_or(f64::NAN));

    // Some patches have no earlier revision to compare with, and refusals are not to be timed.
    let mut readings: Vec<Question> = questions::readings(dir)?;
    let drawn: usize = readings.len();
    readings.retain(|question| session.ask(question, &mut Times::default()).is_ok());
    print_times(&session.time(&readings)?);
    println!("{} of {drawn} calls were refused, and not timed", drawn - readings.len());
    scanning(&snapshot, &mut session)?;
    Ok(kinds)
}

fn scanning(snapshot: &Snapshot, session: &mut Session) -> anyhow::Result<()> {
    let mut bytes: usize = 0;
    for doc in snapshot.metadata().live().iter().map(DocId) {
        bytes +=
            snapshot.message(doc)?.mail.diff_lines().map(|(_, line)| line.len()).sum::<usize>();
    }
    let (mut question, mut pages): (Question, Times) =
        (Question::search("", SCAN), Times::default());
    let mut whole: Times = Times::default();
    whole.measure(|| -> anyhow::Result<()> {
        loop {
            let page: serde_json::Value = session.ask(&question, &mut pages)?;
            ensure!(page["hits"][0].is_null(), "{SCAN} matches, so the scan stops early");
            let Some(cursor) = page.get("next_cursor") else { return Ok(()) };
            question.arguments["cursor"] = cursor.clone();
        }
    })?;
    let megabytes: f64 = bytes as f64 / 1e6;
    println!("{:<22}{:6.0} MB/s over {megabytes:.0} MB", "regex scan", megabytes / whole.median());
    Ok(())
}

fn print_times(kinds: &BTreeMap<String, Times>) {
    kinds.iter().for_each(|(kind, times)| println!("{kind:<22}{times}"));
}

fn print_cost(name: &str, Cost { seconds, megabytes }: &Cost) {
    println!("{name:<22}{seconds:6.1} s, {megabytes:.0} MB of memory");
}
