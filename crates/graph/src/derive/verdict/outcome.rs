//! Weighs all claims on one patch, and decides which of its postings were applied.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;

use super::claim::{Claim, Origin, Reach};
use super::{Linked, choice, strays};
use crate::derive::link::PatchRef;
use crate::facts::Key;
use crate::{DAY, Relation, Sign};

/// An author who sends a patch again this long after it was taken knows that it did not stay.
pub(super) const MONTH: u32 = 30 * DAY;
/// A patch that is in no pull request within a year is not the one that a later one lists.
pub(super) const YEAR: u32 = 365 * DAY;
/// So many of the latest drops are held against each claim.
const MAX_DROPS: usize = 16;

/// A claim, and the place in the lineage of the latest posting that it can mean.
pub(super) type Placed = (usize, Claim);

/// What became of the postings of one patch. The maps are by place in the lineage.
#[derive(Default)]
pub(super) struct Outcome {
    /// The postings that were applied, each with what shows that.
    pub(super) applied: BTreeMap<usize, Vec<Claim>>,
    /// What was said of a posting and no longer holds.
    pub(super) undone: HashMap<usize, Vec<Claim>>,
    /// The NAKs, and the words with which an author has withdrawn a posting.
    pub(super) refusals: HashMap<usize, Vec<Claim>>,
    /// The postings that were sent [by mistake](strays).
    pub(super) strays: HashSet<usize>,
    /// The words that another posting has taken the place of one.
    pub(super) replaced: HashMap<usize, Vec<Claim>>,
    /// Mentions that prove nothing. If the patch is applied all the same, they are about its commit.
    pub(super) asides: Vec<Claim>,
}

struct Weighing<'a> {
    linked: &'a Linked<'a>,
    lineage: &'a [PatchRef],
    outcome: Outcome,
}

impl Outcome {
    /// Each claim comes with the place of the posting that it was found for.
    pub(super) fn of(linked: &Linked<'_>, lineage: &[PatchRef], claims: Vec<Placed>) -> Self {
        let mut weighing = Weighing { linked, lineage, outcome: Self::default() };
        if !claims.is_empty() {
            weighing.outcome.strays = strays::find(linked, lineage, &claims);
            let claims = weighing.admit(claims);
            let (commits, mail) =
                claims.into_iter().partition(|(_, it)| matches!(it.origin, Origin::Commit(_)));
            let mut mail = weighing.without_dropped(mail);
            weighing.place_reminders(&mut mail);
            let rest = weighing.prove(commits, mail);
            let (rest, anew) = weighing.split_at_revert(rest);
            weighing.infer(rest);
            weighing.infer(anew);
        }
        weighing.outcome
    }
}

