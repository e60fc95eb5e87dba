//! One client's calls, over stdio.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use klmcp_datadir::DocId;
use klmcp_query_router::{Archive, Budget, Snapshot};
use serde_json::Value;

use super::targets::{Limit, Targets};
use crate::questions::{self, Question};
use crate::session::Session;
use crate::times::Times;

const BROAD: [&str; 5] = ["rt:all", "the", "df:ret", "NOT f:x", "b:\"of the\""];
/// A regex that yields no trigram and matches no diff, and so forces a full scan.
const SCAN: &str = r"/[0-9]{40}[a-z]{40}[A-Z]{40}/";

type Kinds = BTreeMap<String, Times>;

/// Returns the times of each kind of `questions`.
pub(super) fn run(
    dir: &Path,
    questions: &[Question],
    targets: &mut Targets,
) -> anyhow::Result<Kinds> {
    let snapshot = Archive::new(dir).snapshot()?;
    println!("\n# First page over MCP, of {} messages", snapshot.metadata().live().len());
    let mut starts = Times::default();
    for question in questions.iter().step_by(questions.len().div_ceil(10)) {
        starts.measure(|| Session::start(dir)?.ask(question, &mut Times::default()))?;
    }
    println!("{:<22}{starts}", "start to first answer");
    targets.hold("start to first answer, ms", starts.median() * 1e3, Limit::Max([50.0, 150.0]));

    let mut session = Session::start(dir)?;
    let kinds = printed(session.time(questions)?);
    let (tail, name): (usize, &str) =
        if targets.is_tenfold() { (99, "p99") } else { (100, "worst") };
    targets.hold("median of the slowest kind, ms", slowest(&kinds, 50), Limit::Max([4.0, 8.0]));
    targets.hold(
        &format!("{name} of any kind, ms"),
        slowest(&kinds, tail),
        Limit::Max([30.0, 100.0]),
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
    targets.hold("slowest broad query, ms", slowest(&broad, 50), Limit::Max([20.0, 60.0]));
    targets.hold("regex scan, MB/s", scan(&snapshot, &mut session)?, Limit::Min([400.0; 2]));
    targets.hold(
        "server's peak memory in searches, MB",
        session.megabytes,
        Limit::Max([60.0, 200.0]),
    );

    // Skip the other tools: a grown corpus has each series' titles and diffs ten times,
    // unlike real mail.
    if targets.is_tenfold() {
        return Ok(kinds);
    }
    // A patch may have no earlier revision to compare with. Any other refusal ends the run.
    let mut readings = questions::readings(dir)?;
    readings.retain(|question| {
        let refusal = session.ask(question, &mut Times::default()).err();
        question.tool != "lore_patch_diff" || !format!("{refusal:?}").contains("not_found")
    });
    let tools: Kinds = printed(session.time(&readings)?);
    for tool in ["lore_patch_status", "lore_series_versions"] {
        targets.hold(
            &format!("{tool}: median, ms"),
            tools[tool].median() * 1e3,
            Limit::Max([3.0; 2]),
        );
        let tail = tools[tool].percentile(99) * 1e3;
        targets.hold(&format!("{tool}: p99, ms"), tail, Limit::Max([30.0; 2]));
    }
    targets.hold(
        "lore_review: median, ms",
        tools["lore_review"].median() * 1e3,
        Limit::Max([30.0; 2]),
    );
    targets.hold("lore_bug: median, ms", tools["lore_bug"].median() * 1e3, Limit::Max([10.0; 2]));
    targets.hold(
        "a quarter of a list's queue: slowest, ms",
        tools["lore_queue"].percentile(100) * 1e3,
        Limit::Max([100.0; 2]),
    );
    let count = |query: &str| {
        let question = Question::search(&format!("count {query}"), query);
        vec![Question { tool: "lore_count", ..question }; 20]
    };
    let counts = printed(session.time(&["state:unanswered", "is:patch"].map(count).concat())?);
    let ratio = counts["count state:unanswered"].median() / counts["count is:patch"].median();
    targets.hold("count of a state, times that of is:patch", ratio, Limit::Max([3.0; 2]));
    println!("{:<22}{:6.0} MB", "server's peak memory", session.megabytes);
    Ok(kinds)
}

/// The speed of a full regex scan, in megabytes of diff per second.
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

/// The highest time of any kind at `percentile`, in milliseconds.
fn slowest(kinds: &Kinds, percentile: usize) -> f64 {
    kinds.values().map(|times| times.percentile(percentile) * 1e3).fold(f64::NAN, f64::max)
}
