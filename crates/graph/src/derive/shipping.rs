//! Labels each fix with its CVEs, and with the stable branches that have it.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_mail::stable_hash;
use klmcp_trees::CommitLookup;

use super::context::{Context, Node};
use crate::facts::Key;
use crate::record::Record;
use crate::{
    CveStanding, Label, Mention, Relation, Result, Stage, Verdict, branch_of_tree, is_same_commit,
};

/// So many of the backports and announcements of one commit are read. A busy fix has some fifty.
const MAX_SHIPMENTS: usize = 500;

/// Puts the labels of each of `nodes` into its record, which has its verdict already.
pub(super) fn label<'a>(
    context: &Context<'_>,
    nodes: impl Iterator<Item = &'a Arc<Node>> + Clone,
    records: &mut HashMap<DocId, Record>,
) -> Result<()> {
    for node in nodes.clone() {
        let record = records.entry(node.doc).or_default();
        let labels = match &record.verdict {
            _ if node.is_backport || node.announced_cve().is_some() => of_shipment(context, node)?,
            Some(verdict) if node.diff.is_some() => of_patch(context, verdict)?,
            _ => continue,
        };
        record.labels = labels.into_iter().collect();
    }
    // A CVE is that of all postings of its fix.
    for node in nodes.filter(|node| !node.is_backport) {
        let applied = records[&node.doc].verdict.as_ref().and_then(|it| it.applied_instead);
        let labels = applied.iter().flat_map(|doc| records.get(doc)).flat_map(|it| &it.labels);
        let cves = labels.filter(|label| matches!(label, Label::Cve(_) | Label::AnyCve));
        let cves: Vec<Label> = cves.cloned().collect();
        records.entry(node.doc).or_default().labels.extend(cves);
    }
    Ok(())
}

/// For a backport or an announcement, its CVEs.
fn of_shipment(context: &Context<'_>, node: &Arc<Node>) -> Result<BTreeSet<Label>> {
    let mut cves: BTreeSet<String> = node.announced_cve().map(str::to_owned).into_iter().collect();
    let backported =
        node.mentions.iter().filter(|it| matches!(it.relation, Relation::Backport { .. }));
    if let Some(id) = backported.filter_map(|mention| mention.commit.as_ref()).next() {
        for (mail, _) in shipments(context, id, Key::Assigns)? {
            cves.extend(mail.announced_cve().map(str::to_owned));
        }
    }
    cve_labels(context, cves)
}

fn of_patch(context: &Context<'_>, verdict: &Verdict) -> Result<BTreeSet<Label>> {
    let mut found: Vec<(Arc<Node>, usize)> = Vec::new();
    for &(doc, number) in verdict.follow_ups.iter().take(MAX_SHIPMENTS) {
        found.push((context.node(doc)?, number as usize));
    }
    for id in &verdict.commits {
        found.extend(shipments(context, id, Key::Assigns)?);
        found.extend(shipments(context, id, Key::Backports)?);
    }
    let (mut cves, mut shipped, mut failed) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut announcements: BTreeSet<DocId> = BTreeSet::new();
    for (mail, number) in &found {
        if let Some(id) = mail.announced_cve() {
            // An announcement names another commit for each branch.
            cves.insert(id.to_owned());
            if announcements.insert(mail.doc) {
                shipped.extend(mail.mentions.iter().filter_map(|it| it.shipped_in.clone()));
            }
        } else if let Some(Mention { relation, shipped_in, .. }) = mail.mentions.get(*number) {
            shipped.extend(shipped_in.clone());
            if let Relation::Backport { branch, stage: Stage::Failed } = relation {
                failed.insert(branch.clone().unwrap_or_default());
            }
        }
    }
    let mut labels = cve_labels(context, cves)?;
    let trees = context.tiers.trees;
    let branches = |lookup: CommitLookup| -> Result<Vec<String>> {
        Ok(trees
            .commits(&lookup)?
            .iter()
            .filter_map(|it| branch_of_tree(trees, &it.tree))
            .collect())
    };
    let mut inherited: Vec<String> = Vec::new();
    for id in verdict.commits.iter().filter(|_| !trees.is_empty()) {
        shipped.extend(branches(CommitLookup::Backports(id.clone()))?);
        // A branch also has all that was in mainline when it began.
        inherited.extend(branches(CommitLookup::Id(id.clone()))?);
    }
    labels.extend((!shipped.is_empty()).then_some(Label::AnyStable));
    shipped.extend(inherited);
    labels.extend((!failed.is_subset(&shipped)).then_some(Label::FailedInStable));
    labels.extend(shipped.into_iter().map(Label::Stable));
    Ok(labels)
}

/// The mail with the `key` of the commit `id`, each with the number of a mention of that commit.
fn shipments(
    context: &Context<'_>,
    id: &str,
    key: fn(u32) -> Key,
) -> Result<Vec<(Arc<Node>, usize)>> {
    let Some(digits) = Key::digits(id) else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for &(_, doc) in context.holders(key(digits))?.iter().take(MAX_SHIPMENTS) {
        let mail = context.node(doc)?;
        let names_it = |(_, mention): &(usize, &Mention)| {
            mention.commit.as_ref().is_some_and(|own| is_same_commit(own, id))
        };
        let mentions = mail.mentions.iter().enumerate().take(MAX_SHIPMENTS).filter(names_it);
        found.extend(mentions.map(|(number, _)| (Arc::clone(&mail), number)));
    }
    Ok(found)
}

fn cve_labels(context: &Context<'_>, cves: BTreeSet<String>) -> Result<BTreeSet<Label>> {
    let mut labels = BTreeSet::new();
    for id in cves {
        let mails = context.holders(Key::Cve(stable_hash(&id)))?;
        let mails = mails
            .iter()
            .rev()
            .take(crate::stable::MAX_CVE_MAILS)
            .map(|&(_, doc)| context.node(doc));
        let mails: Vec<Arc<Node>> = mails.collect::<Result<_>>()?;
        let standing =
            CveStanding::of(mails.iter().map(|mail| (mail.stated_date, mail.rejects_cve())));
        labels.extend((standing != CveStanding::Rejected).then_some(Label::AnyCve));
        labels.insert(Label::Cve(id));
    }
    Ok(labels)
}
