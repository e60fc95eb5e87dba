//! Which threads a set of changes can affect, apart from the rest of their families.
//!
//! Each function here answers for one thing that a family takes from outside. If a rule comes to
//! read anything else, it needs a function here too. The test that compares every order of ingest
//! with a fresh derivation shows when one is missing.

use klmcp_datadir::DocId;
use klmcp_mail::stable_hash;
use klmcp_metadata::ThreadId;
use klmcp_trees::{CommitLookup, TreeCommit};
use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::bug::DirtyBugs;
use super::context::{Context, MAX_HOLDERS, Node, SharedCache};
use super::family::former_relatives;
use super::{Changes, Deriver, rewrite, rival, shortlog, witness};
use crate::Result;
use crate::facts::Key;
use crate::record::Basis;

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
            docs |= by_rival_sources(&context, &(&changed | &crossing))?;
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

/// The threads with a patch whose rival is another one now. `spots` has the keys of the possible
/// rivals that have changed. A bug takes more from the rival of its fix, so `bugs` learns of each.
pub(super) fn by_rivals(
    tiers: Deriver<'_>,
    spots: Vec<Key>,
    bugs: &mut DirtyBugs,
) -> Result<RoaringBitmap> {
    let shared = SharedCache::default();
    let context = Context::new(tiers, &shared);
    let neighbours =
        gather(&counted(spots.into_iter()), |&(key, _)| Ok(context.few(key)?.unwrap_or_default()))?;
    let neighbours: Vec<DocId> = neighbours.iter().map(DocId).collect();
    let overtaken = gather(&neighbours, |&doc| {
        Ok(Vec::from_iter(tiers.graph.upkeep(doc)?.rival.map(|_| doc)))
    })?;
    for doc in overtaken.iter().map(DocId) {
        bugs.follow(&context.read(doc)?);
    }
    let outdated = gather(&neighbours, |&doc| {
        let upkeep = tiers.graph.upkeep(doc)?;
        let is_same =
            !upkeep.is_guessed_at || upkeep.rival == rival::find(&context, &context.read(doc)?)?;
        Ok(if is_same { Vec::new() } else { vec![doc] })
    })?;
    tiers.threads_of(&outdated)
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

/// The earlier patches that any of `nodes` is, or was, a rewrite of.
fn by_rewrites(context: &Context<'_>, nodes: &[Node], changes: &Changes) -> Result<RoaringBitmap> {
    gather(nodes, |node| {
        let (is_new, mut docs) = (changes.added.contains(node.doc.0), Vec::new());
        context.tiers.graph.prefetch(rewrite::keys_of_earlier(node));
        for key in rewrite::keys_of_earlier(node) {
            docs.extend(context.few(key)?.unwrap_or_default());
        }
        docs.retain(|doc| !changes.added.contains(doc.0));
        docs.sort_unstable();
        docs.dedup();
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
fn by_shortlogs(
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

/// A backport or an announcement labels the patch that became its commit, and an announcement the
/// backports too. A rejection does so for all that the CVE's other mail names.
fn by_shipments(context: &Context<'_>, nodes: &[Node]) -> Result<RoaringBitmap> {
    let cves = nodes.iter().filter_map(|node| node.announced_cve());
    let mut docs = all_holders(context, cves.map(|id| Key::Cve(stable_hash(id))))?;
    let others = docs.iter().map(|id| context.read(DocId(id))).collect::<Result<Vec<_>>>()?;
    let (mut ids, mut keys): (Vec<&String>, Vec<Key>) = Default::default();
    for node in nodes.iter().chain(&others) {
        let is_cve = node.announced_cve().is_some();
        for mention in node.mentions.iter().filter(|_| is_cve || node.is_backport) {
            ids.extend(&mention.commit);
            let digits = mention.commit.as_deref().and_then(Key::digits).filter(|_| is_cve);
            keys.extend(digits.map(Key::Backports));
            keys.extend(is_cve.then_some(Key::Title(mention.title)));
        }
    }
    ids.sort_unstable();
    ids.dedup();
    docs |= gather(&ids, |id| with_commit(context, id))?;
    Ok(docs | all_holders(context, keys.into_iter())?)
}

/// The live patches whose verdicts name a commit like `id`.
fn with_commit(context: &Context<'_>, id: &str) -> Result<Vec<DocId>> {
    let docs = context.tiers.graph.with_commit(id)? & context.tiers.metadata.live();
    Ok(docs.iter().map(DocId).collect())
}

/// A patch that comes or goes may take a commit from another, or leave it to one.
fn by_rival_sources(context: &Context<'_>, docs: &RoaringBitmap) -> Result<RoaringBitmap> {
    let nodes = docs.iter().map(|id| context.node(DocId(id))).collect::<Result<Vec<_>>>()?;
    let diffs = nodes.iter().filter_map(|node| node.diff.as_ref());
    let keys: Vec<_> = diffs.flat_map(|diff| diff.commit_keys.iter().copied()).collect();
    let mut commits = context.tiers.trees.with_keys(&keys, None)?;
    let alike = nodes.par_iter().map(|node| context.commits_like(node));
    commits.extend(alike.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    commits.sort_by(|one, other| one.id.cmp(&other.id));
    commits.dedup_by(|one, other| one.id == other.id);
    gather(&commits, |commit| candidates(context, commit))
}

/// The patches that the commits `numbers` may have been made from, and likewise for what they revert.
fn by_commits(context: &Context<'_>, numbers: &[u32]) -> Result<RoaringBitmap> {
    let trees = context.tiers.trees;
    gather(&trees.numbered(numbers)?, |commit| {
        let mut docs = candidates(context, commit)?;
        for id in [&commit.id].into_iter().chain(&commit.upstream) {
            docs.extend(with_commit(context, id)?);
        }
        for id in &commit.reverts {
            for reverted in trees.commits(&CommitLookup::Id(id.clone()))? {
                docs.extend(candidates(context, &reverted)?);
            }
        }
        Ok(docs)
    })
}

fn candidates(context: &Context<'_>, commit: &TreeCommit) -> Result<Vec<DocId>> {
    Ok(context.candidates(commit)?.all().map(|patch| patch.doc).collect())
}

/// The patches outside `threads` whose witness is another one now.
fn by_witnesses(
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
