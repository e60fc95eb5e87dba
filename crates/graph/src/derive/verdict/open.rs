//! The verdict on each posting of a patch, and the states short of applied.

use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;

use super::claim::Claim;
use super::outcome::Outcome;
use super::{Linked, MAX_EVIDENCE, commits};
use crate::derive::context::Node;
use crate::derive::link::PatchRef;
use crate::derive::posting::Part;
use crate::{Evidence, Sign, State, Verdict};

/// So many later revisions are named as evidence.
const MAX_SUCCESSORS: usize = 16;

/// The first replies of each kind to one cover or patch.
#[derive(Clone, Default)]
struct Replies<'a> {
    /// From people other than its sender.
    remarks: Vec<&'a Arc<Node>>,
    /// Those whose senders approve of it, or have tested it.
    reviews: Vec<&'a Arc<Node>>,
}

impl<'a> Replies<'a> {
    fn of(part: &'a Part) -> Self {
        let replies = || part.replies.iter().map(|reply| &reply.node);
        let is_remark = |reply: &&Arc<Node>| !reply.is_bot && !reply.sender.is(part.node.sender);
        Self {
            remarks: replies().filter(is_remark).take(MAX_EVIDENCE).collect(),
            reviews: replies()
                .filter(|it| it.approves || it.has_tested)
                .take(MAX_EVIDENCE)
                .collect(),
        }
    }
}

/// The replies of a family.
pub(super) struct Discussions<'a> {
    linked: &'a Linked<'a>,
    /// For each posting, what was said to its cover, which counts for each of its patches.
    covers: Vec<Replies<'a>>,
    /// For each posting, the replies to its patches that approve of all of them.
    approvals_of_all: Vec<Vec<&'a Node>>,
}

impl<'a> Discussions<'a> {
    pub(super) fn new(linked: &'a Linked<'a>) -> Self {
        let covers = linked.series.postings.iter().map(|posting| {
            posting
                .cover
                .as_ref()
                .filter(|_| !posting.patches.is_empty())
                .map(Replies::of)
                .unwrap_or_default()
        });
        let approvals = linked.series.postings.iter().map(|posting| {
            let replies = posting.patches.iter().flat_map(|patch| &patch.replies);
            replies.map(|it| &*it.node).filter(|it| it.approves_series).take(MAX_EVIDENCE).collect()
        });
        Self { linked, covers: covers.collect(), approvals_of_all: approvals.collect() }
    }

    /// The verdict on each posting of `lineage`.
    pub(super) fn verdicts(&self, lineage: &[PatchRef], mut outcome: Outcome) -> Vec<Verdict> {
        let applied: Vec<usize> = outcome.applied.keys().copied().collect();
        let revisions = lineage.iter().copied().enumerate();
        let revisions: Vec<(usize, PatchRef)> =
            revisions.filter(|(place, _)| !outcome.strays.contains(place)).collect();
        let mut earlier_reviews: HashMap<u64, Vec<&Arc<Node>>> = HashMap::default();
        let mut verdicts = Vec::new();
        for (place, &posted) in lineage.iter().enumerate() {
            let patch = self.linked.node(posted);
            let mut replies = Replies::of(self.linked.part(posted));
            replies.remarks.splice(..0, self.covers[posted.0].remarks.iter().copied());
            replies.reviews.extend(&self.covers[posted.0].reviews);
            let mut refusals = outcome.refusals.remove(&place).unwrap_or_default();
            refusals.retain(|refusal| !is_taken_back(refusal, &replies));
            if let Some(known) = patch.patch_id().map(|id| earlier_reviews.entry(id).or_default()) {
                replies.reviews.extend(&*known);
                replies.reviews.truncate(MAX_EVIDENCE);
                known.clone_from(&replies.reviews);
            }
            let mut history = in_order(outcome.undone.remove(&place).unwrap_or_default());
            let refusals = in_order(refusals);
            let mut verdict = match outcome.applied.remove(&place) {
                Some(proof) => {
                    // They are about the patch's first commit, as far as anybody can tell.
                    let asides = if applied[0] == place { &outcome.asides[..] } else { &[] };
                    commits::applied(proof, asides)
                }
                None => {
                    let instead =
                        applied.get(applied.partition_point(|&it| it < place)).or(applied.last());
                    let later = &revisions[revisions.partition_point(|&(at, _)| at <= place)..];
                    let mut successors = self.successors(posted, later.iter().map(|&(_, it)| it));
                    if outcome.strays.contains(&(place + 1)) {
                        // The next revision does have this patch, though it was sent by mistake.
                        successors.retain(|one| one.sign != Sign::LeftOut);
                    }
                    if successors.is_empty() {
                        let mut words = outcome.replaced.remove(&place).unwrap_or_default();
                        words.retain(|claim| !is_passed_over(claim, patch, &replies));
                        successors = in_order(words);
                    }
                    let (state, evidence) = if successors.is_empty() {
                        self.waiting(posted, &replies, &refusals, &history)
                    } else {
                        (State::Superseded, successors)
                    };
                    let applied_instead =
                        instead.map(|&place| self.linked.node(lineage[place]).doc);
                    Verdict { state, evidence, applied_instead, ..Verdict::default() }
                }
            };
            history.extend(refusals.into_iter().filter(|_| verdict.state != State::Rejected));
            verdict.history = history;
            verdict.reviews = replies.reviews.iter().map(|review| review.doc).collect();
            verdicts.push(verdict);
        }
        verdicts
    }

