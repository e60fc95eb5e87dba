//! The verdict on a posting that was applied: its evidence in order, and its commit's ids.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;

use super::MAX_EVIDENCE;
use super::claim::{Claim, Origin};
use crate::facts::Key;
use crate::{Relation, Sign, State, Verdict};

/// A fix has an id in mainline, in each stable tree, and after each rebase.
const MAX_IDS: usize = 24;

/// How likely an id is to be mainline's, the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// A tree has it. Mail never overrides that, since anybody can send mail.
    InTree,
    /// A tree has it as a cherry-pick.
    Picked,
    /// A backport or a CVE says that it is mainline's.
    Upstream,
    /// A fix names it, and nothing did until after the last notice; so it is from a rebase.
    Rebased,
    Noticed,
    Cited,
    /// It is a stable tree's, or was given in passing.
    Other,
}

/// `proof` shows that it was applied, and `asides` are further mentions of its commit.
pub(super) fn applied(mut proof: Vec<Claim>, asides: &[Claim]) -> Verdict {
    // A maintainer who thanks twice has applied it anew.
    let age = |claim: &Claim| {
        if claim.is_answer() && claim.sign() <= Sign::Thanks { !claim.date } else { claim.date }
    };
    proof.sort_by_cached_key(|claim| {
        let is_backport = matches!(&claim.origin, Origin::Commit(it) if it.original().is_some());
        let key = claim.mail().map(|mail| mail.row.key);
        (
            claim.sign(),
            is_backport,
            age(claim),
            key,
            claim.mention().map(|it| it.is_mainline != Some(true)),
        )
    });
    // Each release lists it anew.
    proof.dedup_by(|later, first| [later.sign(), first.sign()] == [Sign::Release; 2]);
    let commits = ids(&proof, asides);
    let mut follow_ups: Vec<(DocId, u32)> = (proof.iter().chain(asides))
        .filter(|claim| {
            claim.mention().is_some_and(|it| {
                it.commit.is_some() || !matches!(it.relation, Relation::Pull | Relation::Release)
            })
        })
        .filter_map(|claim| match &claim.origin {
            Origin::Mention(mail, number) => Some((mail.doc, *number as u32)),
            _ => None,
        })
        .collect();
    follow_ups.sort_unstable();
    // A CVE announcement names a commit for each tree, and a witness may speak for two postings.
    let mut seen = HashSet::default();
    let evidence = proof.into_iter().map(|claim| claim.evidence);
    let evidence: Vec<_> = evidence
        .filter(|one| one.mail.is_none_or(|it| seen.insert(it)))
        .take(MAX_EVIDENCE)
        .collect();
    let confidence = evidence.first().and_then(|one| one.sign.confidence());
    Verdict {
        state: State::Applied,
        confidence,
        evidence,
        commits,
        follow_ups,
        ..Verdict::default()
    }
}

/// Each commit once, in its longest spelling.
fn ids(proof: &[Claim], asides: &[Claim]) -> Vec<String> {
    let key = |claim: &Claim| claim.evidence.commit.as_deref().and_then(Key::commit);
    let notices = proof.iter().filter(|claim| claim.is_answer() && key(claim).is_some());
    let last_notice = notices.map(|claim| claim.date).max();
    let mut first_named: HashMap<Key, u32> = HashMap::default();
    for (id, claim) in proof.iter().filter_map(|claim| Some((key(claim)?, claim))) {
        first_named
            .entry(id)
            .and_modify(|date| *date = claim.date.min(*date))
            .or_insert(claim.date);
    }
    let says_upstream = |claim: &&Claim| match &claim.origin {
        Origin::Commit(commit) => commit.original().is_some(),
        _ => claim.mention().is_some_and(|mention| mention.is_mainline == Some(true)),
    };
    let upstream: HashSet<Key> = proof.iter().filter(says_upstream).filter_map(key).collect();
    let rank = |claim: &Claim, id: Key| match (&claim.origin, claim.mention()) {
        (Origin::Commit(it), _) if it.upstream.is_empty() || upstream.contains(&id) => Rank::InTree,
        (Origin::Commit(_), _) => Rank::Picked,
        (_, None) => Rank::Noticed,
        (_, Some(mention)) => match (mention.is_mainline, &mention.relation) {
            (Some(true), _) => Rank::Upstream,
            (Some(false), _) | (_, Relation::Backport { .. }) => Rank::Other,
            (_, Relation::Fix | Relation::Revert)
                if last_notice.is_some() && first_named.get(&id).copied() > last_notice =>
            {
                Rank::Rebased
            }
            _ => Rank::Cited,
        },
    };
    let ranked = proof.iter().filter_map(|claim| {
        let (id, rank) = (key(claim)?, rank(claim, key(claim)?));
        // Each rebase brings a newer id.
        let newness =
            first_named.get(&id).copied().filter(|_| rank >= Rank::Rebased && rank != Rank::Other);
        Some((
            (rank, !upstream.contains(&id), Reverse(newness)),
            id,
            claim.evidence.commit.as_ref()?,
        ))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|&(rank, ..)| rank);
    // A fix in the patch's own thread proves nothing, but it does give the id.
    let mut given: Vec<&Claim> = asides
        .iter()
        .filter(|it| ranked.is_empty() && it.mention().is_some_and(|it| it.is_trailer))
        .collect();
    given.sort_by_key(|claim| claim.mail().map(|mail| mail.order()));
    let given =
        given.into_iter().filter_map(|claim| key(claim).zip(claim.evidence.commit.as_ref()));

    let mut ids: Vec<(Key, &String)> = Vec::new();
    for (key, id) in ranked.into_iter().map(|(_, key, id)| (key, id)).chain(given.take(1)) {
        match ids.iter().position(|known| known.0 == key && crate::is_same_commit(known.1, id)) {
            Some(at) if ids[at].1.len() < id.len() => ids[at].1 = id,
            None if ids.len() < MAX_IDS => ids.push((key, id)),
            _ => {}
        }
    }
    ids.into_iter().map(|(_, id)| id.clone()).collect()
}
