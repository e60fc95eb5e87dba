//! Confirms candidates in the order of the results, on every core, until a page is full.

use klmcp_datadir::DocId;
use roaring::RoaringBitmap;

use crate::batch::{self, Partial};
use crate::cursor::Position;
use crate::group::Groups;
use crate::order::Walk;
use crate::plan::{Candidate, Matches};
use crate::{Budget, Error, Result, Snapshot};

/// Batches grow with the misses, so a rare match takes few rounds and a common one wastes little.
const MAX_BATCH: usize = 1024;
/// A total is made exact if that is cheap: at most this many diff checks, or `CHEAP_MAILS` parses.
const CHEAP_DIFFS: u64 = 48;
const CHEAP_MAILS: u64 = 12;

pub(crate) struct Scan<'a> {
    snapshot: &'a Snapshot,
    matches: &'a Matches<'a>,
    budget: &'a Budget,
    /// The messages that are known to match. Those in `undecided` still need confirming.
    matching: RoaringBitmap,
    undecided: RoaringBitmap,
}

/// The hits of one page, and where to resume.
pub(crate) struct Found<'a> {
    pub(crate) hits: Vec<(Position, Candidate<'a>)>,
    /// The position of the last message examined; `None` if none is left after it.
    pub(crate) resume: Option<Position>,
}

impl<'a> Scan<'a> {
    /// A scan of `docs`, which must be a subset of `matches.possible`.
    pub(crate) fn new(
        snapshot: &'a Snapshot,
        matches: &'a Matches<'a>,
        docs: &RoaringBitmap,
        budget: &'a Budget,
    ) -> Self {
        Self {
            snapshot,
            matches,
            budget,
            matching: docs & &matches.sure,
            undecided: docs - &matches.sure,
        }
    }

    /// Finds one page of hits. It looks one match further, so that no cursor leads
    /// to an empty page.
    pub(crate) fn page(
        &mut self,
        walk: Walk<'_>,
        limit: usize,
        groups: Option<&Groups<'_>>,
    ) -> Result<Found<'a>> {
        let mut walk = walk.peekable();
        let mut found = Found { hits: Vec::new(), resume: None };
        let mut misses: usize = 0;
        while walk.peek().is_some() {
            // The first batch always runs, so that every call makes progress.
            if found.resume.is_some() && self.budget.is_spent() {
                return Ok(found);
            }
            let wanted = (limit - found.hits.len()).saturating_add(1);
            let batch = walk.by_ref().take(wanted.max(misses).min(MAX_BATCH));
            let Partial { done: batch, stopped_by: walk_end } = batch::gather(batch)?;
            let (positions, docs): (Vec<Position>, Vec<DocId>) = batch.into_iter().unzip();
            let Partial { done: verdicts, stopped_by } = self.decide(&docs)?;
            for (position, hit) in positions.into_iter().zip(verdicts) {
                let is_hidden: Result<bool> = match (&hit, groups) {
                    (Some(hit), Some(groups)) => groups.hide(hit.doc),
                    _ => Ok(false),
                };
                match (hit, is_hidden) {
                    (_, Err(error)) => return found.stopped_by(error),
                    (Some(_), Ok(false)) if found.hits.len() == limit => return Ok(found),
                    (Some(hit), Ok(false)) => found.hits.push((position, hit)),
                    _ => misses += 1,
                }
                found.resume = Some(position);
            }
            if let Some(error) = stopped_by.or(walk_end) {
                return found.stopped_by(error);
            }
        }
        Ok(Found { resume: None, ..found })
    }

    /// An upper bound on the number of matches, and whether it is exact.
    pub(crate) fn total(mut self) -> Result<(u64, bool)> {
        let cheap = if self.matches.reads_mail() { CHEAP_MAILS } else { CHEAP_DIFFS };
        if self.undecided.len() <= cheap && !self.budget.is_spent() {
            self.decide(&self.undecided.iter().map(DocId).collect::<Vec<_>>())?;
        }
        Ok((self.matching.len() + self.undecided.len(), self.undecided.is_empty()))
    }

    /// All matches. A bitmap cannot say that it is incomplete, so this fails if a cap hid any.
    pub(crate) fn all(mut self) -> Result<RoaringBitmap> {
        while !self.undecided.is_empty() {
            let batch: Vec<DocId> = self.undecided.iter().take(MAX_BATCH).map(DocId).collect();
            self.decide(&batch)?.stopped_by.map_or(Ok(()), Err)?;
        }
        let cuts = self.budget.cuts();
        if cuts.caps().any(crate::Cap::can_hide_matches) {
            Err(Error::Incomplete(cuts))
        } else {
            Ok(self.matching)
        }
    }

    /// For as many of `docs` as `budget` allows, whether they match.
    pub(crate) fn sift(&mut self, docs: &[DocId], budget: &'a Budget) -> Result<Partial<bool>> {
        self.budget = budget;
        let Partial { done, stopped_by } = self.decide(docs)?;
        Ok(Partial { done: done.iter().map(Option::is_some).collect(), stopped_by })
    }

    /// The messages known to match so far.
    pub(crate) fn into_matching(self) -> RoaringBitmap {
        self.matching
    }

    /// For as many of `docs` as the budget allows, the candidate if it matches.
    fn decide(&mut self, docs: &[DocId]) -> Result<Partial<Option<Candidate<'a>>>> {
        let decide = |doc: &mut DocId| -> Result<Option<Candidate<'a>>> {
            let mut candidate = Candidate::new(self.snapshot, *doc, self.budget);
            let is_match = self.matches.confirm(&mut candidate)?;
            candidate.lighten();
            Ok(is_match.then_some(candidate))
        };
        let verdicts = if self.undecided.is_empty() {
            batch::gather(docs.to_vec().iter_mut().map(decide))?
        } else {
            batch::prefix(&mut docs.to_vec(), decide)?
        };
        self.budget.spend(docs.len());
        for (doc, hit) in docs.iter().zip(&verdicts.done) {
            if self.undecided.remove(doc.0) && hit.is_some() {
                self.matching.insert(doc.0);
            }
        }
        Ok(verdicts)
    }
}

impl Found<'_> {
    /// Returns the partial page if `error` is a spent budget and there is a place to resume from.
    fn stopped_by(self, error: Error) -> Result<Self> {
        if error.is_over_budget() && self.resume.is_some() { Ok(self) } else { Err(error) }
    }
}
