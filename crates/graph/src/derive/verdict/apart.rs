//! Splits a lineage whose postings became different commits, and so are no revisions of each other.
//!
//! One author's patches for two drivers can be as alike as two revisions of one. They are told apart
//! by each being applied under its own title.

use foldhash::{HashMap, HashSet};
use klmcp_metadata::ThreadId;

use super::Linked;
use super::claim::{Claim, Claims, Origin, Reach};
use super::outcome::YEAR;
use crate::Sign;
use crate::derive::context::Node;
use crate::derive::link::PatchRef;
use crate::facts::Title;

/// `lineage` as one lineage for each commit, each oldest first.
pub(super) fn by_commits(
    linked: &Linked<'_>,
    lineage: &[PatchRef],
    claims: &Claims,
) -> Vec<Vec<PatchRef>> {
    let title = |&posted: &PatchRef| linked.node(posted).title;
    let mut all_claims = lineage.iter().flat_map(|&posted| claims.on(linked.node(posted).doc));
    // A git tree knows better which postings its commits are from.
    let is_in_tree = all_claims.any(|claim| matches!(claim.origin, Origin::Commit(_)));
    if is_in_tree || lineage.iter().all(|posted| title(posted) == title(&lineage[0])) {
        return vec![lineage.to_vec()];
    }
    let taken: Vec<Option<Title>> = titles_of_commits(linked, lineage, claims);
    let Some(last) = taken.iter().rposition(Option::is_some) else {
        return vec![lineage.to_vec()];
    };
    let by_title: HashMap<Title, Title> =
        lineage.iter().zip(&taken).filter_map(|(posted, &it)| Some((title(posted), it?))).collect();

    // Any other posting is a revision of the next that was taken. After the last there may be none.
    let mut parts: Vec<(Option<Title>, PatchRef)> = Vec::new();
    let mut next: Option<Title> = None;
    for (place, &posted) in lineage.iter().enumerate().rev() {
        if let Some(&own) = by_title.get(&title(&posted)) {
            next = Some(own);
        } else if place > last && is_revision(linked, lineage[last], posted) {
            next = taken[last];
        }
        parts.push((next, posted));
    }
    parts.reverse();
    parts.sort_by_key(|&(commit, _)| commit);
    let groups = parts.chunk_by(|one, other| one.0 == other.0);
    groups.map(|group| group.iter().map(|&(_, posted)| posted).collect()).collect()
}

/// For each posting that is known to have become a commit of its own, the title of that.
fn titles_of_commits(
    linked: &Linked<'_>,
    lineage: &[PatchRef],
    claims: &Claims,
) -> Vec<Option<Title>> {
    let threads: HashSet<ThreadId> = lineage.iter().map(|&it| linked.node(it).row.thread).collect();
    let versions = lineage.iter().rev().scan(0, |highest: &mut u32, &posted| {
        *highest = linked.posting(posted).version.max(*highest);
        Some(*highest)
    });
    let highest_versions: Vec<u32> = versions.collect();
    let mut titles: Vec<Option<Title>> = Vec::new();
    let mut last_taken: Option<PatchRef> = None;
    for ((place, &posted), &highest) in
        lineage.iter().enumerate().zip(highest_versions.iter().rev())
    {
        let patch: &Node = linked.node(posted);
        let own: &[Claim] = claims.on(patch.doc);
        // A patch that has got a notice is often dropped for a revision without a word.
        let has_stayed = || {
            own.iter().any(|claim| claim.is_notice() && claim.reach == Reach::Itself)
                && own.iter().all(|claim| claim.sign() != Sign::Dropped)
                && linked.posting(posted).version == highest
                && lineage.get(place + 1).is_none_or(|&next| !is_revision(linked, posted, next))
                && last_taken.is_none_or(|taken| !is_revision(linked, taken, posted))
        };
        let merged = own.iter().find_map(|claim| merged_as(claim, patch, &threads));
        let title: Option<Title> = merged.or_else(|| has_stayed().then_some(patch.title));
        last_taken = title.map(|_| posted).or(last_taken);
        titles.push(title);
    }
    titles
}

/// The title under which `claim` shows `patch` in a shortlog or a stable branch. The `threads` are
/// those of its postings, where its author may offer a branch.
fn merged_as(claim: &Claim, patch: &Node, threads: &HashSet<ThreadId>) -> Option<Title> {
    let (mail, mention) = claim.mail().zip(claim.mention())?;
    let is_final = if claim.sign() == Sign::Backport {
        mention.commit.is_some()
    } else {
        claim.sign().is_shortlog() && claim.date.saturating_sub(patch.row.date) < YEAR
    };
    let is_independent = !mail.is_bot && !threads.contains(&mail.row.thread);
    (is_final && is_independent && !mention.is_shortened).then_some(mention.title)
}

/// Whether `later` is plainly a revision of `earlier`: it has the same diff, its title has only gained
/// or lost words, or it is a higher version with a like title for the same subsystem.
fn is_revision(linked: &Linked<'_>, earlier: PatchRef, later: PatchRef) -> bool {
    let is_higher = linked.posting(later).version > linked.posting(earlier).version;
    let (earlier, later) = (linked.node(earlier), linked.node(later));
    let is_in_subsystem_of =
        |one: &Node, other: &Node| one.prefix.is_in(&other.words) != Some(false);
    earlier.has_same_diff(later)
        || earlier.words.overlap(&later.words).is_nested()
        || (is_higher
            && earlier.has_like_title(later)
            && (is_in_subsystem_of(earlier, later) || is_in_subsystem_of(later, earlier)))
}
