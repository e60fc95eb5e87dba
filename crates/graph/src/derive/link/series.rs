//! Chooses among the possible links of a family, and so sorts its postings into series.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;

use super::chains::Chains;
use super::succession::Tie;
use super::{PatchRef, Ties};
use crate::Link;
use crate::derive::posting::Posting;

/// What a posting revises is sought among so many of those before it in its series.
const MAX_LOOKBACK: usize = 32;

/// The series of one family. Postings are named by their places in it, which are in the order of
/// sending.
pub(in crate::derive) struct AllSeries<'a> {
    pub(in crate::derive) postings: &'a [Arc<Posting>],
    /// The links that hold, each with the earlier posting first, sorted.
    pub(super) links: Vec<(usize, usize, Link)>,
    /// The postings of each series, oldest first.
    pub(in crate::derive) series: Vec<Vec<usize>>,
    /// For each posting, the one that it amends.
    pub(in crate::derive) amends: Vec<Option<usize>>,
    /// For each posting, its surest link to an earlier one or, having none, to a later one.
    pub(in crate::derive) best_link: Vec<Option<(Link, usize)>>,
    /// For each posting, the one that it revises.
    pub(in crate::derive) revises: Vec<Option<usize>>,
    /// For each posting, the first whole revision that takes its place.
    pub(in crate::derive) replaced_by: Vec<Option<usize>>,
}

/// The single patches that were linked as revisions of each other, but became different commits.
#[derive(Default)]
pub(in crate::derive) struct Apart {
    /// For each of their postings, the lineage that it was first put into, and its part of that.
    places: HashMap<usize, (usize, usize)>,
}

impl Apart {
    /// Notes the `parts` into which the lineage `number` was split.
    pub(in crate::derive) fn add(
        &mut self,
        postings: &[Arc<Posting>],
        number: usize,
        parts: &[Vec<PatchRef>],
    ) {
        for (at, part) in parts.iter().enumerate().filter(|_| parts.len() > 1) {
            let lone = part.iter().filter(|&&(posting, _)| postings[posting].is_lone_patch());
            self.places.extend(lone.map(|&(posting, _)| (posting, (number, at))));
        }
    }

    pub(in crate::derive) fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    fn has(&self, one: usize, other: usize) -> bool {
        let places = self.places.get(&one).zip(self.places.get(&other));
        places.is_some_and(|(one, other)| one.0 == other.0 && one.1 != other.1)
    }
}

impl<'a> AllSeries<'a> {
    /// `place` tells which posting a cover or a patch is in. Postings that are `apart` are not linked.
    pub(in crate::derive) fn new<'t>(
        postings: &'a [Arc<Posting>],
        place: &HashMap<DocId, (usize, usize)>,
        ties: impl Iterator<Item = &'t Ties>,
        apart: &Apart,
    ) -> Self {
        let number = |doc: &DocId| place.get(doc).map(|&(posting, _)| posting);
        let amends = postings.iter().enumerate().map(|(at, posting)| {
            posting.amends.as_ref().and_then(number).filter(|&basis| !apart.has(basis, at))
        });
        let amends: Vec<Option<usize>> = amends.collect();
        let possible = ties.flat_map(|ties| &ties.postings);
        let possible =
            possible.filter_map(|(one, two, tie)| Some((number(one)?, number(two)?, *tie)));
        let possible = possible.filter(|&(one, two, _)| !apart.has(one, two));
        let amending = amends.iter().zip(0..).filter_map(|(basis, at): (_, usize)| {
            let tie = Tie { is_guess: false, link: Link::Reply };
            basis.map(|basis| (basis.min(at), basis.max(at), tie))
        });
        let (links, chains) = choose(postings, possible.chain(amending).collect());
        let mut all = Self {
            postings,
            links,
            series: chains.into_series(),
            amends,
            best_link: vec![None; postings.len()],
            revises: vec![None; postings.len()],
            replaced_by: vec![None; postings.len()],
        };
        all.find_best_links();
        all.find_predecessors();
        all
    }

    fn find_best_links(&mut self) {
        for &(earlier, later, link) in &self.links {
            for (own, other) in [(earlier, later), (later, earlier)] {
                let merit =
                    |&(link, other): &(Link, usize)| (other > own, link, other.abs_diff(own));
                let known = self.best_link[own].into_iter();
                self.best_link[own] = known.chain([(link, other)]).min_by_key(merit);
            }
        }
    }

    /// A resend revises what the original revised, not the original. And where a series was split,
    /// a part does not revise its sibling of the same version.
    fn find_predecessors(&mut self) {
        for series in &self.series {
            for (at, &own) in series.iter().enumerate() {
                let version = |at: usize| self.postings[at].version;
                let is_linked = |&other: &usize| {
                    self.links.binary_search_by_key(&(other, own), |link| (link.0, link.1)).is_ok()
                };
                let patch_ids =
                    |at: usize| self.postings[at].patches.iter().map(|it| it.node.patch_id());
                let earlier = || series[..at].iter().copied().rev().take(MAX_LOOKBACK);
                let last = earlier().find(|&other| {
                    version(other) != version(own)
                        || (is_linked(&other) && patch_ids(other).ne(patch_ids(own)))
                });
                let peer = last.filter(|&last| version(last) != version(own)).and_then(|last| {
                    earlier().find(|other| version(*other) == version(last) && is_linked(other))
                });
                self.revises[own] = peer.or(last).or(earlier().next());

                // It replaces that posting, and those that the posting has its other patches from.
                let mut replaced = self.revises[own].filter(|_| self.amends[own].is_none());
                let is_replaced = |old: usize| self.postings[own].replaces(&self.postings[old]);
                while let Some(old) =
                    replaced.filter(|&old| self.replaced_by[old].is_none() && is_replaced(old))
                {
                    self.replaced_by[old] = Some(own);
                    replaced = self.amends[old];
                }
            }
        }
    }
}

/// Takes every sure link, and a guess where neither posting is linked to the other's version yet.
/// No link may join two series that have lives of their own.
fn choose(
    postings: &[Arc<Posting>],
    mut ties: Vec<(usize, usize, Tie)>,
) -> (Vec<(usize, usize, Link)>, Chains<'_>) {
    let gap =
        |one: usize, other: usize| postings[other].lead.row.date - postings[one].lead.row.date;
    ties.sort_unstable_by_key(|&(earlier, later, tie)| (tie, gap(earlier, later), earlier, later));
    let mut linked: HashSet<(usize, u32)> = HashSet::default();
    let mut chains = Chains::new(postings);
    let mut links = Vec::new();
    for (earlier, later, Tie { is_guess, link }) in ties {
        let ends = [(earlier, postings[later].version), (later, postings[earlier].version)];
        // One series may be split into several, each of which links to it.
        let rivals = if link == Link::Url { &ends[1..] } else { &ends[..] };
        let is_free = !is_guess || rivals.iter().all(|end| !linked.contains(end));
        if is_free && chains.join(earlier, later, link) {
            linked.extend(ends);
            links.push((earlier, later, link));
        }
    }
    links.sort_unstable();
    links.dedup_by_key(|link| (link.0, link.1));
    (links, chains)
}
