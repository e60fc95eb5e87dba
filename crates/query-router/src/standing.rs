//! A query that is asked again and again, and looks only at what has changed in between.

use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::Timestamp;
use klmcp_datadir::DocId;
use klmcp_metadata::{CiteKey, Lookup};
use roaring::RoaringBitmap;

use crate::error::malformed;
use crate::plan::{Compiled, Matches, Plan, Predicate};
use crate::scan::Scan;
use crate::syntax::{self, Meaning, Term, Tree, range};
use crate::{Budget, Error, Note, Result, Snapshot};

/// A query that waits for mail. It has no default window, and a relative date never hides new mail
/// from it: a range covers all that it has covered since the query was made.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StandingQuery<'a> {
    /// The query, as typed.
    pub query: &'a str,
    /// When it was made.
    pub since: Timestamp,
    /// How long it may take if it has to look at old mail again, as a state, a range with a
    /// moving end or an excluded thread makes it do. Other queries take less time than ingesting the
    /// changes did.
    pub patience: Duration,
}

impl<'a> StandingQuery<'a> {
    /// With no end to its patience.
    pub fn new(query: &'a str, since: Timestamp) -> Self {
        Self { query, since, patience: Duration::MAX }
    }

    /// Whether a range lets through more at `now` than it did at first, so that the query may have
    /// new matches in an archive that has not changed. It needs no index.
    pub fn has_grown(&self, now: Timestamp) -> bool {
        // An error is for the search to report.
        syntax::parse(self.query).map_or(true, |tree| self.grows(&tree, now, false))
    }

    fn grows(&self, tree: &Tree<Term>, now: Timestamp, is_negated: bool) -> bool {
        match tree {
            Tree::Leaf(term) => match term.prefix.map(|prefix| prefix.meaning) {
                Some(meaning @ (Meaning::Day | Meaning::Date | Meaning::Received)) => {
                    match [self.since, now].map(|time| range::times(term, meaning, time)) {
                        [Ok(first), Ok(range)] => most_lenient(&range, &first, is_negated) != first,
                        _ => true,
                    }
                }
                _ => false,
            },
            Tree::And(parts) | Tree::Or(parts) => {
                parts.iter().any(|part| self.grows(part, now, is_negated))
            }
            Tree::Not(inner) => self.grows(inner, now, !is_negated),
            Tree::Thread(inner) | Tree::Hunk(inner) => self.grows(inner, now, is_negated),
        }
    }
}

impl Snapshot {
    /// Where `query` may not mean what it seems to.
    pub fn notes_on(&self, query: &str) -> Result<Vec<Note>> {
        let plan = Plan::new(self, query, self.now(), &Budget::unlimited())?;
        let mut notes = plan.notes.clone();
        notes.extend(self.is_reindex_advised().then_some(Note::ReindexAdvised));
        let unmatched = self.unmatched_terms(&plan, &Budget::unlimited())?;
        notes.extend(unmatched.into_iter().map(|term| Note::NoMatchFor(term.typed.clone())));
        Ok(notes)
    }

    /// Refuses a query that names a mail by its cite key. Were that mail removed, nothing would lead
    /// from the key to its thread, and the query would match no more.
    pub fn check_can_stand(&self, query: &str) -> Result<()> {
        let mut rest: Vec<Tree<Term>> = vec![syntax::parse(query)?];
        while let Some(tree) = rest.pop() {
            match tree {
                Tree::And(parts) | Tree::Or(parts) => rest.extend(parts),
                Tree::Not(inner) | Tree::Thread(inner) | Tree::Hunk(inner) => rest.push(*inner),
                Tree::Leaf(term) => {
                    if let Some(key) = CiteKey::parse(term.value.trim())
                        && !self.metadata.lookup(&Lookup::Key(key))?.is_empty()
                    {
                        return malformed(
                            term.column,
                            "a cite key means nothing once its mail is removed",
                            format!("give the Message-ID, which `klmcp show {key}` prints"),
                        );
                    }
                }
            }
        }
        Ok(())
    }

