//! Finds the patches that a notice means, among those that it answers or links to.

use std::sync::Arc;

use foldhash::HashSet;
use klmcp_datadir::DocId;

use super::claim::{Claim, Claims, Targets};
use super::{backports, retitled};
use crate::derive::context::{Context, Node};
use crate::derive::family::Family;
use crate::derive::posting::{Part, Posting, with_key};
use crate::facts::{Entry, Key, Notice};
use crate::{Evidence, Result, Sign};

/// A notice for a posting that amends another is followed back through so many of them.
const MAX_AMENDED: usize = 16;
/// Each entry of a notice is sought in so many of the postings that it leads to.
const MAX_POSTINGS: usize = 256;

/// Adds what the notices in a family's threads, and the notices and backports that link to it,
/// say of its patches.
pub(super) fn gather(context: &Context<'_>, family: &Family, claims: &mut Claims) -> Result<()> {
    let mut notices: Vec<Arc<Node>> = Vec::new();
    for node in family.threads().flat_map(|thread| &thread.nodes) {
        notices.extend(node.notice.is_some().then(|| Arc::clone(node)));
        let ids = [&node.id].into_iter().chain(&node.other_ids);
        for &id in ids.filter(|_| !node.is_reply || node.is_offer()) {
            for doc in context.few(Key::Announces(id))?.unwrap_or_default() {
                let mail = context.node(doc)?;
                backports::claims_on(node, &mail).for_each(|claim| claims.push(node.doc, claim));
                notices.push(mail);
            }
        }
    }
    notices.sort_by_key(|notice| notice.order());
    notices.dedup_by_key(|notice| notice.doc);
    for mail in &notices {
        let (Some(notice), Some(targets)) = (&mail.notice, targets(context, mail)?) else {
            continue;
        };
        for (entry, patch) in notice.entries.iter().zip(targets.iter()) {
            let Some(patch) = *patch else { continue };
            let mut claim = claim_of(mail, notice, entry);
            // A cover stands for a series of which the archive has no patch.
            claim
                .evidence
                .commit
                .take_if(|_| context.tiers.metadata.row(patch).is_ok_and(|row| row.is_cover));
            claims.push(patch, claim);
        }
    }
    Ok(())
}

pub(super) fn claim_of(mail: &Arc<Node>, notice: &Notice, entry: &Entry) -> Claim {
    let is_unmatched = notice.sign == Sign::Patchwork && entry.commit.is_none();
    let sign = if is_unmatched { Sign::Unmatched } else { notice.sign };
    let (commit, tree) = (entry.commit.clone(), notice.tree.clone());
    Claim::of_answer(Evidence { commit, tree, ..Evidence::new(sign, mail.doc) }, mail)
}

pub(super) fn targets(context: &Context<'_>, mail: &Node) -> Result<Targets> {
    context.claims.targets.get_or(mail.doc, || {
        let Some(notice) = &mail.notice else { return Ok(None) };
        let postings = addressed(context, mail)?;
        let Some(likeliest) = postings.first() else { return Ok(None) };
        let target = |(at, entry): (usize, &Entry)| {
            let target_in = |posting: &Arc<Posting>| match &posting.cover {
                Some(cover) if posting.patches.is_empty() => (at == 0
                    && notice.entries.len() >= posting.total as usize)
                    .then_some(cover.node.doc),
                _ => Some(named(posting, entry, mail)?.node.doc),
            };
            // A commit may link to a discussion first, which its notice then answers.
            let has_title =
                |it: &&Arc<Posting>| !with_key(&it.features().titles, entry.title).is_empty();
            let titled = postings.iter().filter(|it| !mail.is_reply && has_title(it));
            titled.chain(&postings).find_map(target_in)
        };
        let mut targets: Vec<Option<DocId>> =
            notice.entries.iter().enumerate().map(target).collect();
        retitled::add_targets(likeliest, mail, &notice.entries, &mut targets);
        Ok(Some(targets.into()))
    })
}

/// The postings that a notice answers or links to, the likeliest first.
fn addressed(context: &Context<'_>, mail: &Node) -> Result<Vec<Arc<Posting>>> {
    let thread = context.thread(mail.row.thread)?;
    let offer = thread.below_offer.get(&mail.doc).map(|&number| &thread.offers[number]);
    let mut postings: Vec<Arc<Posting>> = offer.into_iter().cloned().collect();
    let answered = thread.places.get(&mail.doc).map(|&(number, _)| number);
    // The archive may lack the cover that it answers.
    let answered = answered.or_else(|| thread.below_absent.get(&mail.parent?).copied());
    let mut next = answered.map(|number| context.whole(&thread.postings[number])).transpose()?;
    while let Some(posting) = next.filter(|_| postings.len() < MAX_AMENDED) {
        next = posting.amends.map(|doc| context.posting_with(doc)).transpose()?.flatten();
        postings.push(posting);
    }
    let mut linked: Vec<Arc<Posting>> = Vec::new();
    for &id in mail.links.iter().take(MAX_POSTINGS) {
        // Its patches must be able to find it in turn.
        let is_found = context.few(Key::Announces(id))?.is_some();
        for doc in context.few(Key::Id(id))?.filter(|_| is_found).unwrap_or_default() {
            linked.extend(context.posting_with(doc)?);
        }
    }
    linked.sort_by_key(|posting| std::cmp::Reverse(posting.order()));
    let mut seen = HashSet::default();
    postings.extend(
        linked.into_iter().filter(|posting| seen.insert(posting.lead.doc)).take(MAX_POSTINGS),
    );
    Ok(postings)
}

/// The patch of `posting` that an entry of `notice` means: by its title or, as a maintainer may
/// have changed that, by its place.
fn named<'a>(posting: &'a Posting, entry: &Entry, notice: &Node) -> Option<&'a Part> {
    let in_place = || {
        let at = posting.patches.binary_search_by_key(&entry.index, |patch| patch.index).ok();
        let by_counter = at.filter(|_| notice.is_reply && entry.total == posting.total.max(1));
        let is_answered = |patch: &Part| !notice.is_reply && notice.parent == Some(patch.node.id);
        let by_parent = || posting.patches.iter().take(MAX_POSTINGS).position(is_answered);
        by_counter.or_else(by_parent).map(|at| &posting.patches[at])
    };
    let features = posting.features();
    match (with_key(&features.titles, entry.title), with_key(&features.other_titles, entry.title)) {
        (&[(_, only)], _) | ([], &[(_, only)]) => Some(&posting.patches[only]),
        ([], []) => in_place(),
        _ => in_place().filter(|patch| patch.node.titles().any(|title| title == entry.title)),
    }
}
