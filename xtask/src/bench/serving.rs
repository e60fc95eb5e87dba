//! One client's calls, over stdio.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use klmcp_datadir::DocId;
use klmcp_query_router::{Archive, Budget, Snapshot};
use serde_json::{Value, json};

use super::targets::Limit::{Max, Min};
use super::targets::Scale::{Grown, Million, Reference};
use super::targets::Targets;
use crate::questions::{self, Question};
use crate::session::Session;
use crate::times::Times;

const BROAD: [&str; 5] = ["rt:all", "the", "df:ret", "NOT f:x", "b:\"of the\""];
/// A regex that yields no trigram and matches no diff, and so forces a full scan.
const SCAN: &str = r"/[0-9]{40}[a-z]{40}[A-Z]{40}/";

type Kinds = BTreeMap<String, Times>;

/// Times `searches` and the other tools. Returns the calls of those.
pub(super) fn run(
    dir: &Path,
    searches: &[Question],
    targets: &mut Targets,
) -> anyhow::Result<Vec<Question>> {
    let snapshot = Archive::new(dir).snapshot()?;
    println!("\n# First page over MCP, of {} messages", snapshot.metadata().live().len());
    let mut starts = Times::default();
    for question in searches.iter().step_by(searches.len().div_ceil(10)) {
        starts.measure(|| Session::start(dir)?.ask(question, &mut Times::default()))?;
    }
    println!("{:<22}{starts}", "start to first answer");
    let limit = Max(&[(Reference, 50.0), (Million, 150.0)]);
    targets.hold("start to first answer, ms", starts.median() * 1e3, limit);

    let mut session = Session::start(dir)?;
    search(&snapshot, &mut session, searches, targets)?;
    count(&mut session, targets)?;
    // A patch may have no earlier revision to compare with. Any other refusal ends the run.
    let mut readings = questions::readings(dir)?;
    readings.retain(|question| {
        let page = session.ask(question, &mut Times::default());
        question.tool != "lore_patch_diff" || !format!("{:?}", page.err()).contains("not_found")
    });
    let tools: Kinds = printed(session.time(&readings)?);
    for (kind, percentile, limit) in [
        ("lore_patch_status", 50, Max(&[(Reference, 3.0), (Million, 3.0)])),
        ("lore_patch_status", 99, Max(&[(Reference, 30.0), (Million, 30.0)])),
        ("lore_series_versions", 50, Max(&[(Reference, 3.0), (Million, 3.0)])),
        ("lore_series_versions", 99, Max(&[(Reference, 30.0), (Million, 30.0)])),
        ("lore_review", 50, Max(&[(Reference, 30.0), (Million, 30.0)])),
        ("lore_bug", 50, Max(&[(Reference, 10.0), (Million, 10.0)])),
        ("lore_queue", 100, Max(&[(Reference, 100.0), (Million, 100.0)])),
        ("lore_activity, any", 50, Max(&[(Million, 10.0)])),
        ("lore_activity, busy", 50, Max(&[(Million, 10.0)])),
        ("lore_seen_before", 50, Max(&[(Million, 30.0)])),
    ] {
        targets.hold(
            &format!("{kind}: p{percentile}, ms"),
            tools[kind].percentile(percentile) * 1e3,
            limit,
        );
    }
    println!("{:<22}{:6.0} MB", "server's peak memory", session.megabytes);
    Ok(readings)
}

fn search(
    snapshot: &Snapshot,
    session: &mut Session,
    searches: &[Question],
    targets: &mut Targets,
) -> anyhow::Result<()> {
    let kinds = printed(session.time(searches)?);
    targets.hold(
        "median of the slowest kind, ms",
        slowest(&kinds, 50),
        Max(&[(Reference, 4.0), (Million, 8.0)]),
    );
    targets.hold(
        "slowest search, ms",
        slowest(&kinds, 100),
        Max(&[(Reference, 30.0), (Million, 25.0)]),
    );
    let all: Times = kinds.into_values().collect();
    println!("{:<22}{all}", "all of these");
    targets.hold("median search, ms", all.median() * 1e3, Max(&[(Million, 1.5)]));
    let windowed: Vec<Question> = searches.iter().map(Question::in_default_window).collect();
    let windowed: Times = session.time(&windowed)?.into_values().collect();
    println!("{:<22}{windowed}", "without rt:all");
    targets.hold("default window: median, ms", windowed.median() * 1e3, Max(&[(Grown, 4.0)]));
    targets.hold("default window: p99, ms", windowed.percentile(99) * 1e3, Max(&[(Grown, 50.0)]));

    let lists = snapshot.coverage(&Budget::unlimited())?.lists.into_iter();
    let list = format!("l:{}", lists.max_by_key(|list| list.messages).context("no mail")?.name);
    let broad = BROAD.into_iter().chain([&*list]).map(|query| Question::search(query, query));
    let broad: Kinds = printed(session.time(&broad.collect::<Vec<_>>())?);
    targets.hold(
        "slowest broad query, ms",
        slowest(&broad, 50),
        Max(&[(Reference, 20.0), (Million, 60.0)]),
    );
    if targets.scale == Reference {
        targets.hold("regex scan, MB/s", scan(snapshot, session)?, Min(&[(Reference, 400.0)]));
    }
    let limit = Max(&[(Reference, 60.0), (Million, 200.0)]);
    targets.hold("server's peak memory in searches, MB", session.megabytes, limit);
    Ok(())
}

fn count(session: &mut Session, targets: &mut Targets) -> anyhow::Result<()> {
    let count = |query: &str| Question {
        tool: "lore_count",
        ..Question::search(&format!("count {query}"), query)
    };
    let mut by_sender = count("");
    (by_sender.kind, by_sender.arguments) =
        ("count by sender".into(), json!({ "query": "rt:all", "by": "sender" }));
    let mut questions =
        ["state:unanswered", "is:patch"].map(|query| vec![count(query); 20]).concat();
    questions.push(by_sender);
    let counts = printed(session.time(&questions)?);
    let ratio = counts["count state:unanswered"].median() / counts["count is:patch"].median();
    targets.hold(
        "count of a state, times that of is:patch",
        ratio,
        Max(&[(Reference, 3.0), (Million, 3.0)]),
    );
    targets.hold(
        "count by sender, ms",
        counts["count by sender"].median() * 1e3,
        Max(&[(Million, 100.0)]),
    );
    Ok(())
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
