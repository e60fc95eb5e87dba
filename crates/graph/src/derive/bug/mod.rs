//! Derives the bugs, after the patches, since a bug's state depends on those of its fixes.
//!
//! The unit of work is a thread. What its reports take from outside is found by key, and [`dirty`]
//! knows which threads each change can affect in that way.

mod culprits;
mod dirty;
mod fixes;
mod judge;
mod report;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;
use rayon::prelude::*;

use super::context::{Context, SharedCache};
use super::{BATCH_THREADS, Deriver};
use crate::Result;
use crate::record::{Record, Reported};
use crate::storage::Packed;
pub(super) use dirty::DirtyBugs;

/// The records that change in what they say of bugs. The graph must have all other changes.
pub(super) fn derive(tiers: Deriver<'_>, bugs: DirtyBugs) -> Result<Vec<Packed>> {
    let shared = SharedCache::default();
    let threads: Vec<u32> = bugs.threads(&Context::new(tiers, &shared))?.iter().collect();
    let mut packed: Vec<Packed> = Vec::new();
    for batch in threads.chunks(BATCH_THREADS) {
        let context = Context::new(tiers, &shared);
        let derived = batch.par_iter().map(|&thread| of_thread(&context, ThreadId(thread)));
        packed.extend(derived.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    }
    Ok(packed)
}

fn of_thread(context: &Context<'_>, thread: ThreadId) -> Result<Vec<Packed>> {
    let thread = context.thread(thread)?;
    let mut derived: HashMap<DocId, Reported> = HashMap::default();
    for mut report in report::all_in(context, &thread)? {
        let first = report.first_of_ticket(context)?.unwrap_or(report.lead.doc);
        for mail in &report.mails {
            derived.insert(mail.doc, Reported { report: Some(first), bug: None });
        }
        if first == report.lead.doc {
            report.add_ticket_mail(context)?;
            let bug = Some(Box::new(judge::bug(context, &report)?));
            derived.insert(first, Reported { report: Some(first), bug });
        }
    }
    let (graph, mut packed) = (context.tiers.graph, Vec::new());
    for node in &thread.nodes {
        let reported = derived.remove(&node.doc).unwrap_or_default();
        if reported != graph.reported(node.doc)? {
            packed.push(Packed::new(node.doc, &Record { reported, ..graph.record(node.doc)? }));
        }
    }
    Ok(packed)
}
