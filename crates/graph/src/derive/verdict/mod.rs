//! From the linked facts of a family to the verdict on each of its patches.
//!
//! Claims are gathered for all postings of a patch together, since a title cannot tell them apart.
//! Silence is no verdict: a patch that nothing is known of may well be in a tree.

mod apart;
mod backports;
mod choice;
mod claim;
mod commits;
mod guesses;
mod notices;
mod open;
mod outcome;
mod retitled;
mod strays;
mod titles;
mod words;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;

use super::context::{Context, Node};
use super::family::Family;
use super::link::{AllSeries, Apart, Lineages, PatchRef};
use super::posting::{Part, Posting, Reception};
use super::witness;
use crate::record::{Basis, Record, Witness};
use crate::{Confidence, Evidence, Result, Sign, State, Verdict};
pub(super) use claim::ClaimCache;
use claim::{Claim, Claims};
use open::Discussions;
use outcome::Outcome;

/// No list in a verdict is longer. A reply has room for fewer.
const MAX_EVIDENCE: usize = 64;

/// The links of a family.
pub(super) struct Linked<'a> {
    pub(super) series: &'a AllSeries<'a>,
    pub(super) lineages: &'a Lineages,
    /// How many of the postings are parts of series. The rest are offers.
    pub(super) formal: usize,
}

impl Linked<'_> {
    fn posting(&self, (number, _): PatchRef) -> &Posting {
        &self.series.postings[number]
    }

    fn part(&self, posted: PatchRef) -> &Part {
        &self.posting(posted).subjects()[posted.1]
    }

    fn node(&self, posted: PatchRef) -> &Node {
        &self.part(posted).node
    }
}

/// Puts the verdict on each patch, cover and pull request of `family` into `records`. Returns the
/// postings that were linked by mistake.
pub(super) fn judge(
    context: &Context<'_>,
    family: &Family,
    linked: &Linked<'_>,
    records: &mut HashMap<DocId, Record>,
) -> Result<Apart> {
    let mut claims = Claims::default();
    notices::gather(context, family, &mut claims)?;
    for number in 0..linked.series.postings.len() {
        words::gather(context, linked, number, &mut claims)?;
    }
    gather_signs_of_trees(context, linked, &mut claims, records)?;
    overrule_by_trees(linked, &mut claims);
    let mut lineages: Vec<Vec<PatchRef>> = Vec::new();
    let mut mistaken = Apart::default();
    for (number, lineage) in linked.lineages.all.iter().enumerate() {
        for patch in lineage.iter().map(|&posted| linked.node(posted)) {
            for claim in titles::claims_on(context, patch)? {
                claims.push(patch.doc, claim);
            }
        }
        let parts: Vec<Vec<PatchRef>> = apart::by_commits(linked, lineage, &claims);
        mistaken.add(linked.series.postings, number, &parts);
        lineages.extend(parts);
    }
    let discussions = Discussions::new(linked);
    for lineage in &lineages {
        let mut all: Vec<(usize, Claim)> = Vec::new();
        for (place, &posted) in lineage.iter().enumerate() {
            all.extend(claims.take(linked.node(posted).doc).into_iter().map(|it| (place, it)));
        }
        let outcome = Outcome::of(linked, lineage, all);
        for (&posted, verdict) in lineage.iter().zip(discussions.verdicts(lineage, outcome)) {
            let patch = linked.node(posted);
            let record = records.entry(patch.doc).or_default();
            record.is_listed = (patch.is_patch || posted.0 < linked.formal)
                && patch.diff.is_some()
                && !patch.is_backport;
            record.verdict = Some(verdict);
        }
    }
    let amended: HashSet<usize> = linked.series.amends.iter().flatten().copied().collect();
    for (number, posting) in linked.series.postings.iter().enumerate().take(linked.formal) {
        guesses::revise(context, posting, amended.contains(&number), records)?;
    }
    point_to_guesses(linked, &lineages, records);
    for Record { upkeep, verdict, .. } in records.values_mut() {
        let confidence = verdict.as_ref().and_then(|it| it.confidence);
        upkeep.is_surely_applied = confidence.is_some_and(|it| it < Confidence::Low);
    }
    for posting in linked.series.postings.iter().filter(|posting| !posting.patches.is_empty()) {
        let Some(cover) = &posting.cover else { continue };
        let parts =
            posting.patches.iter().filter_map(|it| records.get(&it.node.doc)?.verdict.as_ref());
        let verdict = of_series(&parts.collect::<Vec<_>>());
        records.entry(cover.node.doc).or_default().verdict = Some(verdict);
    }
    Ok(mistaken)
}

