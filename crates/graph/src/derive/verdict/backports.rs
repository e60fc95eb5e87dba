//! A backport keeps the `Link:` that the maintainer added to the commit. That names the very posting
//! that was applied, whatever became of its title.

use std::sync::Arc;

use super::claim::{Claim, Origin};
use crate::derive::context::Node;
use crate::derive::link::ALIKE_LINES;
use crate::{Evidence, Relation, Sign};

/// What `mail`, which links to `patch`, shows of it.
pub(super) fn claims_on<'a>(patch: &Node, mail: &'a Arc<Node>) -> impl Iterator<Item = Claim> + 'a {
    let mentions = if is_source(patch, mail) { &mail.mentions[..] } else { &[] };
    let backports = (mentions.iter().enumerate())
        .filter(|(_, mention)| matches!(mention.relation, Relation::Backport { .. }));
    backports.map(|(number, mention)| {
        let evidence =
            Evidence { commit: mention.commit.clone(), ..Evidence::new(Sign::Backport, mail.doc) };
        Claim::new(evidence, mail.row.date, Origin::Mention(Arc::clone(mail), number))
    })
}

/// Whether `backport` has the commit that was made from `patch`. A commit also links to the patch
/// that it fixes, or that it is an alternative to.
pub(super) fn is_source(patch: &Node, backport: &Node) -> bool {
    let Some((ours, theirs)) = patch.diff.as_ref().zip(backport.diff.as_ref()) else {
        return false;
    };
    backport.is_backport
        && backport.links.contains(&patch.id)
        && patch.is_offer()
        && !patch.is_backport
        && (patch.title == backport.title
            || (patch.author.is(backport.author)
                && ours.changes.overlap(&theirs.changes).likeness() >= ALIKE_LINES))
}
