//! Keeps apart series that share a patch or a link, but each have revisions of their own.

use std::sync::Arc;

use crate::Link;
use crate::derive::posting::Posting;
use crate::forest::leader;

/// The postings that the links so far have joined. A chain is named by its first posting.
pub(super) struct Chains<'a> {
    postings: &'a [Arc<Posting>],
    leaders: Vec<usize>,
    /// For each chain, its last posting.
    lasts: Vec<usize>,
    /// For each chain, its latest change-id.
    change_ids: Vec<Option<u64>>,
}

impl<'a> Chains<'a> {
    /// `postings` are in the order of sending.
    pub(super) fn new(postings: &'a [Arc<Posting>]) -> Self {
        let each: Vec<usize> = (0..postings.len()).collect();
        let change_ids = postings.iter().map(|posting| posting.change_id()).collect();
        Self { postings, leaders: each.clone(), lasts: each, change_ids }
    }

    /// Joins the chains of two postings by `link`. Returns false if they are different series.
    pub(super) fn join(&mut self, earlier: usize, later: usize, link: Link) -> bool {
        let chains = [earlier, later].map(|posting| leader(&mut self.leaders, posting));
        let (old, new) = (chains[0].min(chains[1]), chains[0].max(chains[1]));
        let [one, other] = [earlier, later].map(|posting| &self.postings[posting]);
        // An author may switch between two branches of b4, each with a change-id of its own.
        let is_plainly_next = link == Link::Url
            && one.lead.title == other.lead.title
            && one.version + 1 == other.version;
        if old != new && link != Link::Reply && !is_plainly_next && self.are_apart(old, new, link) {
            return false;
        }
        self.leaders[new] = old;
        self.lasts[old] = self.lasts[old].max(self.lasts[new]);
        self.change_ids[old] = self.change_ids[new].or(self.change_ids[old]);
        true
    }

    /// The postings of each chain, oldest first.
    pub(super) fn into_series(mut self) -> Vec<Vec<usize>> {
        let mut series = vec![Vec::new(); self.leaders.len()];
        for at in 0..series.len() {
            series[leader(&mut self.leaders, at)].push(at);
        }
        series.retain(|postings| !postings.is_empty());
        series
    }

    fn are_apart(&self, old: usize, new: usize, link: Link) -> bool {
        let version = |posting: usize| self.postings[posting].version;
        let goes_on = self.lasts[old] > new;
        let ids = self.change_ids[old].zip(self.change_ids[new]);
        if ids.is_some_and(|(ours, theirs)| ours != theirs) {
            // An author who starts b4 afresh gets a new change-id, but counts on.
            return goes_on || version(new) <= version(self.lasts[old]);
        }
        // The new one has started its own count, and both were revised after that.
        link > Link::Title && goes_on && self.lasts[new] > new && version(new) <= version(old)
    }
}
