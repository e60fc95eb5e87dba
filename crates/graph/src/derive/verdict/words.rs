//! Finds the patches that people's own words give a verdict on.

use std::sync::Arc;

use super::Linked;
use super::claim::{Claim, Claims, Reach};
use crate::derive::context::{Context, Node};
use crate::derive::posting::{Part, Posting, Reply};
use crate::facts::{Facts, Key, Statement, Verb};
use crate::{Evidence, Result, Sign};

/// Of the verdicts on several patches of one posting, so many of the latest count.
const MAX_WIDE_STATEMENTS: usize = 64;
/// A verdict on a posting that amends another reaches the patches of that one, if the series is no
/// longer than this.
const MAX_AMENDED_PATCHES: usize = 64;

/// Adds what the replies to the posting `number` say of its patches.
pub(super) fn gather(
    context: &Context<'_>,
    linked: &Linked<'_>,
    number: usize,
    claims: &mut Claims,
) -> Result<()> {
    let posting = &linked.series.postings[number];
    let is_last = linked.series.replaced_by[number].is_none();
    let mut wide: Vec<(&Part, &Arc<Node>, &Statement, Sign)> = Vec::new();
    for part in posting.parts() {
        for Reply { node: reply, answers_proposal } in &part.replies {
            for statement in reply.statements.iter().filter(|_| !answers_proposal) {
                let Some(sign) = sign_of(context, statement, reply, &part.node, is_last)? else {
                    continue;
                };
                if posting.patches.is_empty() {
                    let is_whole = !statement.scope.covered(&[(1, &**part.node)], 0, 1).is_empty();
                    claims_for(is_whole.then_some(part), reply, statement, sign, claims);
                } else if statement.scope.is_bare() && part.index > 0 {
                    let binding = binding_of(posting, part).filter(|_| sign == Sign::Words);
                    claims_for(binding.into_iter().chain([part]), reply, statement, sign, claims);
                } else {
                    wide.push((part, reply, statement, sign));
                }
            }
        }
    }
    if wide.is_empty() {
        return Ok(());
    }
    let patches = with_amended(linked, number);
    let facts: Vec<(u32, &Facts)> =
        patches.iter().map(|patch| (patch.index, &**patch.node)).collect();
    wide.sort_by_key(|(_, reply, ..)| std::cmp::Reverse(reply.order()));
    for (part, reply, statement, sign) in wide.into_iter().take(MAX_WIDE_STATEMENTS) {
        let covered = statement.scope.covered(&facts, part.index, posting.total);
        claims_for(covered.into_iter().map(|at| patches[at]), reply, statement, sign, claims);
    }
    Ok(())
}

fn claims_for<'a>(
    patches: impl IntoIterator<Item = &'a Part>,
    reply: &Arc<Node>,
    statement: &Statement,
    sign: Sign,
    claims: &mut Claims,
) {
    let evidence =
        Evidence { quote: Some(statement.sentence.clone()), ..Evidence::new(sign, reply.doc) };
    let version = statement.scope.version.filter(|_| ![Sign::Nak, Sign::Replaced].contains(&sign));
    let reach = version.map_or(Reach::Itself, Reach::Version);
    for patch in patches {
        let claim = Claim::of_answer(evidence.clone(), reply);
        claims.push(patch.node.doc, Claim { reach, is_reminder: statement.is_reminder, ..claim });
    }
}

/// What `statement` shows, given who says it in `reply` to `member`, whose revision `is_last` if no
/// other has replaced it.
fn sign_of(
    context: &Context<'_>,
    statement: &Statement,
    reply: &Node,
    member: &Node,
    is_last: bool,
) -> Result<Option<Sign>> {
    let &Statement { verb, names_tree, has_subject, .. } = statement;
    let is_own = reply.sender.is(member.sender);
    let is_direct = reply.parent == Some(member.id);
    // The archive tells who has a tree without a MAINTAINERS file.
    let has_tree =
        || Ok::<_, crate::Error>(context.up_to(0, Key::HasTree(reply.sender.address))?.is_none());
    Ok(match verb {
        _ if statement.needs_direct_reply && !is_direct => None,
        Verb::Withdrawn => is_own.then_some(Sign::Withdrawn),
        Verb::Nak => (!is_own).then_some(Sign::Nak),
        Verb::Dropped => Some(Sign::Dropped),
        // "I sent v2" may recall an earlier revision, or be about the sender's own series.
        Verb::Superseded => match statement.scope.version {
            Some(version) => is_own && version > member.version.unwrap_or(1),
            None => is_own || !has_subject,
        }
        .then_some(Sign::Replaced),
        Verb::Duplicate => {
            let is_for_it = reply.approves || reply.has_tested || reply.assents;
            (member.is_patch && !member.row.is_cover && !is_own && !is_for_it)
                .then_some(Sign::Replaced)
        }
        // The list in a notice says more exactly what its greeting does.
        Verb::Applied if reply.notice.is_some() => None,
        Verb::Applied if names_tree && !(has_subject && reply.has_tested) => Some(Sign::Words),
        // Authors apply suggestions and then send a revision. Testers apply patches.
        Verb::Applied if is_own && !is_direct => {
            (is_last && statement.is_curt() && !statement.is_folding && has_tree()?)
                .then_some(Sign::Words)
        }
        Verb::Applied if !has_subject && !reply.has_tested => Some(Sign::Words),
        // A tester applies all of a series.
        Verb::Applied if statement.scope.has_exception() && !reply.has_tested => Some(Sign::Words),
        Verb::Applied => (has_subject && has_tree()?).then_some(Sign::Words),
    })
}

/// A maintainer takes a driver together with the device tree binding that comes right before it.
fn binding_of<'a>(posting: &'a Posting, driver: &Part) -> Option<&'a Part> {
    let is_binding = |part: &Part| part.node.diff.as_ref().is_some_and(|diff| diff.is_binding);
    let at = posting.patches.binary_search_by_key(&driver.index, |patch| patch.index).ok()?;
    let before = &posting.patches[at.checked_sub(1)?];
    (is_binding(before) && !is_binding(driver) && before.index + 1 == driver.index)
        .then_some(before)
}

/// The patches of the posting `number`, with those that it takes from the ones that it amends.
fn with_amended<'a>(linked: &Linked<'a>, number: usize) -> Vec<&'a Part> {
    let series = linked.series;
    let is_short = series.postings[number].total as usize <= MAX_AMENDED_PATCHES;
    let chain = std::iter::successors(Some(number), |&at| series.amends[at].filter(|_| is_short));
    let mut patches: Vec<&Part> =
        chain.take(MAX_AMENDED_PATCHES).flat_map(|at| &series.postings[at].patches).collect();
    patches.sort_by_key(|patch| patch.index);
    patches.dedup_by_key(|patch| patch.index);
    patches
}
