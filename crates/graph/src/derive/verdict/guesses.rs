//! Verdicts that nothing says, but that follow from those on the patches around. They only ever
//! change a patch that would otherwise stay open, or that a later revision has merely left out.

use foldhash::HashMap;
use klmcp_datadir::DocId;

use crate::derive::context::{Context, Node};
use crate::derive::posting::{Part, Posting, Reception};
use crate::derive::{rewrite, rival, shortlog};
use crate::facts::{Statement, Verb};
use crate::record::Record;
use crate::{DAY, Evidence, Intent, Result, Sign, State, Verdict};

/// A revision that comes this soon after one that was applied replaces it in the maintainer's tree.
/// One that comes later is a new attempt.
const REPLACEMENT: u32 = 60 * DAY;

type Records = HashMap<DocId, Record>;

/// Revises the open verdicts on the patches of `posting`. It `is_amended` if some of them were sent
/// anew in reply, which leaves the others as they are.
pub(super) fn revise(
    context: &Context<'_>,
    posting: &Posting,
    is_amended: bool,
    records: &mut Records,
) -> Result<()> {
    for (patch, reception) in posting.receptions() {
        by_earlier_revision(context, &patch.node, reception, records)?;
    }
    by_applied_siblings(posting, records);
    by_answer_to_first(posting, records);
    let is_series_promised = posting.cover.as_ref().is_some_and(is_promised);
    // A tree with a part of the series would have shown the commit, whatever its title.
    let is_in_tree =
        posting.patches.iter().filter_map(|it| verdict(records, &it.node)).any(has_commit_in_tree);
    for patch @ Part { node, .. } in &posting.patches {
        let Some(own) = verdict(records, node).filter(|_| node.is_patch) else { continue };
        // A later revision also leaves out the patches that were taken.
        let is_left_out = own.applied_instead.is_none()
            && own.evidence.first().is_some_and(|one| one.sign == Sign::LeftOut);
        if own.state < State::Rejected && !is_left_out {
            continue;
        }
        let is_due = is_series_promised || is_promised(patch) || own.state == State::Rejected;
        let upkeep = &mut records.entry(node.doc).or_default().upkeep;
        upkeep.is_guessed_at = true;
        upkeep.rival = rival::find(context, node)?;
        upkeep.shortlog = shortlog::find(context, node)?;
        if let Some(mail) = upkeep.shortlog.filter(|_| !is_in_tree) {
            settle(records, node, State::Applied, Evidence::new(Sign::Retitled, mail));
        } else if !is_left_out && let Some(later) = rewrite::find(context, node, is_due)? {
            settle(records, node, State::Superseded, Evidence::new(Sign::Rewritten, later));
        }
    }
    if !is_amended {
        by_superseded_siblings(context, posting, records)?;
    }
    posting.patches.iter().for_each(|patch| by_rival(&patch.node, records));
    Ok(())
}

/// This guess comes last, since a patch that was overtaken says nothing of the rest of its series.
fn by_rival(patch: &Node, records: &mut Records) {
    // A revision of an applied patch is bound to make the same change.
    let waits = |own: &Verdict| own.state >= State::Rejected && own.applied_instead.is_none();
    let rival = records.get(&patch.doc).and_then(|record| record.upkeep.rival);
    if let Some(rival) = rival.filter(|_| verdict(records, patch).is_some_and(waits)) {
        settle(records, patch, State::Superseded, Evidence::new(Sign::Overtaken, rival));
    }
}

/// Whether the sender of `part` has answered that they will change it.
fn is_promised(part: &Part) -> bool {
    let mut replies = part.replies.iter().map(|reply| &reply.node);
    replies.any(|reply| reply.intent == Intent::Promise && reply.sender.is(part.node.sender))
}

/// Whether a reply to `part` says that it was taken out of a tree.
fn is_dropped(part: &Part) -> bool {
    part.replies.iter().flat_map(|reply| &reply.node.statements).any(|it| it.verb == Verb::Dropped)
}

