//! Confirms candidates in the order of the results, on every core, until a page is full.

use klmcp_datadir::DocId;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use crate::cursor::Position;
use crate::group::Groups;
use crate::order::Walk;
use crate::plan::{Candidate, Matches};
use crate::{Budget, Error, Result, Snapshot};

/// Batches double, so that a rare match costs few rounds and a common one little waste.
const LARGEST_BATCH: usize = 1024;
/// A total is made exact when that takes much less time than the page: this many looks into a
/// diff, or this many mails parsed.
const CHEAP_DIFFS: u64 = 48;
const CHEAP_MAILS: u64 = 12;

pub(crate) struct Scan<'a> {
    snapshot: &'a Snapshot,
    matches: &'a Matches<'a>,
    budget: &'a Budget,
    /// The messages that are known to match, and those that are yet to be decided.
    matching: RoaringBitmap,
    undecided: RoaringBitmap,
}

/// The hits of one page, and why there are no more on it.
pub(crate) struct Found<'a> {
    pub(crate) hits: Vec<(Position, Candidate<'a>)>,
    /// The last message dealt with, unless none is left after it.
    pub(crate) resume: Option<Position>,
}

impl<'a> Scan<'a> {
    /// A scan of `docs`, which `matches` holds possible.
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

    /// Looks one match beyond the page, so that no cursor leads to an empty one.
    pub(crate) fn page(
        &mut self,
        walk: Walk<'_>,
        limit: usize,
        groups: Option<&Groups<'_>>,
    ) -> Result<Found<'a>> {
        let mut walk: std::iter::Peekable<Walk<'_>> = walk.peekable();
        let mut found: Found<'a> = Found { hits: Vec::new(), resume: None };
        let mut misses: usize = 0;
        while walk.peek().is_some() {
            // The first batch is never refused, so every call gets somewhere.
            if found.resume.is_some() && self.budget.is_spent() {
                return Ok(found);
            }
            let wanted: usize = (limit - found.hits.len()).saturating_add(1);
            let batch = walk.by_ref().take(wanted.max(misses).min(LARGEST_BATCH));
            let (positions, docs): (Vec<Position>, Vec<DocId>) = batch.collect::<Result<_>>()?;
            for (position, verdict) in positions.into_iter().zip(self.decide(&docs)?) {
                let is_hidden: Result<bool> = match (&verdict, groups) {
                    (Verdict::Match(hit), Some(groups)) => groups.hide(hit.doc),
                    _ => Ok(false),
                };
                if matches!(is_hidden, Err(Error::OutOfTime)) && found.resume.is_some() {
                    return Ok(found);
                }
                match verdict {
                    _ if is_hidden? => misses += 1,
                    Verdict::Match(_) if found.hits.len() == limit => return Ok(found),
                    Verdict::Match(hit) => found.hits.push((position, hit)),
                    Verdict::Miss => misses += 1,
                    Verdict::OutOfTime => return Ok(found),
                }
                found.resume = Some(position);
            }
        }
        Ok(Found { resume: None, ..found })
    }

    /// How many match at most, and whether that is exact.
    pub(crate) fn total(mut self) -> Result<(u64, bool)> {
        let cheap: u64 = if self.matches.reads_mail() { CHEAP_MAILS } else { CHEAP_DIFFS };
        if self.undecided.len() <= cheap && !self.budget.is_spent() {
            self.decide(&Vec::from_iter(self.undecided.iter().map(DocId)))?;
        }
        Ok((self.matching.len() + self.undecided.len(), self.undecided.is_empty()))
    }

    /// All that match.
    pub(crate) fn all(mut self) -> Result<RoaringBitmap> {
        while !self.undecided.is_empty() {
            self.budget.check_time()?;
            self.decide(&Vec::from_iter(self.undecided.iter().take(LARGEST_BATCH).map(DocId)))?;
        }
        Ok(self.matching)
    }

    /// Decides about the first of `docs`, and then as many as there is time for. Returns how many
    /// those are, and which of them match.
    pub(crate) fn sift(&mut self, docs: &[DocId]) -> Result<(usize, Vec<DocId>)> {
        let verdicts: Vec<Verdict<'a>> = self.decide(docs)?;
        let decided = verdicts.iter().take_while(|verdict| !matches!(verdict, Verdict::OutOfTime));
        let docs: &[DocId] = &docs[..decided.count()];
        Ok((docs.len(), docs.iter().copied().filter(|doc| self.matching.contains(doc.0)).collect()))
    }

    /// Those that are known to match so far.
    pub(crate) fn into_matching(self) -> RoaringBitmap {
        self.matching
    }

    fn decide(&mut self, docs: &[DocId]) -> Result<Vec<Verdict<'a>>> {
        let decide = |(index, &doc): (usize, &DocId)| -> Result<Verdict<'a>> {
            if index > 0 && self.undecided.contains(doc.0) && self.budget.is_out_of_time() {
                return Ok(Verdict::OutOfTime);
            }
            let mut candidate: Candidate<'a> = Candidate::new(self.snapshot, doc);
            Ok(if self.matches.confirm(&mut candidate)? {
                Verdict::Match(candidate)
            } else {
                Verdict::Miss
            })
        };
        let verdicts: Vec<Verdict<'a>> = match self.undecided.is_empty() {
            true => docs.iter().enumerate().map(decide).collect::<Result<_>>()?,
            false => docs.par_iter().enumerate().map(decide).collect::<Result<_>>()?,
        };
        self.budget.spend(docs.len());
        for (doc, verdict) in docs.iter().zip(&verdicts) {
            if !matches!(verdict, Verdict::OutOfTime)
                && self.undecided.remove(doc.0)
                && matches!(verdict, Verdict::Match(_))
            {
                self.matching.insert(doc.0);
            }
        }
        Ok(verdicts)
    }
}

enum Verdict<'a> {
    Match(Candidate<'a>),
    Miss,
    OutOfTime,
}
