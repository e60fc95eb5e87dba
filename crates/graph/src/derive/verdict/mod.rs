//! From the linked facts of a family to the verdict on each of its patches.
//!
//! Claims are gathered for all postings of a patch together, since a title cannot tell them apart.
//! Silence is no verdict: a patch that nothing is known of may well be in a tree.

mod backports;
mod claim;
mod commits;
mod guesses;
mod notices;
mod open;
mod outcome;
mod retitled;
mod titles;
mod words;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;

use super::context::{Context, Node};
use super::family::Family;
use super::link::{AllSeries, Lineages, PatchRef};
use super::posting::{Part, Posting};
use super::witness;
use crate::record::{Record, Witness};
use crate::{Evidence, Result, Sign, State, Verdict};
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

/// Puts the verdict on each patch, cover and pull request of `family` into `records`.
pub(super) fn judge(
    context: &Context<'_>,
    family: &Family,
    linked: &Linked<'_>,
    records: &mut HashMap<DocId, Record>,
) -> Result<()> {
    let mut claims = Claims::default();
    notices::gather(context, family, &mut claims)?;
    for number in 0..linked.series.postings.len() {
        words::gather(context, linked, number, &mut claims)?;
    }
    for posting in linked.series.postings {
        for patch in &posting.patches {
            for source in context.commits_from(&patch.node)? {
                claims.push(patch.node.doc, Claim::of_commit(source));
            }
            if patch.node.is_in_linux_next {
                let evidence = Evidence::new(Sign::Release, patch.node.doc);
                claims.push(patch.node.doc, Claim::of_answer(evidence, &patch.node));
            }
        }
        let witnesses = posting.patches.iter().map(|patch| witness::find(context, &patch.node));
        let witnesses: Vec<Option<Witness>> = witnesses.collect::<Result<_>>()?;
        claim_witnesses(posting, &witnesses, &mut claims);
        for (patch, witness) in posting.patches.iter().zip(witnesses) {
            records.entry(patch.node.doc).or_default().upkeep.witness = witness;
        }
    }
    overrule_by_trees(linked, &mut claims);
    let discussions = Discussions::new(linked);
    for lineage in &linked.lineages.all {
        let mut all: Vec<(usize, Claim)> = Vec::new();
        for (place, &posted) in lineage.iter().enumerate() {
            let patch = linked.node(posted);
            let found =
                claims.take(patch.doc).into_iter().chain(titles::claims_on(context, patch)?);
            all.extend(found.map(|claim| (place, claim)));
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
    for posting in linked.series.postings.iter().filter(|posting| !posting.patches.is_empty()) {
        let Some(cover) = &posting.cover else { continue };
        let parts =
            posting.patches.iter().filter_map(|it| records.get(&it.node.doc)?.verdict.as_ref());
        let verdict = of_series(&parts.collect::<Vec<_>>());
        records.entry(cover.node.doc).or_default().verdict = Some(verdict);
    }
    Ok(())
}

/// Words and inferences about a whole series are loose. If the trees have most of the patches that
/// one mail speaks for, they are the trees that it means, and it does not hold for the others.
fn overrule_by_trees(linked: &Linked<'_>, claims: &mut Claims) {
    let is_loose = |claim: &Claim| [Sign::Words, Sign::LaterInSeries].contains(&claim.sign());
    let mut tallies: HashMap<(usize, Option<DocId>), (usize, usize)> = HashMap::default();
    // The witnesses of one posting count as one.
    let group =
        |number: usize, claim: &Claim| (number, claim.evidence.mail.filter(|_| claim.is_answer()));
    let mut lacking: Vec<PatchRef> = Vec::new();
    for lineage in &linked.lineages.all {
        let on = |&posted: &PatchRef| claims.on(linked.node(posted).doc);
        let is_in_tree = lineage.iter().flat_map(on).any(|claim| claim.evidence.mail.is_none());
        for posted in lineage {
            for claim in
                on(posted).iter().filter(|it| is_loose(it) || it.sign() == Sign::LaterPatch)
            {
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

/// A series is applied in order, so once half of it is known to be in a tree, a witness for one
/// patch also speaks for those before it.
fn claim_witnesses(posting: &Posting, witnesses: &[Option<Witness>], claims: &mut Claims) {
    let shown = witnesses.iter().flatten().count();
    let is_mostly_shown = shown > 1 && 2 * shown >= witnesses.len();
    let mut of_later: Option<Witness> = None;
    for (patch, &own) in posting.patches.iter().zip(witnesses).rev() {
        let sign = if own.is_some() { Sign::LaterPatch } else { Sign::LaterInSeries };
        of_later = own.or(of_later.filter(|_| is_mostly_shown));
        if let Some(witness) = of_later {
            claims.push(patch.node.doc, Claim::of_witness(sign, witness));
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
