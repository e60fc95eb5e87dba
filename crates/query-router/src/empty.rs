//! Says why a search found nothing, since an agent would take silence for "this is new".

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use klmcp_bm25::Scope;
use klmcp_datadir::DocId;
use klmcp_metadata::{Lookup, Measure};
use roaring::RoaringBitmap;

use crate::plan::{Compiled, Matches, Plan, Predicate};
use crate::scan::Scan;
use crate::syntax::Tree;
use crate::{Budget, ListCoverage, Note, Result, Snapshot};

/// A list without mail for this many seconds is taken to end there.
const QUIET_SECONDS: i64 = 30 * 86_400;
/// Of a longer query, no single term is likely to be the cause.
const MAX_PARTS: usize = 12;
/// So many terms, lists or paths are spoken of.
const MAX_NAMED: usize = 3;
/// So many mails on a path are sampled to find its usual list. They are spread over the whole archive,
/// since after a list has ended, the latest ones are all on other lists.
const MAILS_OF_PATH: u64 = 64;
/// So many words without a prefix are taken for a sentence.
const SENTENCE_WORDS: usize = 4;

impl Snapshot {
    /// The notes for a search without a match, the most telling first.
    pub(crate) fn why_empty(&self, plan: &Plan, budget: &Budget) -> Result<Vec<Note>> {
        let mut notes: Vec<Note> = Vec::from_iter(sentence(plan).map(Note::Sentence));
        notes.extend(self.lists_that_fall_short(plan)?);
        let unmatched = self.unmatched_terms(plan, budget)?;
        for Compiled { typed, .. } in unmatched.iter().take(MAX_NAMED) {
            notes.push(Note::NoMatchFor(typed.clone()));
            let word = typed.trim_matches('"');
            if !self.metadata.lookup(&Lookup::Tag(word.to_owned()))?.is_empty() {
                notes.push(Note::OnlyATag(word.to_owned()));
            }
        }
        notes.extend(unmatched.into_iter().any(is_identifier).then_some(Note::WholeIdentifier));
        match self.matches_without_each_part(plan, budget) {
            Err(error) if error.is_over_budget() => {}
            found => notes.extend(found?),
        }
        notes.push(Note::ListsHeld(self.metadata.lists()?.len()));
        Ok(notes)
    }

