//! Finds the *strays*: postings that repeat the one before by mistake, and are no revisions of it.

use foldhash::HashSet;

use super::Linked;
use super::claim::Claim;
use super::outcome::{MONTH, Placed};
use crate::derive::link::PatchRef;
use crate::{DAY, Sign};

/// The places of the strays in `lineage`.
pub(super) fn find(linked: &Linked<'_>, lineage: &[PatchRef], claims: &[Placed]) -> HashSet<usize> {
    let is_copy = |place: usize| {
        let [first, copy] = [place.saturating_sub(1), place].map(|at| linked.node(lineage[at]));
        place > 0 && copy.has_same_diff(first) && copy.row.date - first.row.date <= MONTH
    };
    let withdrawn =
        claims.iter().filter(|(place, claim)| is_prompt_withdrawal(linked, lineage[*place], claim));
    withdrawn.map(|&(place, _)| place).filter(|&place| is_copy(place)).collect()
}

/// Whether `claim` withdraws `posted` at once. In answer to a review, it would give up the patch itself.
fn is_prompt_withdrawal(linked: &Linked<'_>, posted: PatchRef, claim: &Claim) -> bool {
    let is_member = |id: u64| linked.posting(posted).features().ids.binary_search(&id).is_ok();
    claim.sign() == Sign::Withdrawn
        && claim.date.saturating_sub(linked.node(posted).row.date) <= DAY
        && claim.mail().and_then(|mail| mail.parent).is_some_and(is_member)
}
