//! The patches whose verdicts rest on other patches or on like titles, and that a change can affect.

use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::{all_holders, counted, gather};
use crate::Result;
use crate::derive::bug::DirtyBugs;
use crate::derive::context::{Context, MAX_HOLDERS, Node, SharedCache};
use crate::derive::{Changes, Deriver, rewrite, rival, shortlog, witness};
use crate::facts::Key;
use crate::record::Basis;

/// The earlier patches that any of `nodes` is, or was, a rewrite of.
pub(super) fn by_rewrites(
    context: &Context<'_>,
    nodes: &[Node],
    changes: &Changes,
) -> Result<RoaringBitmap> {
    gather(nodes, |node| {
        let is_new = changes.added.contains(node.doc.0);
        let mut docs = context.few_of_any(rewrite::keys_of_earlier(node))?;
        docs.retain(|doc| !changes.added.contains(doc.0));
        let mut earlier = Vec::new();
        for doc in docs {
            // New mail changes nothing for a patch that was applied, or that has a later revision.
            let may_change = !is_new
                || (context.tiers.metadata.date_and_key(doc)?.0 <= node.row.date
                    && context.tiers.graph.upkeep(doc)?.is_guessed_at);
            earlier.extend(
                (may_change && rewrite::is_rewrite(&context.read(doc)?, node, true)).then_some(doc),
            );
        }
        Ok(earlier)
    })
}

/// The patches outside `threads` that a shortlog has come to have under a like title, or ceased to.
pub(super) fn by_shortlogs(
    context: &Context<'_>,
    nodes: &[Node],
    threads: &RoaringBitmap,
) -> Result<RoaringBitmap> {
    let authors = nodes.iter().flat_map(|node| node.author_keys()).filter_map(|key| match key {
        Key::Authored(author, period) | Key::Lists(author, period) => Some((author, period)),
        _ => None,
    });
    let keys = authors.flat_map(|(author, period)| {
        shortlog::periods_around(period).map(move |period| Key::Authored(author, period))
    });
    let docs: Vec<DocId> = all_holders(context, keys)?.iter().map(DocId).collect();
    gather(&docs, |&doc| {
        if threads.contains(context.tiers.metadata.thread_of(doc)?.0) {
            return Ok(Vec::new());
        }
        let upkeep = context.tiers.graph.upkeep(doc)?;
        let is_same = !upkeep.is_guessed_at
            || upkeep.shortlog == shortlog::find(context, &context.read(doc)?)?;
        Ok(if is_same { Vec::new() } else { vec![doc] })
    })
}

/// The patches outside `threads` whose witness is another one now.
pub(super) fn by_witnesses(
    context: &Context<'_>,
    nodes: &[Node],
    changes: &Changes,
    threads: &RoaringBitmap,
) -> Result<RoaringBitmap> {
    let tiers = context.tiers;
    // Whether a patch builds on others may stand in its cover.
    let mut below_covers: Vec<Node> = Vec::new();
    let covers = nodes.iter().filter(|node| node.has_prerequisites).map(|node| node.row.thread.0);
    for thread in covers.collect::<RoaringBitmap>() {
        for id in tiers.metadata.thread(ThreadId(thread))? - &changes.added {
            below_covers.push(context.read(DocId(id))?);
        }
    }
    // For each use of a line: whether it adds the line, and from when on that may be judged anew.
    let mut uses: Vec<(u64, u64, bool, u32)> = Vec::new();
    for node in nodes.iter().chain(&below_covers) {
        let Some(diff) = &node.diff else { continue };
        // A new patch that only needs a line cannot undo what an earlier one has shown, though it
        // can add to a single line.
        let since = if changes.added.contains(node.doc.0) { node.row.date } else { 0 };
        let added = diff.adds().map(|line| (line, true, 0));
        let all = added.chain(diff.needs().map(|line| (line, false, since)));
        uses.extend(all.map(|(line, adds, since)| (Key::Adds(line).hash(), line, adds, since)));
    }
    // Look the keys up in the order in which they are stored.
    uses.par_sort_unstable_by_key(|&(hash, line, ..)| (hash, line));
    let reached = uses.par_chunk_by(|one, other| one.1 == other.1).map(|uses| {
        let adds = uses.iter().filter(|&&(_, _, adds, _)| adds).count();
        let since = uses.iter().map(|&(.., since)| since).min().unwrap_or(0);
        let docs = context.up_to(MAX_HOLDERS + adds, Key::Adds(uses[0].1))?.unwrap_or_default();
        let old = docs.into_iter().filter(|doc| !changes.added.contains(doc.0));
        Ok(old.map(|doc| (doc, since)).collect::<Vec<_>>())
    });
    let reached = reached.filter(|found| !found.as_ref().is_ok_and(Vec::is_empty));
    let mut reached: Vec<(DocId, u32)> = reached.collect::<Result<Vec<_>>>()?.concat();
    reached.sort_unstable();
    reached.dedup_by_key(|&mut (doc, _)| doc);
    gather(&reached, |&(doc, since)| {
        if threads.contains(tiers.metadata.thread_of(doc)?.0) {
            return Ok(Vec::new());
        }
        let stored = tiers.graph.upkeep(doc)?.witness;
        let is_same = stored.is_some_and(|it| it.date < since && it.basis != Basis::OneLine)
            || stored == witness::find(context, &context.read(doc)?)?;
        Ok(if is_same { Vec::new() } else { vec![doc] })
    })
}

/// The threads with a patch whose rival is another one now. `spots` has the keys of the possible
/// rivals that have changed. A bug also depends on the commit of its fix's rival, so `bugs` is told of
/// every patch that had one.
pub(in crate::derive) fn by_rivals(
    tiers: Deriver<'_>,
    spots: Vec<Key>,
    bugs: &mut DirtyBugs,
) -> Result<RoaringBitmap> {
    let shared = SharedCache::default();
    let context = Context::new(tiers, &shared);
    let neighbours =
        gather(&counted(spots.into_iter()), |&(key, _)| Ok(context.few(key)?.unwrap_or_default()))?;
    let guessed_at = gather(&neighbours.iter().map(DocId).collect::<Vec<_>>(), |&doc| {
        Ok(if tiers.graph.upkeep(doc)?.is_guessed_at { vec![doc] } else { Vec::new() })
    })?;
    let guessed_at: Vec<DocId> = guessed_at.iter().map(DocId).collect();
    for &doc in &guessed_at {
        if tiers.graph.upkeep(doc)?.rival.is_some() {
            bugs.follow(&context.read(doc)?);
        }
    }
    let outdated = gather(&guessed_at, |&doc| {
        let is_same = tiers.graph.upkeep(doc)?.rival == rival::find(&context, &context.read(doc)?)?;
        Ok(if is_same { Vec::new() } else { vec![doc] })
    })?;
    tiers.threads_of(&outdated)
}
