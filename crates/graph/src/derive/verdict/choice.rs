//! Chooses the posting of a patch that became its commit, where only mail shows that.

use super::Linked;
use super::claim::{Claim, Origin, Reach};
use super::outcome::Placed;
use crate::Sign;
use crate::derive::link::PatchRef;
use crate::record::Basis;

/// The place in `lineage` that the surest of the `claims` point to.
pub(super) fn of_mail(
    linked: &Linked<'_>,
    lineage: &[PatchRef],
    claims: &[&Placed],
) -> Option<usize> {
    let of =
        |wanted: fn(&Claim) -> bool| claims.iter().copied().filter(move |(_, claim)| wanted(claim));
    let answered = |wanted: fn(&Claim) -> bool| {
        of(wanted)
            .filter(|(_, claim)| !matches!(claim.reach, Reach::SentBy(_)))
            .map(|&(place, _)| place)
            .max()
    };
    let (noticed, said) =
        (answered(Claim::is_notice), answered(|claim| claim.sign() == Sign::Words));
    // Of the postings that a title cannot tell apart: the one that was answered, else the latest.
    let narrowed = |(place, claim): &Placed| {
        let is_vague = matches!(claim.reach, Reach::SentBy(_));
        [noticed, said].into_iter().flatten().find(|it| is_vague && it <= place).unwrap_or(*place)
    };
    let likeliest = |wanted: fn(&Claim) -> bool| of(wanted).map(narrowed).max();
    // Words are often tentative, so a revision that came after them may have taken its place.
    let by_title = || {
        // A title is in a second pull request only if the first was not merged.
        let pull = of(|it| it.sign().is_shortlog()).map(|&(place, _)| place).max();
        // An id stays with the posting that it was first named for, so a new id is a new commit.
        let has_id = |it: &Claim| it.sign() == Sign::Citation && it.evidence.commit.is_some();
        let newest = of(has_id).map(|&(place, _)| place).max();
        let first = || of(|it| it.sign() == Sign::Citation).map(|&(place, _)| place).min();
        let place = pull.or(newest).or_else(first)?;
        let patch_id = |place: usize| linked.node(lineage[place]).patch_id();
        said.filter(|&said| patch_id(said) == patch_id(place)).or(Some(place))
    };
    // A blob tells one revision from another, and lines seldom do.
    let by_later_patch = || {
        let witnesses = claims.iter().filter_map(|(place, claim)| match claim.origin {
            Origin::Witness(witness) => Some((witness.basis == Basis::Blob, *place)),
            _ => None,
        });
        witnesses.max().map(|(.., place)| place)
    };
    let is_backport = |claim: &Claim| claim.sign() == Sign::Backport;
    let by_program = || likeliest(Claim::is_notice).or_else(|| likeliest(is_backport));
    // The link in a commit outranks all that was said before it was final.
    answered(is_backport)
        .or_else(|| by_program().map(|place| place.max(said.unwrap_or(0))))
        .or_else(|| by_title().max(said))
        .or_else(|| likeliest(|claim| claim.sign() == Sign::Release))
        .or_else(by_later_patch)
        .or_else(|| {
            likeliest(|it| it.sign() == Sign::Unmatched).filter(|it| it + 1 == lineage.len())
        })
}
