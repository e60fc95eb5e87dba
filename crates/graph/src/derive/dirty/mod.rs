//! Which threads a set of changes can affect, apart from the rest of their families.
//!
//! Each function here answers for one thing that a family takes from outside. If a rule comes to
//! read anything else, it needs a function here too. The test that compares every order of ingest
//! with a fresh derivation shows when one is missing.

mod commits;
mod guesses;

use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use self::commits::{by_commits, by_other_sources, by_shipments};
pub(super) use self::guesses::by_rivals;
use self::guesses::{by_rewrites, by_shortlogs, by_witnesses};
use super::context::{Context, MAX_HOLDERS, Node, SharedCache};
use super::family::former_relatives;
use super::{Changes, Deriver};
use crate::Result;
use crate::facts::Key;

/// So many commits are followed to their patches at a time, which bounds the memory of the caches.
pub(super) const BATCH_COMMITS: usize = 4096;

/// The threads to derive anew.
pub(super) fn threads(tiers: Deriver<'_>, changes: &Changes) -> Result<RoaringBitmap> {
    let shared = SharedCache::default();
    let context = Context::new(tiers, &shared);
    let changed = &changes.added | &changes.amended | &changes.removed;
    let mut threads = tiers.threads_of(&changed)?;
    let relatives = former_relatives(tiers, changes.removed.iter().map(DocId))?;

    // While the archive has no other mail, there is nothing else to reach.
    if !tiers.metadata.live().is_subset(&changed) {
        let nodes = changed.iter().collect::<Vec<_>>().into_par_iter();
        let nodes: Vec<Node> = nodes.map(|id| context.read(DocId(id))).collect::<Result<_>>()?;
        let crossing = by_crossing_a_limit(&context, &nodes)?;
        let mut docs = by_shared_keys(&context, &nodes)? | by_notices(&context, &threads, &nodes)?;
        docs |= by_rewrites(&context, &nodes, changes)? | by_shipments(&context, &nodes)?;
        if !tiers.trees.is_empty() {
            docs |= by_other_sources(&context, &(&changed | &crossing))?;
        }
        threads |= tiers.threads_of(&(docs | crossing))?;
        threads |= tiers.threads_of(&by_witnesses(&context, &nodes, changes, &threads)?)?;
        threads |= tiers.threads_of(&by_shortlogs(&context, &nodes, &threads)?)?;
    }
    threads.extend(relatives.into_iter().map(|thread| thread.0));
    for numbers in changes.commits.iter().collect::<Vec<_>>().chunks(BATCH_COMMITS) {
        threads |= tiers.threads_of(&by_commits(&Context::new(tiers, &shared), numbers)?)?;
    }
    Ok(threads)
}

/// Runs `reach` on each item, on every core, and gathers the messages that it returns.
fn gather<T: Sync>(
    items: &[T],
    reach: impl Fn(&T) -> Result<Vec<DocId>> + Sync,
) -> Result<RoaringBitmap> {
    let found: Vec<Vec<DocId>> = items.par_iter().map(&reach).collect::<Result<_>>()?;
    Ok(found.into_iter().flatten().map(|doc| doc.0).collect())
}

/// Each of `keys` once, with how often it came. They are in the order in which they are stored,
/// so that their look-ups read each page once.
fn counted(keys: impl Iterator<Item = Key>) -> Vec<(Key, usize)> {
    let mut keys: Vec<(u64, Key)> = keys.map(|key| (key.hash(), key)).collect();
    keys.par_sort_unstable();
    keys.chunk_by(|one, other| one == other).map(|same| (same[0].1, same.len())).collect()
}

pub(super) fn all_holders(
    context: &Context<'_>,
    keys: impl Iterator<Item = Key>,
) -> Result<RoaringBitmap> {
    gather(&counted(keys), |&(key, _)| Ok(context.up_to(usize::MAX, key)?.unwrap_or_default()))
}