    /// The keys of the matches that are not known yet, oldest first. `changed` is the set
    /// of messages that have changed since the last search, if that is known; `is_known` must then
    /// hold for all that matched in that search.
    pub fn new_matches(
        &self,
        standing: &StandingQuery<'_>,
        changed: Option<RoaringBitmap>,
        is_known: impl Fn(CiteKey) -> bool,
    ) -> Result<Vec<CiteKey>> {
        let patience = Budget::time(standing.patience);
        let unlimited = Budget::unlimited();
        let mut plan = Plan::new(self, standing.query, self.now(), &unlimited)?;
        let first = Plan::new(self, standing.query, standing.since, &unlimited)?;
        if !unlimited.cuts().is_empty() {
            return Err(Error::Incomplete(unlimited.cuts()));
        }
        let mut reach = Reach::default();
        reach.survey(&mut plan.tree, &first.tree, false);

        let (within, budget): (RoaringBitmap, &Budget) = match changed {
            _ if reach.is_everything => (self.metadata.live().clone(), &patience),
            None => (self.metadata.live().clone(), &unlimited),
            Some(changed) => {
                let changed = changed | reach.named;
                if reach.has_threads {
                    (self.metadata.whole_threads(&changed)?, &unlimited)
                } else {
                    (changed, &unlimited)
                }
            }
        };
        let matches = Matches::of(&plan.tree, &within, self, budget)?;
        // Before any is confirmed, which costs far more.
        let mut unknown = RoaringBitmap::new();
        for id in &matches.possible {
            unknown.extend((!is_known(self.metadata.row(DocId(id))?.key)).then_some(id));
        }
        let found = Scan::new(self, &matches, &unknown, budget).all()?;
        let dated = |id: u32| self.metadata.row(DocId(id)).map(|row| (row.date, row.key));
        let mut keys: Vec<(u32, CiteKey)> =
            found.iter().map(dated).collect::<klmcp_metadata::Result<_>>()?;
        keys.sort_by_key(|&(date, _)| date);
        Ok(keys.into_iter().map(|(_, key)| key).collect())
    }
}

/// The messages that may come to match a query without a change of their own.
#[derive(Default)]
struct Reach {
    /// Those of a commit, a thread or an id.
    named: RoaringBitmap,
    has_threads: bool,
    is_everything: bool,
}

impl Reach {
    /// Also widens the ranges of `tree` by those of `first`: the same query at an earlier time.
    fn survey(&mut self, tree: &mut Tree<Compiled>, first: &Tree<Compiled>, is_negated: bool) {
        match (tree, first) {
            (Tree::Leaf(term), Tree::Leaf(first)) => {
                // A bare Message-ID is sought as text once its mail is gone.
                let prefix = term.typed.split_once(':').map(|(prefix, _)| prefix);
                self.is_everything |=
                    term.typed.contains('@') && prefix.is_none_or(|prefix| prefix.contains('@'));
                for (predicate, first) in term.any_of.iter_mut().zip(&first.any_of) {
                    self.survey_predicate(predicate, first, is_negated);
                }
            }
            (Tree::And(parts), Tree::And(firsts)) | (Tree::Or(parts), Tree::Or(firsts)) => {
                for (part, first) in parts.iter_mut().zip(firsts) {
                    self.survey(part, first, is_negated);
                }
            }
            (Tree::Not(inner), Tree::Not(first)) => self.survey(inner, first, !is_negated),
            (Tree::Thread(inner), Tree::Thread(first)) => {
                self.has_threads = true;
                // The mail that kept a thread out may go, and leave the rest unchanged.
                self.is_everything |= is_negated;
                self.survey(inner, first, is_negated);
            }
            // A hunk depends on no other mail, and on no time.
            (Tree::Hunk(_), Tree::Hunk(_)) => {}
            // The time changes ranges, and never the shape.
            _ => self.is_everything = true,
        }
    }

    fn survey_predicate(&mut self, predicate: &mut Predicate, first: &Predicate, is_negated: bool) {
        match (predicate, first) {
            (Predicate::Range(_, range), Predicate::Range(_, first)) => {
                *range = most_lenient(range, first, is_negated);
                self.is_everything |= range != first;
            }
            // Nothing names the messages that have left it.
            (Predicate::Set(_), _) if is_negated => self.is_everything = true,
            (Predicate::Set(docs), _) => self.named |= &*docs,
            (Predicate::State(_), _) => self.is_everything = true,
            // Whether a message matches these changes only with the message itself.
            (
                Predicate::Found(..)
                | Predicate::Range(..)
                | Predicate::Words(..)
                | Predicate::Diff(_),
                _,
            )
            | (Predicate::Title(..) | Predicate::WholeSubject(..), _)
            | (Predicate::Line(_) | Predicate::StatedSender(..), _) => {}
        }
    }
}

/// The range that lets through all that `one` or `other` does, and all between.
fn most_lenient(
    one: &RangeInclusive<u32>,
    other: &RangeInclusive<u32>,
    is_negated: bool,
) -> RangeInclusive<u32> {
    if !is_negated {
        *one.start().min(other.start())..=*one.end().max(other.end())
    } else {
        *one.start().max(other.start())..=*one.end().min(other.end())
    }
}
