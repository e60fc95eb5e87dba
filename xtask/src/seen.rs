//! How often `lore_seen_before` finds what a mirror is known to hold, and how fast.
//!
//! Which mail is asked about, and what counts as the same bug, is decided here by plain rules that
//! share no code with the tool. So a trace that the tool cannot read counts as a miss.

mod known;
mod rebuild;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Context;
use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;
use klmcp_query_router::{Archive, Snapshot};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::corpus::Choice;
use crate::lot::lot;
use crate::questions::Question;
use crate::session::Session;
use crate::times::Times;
use known::{Known, Trace};

const TOP: usize = 3;
const DIFFS_DRAWN: usize = 500;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    archive: Choice,
    /// The same seed alters the same traces in the same way
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print the Message-ID of each miss
    #[arg(long)]
    misses: bool,
}

struct Trial<'a> {
    options: &'a Options,
    snapshot: Arc<Snapshot>,
    session: Session,
    /// For each measure, its successes and its cases.
    counts: BTreeMap<&'static str, (usize, usize)>,
}

pub(crate) fn run(options: &Options) -> anyhow::Result<()> {
    let scratch = TempDir::new()?;
    let dir = options.archive.prepare(scratch.path())?;
    let snapshot = Archive::new(dir).snapshot()?;
    let known = Known::read(&snapshot)?;
    let mut trial =
        Trial { options, snapshot, session: Session::start(dir)?, counts: BTreeMap::new() };
    let (mut for_traces, mut for_diffs): (Times, Times) = Default::default();
    for trace in &known.traces {
        trial.ask_trace(trace, &known, &mut for_traces)?;
    }
    let mut revised: Vec<(DocId, BTreeSet<ThreadId>)> = known.revised();
    revised.sort_by_cached_key(|(doc, _)| {
        trial.snapshot.metadata().row(*doc).map(|row| lot(options.seed, row.key.to_string())).ok()
    });
    for (doc, others) in revised.iter().take(DIFFS_DRAWN) {
        trial.ask_diff(*doc, others, &mut for_diffs)?;
    }

    for (measure, (found, cases)) in &trial.counts {
        println!("{found:5} of {cases:5} {:5.1}% {measure}", 100.0 * *found as f64 / *cases as f64);
    }
    println!("{:5} threads have a trace only as a quote", known.only_quoted());
    println!("traces: {for_traces}\ndiffs:  {for_diffs}");
    Ok(())
}

impl Trial<'_> {
    fn ask_trace(&mut self, trace: &Trace, known: &Known, times: &mut Times) -> anyhow::Result<()> {
        let Trace { id, thread, is_report, text, .. } = trace;
        let text = rebuild::altered(text, lot(self.options.seed, id))?;
        let hits: Vec<(ThreadId, Value)> =
            self.ask(id, json!({ "text": text, "crash": 1 }), times)?;
        let own: Option<&Value> =
            hits.iter().take(TOP).find(|hit| hit.0 == *thread).map(|hit| &hit.1);
        if !is_report {
            self.count("patches with a trace: its thread is in the top 3", id, own.is_some());
            let mut alike: BTreeSet<ThreadId> = known.same_bug(trace, false);
            alike.extend(known.same_bug(trace, true).into_iter().chain([*thread]));
            let is_found = hits.iter().take(TOP).any(|hit| alike.contains(&hit.0));
            self.count(
                "patches with a trace: a thread of the same bug is in the top 3",
                id,
                is_found,
            );
            return Ok(());
        }
        self.count("reports: its thread is in the top 3", id, own.is_some());
        let is_first = hits.first().is_some_and(|hit| hit.0 == *thread);
        self.count("reports: its thread is first", id, is_first);
        for (measure, are_reports) in [
            ("same bug: a report in another thread is in the top 3 of the others", true),
            (
                "same bug: a patch with a trace in another thread is in the top 3 of the others",
                false,
            ),
        ] {
            let others: BTreeSet<ThreadId> = known.same_bug(trace, are_reports);
            if !others.is_empty() {
                self.count(measure, id, is_among(&hits, *thread, &others));
            }
        }
        if known.is_fixed(trace) {
            let is_named = own.is_some_and(|hit| hit["fixes"].is_array());
            self.count(
                "reports that a patch credits or links to: its hit names a fix",
                id,
                is_named,
            );
        }
        Ok(())
    }

    fn ask_diff(
        &mut self,
        doc: DocId,
        others: &BTreeSet<ThreadId>,
        times: &mut Times,
    ) -> anyhow::Result<()> {
        let klmcp_query_router::Message { mail, row, .. } = self.snapshot.message(doc)?;
        let diff: String = mail.files().map(|file| &mail.text[file.span.clone()]).collect();
        let hits: Vec<(ThreadId, Value)> =
            self.ask(&mail.message_id, json!({ "text": diff }), times)?;
        let measure = "diffs: another thread's patch of that title is in the top 3 of the others";
        self.count(measure, &mail.message_id, is_among(&hits, row.thread, others));
        Ok(())
    }

    /// The first page's hits, each with its thread. A failed call has no hits.
    fn ask(
        &mut self,
        id: &str,
        arguments: Value,
        times: &mut Times,
    ) -> anyhow::Result<Vec<(ThreadId, Value)>> {
        let question = Question { kind: String::new(), tool: "lore_seen_before", arguments };
        let page: Value = self.session.ask(&question, times).unwrap_or_default();
        self.count("calls: not refused", id, page.is_object());
        self.count("calls: not stopped by the cap on work", id, page["complete"] == true);
        let with_thread = |hit: &Value| {
            let key: &str = hit["cite_key"].as_str().unwrap_or_default();
            let doc = self.snapshot.named(key)?.docs.min().context("a hit is not there")?;
            Ok((self.snapshot.metadata().row(DocId(doc))?.thread, hit.clone()))
        };
        page["hits"].as_array().into_iter().flatten().map(with_thread).collect()
    }

    fn count(&mut self, measure: &'static str, id: &str, is_success: bool) {
        let (found, cases): &mut (usize, usize) = self.counts.entry(measure).or_default();
        (*found, *cases) = (*found + usize::from(is_success), *cases + 1);
        if self.options.misses && !is_success {
            println!("miss: {measure}: {}", klmcp_tools::printable(id));
        }
    }
}

/// Whether a thread in `wanted` is among the top hits, not counting the `own` thread.
fn is_among(hits: &[(ThreadId, Value)], own: ThreadId, wanted: &BTreeSet<ThreadId>) -> bool {
    hits.iter().filter(|hit| hit.0 != own).take(TOP).any(|hit| wanted.contains(&hit.0))
}
