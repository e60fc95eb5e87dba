//! Finds the postings that are linked to others directly. It takes many at a time, as the cores are
//! kept busy only by reading and comparing in bulk.

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_metadata::{CommitRole, Direction, Index, Lookup, Row};
use klmcp_query_router::{Budget, Cap, Result};
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use crate::link::Succession;
use crate::series::MAX_REVISIONS;
use crate::{Link, Member, Posting, Research};

/// Of the mail with one title, patch-id or link, only so many are compared on each side in time.
const MAX_CANDIDATES: usize = MAX_REVISIONS;

pub(crate) type Neighbours = Arc<[(Arc<Posting>, Link)]>;

impl Research<'_> {
    /// The postings that are linked to this one directly.
    pub(crate) fn neighbours(&self, posting: &Arc<Posting>) -> Result<Neighbours> {
        let known = || self.neighbours.borrow().get(&posting.lead().doc).cloned();
        if known().is_none() {
            self.link_once(&[Arc::clone(posting)])?;
        }
        Ok(known().unwrap_or_default())
    }

    /// Finds the neighbours of `postings`, and theirs in turn, as far as a series can reach.
    pub(crate) fn link(&self, mut postings: Vec<Arc<Posting>>) -> Result<()> {
        let mut allowance = MAX_REVISIONS * postings.len();
        loop {
            postings.retain(|posting| !self.neighbours.borrow().contains_key(&posting.lead().doc));
            postings = Posting::in_order(postings);
            postings.truncate(allowance);
            if postings.is_empty() {
                return Ok(());
            }
            allowance -= postings.len();
            let found: Vec<Neighbours> = self.link_once(&postings)?;
            let mut seen = RoaringBitmap::new();
            let others =
                self.budget.each(&found).flat_map(|all| all.iter()).map(|(other, _)| other);
            postings = others.filter(|other| seen.insert(other.lead().doc.0)).cloned().collect();
            self.budget.check_time()?;
        }
    }

    fn link_once(&self, postings: &[Arc<Posting>]) -> Result<Vec<Neighbours>> {
        self.budget.check_time()?;
        let (index, originals): (&Index, &RoaringBitmap) =
            (self.index(), self.original_submissions()?);
        let (budget, memory) = (self.budget, &self.memory);
        let transient = budget.reservation();
        let candidates = postings.par_iter().map(|posting| {
            let docs: RoaringBitmap = candidates(posting, index, originals, budget)?;
            transient.grow(docs.len() as usize * size_of::<Arc<Posting>>()).map(|()| docs)
        });
        let candidates: Vec<RoaringBitmap> = candidates.collect::<Result<_>>()?;
        self.read_threads(&candidates.iter().union())?;
        let others: Vec<Vec<Arc<Posting>>> =
            candidates.iter().map(|docs| self.postings(docs)).collect::<Result<_>>()?;
        let linked = |(posting, others): (&Arc<Posting>, Vec<Arc<Posting>>)| -> Result<Neighbours> {
            let others =
                others.into_par_iter().filter(|other| other.lead().doc != posting.lead().doc);
            let link = |other: Arc<Posting>| {
                let link =
                    budget.check_time().map(|()| Succession::of(posting, &other, budget).link());
                link.map(|link| Some((other, link?))).transpose()
            };
            let linked: Vec<(Arc<Posting>, Link)> =
                others.filter_map(link).collect::<Result<_>>()?;
            memory.grow(size_of_val(&linked[..]))?;
            Ok(linked.into())
        };
        let found: Vec<Neighbours> =
            postings.par_iter().zip(others).map(linked).collect::<Result<_>>()?;
        budget.check_time()?;
        let leads = postings.iter().map(|posting| -> DocId { posting.lead().doc });
        self.neighbours.borrow_mut().extend(leads.zip(found.iter().cloned()));
        Ok(found)
    }

    /// As many of `docs` as are compared with a posting.
    pub(crate) fn comparable(&self, posting: &Posting, docs: RoaringBitmap) -> RoaringBitmap {
        comparable(posting, self.index(), docs, self.budget)
    }
}

/// The mail that has any sign in common with a posting.
fn candidates(
    posting: &Posting,
    index: &Index,
    originals: &RoaringBitmap,
    budget: &Budget,
) -> Result<RoaringBitmap> {
    budget.check_time()?;
    if posting.features().is_backport {
        return Ok(RoaringBitmap::new());
    }
    let find = |sign: Lookup| -> Result<RoaringBitmap> {
        budget.check_time()?;
        Ok(comparable(posting, index, index.lookup(&sign)? & originals, budget))
    };
    let of_member = |member: &Member| {
        budget.check_time()?;
        let patch_id =
            member.patch_id().map(|id| Lookup::Commit(CommitRole::PatchId, id.to_owned()));
        let title = Lookup::Title(member.mail().subject.title_words());
        let signs = [title, Lookup::Linked(member.mail().message_id.clone())].into_iter();
        signs.chain(patch_id).map(find).union()
    };
    let own: Vec<Result<RoaringBitmap>> =
        posting.sent().collect::<Vec<_>>().into_par_iter().map(of_member).collect();
    let cited = posting.features().citations.iter().map(|one| Lookup::MessageId(one.id.clone()));
    let shared = cited.chain(posting.change_id().map(|id| Lookup::ChangeId(id.to_owned())));
    // Revisions sent with `Re:` are in the thread, and no submissions to the index.
    Ok(index.thread(posting.lead().row.thread)?
        | own.into_iter().chain(shared.map(find)).union()?)
}

fn comparable(
    posting: &Posting,
    index: &Index,
    docs: RoaringBitmap,
    budget: &Budget,
) -> RoaringBitmap {
    let count: u64 = docs.len();
    let kept: RoaringBitmap = nearest(MAX_CANDIDATES, posting, index, docs);
    if kept.len() < count {
        budget.cut(Cap::Candidates, posting.lead().row.key);
    }
    kept
}

/// Those of `docs` that were sent closest to a posting: `each_side` before it and after it.
pub(crate) fn nearest(
    each_side: usize,
    posting: &Posting,
    index: &Index,
    docs: RoaringBitmap,
) -> RoaringBitmap {
    if docs.len() <= 2 * each_side as u64 {
        return docs;
    }
    let Row { date, key, .. } = posting.lead().row;
    let side = |direction: Direction| {
        index.by_date(&docs, direction, Some(direction.key(date, key))).take(each_side)
    };
    side(Direction::Newest).chain(side(Direction::Oldest)).map(|(_, doc)| doc.0).collect()
}
