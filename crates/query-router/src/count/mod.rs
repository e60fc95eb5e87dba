//! Exact counts of the messages that match, in all and by group.
//!
//! Messages are counted in id order. A call that runs out of budget has counted one *share*, a
//! range of ids, and its cursor starts the next share, so the shares add up to the exact count.

mod by;
mod cursor;
mod tally;

use klmcp_datadir::DocId;
use roaring::RoaringBitmap;

pub use by::By;
pub use cursor::CountCursor;
use tally::Tally;

use crate::batch::Partial;
use crate::plan::{Matches, Plan};
use crate::scan::Scan;
use crate::{Budget, Cap, Error, Note, Result, Snapshot};

/// Batch sizes double from this one, to respect a small budget and fill the cores on a large one.
const FIRST_BATCH: usize = 16;
const MAX_BATCH: usize = 1024;
/// The end of the last share.
const END: u32 = u32::MAX;

/// A request to count.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CountRequest<'a> {
    /// The query, as typed.
    pub query: &'a str,
    /// What to group by.
    pub by: Option<By>,
    /// The maximum number of groups to return; at least one.
    pub limit: usize,
    /// From [`Counts::next`], for the same query and grouping.
    pub after: Option<CountCursor>,
}

impl<'a> CountRequest<'a> {
    /// Asks for the total alone.
    pub fn new(query: &'a str) -> Self {
        Self { query, by: None, limit: usize::MAX, after: None }
    }
}

/// The count of one share of the messages, with one page of its groups.
#[derive(Debug)]
#[non_exhaustive]
pub struct Counts {
    /// The matches in this share and those before it: all of them, if `complete`.
    pub total: u64,
    /// An upper bound on the final total.
    pub at_most: u64,
    /// Whether this is the last share, and no [cap](Budget::cuts) has truncated any share.
    pub complete: bool,
    /// Whether this is the last share.
    pub is_last: bool,
    /// Whether there are other shares, whose groups must be added to these.
    pub is_partial: bool,
    /// Names and counts. Time periods are in date order; other groups are largest first.
    pub groups: Vec<(String, u64)>,
    /// How many groups this share has on all its pages.
    pub group_count: usize,
    /// How many of its matches are in no group.
    pub ungrouped: u64,
    /// The terms that were added to the query.
    pub default_applied: Vec<String>,
    /// What the caller should know in order to trust the answer.
    pub notes: Vec<Note>,
    page: CountCursor,
}

impl Counts {
    /// The cursor that continues after the first `taken` of [`groups`](Self::groups);
    /// `None` at the end.
    pub fn next(&self, taken: usize) -> Option<CountCursor> {
        let CountCursor { to, given, .. } = self.page;
        if given + taken < self.group_count {
            return Some(CountCursor { given: given + taken, ..self.page });
        }
        (to != END).then_some(CountCursor {
            before: self.total,
            from: to,
            to: END,
            given: 0,
            ..self.page
        })
    }
}

impl Snapshot {
    /// Counts the messages that match. Mail is read only where the index cannot tell.
    pub fn count(&self, request: &CountRequest<'_>, budget: &Budget) -> Result<Counts> {
        let mut page = request.after.unwrap_or_else(|| CountCursor {
            now: self.this_second(),
            generation: self.fingerprint(),
            before: 0,
            from: 0,
            to: END,
            given: 0,
            is_cut: false,
        });
        if page.generation != self.fingerprint() {
            return Err(Error::StaleCursor);
        }
        if page.is_cut {
            budget.cut(Cap::EarlierCall, None);
        }
        let plan = Plan::new(self, request.query, page.now, budget)?;
        let matches = Matches::of(&plan.tree, self.metadata.live(), self, budget)?;
        let possible = self.in_window(&plan, &matches.possible)?;
        let mut docs = possible.clone();
        docs.remove_range(..page.from);
        docs.remove_range(page.to..);

        // A later page of groups must recount exactly this share. So a grouped share gets only half
        // the time, which also leaves some for grouping.
        let for_share: Budget = match request.by {
            None => budget.clone(),
            Some(_) if page.given == 0 => budget.with_half_the_time(),
            Some(_) => budget.without_work_cap(),
        };
        let (matching, stop) = self.count_share(&matches, &docs, budget, &for_share)?;
        if page.given > 0 && stop.is_some() {
            return Err(Error::OutOfTime);
        }
        page.is_cut = !budget.cuts().is_empty();
        page.to = stop.unwrap_or(page.to);
        let total = page.before + matching.len();
        let at_most = total + possible.range_cardinality(page.to..);
        let mut counts = Counts {
            total,
            at_most,
            complete: page.to == END && !page.is_cut,
            is_last: page.to == END,
            is_partial: (page.from, page.to) != (0, END),
            groups: Vec::new(),
            group_count: 0,
            ungrouped: 0,
            default_applied: plan.default_applied(),
            notes: Vec::new(),
            page,
        };
        if let Some(by) = request.by {
            let tally = Tally::new(self, &matching, budget);
            tally.fill(by, page.given, request.limit.max(1), &mut counts)?;
        }
        counts.notes = self.notes(&plan, &matches, &possible, at_most, budget)?;
        let is_by_state = request.by.is_some_and(|by| matches!(by.source(), by::Source::State));
        counts
            .notes
            .extend(Some(self.trees_note()).filter(|it| is_by_state && !counts.notes.contains(it)));
        Ok(counts)
    }

    /// The matches among `docs`, and the id at which `for_share` ran out, if it did.
    fn count_share(
        &self,
        matches: &Matches<'_>,
        docs: &RoaringBitmap,
        budget: &Budget,
        for_share: &Budget,
    ) -> Result<(RoaringBitmap, Option<u32>)> {
        let mut slow = docs - &matches.sure;
        let mut scan = Scan::new(self, matches, docs, budget);
        let mut size = FIRST_BATCH;
        let first = slow.min();
        // The first batch always runs, with the full `budget`, so that every call makes progress.
        while !slow.is_empty() && (size == FIRST_BATCH || !for_share.is_spent()) {
            let batch: Vec<DocId> = slow.iter().take(size).map(DocId).collect();
            let sifted: Partial<bool> =
                scan.sift(&batch, if size == FIRST_BATCH { budget } else { for_share })?;
            slow.remove_smallest(sifted.done.len() as u64);
            match sifted.stopped_by {
                Some(error) if slow.min() == first => return Err(error),
                Some(_) => break,
                None => size = (size * 2).min(MAX_BATCH),
            }
        }
        let mut matching = scan.into_matching();
        matching.remove_range(slow.min().unwrap_or(END)..);
        Ok((matching, slow.min()))
    }
}
