//! A search, from the text of the query to a page of hits.

use jiff::Timestamp;
use klmcp_bm25::{Scope, Text};
use klmcp_metadata::{Direction, Measure};
use roaring::RoaringBitmap;

use crate::batch::{self, Partial};
use crate::cursor::Position;
use crate::group::Groups;
use crate::order::Ranking;
use crate::plan::{Candidate, Evidence, Matches, Plan};
use crate::scan::{Found, Scan};
use crate::syntax::Tree;
use crate::{Budget, Cursor, Error, Hit, Note, Page, Request, Result, Snapshot, Sort, snippet};

/// The maximum number of notes, so that they do not bury the answer.
const MAX_NOTES: usize = 8;

impl Snapshot {
    /// One page of the messages that match.
    pub fn search(&self, request: &Request<'_>, budget: &Budget) -> Result<Page> {
        let now: Timestamp = request.after.map_or_else(|| self.this_second(), |cursor| cursor.now);
        let mut plan = Plan::new(self, request.query, now, budget)?;
        if request.whole_threads {
            plan.tree = Tree::Thread(Box::new(plan.tree));
        }
        let words: Vec<(Text, Scope)> = plan.words();
        let is_scored = request.sort == Sort::Relevance && !words.is_empty();
        let fingerprint: u64 = if is_scored { self.fingerprint() } else { 0 };
        if request.after.is_some_and(|cursor| cursor.fingerprint != fingerprint) {
            return Err(Error::StaleCursor);
        }

        let matches = Matches::of(&plan.tree, self.metadata.live(), self, budget)?;
        let docs = self.in_window(&plan, &matches.possible)?;
        let ranking = match request.sort {
            _ if is_scored => Ranking::by_relevance(self, &docs, &words, budget)?,
            Sort::Oldest => Ranking::by_date(self, &docs, Direction::Oldest),
            Sort::Newest | Sort::Relevance => Ranking::by_date(self, &docs, Direction::Newest),
        };
        let limit: usize = request.limit.max(1);
        let mut scan = Scan::new(self, &matches, &docs, budget);
        let groups = request.group.map(|members| Groups {
            snapshot: self,
            matches: &matches,
            ranking: &ranking,
            members,
            budget,
        });
        let after = request.after.map(|cursor| cursor.position);
        let grace = budget.with_grace();
        let Found { hits: mut found, mut resume } =
            scan.page(ranking.after(after, budget), limit, groups.as_ref())?;

        let cursor = |position: Position| Cursor { now, fingerprint, position };
        let Partial { done: hits, stopped_by } =
            batch::prefix(&mut found, |(position, candidate)| {
                candidate.budget = &grace;
                let hit: Result<Hit> = hit(&matches, candidate, cursor(*position));
                candidate.lighten();
                hit
            })?;
        if let Some(error) = stopped_by {
            resume = Some(hits.last().ok_or(error)?.cursor.position);
        }
        let (total, total_is_exact) = scan.total()?;

        let notes = self.notes(&plan, &matches, &docs, total, budget)?;
        let is_cut = !budget.cuts().is_empty();
        Ok(Page {
            complete: !is_cut && (resume.is_none() || hits.len() == limit),
            next: resume.map(cursor),
            default_applied: plan.default_applied(),
            paths: plan.paths().map(str::to_owned).collect(),
            hits,
            total,
            total_is_exact: total_is_exact && !is_cut,
            notes,
        })
    }

    /// Every message that matches, with relative dates counted from `now`. It cannot be resumed, so
    /// it fails if the budget's time runs out, or a cap cuts it short.
    pub fn select(&self, query: &str, now: Timestamp, budget: &Budget) -> Result<RoaringBitmap> {
        let plan = Plan::new(self, query, now, budget)?;
        let matches = Matches::of(&plan.tree, self.metadata.live(), self, budget)?;
        Scan::new(self, &matches, &self.in_window(&plan, &matches.possible)?, budget).all()
    }

    /// Like [`select`](Self::select), but without the default window.
    pub fn select_in_all_years(&self, query: &str, budget: &Budget) -> Result<RoaringBitmap> {
        let plan = Plan::new(self, query, self.now(), budget)?;
        let matches = Matches::of(&plan.tree, self.metadata.live(), self, budget)?;
        Scan::new(self, &matches, &matches.possible, budget).all()
    }

    /// The notes for an answer. `docs` are its candidates within the window; at most `total` match.
    pub(crate) fn notes(
        &self,
        plan: &Plan,
        matches: &Matches<'_>,
        docs: &RoaringBitmap,
        total: u64,
        budget: &Budget,
    ) -> Result<Vec<Note>> {
        let mut notes: Vec<Note> =
            Vec::from_iter(self.is_reindex_advised().then_some(Note::ReindexAdvised));
        // A cap that is hit here does not make the answer itself incomplete.
        let budget: &Budget = &budget.part();
        let older: RoaringBitmap = &matches.possible - docs;
        let (mut count, mut is_exact) = Scan::new(self, matches, &older, budget).total()?;
        if !budget.cuts().is_empty() {
            (count, is_exact) = (older.len(), false);
        }
        notes.extend((count > 0).then_some(Note::OlderMail { count, is_exact }));
        notes.extend(plan.notes.iter().cloned());
        if total == 0 {
            notes.extend(self.why_empty(plan, budget)?);
        }
        notes.truncate(MAX_NOTES);
        Ok(notes)
    }

    pub(crate) fn in_window(&self, plan: &Plan, docs: &RoaringBitmap) -> Result<RoaringBitmap> {
        Ok(match &plan.window {
            Some(window) => self.metadata.in_range(Measure::Received, window, docs)?,
            None => docs.clone(),
        })
    }
}

fn hit(matches: &Matches<'_>, candidate: &mut Candidate<'_>, cursor: Cursor) -> Result<Hit> {
    let mut evidence = Evidence::default();
    matches.explain(candidate, &mut evidence)?;
    let message = candidate.take_message()?;
    let (snippet, highlight) = snippet::choose(&message.mail, &evidence, candidate.budget)?;
    let tiers = evidence.tiers.into_iter().collect();
    Ok(Hit { message, snippet, highlight, tiers, is_exact_match: !evidence.is_by_thread, cursor })
}