/// Adds what git trees, linux-next and later patches show of each patch. Its witness also goes into
/// `records`, whether or not that holds.
fn gather_signs_of_trees(
    context: &Context<'_>,
    linked: &Linked<'_>,
    claims: &mut Claims,
    records: &mut HashMap<DocId, Record>,
) -> Result<()> {
    for (posting, next) in linked.series.postings.iter().zip(&linked.series.replaced_by) {
        for (patch, reception) in posting.receptions() {
            for source in context.commits_from(&patch.node)? {
                claims.push(patch.node.doc, Claim::of_commit(source));
            }
            if patch.node.is_in_linux_next {
                let evidence = Evidence::new(Sign::Release, patch.node.doc);
                claims.push(patch.node.doc, Claim::of_answer(evidence, &patch.node));
            }
            let witness = witness::find(context, &patch.node)?;
            records.entry(patch.node.doc).or_default().upkeep.witness = witness;
            // The lines of a patch that met with doubts, or whose series went on without it, are
            // as likely to have reached the tree with another patch.
            let holds = |it: &Witness| match (it.basis, reception) {
                (_, Reception::Questioned) | (Basis::OneLine, Reception::Quiet) => false,
                (Basis::Blob, _) => true,
                (Basis::Lines | Basis::OneLine, _) => next.is_none(),
            };
            if let Some(witness) = witness.filter(holds) {
                claims.push(patch.node.doc, Claim::of_witness(witness));
            }
        }
    }
    Ok(())
}

/// If a guess has made the last posting of a patch applied, names it in the verdicts on the others.
fn point_to_guesses(
    linked: &Linked<'_>,
    lineages: &[Vec<PatchRef>],
    records: &mut HashMap<DocId, Record>,
) {
    for (&last, earlier) in lineages.iter().filter_map(|it| it.split_last()) {
        let last: DocId = linked.node(last).doc;
        let verdict = records.get(&last).and_then(|record| record.verdict.as_ref());
        if verdict.is_none_or(|verdict| verdict.state != State::Applied) {
            continue;
        }
        for &posted in earlier {
            let verdict =
                records.get_mut(&linked.node(posted).doc).and_then(|it| it.verdict.as_mut());
            if let Some(verdict) = verdict.filter(|verdict| verdict.state != State::Applied) {
                verdict.applied_instead.get_or_insert(last);
            }
        }
    }
}

/// Words about a whole series are loose. If the trees have most of the patches that
/// one mail speaks for, they are the trees that it means, and it does not hold for the others.
fn overrule_by_trees(linked: &Linked<'_>, claims: &mut Claims) {
    let is_loose = |claim: &Claim| claim.sign() == Sign::Words;
    let mut tallies: HashMap<(usize, Option<DocId>), (usize, usize)> = HashMap::default();
    let group = |number: usize, claim: &Claim| (number, claim.evidence.mail);
    let mut lacking: Vec<PatchRef> = Vec::new();
    for lineage in &linked.lineages.all {
        let on = |&posted: &PatchRef| claims.on(linked.node(posted).doc);
        let is_in_tree = lineage.iter().flat_map(on).any(|claim| claim.evidence.mail.is_none());
        for posted in lineage {
            for claim in on(posted).iter().filter(|it| is_loose(it)) {
                let (found, all) = tallies.entry(group(posted.0, claim)).or_default();
                (*found, *all) = (*found + usize::from(is_in_tree), *all + 1);
            }
        }
        lacking.extend(lineage.iter().filter(|_| !is_in_tree));
    }
    for posted in lacking {
        for claim in claims.on_mut(linked.node(posted).doc).iter_mut().filter(|it| is_loose(it)) {
            claim.is_overruled =
                tallies.get(&group(posted.0, claim)).is_some_and(|&(found, all)| 2 * found >= all);
        }
    }
}

/// The verdict on a series, from those on its patches.
fn of_series(parts: &[&Verdict]) -> Verdict {
    let state = State::of_series(parts.iter().map(|part| part.state));
    let is_applied = state == State::Applied;
    let telling =
        parts.iter().filter(|it| it.state == state || (State::Rejected..state).contains(&it.state));
    let mut seen = HashSet::default();
    let firsts = telling.filter_map(|part| part.evidence.first());
    let mut evidence: Vec<Evidence> = (firsts.filter(|one| seen.insert((one.sign, one.mail))))
        .map(|one| Evidence { commit: None, ..one.clone() })
        .collect();
    evidence.sort_by_key(|one| one.sign);
    evidence.truncate(MAX_EVIDENCE);
    let confidence = parts.iter().filter_map(|part| part.confidence).max().filter(|_| is_applied);
    Verdict { state, confidence, evidence, ..Verdict::default() }
}