    /// The state of a patch that was neither applied nor superseded, and what shows it.
    fn waiting(
        &self,
        posted: PatchRef,
        replies: &Replies<'_>,
        refusals: &[Evidence],
        history: &[Evidence],
    ) -> (State, Vec<Evidence>) {
        if !refusals.is_empty() {
            return (State::Rejected, refusals.to_vec());
        }
        let patch = self.linked.node(posted);
        let approvals =
            replies.reviews.iter().copied().map(|review| &**review).filter(|it| it.approves);
        let of_all = self.approvals_of_all[posted.0].iter().copied();
        let of_all = of_all.filter(|it| replies.reviews.iter().all(|review| review.doc != it.doc));
        // An author's tag is for a change that somebody has proposed in reply.
        let approvals = approvals.chain(of_all).filter(|it| !it.sender.is(patch.author));
        let approvals = approvals.chain(patch.has_approval.then_some(patch));
        let mut evidence: Vec<Evidence> =
            approvals.map(|one| Evidence::new(Sign::Review, one.doc)).collect();
        let is_reviewed = !evidence.is_empty();
        // One review does not answer another person's objection.
        for reply in
            replies.remarks.iter().filter(|it| !(is_reviewed && (it.approves || it.has_tested)))
        {
            let is_past = history.iter().any(|one| one.mail == Some(reply.doc));
            let sign =
                if reply.notice.is_some() && !is_past { Sign::Unlisted } else { Sign::Reply };
            evidence.push(Evidence::new(sign, reply.doc));
        }
        evidence.truncate(MAX_EVIDENCE);
        let unreviewed = if evidence.is_empty() { State::Unanswered } else { State::Discussed };
        (if is_reviewed { State::Reviewed } else { unreviewed }, evidence)
    }

    /// What has taken the place of `posted`, which has these `later` revisions.
    fn successors(&self, posted: PatchRef, later: impl Iterator<Item = PatchRef>) -> Vec<Evidence> {
        let Linked { series, lineages, .. } = self.linked;
        let named = |sign: Sign, docs: &mut dyn Iterator<Item = DocId>| -> Vec<Evidence> {
            docs.take(MAX_SUCCESSORS).map(|doc| Evidence::new(sign, doc)).collect()
        };
        let doc = |posted: PatchRef| self.linked.node(posted).doc;
        let next = series.replaced_by[posted.0].map(|next| series.postings[next].lead.doc);
        // A cover stands for patches that the archive lacks, so it cannot tell what was left out.
        let without_it = if self.linked.posting(posted).patches.is_empty() {
            Sign::Revision
        } else {
            Sign::LeftOut
        };
        [
            named(Sign::Revision, &mut later.map(doc)),
            named(
                Sign::Reworked,
                &mut lineages.reworked.get(&posted).into_iter().flatten().copied().map(doc),
            ),
            named(without_it, &mut next.into_iter()),
        ]
        .into_iter()
        .find(|evidence| !evidence.is_empty())
        .unwrap_or_default()
    }
}

/// Whether the sender of a NAK has approved since, with a tag or in plain words. An author's
/// withdrawal has come to nothing if anybody has given a tag since.
fn is_taken_back(refusal: &Claim, replies: &Replies<'_>) -> bool {
    let mut reviews =
        replies.reviews.iter().filter(|it| it.approves && it.row.date >= refusal.date);
    if refusal.sign() == Sign::Withdrawn {
        // "Looks good to me" may be meant for the author's new plan.
        return reviews.next().is_some();
    }
    // The mail with the NAK may well agree to a part of the patch.
    let assents = replies.remarks.iter().filter(|it| it.assents && it.row.date > refusal.date);
    reviews
        .chain(assents)
        .any(|reply| refusal.mail().is_some_and(|mail| mail.sender.is(reply.sender)))
}

/// Whether `patch` was approved of after another person had called it replaced.
fn is_passed_over(words: &Claim, patch: &Node, replies: &Replies<'_>) -> bool {
    let mut answers = replies.reviews.iter().chain(&replies.remarks);
    words.mail().is_some_and(|mail| !mail.sender.is(patch.sender))
        && answers.any(|reply| (reply.approves || reply.assents) && reply.row.date > words.date)
}

/// One piece of evidence from each mail, oldest first.
fn in_order(mut claims: Vec<Claim>) -> Vec<Evidence> {
    claims.sort_by_key(|claim| claim.mail().map(|mail| mail.order()));
    claims.dedup_by_key(|claim| (claim.evidence.mail, claim.sign()));
    claims.into_iter().take(MAX_EVIDENCE).map(|claim| claim.evidence).collect()
}