fn verdict<'a>(records: &'a Records, patch: &Node) -> Option<&'a Verdict> {
    records.get(&patch.doc)?.verdict.as_ref()
}

fn has_commit_in_tree(verdict: &Verdict) -> bool {
    verdict.evidence.iter().any(|one| one.mail.is_none())
}

fn is_open(records: &Records, patch: &Node) -> bool {
    verdict(records, patch).is_some_and(|verdict| verdict.state.is_open())
}

fn settle(records: &mut Records, patch: &Node, state: State, evidence: Evidence) {
    let Some(verdict) = records.get_mut(&patch.doc).and_then(|it| it.verdict.as_mut()) else {
        return;
    };
    let old = std::mem::replace(&mut verdict.evidence, vec![evidence]);
    verdict
        .history
        .extend(old.into_iter().filter(|one| matches!(one.sign, Sign::Nak | Sign::Withdrawn)));
    (verdict.state, verdict.confidence) = (state, verdict.evidence[0].sign.confidence());
}

/// Maintainers swap in a corrected revision without a word. A git tree shows which one it has.
fn by_earlier_revision(
    context: &Context<'_>,
    patch: &Node,
    reception: Reception,
    records: &mut Records,
) -> Result<()> {
    // Its history may hold an "Applied" that stronger evidence for another revision has set aside.
    // Unlike a NAK or a drop, that does not speak against the patch.
    let is_undisputed = |own: &Verdict| own.history.iter().all(|it| it.sign.confidence().is_some());
    let own = verdict(records, patch).filter(|own| own.state.is_open() && is_undisputed(own));
    let Some(applied) = own.and_then(|own| own.applied_instead) else { return Ok(()) };
    let is_called_applied = own.is_some_and(|own| !own.history.is_empty());
    let earlier = context.node(applied)?;
    let Some(proof) = verdict(records, &earlier) else { return Ok(()) };
    let is_soon =
        patch.row.date.checked_sub(earlier.row.date).is_some_and(|gap| gap <= REPLACEMENT);
    let is_swapped_in = is_called_applied
        || (is_soon
            && (reception != Reception::Questioned || patch.patch_id() == earlier.patch_id()));
    if (is_swapped_in && !has_commit_in_tree(proof)) || has_reminder(context, patch, proof)? {
        settle(records, patch, State::Applied, Evidence::new(Sign::EarlierRevision, applied));
    }
    Ok(())
}

