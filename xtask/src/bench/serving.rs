//! One client's calls, over stdio.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use klmcp_datadir::DocId;
use klmcp_query_router::{Archive, Budget, Snapshot};
use serde_json::Value;

use super::targets::{Limit, Targets};
use crate::questions::{self, Question};
use crate::session::Session;
use crate::times::Times;

const BROAD: [&str; 5] = ["rt:all", "the", "df:ret", "NOT f:x", "b:\"of the\""];
/// No trigram can be drawn from it, and no diff has it.
const SCAN: &str = r"/[0-9]{40}[a-z]{40}[A-Z]{40}/";

type Kinds = BTreeMap<String, Times>;

/// Returns the times of each kind of `questions`.
pub(super) fn run(
    dir: &Path,
    questions: &[Question],
    targets: &mut Targets,
) -> anyhow::Result<Kinds> {
    let snapshot: Arc<Snapshot> = Archive::new(dir).snapshot()?;
    println!("\n# First page over MCP, of {} messages", snapshot.metadata().live().len());
    let mut starts = Times::default();
    for question in questions.iter().step_by(questions.len().div_ceil(10)) {
        starts.measure(|| Session::start(dir)?.ask(question, &mut Times::default()))?;
    }
    println!("{:<22}{starts}", "start to first answer");
    targets.hold("start to first answer, ms", starts.median() * 1e3, Limit::Most([50.0, 150.0]));

    let mut session = Session::start(dir)?;
    let kinds: Kinds = printed(session.time(questions)?);
    let (tail, name): (usize, &str) =
        if targets.is_tenfold() { (99, "p99") } else { (100, "worst") };
    targets.hold("median of the slowest kind, ms", slowest(&kinds, 50), Limit::Most([4.0, 8.0]));
    targets.hold(
        &format!("{name} of any kind, ms"),
        slowest(&kinds, tail),
        Limit::Most([30.0, 100.0]),
    );
    println!("{:<22}{}", "all of these", kinds.values().cloned().collect::<Times>());
    let windowed: Vec<Question> = questions.iter().map(Question::in_default_window).collect();
    println!(
        "{:<22}{}",
        "without rt:all",
        session.time(&windowed)?.into_values().collect::<Times>()
    );

    let lists = snapshot.coverage(&Budget::unlimited())?.lists.into_iter();
    let list = format!("l:{}", lists.max_by_key(|list| list.messages).context("no mail")?.name);
    let broad = BROAD.into_iter().chain([&*list]).map(|query| Question::search(query, query));
    let broad: Kinds = printed(session.time(&broad.collect::<Vec<_>>())?);
    targets.hold("slowest broad query, ms", slowest(&broad, 50), Limit::Most([20.0, 60.0]));
    targets.hold("regex scan, MB/s", scan(&snapshot, &mut session)?, Limit::Least([400.0; 2]));
    targets.hold(
        "server's peak memory in searches, MB",
        session.megabytes,
        Limit::Most([60.0, 200.0]),
    );

    // Grown mail repeats each series' titles and diffs ten times, which real mail does not.
    if targets.is_tenfold() {
        return Ok(kinds);
    }
    // A patch may have no earlier revision to compare with. Any other refusal ends the run.
    let mut readings: Vec<Question> = questions::readings(dir)?;
    readings.retain(|question| {
        let refusal = session.ask(question, &mut Times::default()).err();
        question.tool != "lore_patch_diff" || !format!("{refusal:?}").contains("not_found")
    });
    printed(session.time(&readings)?);
    println!("{:<22}{:6.0} MB", "server's peak memory", session.megabytes);
    Ok(kinds)
}

/// Megabytes of diff a second.
fn scan(snapshot: &Snapshot, session: &mut Session) -> anyhow::Result<f64> {
    let mut bytes: usize = 0;
    for doc in snapshot.metadata().live().iter().map(DocId) {
        bytes +=
            snapshot.message(doc)?.mail.diff_lines().map(|(_, line)| line.len()).sum::<usize>();
    }
    let mut whole = Times::default();
    for _ in 0..3 {
        let mut question = Question::search("", SCAN);
        whole.measure(|| -> anyhow::Result<()> {
            loop {
                let page: Value = session.ask(&question, &mut Times::default())?;
                ensure!(page["hits"][0].is_null(), "{SCAN} matches, so the scan stops early");
                let Some(cursor) = page.get("next_cursor") else { return Ok(()) };
                question.arguments["cursor"] = cursor.clone();
            }
        })?;
    }
    println!("{:<22}{whole}, over {} MB of diffs", "regex scan", bytes / 1_000_000);
    Ok(bytes as f64 / 1e6 / whole.median())
}

fn printed(kinds: Kinds) -> Kinds {
    kinds.iter().for_each(|(kind, times)| println!("{kind:<22}{times}"));
    kinds
}

/// In milliseconds.
fn slowest(kinds: &Kinds, percentile: usize) -> f64 {
    kinds.values().map(|times| times.percentile(percentile) * 1e3).fold(f64::NAN, f64::max)
}