/// Which mails with one title or id are neighbours, and which of them a mention means, depends on
/// all of them. Whether words count depends on whether their sender has a tree.
fn by_shared_keys(context: &Context<'_>, nodes: &[Node]) -> Result<RoaringBitmap> {
    let keys =
        nodes.iter().flat_map(|node| node.work_keys().chain(node.named_titles().map(Key::Title)));
    let senders =
        nodes.iter().filter(|node| node.shows_tree()).map(|it| Key::HasTree(it.sender.address));
    let newcomers = gather(&counted(senders), |&(key, changed)| {
        let Key::HasTree(sender) = key else { return Ok(Vec::new()) };
        let may_have_changed = context.up_to(changed, key)?.is_some();
        Ok(if may_have_changed { context.up_to(usize::MAX, Key::NeedsTree(sender))? } else { None }
            .unwrap_or_default())
    })?;
    Ok(all_holders(context, keys)? | newcomers)
}

/// Which patch a notice means depends on the threads that it answers or links to. If it means none
/// there, it goes by title. A backport speaks of the patches that it links to.
fn by_notices(
    context: &Context<'_>,
    threads: &RoaringBitmap,
    nodes: &[Node],
) -> Result<RoaringBitmap> {
    let ids = |node: &Node| [node.id].into_iter().chain(node.other_ids.clone()).map(Key::Announces);
    // A series that was sent without threading is spread over several threads.
    let parts = all_holders(context, nodes.iter().filter_map(|node| node.unthreaded_key()))?;
    let threads = threads | context.tiers.threads_of(&parts)?;
    let old = gather(&threads.iter().collect::<Vec<_>>(), |&thread| {
        let mut notices = Vec::new();
        for doc in context.tiers.metadata.thread(ThreadId(thread))?.iter().map(DocId) {
            let node = context.read(doc)?;
            notices.extend(node.notice.is_some().then_some(doc));
            for key in ids(&node).filter(|_| !node.is_reply || node.is_offer()) {
                notices.extend(context.few(key)?.unwrap_or_default());
            }
        }
        Ok(notices)
    })?;
    let gone = nodes.iter().filter(|node| !context.tiers.metadata.live().contains(node.doc.0));
    let notices = old | all_holders(context, gone.clone().flat_map(ids))?;
    let notices = notices.iter().map(|id| context.read(DocId(id))).collect::<Result<Vec<_>>>()?;
    let keys = notices.iter().chain(gone).filter(|node| node.notice.is_some()).flat_map(|node| {
        node.named_titles().map(Key::Title).chain(node.links.iter().copied().map(Key::Id))
    });
    let sources = nodes.iter().filter(|node| node.is_backport).flat_map(|node| &node.links);
    let keys = keys.chain(sources.copied().map(Key::Id));
    all_holders(context, keys)
}

/// A key that becomes [commonplace](MAX_HOLDERS), or ceases to be, changes what its holders find.
fn by_crossing_a_limit(context: &Context<'_>, nodes: &[Node]) -> Result<RoaringBitmap> {
    let is_limited = |key: &Key| {
        matches!(
            key,
            Key::Id(_)
                | Key::Cites(_)
                | Key::Announces(_)
                | Key::Changes(_)
                | Key::Edits(_)
                | Key::Sent(..)
                | Key::Touches(..)
        )
    };
    gather(
        &counted(nodes.iter().flat_map(|node| node.keys().filter(is_limited))),
        |&(key, changed)| {
            let mut docs = context.up_to(MAX_HOLDERS + changed, key)?.unwrap_or_default();
            if docs.len() + changed <= MAX_HOLDERS {
                return Ok(Vec::new());
            }
            if let Key::Announces(id) | Key::Cites(id) = key {
                docs.extend(context.few(Key::Id(id))?.unwrap_or_default());
            }
            // The patches of the era before look for their rewrites in this one.
            if let Key::Touches(author, file, era) = key {
                let before = Key::Touches(author, file, era.wrapping_sub(1));
                docs.extend(context.few(before)?.unwrap_or_default());
            }
            Ok(docs)
        },
    )
}