/// Whether a reply to `patch` says "already applied", and so is in the `proof` for an earlier posting.
fn has_reminder(context: &Context<'_>, patch: &Node, proof: &Verdict) -> Result<bool> {
    for doc in proof.evidence.iter().filter(|it| it.sign == Sign::Words).filter_map(|it| it.mail) {
        let reply = context.node(doc)?;
        if reply.row.thread == patch.row.thread
            && reply.order() > patch.order()
            && reply.statements.iter().any(|statement| statement.is_reminder)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A later fix or a later patch shows only the patch that it touches, but series are mostly taken
/// whole. A notice, a pull request or a tree, by contrast, tells which patches were not.
fn by_applied_siblings(posting: &Posting, records: &mut Records) {
    let sign = |patch: &Part| {
        let applied = verdict(records, &patch.node).filter(|it| it.state == State::Applied);
        applied?.evidence.first().map(|first| first.sign)
    };
    let signs: Vec<(&Part, Sign)> =
        posting.patches.iter().filter_map(|it| Some((it, sign(it)?))).collect();
    let is_named = |sign: Sign| matches!(sign, Sign::Backport | Sign::Citation | Sign::Release);
    // A project's release may lack a title only because its maintainer has edited that.
    let is_indirect =
        |sign: Sign| is_named(sign) || matches!(sign, Sign::LaterPatch | Sign::Announced);
    // A series that has partly been sent again was taken apart.
    let is_superseded =
        |it: &Part| verdict(records, &it.node).is_some_and(|it| it.state == State::Superseded);
    // One later patch may only build on the series, but a commit's name shows that a tree has it.
    let has_commit = signs.iter().any(|&(_, sign)| is_named(sign));
    let is_taken_whole = (has_commit
        || (signs.len() > 1 && 3 * signs.len() >= posting.patches.len()))
        && signs.iter().all(|&(_, sign)| is_indirect(sign))
        && !posting.patches.iter().any(is_superseded)
        && !posting.cover.as_ref().is_some_and(is_dropped);
    let Some(&(last, _)) = signs.last().filter(|_| is_taken_whole) else { return };
    // The start of a series is often taken alone, so only most of it speaks for what follows.
    let is_most = 3 * signs.len() >= 2 * posting.patches.len();
    for (patch, reception) in posting.receptions() {
        if (patch.index < last.index || is_most)
            && reception != Reception::Questioned
            && is_open(records, &patch.node)
        {
            settle(
                records,
                &patch.node,
                State::Applied,
                Evidence::new(Sign::Siblings, last.node.doc),
            );
        }
    }
}

/// Without a cover, the first patch is where a maintainer answers the whole series. That speaks for
/// the patches to the same files, which no other maintainer would take, if nobody has more to say.
fn by_answer_to_first(posting: &Posting, records: &mut Records) {
    let [first, others @ ..] = &posting.patches[..] else { return };
    let is_said = |one: &Evidence| {
        let reply = first.replies.iter().find(|reply| Some(reply.node.doc) == one.mail);
        let is_of_all =
            |it: &Statement| it.scope.is_bare() && !it.scope.is_singular && !it.is_reminder;
        one.sign == Sign::Words && reply.is_some_and(|it| it.node.statements.iter().all(is_of_all))
    };
    let is_taken =
        verdict(records, &first.node).and_then(|it| it.evidence.first()).is_some_and(is_said);
    let is_quiet = |patch: &Part| {
        is_open(records, &patch.node) && patch.replies.iter().all(|reply| reply.node.approves)
    };
    if posting.cover.is_some() || first.index != 1 || !is_taken || !others.iter().all(is_quiet) {
        return;
    }
    for patch in others {
        let diffs = first.node.diff.as_ref().zip(patch.node.diff.as_ref());
        if diffs.is_some_and(|(one, other)| one.has_common_file(other)) {
            let evidence = Evidence::new(Sign::Siblings, first.node.doc);
            settle(records, &patch.node, State::Applied, evidence);
        }
    }
}

/// If most of a series was sent again, though in no one revision, the rest was given up.
fn by_superseded_siblings(
    context: &Context<'_>,
    posting: &Posting,
    records: &mut Records,
) -> Result<()> {
    let verdicts = || posting.patches.iter().filter_map(|patch| verdict(records, &patch.node));
    let is_resent = |verdict: &&Verdict| {
        verdict.state == State::Superseded
            && verdict.evidence.iter().all(|one| one.sign != Sign::Replaced)
    };
    let superseded = || verdicts().filter(is_resent);
    let waiting = verdicts().filter(|verdict| verdict.state != State::Applied).count();
    let count = superseded().count();
    let later = superseded().find_map(|verdict| verdict.evidence.first()?.mail);
    let Some(later) = later.filter(|_| 2 * count >= waiting && count < waiting) else {
        return Ok(());
    };
    // One patch is often sent again by itself, but not as the next version of a shorter series.
    let is_shortened = |next: &Node| {
        next.is_patch
            && next.version > Some(posting.version)
            && next.total.unwrap_or(1) < posting.total
    };
    if count == 1 && !is_shortened(&*context.node(later)?) {
        return Ok(());
    }
    for patch in &posting.patches {
        if is_open(records, &patch.node) {
            settle(records, &patch.node, State::Superseded, Evidence::new(Sign::LeftOut, later));
        }
    }
    Ok(())
}