    /// The terms that surely match no mail even alone.
    pub(crate) fn unmatched_terms<'a>(
        &self,
        plan: &'a Plan,
        budget: &Budget,
    ) -> Result<Vec<&'a Compiled>> {
        let mut unmatched = Vec::new();
        for term in plan.wanted_terms().into_iter().take_while(|_| !budget.is_spent()) {
            let alone = match Matches::of_term(term, self.metadata.live(), self, budget) {
                Err(error) if error.is_over_budget() => break,
                alone => alone?,
            };
            let (total, _) = Scan::new(self, &alone, &alone.possible, budget).total()?;
            if total == 0 && budget.cuts().is_empty() {
                unmatched.push(term);
            }
        }
        Ok(unmatched)
    }

    /// The parts of an AND without which some mail would match, those that keep out most first.
    fn matches_without_each_part(&self, plan: &Plan, budget: &Budget) -> Result<Vec<Note>> {
        let parts: &[Tree<Compiled>] = match &plan.tree {
            Tree::And(parts) if parts.len() <= MAX_PARTS => parts,
            _ => return Ok(Vec::new()),
        };
        let alone = parts.iter().map(|part| Matches::of(part, self.metadata.live(), self, budget));
        let alone: Vec<Matches<'_>> = alone.collect::<Result<_>>()?;
        let mut found: Vec<(u64, bool, String)> = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            budget.check_time()?;
            let others = || alone[..at].iter().chain(&alone[at + 1..]);
            let possible =
                others().fold(self.metadata.live().clone(), |docs, it| docs & &it.possible);
            let possible = self.in_window(plan, &possible)?;
            let is_exact = others().all(|other| possible.is_subset(&other.sure));
            // To drop a part that keeps nothing out cannot help.
            let keeps_out = !possible.is_subset(&alone[at].sure);
            found.extend(keeps_out.then(|| (possible.len(), is_exact, spelled(part))));
        }
        found.sort_by_key(|&(count, is_exact, _)| (!is_exact, std::cmp::Reverse(count)));
        let needs_rt_all = plan.window.is_none() && parts.iter().all(|it| spelled(it) != "rt:all");
        let note =
            |(count, is_exact, term)| Note::MatchesWithout { term, count, is_exact, needs_rt_all };
        Ok(found.into_iter().take(MAX_NAMED).map(note).collect())
    }

    /// The lists that the query names, or that have the mail on its paths, and that lack some of its
    /// dates.
    fn lists_that_fall_short(&self, plan: &Plan) -> Result<Vec<Note>> {
        let mut lists: Vec<(String, Option<&str>)> = Vec::new();
        let mut dates: Option<&RangeInclusive<u32>> = None;
        for predicate in plan.wanted() {
            match predicate {
                Predicate::Range(Measure::Date | Measure::Received, range) => {
                    dates = dates.or(Some(range))
                }
                _ if lists.len() == MAX_NAMED => {}
                Predicate::Found(Lookup::List(name), _) => lists.push((name.clone(), None)),
                Predicate::Found(Lookup::Path(path), docs) => {
                    lists.extend(self.usual_list(docs)?.map(|list| (list, Some(path.as_str()))));
                }
                _ => {}
            }
        }
        let last_asked =
            self.now().as_second().min(dates.map_or(i64::MAX, |it| (*it.end()).into()));
        let day = |time: Timestamp| TimeZone::UTC.to_datetime(time).date();
        let mut notes: Vec<Note> = Vec::new();
        for (name, path) in lists {
            let Some(ListCoverage { name, oldest, newest, .. }) =
                ListCoverage::of(&self.metadata, name)?
            else {
                continue;
            };
            let is_before =
                dates.is_some_and(|dates| newest.as_second() < i64::from(*dates.start()));
            if is_before
                || newest.as_second() + QUIET_SECONDS < last_asked
                || last_asked < oldest.as_second()
            {
                let path = path.map(str::to_owned);
                notes.push(Note::ListFallsShort {
                    list: name,
                    path,
                    held: [oldest, newest].map(day),
                });
            }
        }
        Ok(notes)
    }

    fn usual_list(&self, docs: &RoaringBitmap) -> Result<Option<String>> {
        let docs = docs & self.metadata.live();
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        let ranks = (0..docs.len()).step_by(docs.len().div_ceil(MAILS_OF_PATH).max(1) as usize);
        for id in ranks.filter_map(|rank| docs.select(rank as u32)) {
            for record in self.metadata.copies(DocId(id))? {
                *counts.entry(self.store.copy(record)?.list).or_default() += 1;
            }
        }
        Ok(counts.into_iter().max_by_key(|&(_, count)| count).map(|(list, _)| list.to_owned()))
    }
}

/// The words that have no prefix, if they are enough to be a description.
fn sentence(plan: &Plan) -> Option<String> {
    let is_plain = |term: &&Compiled| {
        term.any_of.iter().any(|it| matches!(it, Predicate::Words(_, Scope::Both)))
    };
    let terms = plan.wanted_terms().into_iter().filter(is_plain);
    let words: Vec<&str> =
        terms.flat_map(|term| term.typed.trim_matches('"').split_whitespace()).collect();
    (words.len() >= SENTENCE_WORDS).then(|| words.join(" "))
}

/// A part of a query, with all but the first term of a group left out.
fn spelled(tree: &Tree<Compiled>) -> String {
    match tree {
        Tree::Leaf(term) => term.typed.clone(),
        Tree::Not(inner) => format!("-{}", spelled(inner)),
        Tree::Thread(inner) => format!("thread:{{{}}}", spelled(inner)),
        Tree::Hunk(inner) => format!("hunk:{{{}}}", spelled(inner)),
        Tree::And(parts) | Tree::Or(parts) => {
            format!("({} ...)", parts.first().map(spelled).unwrap_or_default())
        }
    }
}

/// Whether `term` is sought among words, where an identifier matches only whole.
fn is_identifier(term: &Compiled) -> bool {
    term.typed.contains('_') && term.any_of.iter().any(|it| matches!(it, Predicate::Words(..)))
}
