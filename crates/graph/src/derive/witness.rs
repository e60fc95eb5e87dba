//! Infers from later patches that a patch is in a tree.
//!
//! A diff shows the tree that it was made against. If that has the lines that an earlier patch added,
//! or the very file that it produced, then the earlier patch was in its author's tree.

use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;

use super::context::{Context, Node, Order};
use crate::facts::Key;
use crate::record::{Basis, Witness};
use crate::{DAY, Result};

/// For this long, authors build on patches of their own that still wait.
const OWN_TREE: u32 = 60 * DAY;
/// Of two people who send the same line within this time, the first is likely to have got it in.
const RIVALRY: u32 = 60 * DAY;
/// One in this many of a patch's sampled lines must be seen again.
const SHARE_OF_LINES: usize = 4;

/// The first later patch by which it is known that `patch` is in a tree.
pub(super) fn find(context: &Context<'_>, patch: &Node) -> Result<Option<Witness>> {
    // If the lines of a proposal reach a tree, then mostly with a later revision.
    let Some(diff) = patch.diff.as_ref().filter(|_| !patch.is_rfc) else { return Ok(None) };
    context.tiers.graph.prefetch(diff.adds().map(Key::Needs));
    let first_uses = |lines: &[u64]| -> Result<Vec<(Order, DocId)>> {
        let uses = lines.iter().filter_map(|&line| first_use(context, patch, line).transpose());
        let mut uses = uses.collect::<Result<Vec<_>>>()?;
        uses.sort_unstable();
        Ok(uses)
    };
    let (blobs, lines) = (first_uses(&diff.new_blobs)?, first_uses(&diff.new_lines)?);
    let needed: usize = diff.new_lines.len().div_ceil(SHARE_OF_LINES);
    let by_blob = blobs.first().map(|first| (first, Basis::Blob));
    let by_lines = lines.get(needed.max(2) - 1).map(|last| (last, Basis::Lines));
    let by_one_line = lines.first().filter(|_| needed == 1).map(|only| (only, Basis::OneLine));
    let first = by_blob.into_iter().chain(by_lines).min_by_key(|&(first, _)| first);
    Ok(first.or(by_one_line).map(|(&((date, _), patch), basis)| Witness { patch, date, basis }))
}

/// The first patch that needs `line`, and can have it only from `patch`.
fn first_use(context: &Context<'_>, patch: &Node, line: u64) -> Result<Option<(Order, DocId)>> {
    let users = context.holders(Key::Needs(line))?;
    if users.last().is_none_or(|&(order, _)| order < patch.order()) {
        return Ok(None);
    }
    let Some(adders) = context.few(Key::Adds(line))? else { return Ok(None) };
    let (mut first_sent, mut next_sent) = (patch.order(), None);
    let mut threads: Vec<ThreadId> = Vec::new();
    for doc in adders {
        let (order @ (date, _), thread) =
            (context.tiers.metadata.date_and_key(doc)?, context.tiers.metadata.thread_of(doc)?);
        threads.push(thread);
        if order < patch.order() {
            if context.tiers.graph.head(doc)?.author.is(patch.author) {
                first_sent = first_sent.min(order);
            } else if patch.row.date - date < RIVALRY && thread != patch.row.thread {
                return Ok(None);
            }
        } else if order > patch.order() && thread != patch.row.thread {
            next_sent = Some(order.min(next_sent.unwrap_or(order)));
        }
    }
    for &(order, doc) in
        users.iter().take_while(|(order, _)| next_sent.is_none_or(|it| *order < it))
    {
        // A series that adds the line itself needs no tree to have it.
        if threads.contains(&context.tiers.metadata.thread_of(doc)?) {
            continue;
        }
        if order < first_sent {
            // The file had such a line before.
            return Ok(None);
        }
        if order > patch.order() && is_independent(context, patch, &*context.node(doc)?)? {
            return Ok(Some((order, doc)));
        }
    }
    Ok(None)
}

/// Whether `later` is likely to be made against a maintainer's tree, and not on top of `patch` as
/// it was posted.
fn is_independent(context: &Context<'_>, patch: &Node, later: &Node) -> Result<bool> {
    // A proposal often builds on work that has been waiting for years.
    if later.has_prerequisites || later.is_rfc {
        return Ok(false);
    }
    // It starts from the file as it was without the patch, and so has only a like line.
    if patch.diff.as_ref().zip(later.diff.as_ref()).is_some_and(|(old, new)| old.has_same_base(new))
    {
        return Ok(false);
    }
    let is_own = later.sender.is(patch.sender) || later.author.is(patch.author);
    if is_own && later.row.date - patch.row.date < OWN_TREE {
        return Ok(false);
    }
    let covers = later.parent.map(|id| context.few(Key::Id(id))).transpose()?.flatten();
    for cover in covers.unwrap_or_default() {
        if context.node(cover)?.has_prerequisites {
            return Ok(false);
        }
    }
    Ok(true)
}
