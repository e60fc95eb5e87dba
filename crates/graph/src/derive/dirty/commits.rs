//! The patches whose commits a change can affect, in git trees, in stable branches or in CVEs.

use klmcp_datadir::DocId;
use klmcp_mail::stable_hash;
use klmcp_trees::{CommitLookup, TreeCommit};
use rayon::prelude::*;
use roaring::RoaringBitmap;

use super::{all_holders, gather};
use crate::Result;
use crate::derive::context::{Context, Node};
use crate::facts::Key;

/// A backport or an announcement labels the patch that became its commit, and an announcement the
/// backports too. A rejection does so for all that the CVE's other mail names.
pub(super) fn by_shipments(context: &Context<'_>, nodes: &[Node]) -> Result<RoaringBitmap> {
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

/// A patch that comes or goes may take a commit from another, or leave it to one.
pub(super) fn by_other_sources(
    context: &Context<'_>,
    docs: &RoaringBitmap,
) -> Result<RoaringBitmap> {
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
pub(super) fn by_commits(context: &Context<'_>, numbers: &[u32]) -> Result<RoaringBitmap> {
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

/// The live patches whose verdicts name a commit like `id`.
fn with_commit(context: &Context<'_>, id: &str) -> Result<Vec<DocId>> {
    let docs = context.tiers.graph.with_commit(id)? & context.tiers.metadata.live();
    Ok(docs.iter().map(DocId).collect())
}

fn candidates(context: &Context<'_>, commit: &TreeCommit) -> Result<Vec<DocId>> {
    Ok(context.candidates(commit)?.all().map(|patch| patch.doc).collect())
}
