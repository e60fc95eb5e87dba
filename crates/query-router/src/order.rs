//! The order of results, produced lazily: a first page must not pay for sorting the whole answer.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use klmcp_bm25::{Scope, Text};
use klmcp_datadir::DocId;
use klmcp_metadata::{ByDate, Direction, Index, Kind, Lookup, Row};
use roaring::RoaringBitmap;

use crate::cursor::Position;
use crate::{Budget, Error, Result, Snapshot};

/// A backport repeats its original word for word, and should come after it.
const BACKPORT_WEIGHT: f32 = 0.5;
/// How many tied messages are handled between deadline checks. Millions may share a score.
const TIES_PER_CHECK: usize = 1024;

/// The order of a set of messages among the results.
pub(crate) struct Ranking<'a> {
    metadata: &'a Index,
    docs: &'a RoaringBitmap,
    direction: Direction,
    /// One for each of `docs`, unless the order is by date.
    ranks: Option<Vec<u32>>,
}

impl<'a> Ranking<'a> {
    pub(crate) fn by_date(
        snapshot: &'a Snapshot,
        docs: &'a RoaringBitmap,
        direction: Direction,
    ) -> Self {
        Self { metadata: &snapshot.metadata, docs, direction, ranks: None }
    }

    /// Ranks by BM25. Equal scores go newest first.
    pub(crate) fn by_relevance(
        snapshot: &'a Snapshot,
        docs: &'a RoaringBitmap,
        words: &[(Text, Scope)],
        budget: &Budget,
    ) -> Result<Self> {
        let mut scores = (snapshot.bm25)
            .scores_until(words, docs, &|| budget.is_out_of_time())?
            .ok_or(Error::OutOfTime)?;
        let backports = snapshot.metadata.lookup(&Lookup::Kind(Kind::Backport))? & docs;
        let mut backports = backports.iter().peekable();
        for (id, score) in docs.iter().zip(&mut scores) {
            if backports.next_if_eq(&id).is_some() {
                *score *= BACKPORT_WEIGHT;
            }
        }
        // Scores are never negative, so their bit patterns sort as they do.
        let ranks: Vec<u32> = scores.into_iter().map(|score| !score.to_bits()).collect();
        Ok(Self { ranks: Some(ranks), ..Self::by_date(snapshot, docs, Direction::Newest) })
    }

    /// The messages that come later than `after`, in order.
    pub(crate) fn after<'w>(&'w self, after: Option<Position>, budget: &'w Budget) -> Walk<'w> {
        let Some(ranks) = &self.ranks else {
            return Walk::ByDate(self.metadata.by_date(
                self.docs,
                self.direction,
                after.map(|after| after.date),
            ));
        };
        let min_rank: u32 = after.map_or(0, |after| after.rank);
        let ranked = ranks.iter().copied().zip(self.docs).filter(|&(rank, _)| rank >= min_rank);
        Walk::ByRank {
            ranking: self,
            after,
            unsorted: ranked.map(Reverse).collect(),
            tied: BinaryHeap::new(),
            budget,
        }
    }

    /// The members of `group` that are among the ranked messages, in result order.
    pub(crate) fn sort(&self, group: &RoaringBitmap) -> Result<Vec<DocId>> {
        let place = |id: u32| {
            let slot = self.docs.rank(id) as usize - 1;
            Ok((
                self.position_at(self.ranks.as_ref().map_or(0, |ranks| ranks[slot]), DocId(id))?,
                DocId(id),
            ))
        };
        let mut places: Vec<(Position, DocId)> =
            (group & self.docs).iter().map(place).collect::<Result<_>>()?;
        places.sort_unstable();
        Ok(places.into_iter().map(|(_, doc)| doc).collect())
    }

    fn position_at(&self, rank: u32, doc: DocId) -> Result<Position> {
        let Row { date, key, .. } = self.metadata.row(doc)?;
        Ok(Position { rank, date: self.direction.key(date, key) })
    }
}

pub(crate) enum Walk<'a> {
    ByDate(ByDate<'a>),
    ByRank {
        ranking: &'a Ranking<'a>,
        after: Option<Position>,
        unsorted: BinaryHeap<Reverse<(u32, u32)>>,
        /// The rest of the messages that share the current rank.
        tied: BinaryHeap<Reverse<(Position, DocId)>>,
        budget: &'a Budget,
    },
}

impl Iterator for Walk<'_> {
    type Item = Result<(Position, DocId)>;

    fn next(&mut self) -> Option<Self::Item> {
        let (ranking, after, unsorted, tied, budget) = match self {
            Self::ByDate(walk) => {
                return walk.next().map(|(date, doc)| Ok((Position { rank: 0, date }, doc)));
            }
            Self::ByRank { ranking, after, unsorted, tied, budget } => {
                (ranking, after, unsorted, tied, budget)
            }
        };
        while tied.is_empty() {
            let Reverse((rank, _)) = *unsorted.peek()?;
            let mut popped: usize = 0;
            while let Some(&Reverse((_, id))) =
                unsorted.peek().filter(|Reverse((next, _))| *next == rank)
            {
                unsorted.pop();
                popped += 1;
                if popped.is_multiple_of(TIES_PER_CHECK) && budget.is_out_of_time() {
                    // A partial set of ties cannot be ordered, so the walk ends here.
                    unsorted.clear();
                    tied.clear();
                    return Some(Err(Error::OutOfTime));
                }
                match ranking.position_at(rank, DocId(id)) {
                    Ok(position) if Some(position) > *after => {
                        tied.push(Reverse((position, DocId(id))));
                    }
                    Ok(_) => {}
                    Err(error) => return Some(Err(error)),
                }
            }
        }
        tied.pop().map(|Reverse(next)| Ok(next))
    }
}