impl Weighing<'_> {
    fn sent(&self, place: usize) -> u32 {
        self.linked.node(self.lineage[place]).row.date
    }

    /// Places each claim, and sets aside those that do not speak for or against its being applied.
    fn admit(&mut self, mut claims: Vec<Placed>) -> Vec<Placed> {
        // A mail counts once, and by its link rather than by a title.
        claims.sort_by_key(|(_, claim)| claim.reach != Reach::Itself);
        let (linked, lineage) = (self.linked, self.lineage);
        let senders: HashMap<_, _> = lineage
            .iter()
            .map(|&it| (linked.node(it).row.thread, linked.node(it).sender))
            .collect();
        let versions: HashMap<u32, usize> =
            lineage.iter().map(|&it| linked.posting(it).version).zip(0..).collect();
        // For each place, the last one up to it that is no stray.
        let originals = (0..lineage.len()).scan(0, |last: &mut usize, place| {
            *last = if self.outcome.strays.contains(&place) { *last } else { place };
            Some(*last)
        });
        let originals: Vec<usize> = originals.collect();
        let mut seen: HashSet<(DocId, usize)> = HashSet::default();
        let mut admitted: Vec<Placed> = Vec::new();
        for (found_for, claim) in claims {
            let place = match claim.reach {
                Reach::Itself => Some(found_for),
                // A backport has chosen its posting by the diff.
                Reach::SentBy(_) if claim.sign() == Sign::Backport => Some(found_for),
                Reach::SentBy(date) => {
                    let sent = lineage.partition_point(|&it| linked.node(it).row.date <= date);
                    Some(originals[found_for.max(sent.saturating_sub(1))])
                }
                Reach::Version(version) => versions.get(&version).copied(),
            };
            let Some(place) = place else { continue };
            let is_aside = claim.mail().zip(claim.mention()).is_some_and(|(mail, mention)| {
                // In its own threads, a Fixes line is for a commit that may be yet to come, and its
                // author cites it by an id from their own tree, or offers that tree for a pull.
                let is_inside = |sender: &crate::Identity| {
                    mention.is_trailer
                        || ![Relation::Citation, Relation::Pull].contains(&mention.relation)
                        || sender.is(mail.sender)
                };
                // Without a commit, a backport may be for an old kernel alone.
                senders.get(&mail.row.thread).is_some_and(is_inside)
                    || mail.is_bot
                    || (claim.sign() == Sign::Backport && mention.commit.is_none())
                    || (claim.sign().is_listing()
                        && claim.date.saturating_sub(self.sent(place)) >= YEAR)
            });
            if let Origin::Mention(mail, number) = &claim.origin
                && !seen.insert((mail.doc, *number))
            {
                continue;
            }
            match claim.sign() {
                _ if is_aside => self.outcome.asides.push(claim),
                Sign::Nak | Sign::Withdrawn => {
                    self.outcome.refusals.entry(place).or_default().push(claim)
                }
                Sign::Replaced => self.outcome.replaced.entry(place).or_default().push(claim),
                sign if sign == Sign::Staged || claim.is_overruled => self.undo((place, claim)),
                _ => admitted.push((place, claim)),
            }
        }
        admitted
    }

    fn undo(&mut self, (place, claim): Placed) {
        match claim.origin {
            Origin::Answer(_) => self.outcome.undone.entry(place).or_default().push(claim),
            Origin::Mention(..) => self.outcome.asides.push(claim),
            Origin::Commit(_) | Origin::Witness(_) => {}
        }
    }

    /// Only who applied a patch can drop it. patchwork-bot speaks for them, and names them.
    fn without_dropped(&mut self, claims: Vec<Placed>) -> Vec<Placed> {
        let (mut drops, mut claims): (Vec<Placed>, Vec<Placed>) =
            claims.into_iter().partition(|(_, claim)| claim.sign() == Sign::Dropped);
        drops.sort_by_key(|(_, drop)| std::cmp::Reverse(drop.mail().map(|mail| mail.order())));
        for (dropped, drop) in drops.into_iter().take(MAX_DROPS) {
            let is_undone = |(place, claim): &mut Placed| {
                let Some((by, taken)) = drop.mail().zip(claim.mail()) else { return false };
                let committer = taken.notice.as_ref().and_then(|notice| notice.committer);
                let is_theirs =
                    [taken.sender].into_iter().chain(committer).any(|one| one.is(by.sender));
                let is_same = *place == dropped
                    || (drop.reach != Reach::Itself && *place < dropped)
                    || (claim.reach != Reach::Itself && dropped < *place);
                claim.is_answer() && is_theirs && claim.date < drop.date && is_same
            };
            let undone: Vec<Placed> = claims.extract_if(.., is_undone).collect();
            let has_effect = !undone.is_empty();
            for claim in undone.into_iter().chain(has_effect.then_some((dropped, drop))) {
                self.undo(claim);
            }
        }
        claims
    }

    /// Moves each "already applied" from a resend to the posting that had been applied by then.
    fn place_reminders(&self, claims: &mut [Placed]) {
        let is_taken = |claim: &Claim| {
            (claim.is_notice() || claim.sign() == Sign::Words)
                && claim.reach == Reach::Itself
                && !claim.is_reminder
        };
        let taken = claims.iter().filter(|(_, claim)| is_taken(claim));
        let Some((taken, date)) = taken.map(|(place, claim)| (*place, claim.date)).max() else {
            return;
        };
        for (place, claim) in claims {
            if claim.is_reminder && claim.reach == Reach::Itself && date < self.sent(*place) {
                *place = taken;
            }
        }
    }

    /// Each commit in a tree proves one posting applied, whatever mail says. Returns the claims that
    /// may be about a posting which was sent after all those commits.
    fn prove(&mut self, mut commits: Vec<Placed>, mail: Vec<Placed>) -> Vec<Placed> {
        let answers =
            mail.iter().filter(|(_, claim)| claim.is_answer() && claim.reach == Reach::Itself);
        let answered: HashSet<usize> = answers.map(|&(place, _)| place).collect();
        // For each id, the surest sign first; of equals, a posting that was answered, then the latest.
        commits.sort_by_cached_key(|(place, claim)| {
            let is_backport =
                matches!(&claim.origin, Origin::Commit(it) if it.original().is_some());
            let id = claim.evidence.commit.as_deref().and_then(Key::commit).map(Key::hash);
            (id, is_backport, claim.sign(), !answered.contains(place), !*place, claim.date)
        });
        let mut places: HashMap<Option<Key>, usize> = HashMap::default();
        let mut committed: u32 = 0;
        let mut seen: HashSet<String> = HashSet::default();
        for (place, claim) in commits {
            let Origin::Commit(commit) = &claim.origin else { continue };
            let id = claim.evidence.commit.as_deref().and_then(Key::commit);
            if !places.contains_key(&id) {
                committed = committed.max(claim.date);
            }
            if seen.insert(commit.id.clone()) {
                self.outcome
                    .applied
                    .entry(*places.entry(id).or_insert(place))
                    .or_default()
                    .push(claim);
            }
        }
        let (Some(&first), Some(&last)) =
            (self.outcome.applied.keys().next(), self.outcome.applied.keys().last())
        else {
            return mail;
        };
        let mut rest: Vec<Placed> = Vec::new();
        for (place, claim) in mail {
            let known = claim.evidence.commit.as_deref().and_then(Key::commit);
            let before = self.outcome.applied.range(..=place).next_back().map(|(&place, _)| place);
            let is_new_attempt = place > last && self.sent(place) > committed;
            let proven = match places.get(&known).filter(|_| known.is_some()) {
                Some(&proven) => Some(proven),
                None if claim.is_answer() && is_new_attempt => {
                    rest.push((place, claim));
                    continue;
                }
                None if claim.reach == Reach::Itself => before.filter(|&before| before == place),
                None => before.or(Some(first)),
            };
            match proven {
                Some(proven) => self.outcome.applied.entry(proven).or_default().push(claim),
                None => self.undo((place, claim)),
            }
        }
        rest
    }

    /// A patch that was sent again after its commit was reverted can be applied a second time. Returns
    /// the claims from before that, and those that show a new commit.
    fn split_at_revert(&self, claims: Vec<Placed>) -> (Vec<Placed>, Vec<Placed>) {
        let is_revert =
            |claim: &Claim| claim.mention().is_some_and(|it| it.relation == Relation::Revert);
        let reverts = claims.iter().filter(|(_, claim)| is_revert(claim));
        let Some(reverted) = reverts.map(|(_, claim)| claim.date).min() else {
            return (claims, Vec::new());
        };
        claims.into_iter().partition(|(place, claim)| {
            // A mention without an id may well be of the commit that was reverted.
            let is_new = claim.is_answer() || claim.evidence.commit.is_some();
            !is_new || self.sent(*place) <= reverted
        })
    }

    /// Without a tree, `claims` show one posting at most to be applied: the last that was taken.
    fn infer(&mut self, claims: Vec<Placed>) {
        let last_sent = self.sent(self.lineage.len() - 1);
        let has_lasted = |(_, claim): &&Placed| match claim.origin {
            Origin::Answer(_) if claim.sign() == Sign::Release => claim.date >= last_sent,
            Origin::Answer(_) => claim.date.saturating_add(MONTH) > last_sent,
            // A patch that was sent again after that was only built on.
            Origin::Witness(_) => claim.date > last_sent,
            // Patches are often dropped from linux-next for a better revision.
            Origin::Mention(..) if claim.sign() == Sign::Release => claim.date > last_sent,
            Origin::Mention(..) | Origin::Commit(_) => true,
        };
        let chosen = choice::of_mail(
            self.linked,
            self.lineage,
            &claims.iter().filter(has_lasted).collect::<Vec<_>>(),
        );
        for (place, claim) in claims {
            // What goes by a title is about the commit, whichever posting that came from.
            let is_proof = |&chosen: &usize| match (&claim.origin, claim.reach) {
                (Origin::Mention(..), _) => !claim.sign().is_listing() || place >= chosen,
                (Origin::Witness(_), _) => place >= chosen && claim.date > last_sent,
                (_, Reach::SentBy(_)) => place >= chosen,
                _ => place == chosen,
            };
            match chosen.filter(is_proof) {
                Some(chosen) => self.outcome.applied.entry(chosen).or_default().push(claim),
                None => self.undo((place, claim)),
            }
        }
    }
}
