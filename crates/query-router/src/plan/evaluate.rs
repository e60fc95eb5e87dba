//! Evaluates a plan to sure and possible sets, from the indexes alone.

use std::sync::Mutex;

use foldhash::HashMap;
use klmcp_bm25::Scope;
use klmcp_metadata::ThreadId;
use klmcp_trigram::{Candidates, Pattern};
use roaring::{MultiOps, RoaringBitmap};

use super::{Compiled, Predicate};
use crate::syntax::Tree;
use crate::{Budget, Reservation, Result, Snapshot};

/// The result of evaluating one node of a query against the indexes, within a set of messages.
pub(crate) struct Matches<'a> {
    /// The messages that are known to match.
    pub(crate) sure: RoaringBitmap,
    /// A superset of the matches. It includes `sure`.
    pub(crate) possible: RoaringBitmap,
    pub(super) node: Node<'a>,
    _memory: Reservation,
}

/// How to decide about a message that is possible but not sure.
pub(super) enum Node<'a> {
    Leaf(&'a Predicate),
    Diff(&'a Pattern, Candidates),
    All(Vec<Matches<'a>>),
    Any(Vec<Matches<'a>>),
    Not(Box<Matches<'a>>),
    /// The inner query, and what any mail with such a hunk must match.
    Hunk(&'a Tree<Compiled>, Box<Matches<'a>>),
    /// The inner query, and a cache of each thread's verdict.
    Thread(Box<Matches<'a>>, Mutex<HashMap<ThreadId, bool>>),
}

impl<'a> Matches<'a> {
    fn new(
        sure: RoaringBitmap,
        possible: RoaringBitmap,
        node: Node<'a>,
        budget: &Budget,
    ) -> Result<Self> {
        // `Candidates` also holds a bitmap of chunks, so count twice the size.
        let candidates: usize = match &node {
            Node::Diff(_, candidates) => 2 * candidates.docs().serialized_size(),
            _ => 0,
        };
        let bytes = sure.serialized_size() + possible.serialized_size() + candidates;
        Ok(Self { sure, possible, node, _memory: budget.reserve(bytes)? })
    }

    pub(crate) fn of(
        tree: &'a Tree<Compiled>,
        within: &RoaringBitmap,
        snapshot: &Snapshot,
        budget: &Budget,
    ) -> Result<Self> {
        budget.check_time()?;
        let child = |tree: &'a Tree<Compiled>, within: &RoaringBitmap| {
            Self::of(tree, within, snapshot, budget)
        };
        match tree {
            Tree::Leaf(term) => Self::of_term(term, within, snapshot, budget),
            Tree::Or(children) => Self::any(
                children.iter().map(|tree| child(tree, within)).collect::<Result<_>>()?,
                budget,
            ),
            Tree::And(children) => {
                // Each part looks only at what the cheaper ones have left, and confirming stops at
                // the first part that fails.
                let mut children: Vec<&Tree<Compiled>> = children.iter().collect();
                children.sort_by_cached_key(|tree| cost(tree));
                let mut parts: Vec<Self> = Vec::new();
                for tree in children {
                    parts.push(child(tree, parts.last().map_or(within, |last| &last.possible))?);
                }
                let sure = parts.iter().map(|part| &part.sure).intersection();
                let possible = parts.last().map_or(within, |last| &last.possible).clone();
                Self::new(sure, possible, Node::All(parts), budget)
            }
            Tree::Not(inner) => {
                let inner: Self = child(inner, within)?;
                let (sure, possible) = (within - &inner.possible, within - &inner.sure);
                Self::new(sure, possible, Node::Not(Box::new(inner)), budget)
            }
            Tree::Hunk(inner) => {
                let needed = Self::needed_by_hunk(inner, within, snapshot, budget)?;
                let possible = needed.possible.clone();
                Self::new(
                    RoaringBitmap::new(),
                    possible,
                    Node::Hunk(inner, Box::new(needed)),
                    budget,
                )
            }
            Tree::Thread(inner) => {
                let inner: Self = child(inner, snapshot.metadata.live())?;
                budget.check_time()?;
                let possible = snapshot.metadata.whole_threads(&inner.possible)? & within;
                budget.check_time()?;
                let sure = if inner.sure == inner.possible {
                    possible.clone()
                } else {
                    snapshot.metadata.whole_threads(&inner.sure)? & within
                };
                Self::new(sure, possible, Node::Thread(Box::new(inner), Mutex::default()), budget)
            }
        }
    }

    /// As [`of`](Self::of), without the negated parts of `tree`: what one hunk must lack, another
    /// hunk of the same mail may have.
    fn needed_by_hunk(
        tree: &'a Tree<Compiled>,
        within: &RoaringBitmap,
        snapshot: &Snapshot,
        budget: &Budget,
    ) -> Result<Self> {
        let each = |children: &'a [Tree<Compiled>]| -> Result<Vec<Self>> {
            children
                .iter()
                .map(|tree| Self::needed_by_hunk(tree, within, snapshot, budget))
                .collect()
        };
        let all = |parts: Vec<Self>| {
            let sure = parts.iter().fold(within.clone(), |docs, part| docs & &part.sure);
            let possible = parts.iter().fold(within.clone(), |docs, part| docs & &part.possible);
            Self::new(sure, possible, Node::All(parts), budget)
        };
        match tree {
            Tree::Leaf(term) => Self::of_term(term, within, snapshot, budget),
            Tree::And(children) => all(each(children)?),
            Tree::Or(children) => Self::any(each(children)?, budget),
            Tree::Not(_) => all(Vec::new()),
            Tree::Hunk(inner) | Tree::Thread(inner) => {
                Self::needed_by_hunk(inner, within, snapshot, budget)
            }
        }
    }

    pub(crate) fn of_term(
        term: &'a Compiled,
        within: &RoaringBitmap,
        snapshot: &Snapshot,
        budget: &Budget,
    ) -> Result<Self> {
        let choices = term
            .any_of
            .iter()
            .map(|predicate| Self::of_predicate(predicate, within, snapshot, budget));
        match <[Self; 1]>::try_from(choices.collect::<Result<Vec<Self>>>()?) {
            Ok([only]) => Ok(only),
            Err(choices) => Self::any(choices, budget),
        }
    }

    fn of_predicate(
        predicate: &'a Predicate,
        within: &RoaringBitmap,
        snapshot: &Snapshot,
        budget: &Budget,
    ) -> Result<Self> {
        let mut node = Node::Leaf(predicate);
        let (possible, is_exact): (RoaringBitmap, bool) = match predicate {
            _ if within.is_empty() => (RoaringBitmap::new(), true),
            Predicate::Set(docs) => (docs & within, true),
            Predicate::Found(lookup, docs) => (docs & within, lookup.is_exact()),
            Predicate::Range(measure, range) => {
                (snapshot.metadata.in_range(*measure, range, within)?, true)
            }
            Predicate::Words(text, scope) if text.is_phrase() => {
                (snapshot.phrase_candidates(text, *scope, within, budget)?, false)
            }
            Predicate::Words(text, scope) => {
                (snapshot.matching(text, *scope, budget)? & within, true)
            }
            Predicate::Title(text, tagged) => (
                snapshot.phrase_candidates(text, Scope::Subject, &(tagged & within), budget)?,
                false,
            ),
            Predicate::Line(line) => (line.candidates(snapshot, within, budget)?, false),
            Predicate::State(docs) => (docs & within, true),
            Predicate::StatedSender(_, docs) | Predicate::WholeSubject(_, docs) => {
                (docs & within, false)
            }
            Predicate::Diff(pattern) => {
                let candidates = snapshot.trigram.candidates(pattern)?;
                budget.check_time()?;
                let possible = candidates.docs() & within;
                node = Node::Diff(pattern, candidates);
                (possible, false)
            }
        };
        let sure: RoaringBitmap = if is_exact { possible.clone() } else { RoaringBitmap::new() };
        Self::new(sure, possible, node, budget)
    }

    fn any(choices: Vec<Self>, budget: &Budget) -> Result<Self> {
        let sure = choices.iter().map(|choice| &choice.sure).union();
        let possible = choices.iter().map(|choice| &choice.possible).union();
        Self::new(sure, possible, Node::Any(choices), budget)
    }
}

/// The order in which the parts of an AND are evaluated: precomputed sets, words, diffs, ranges
/// (whose cost depends on what is left), and whatever parses a mail.
fn cost(tree: &Tree<Compiled>) -> u8 {
    let of_predicate = |predicate: &Predicate| match predicate {
        Predicate::Found(lookup, _) if !lookup.is_exact() => 4,
        Predicate::Set(_) | Predicate::Found(..) | Predicate::State(_) => 0,
        Predicate::Words(text, _) if text.is_phrase() => 4,
        Predicate::Title(..) | Predicate::WholeSubject(..) => 4,
        Predicate::Line(_) | Predicate::StatedSender(..) => 4,
        Predicate::Words(..) => 1,
        Predicate::Diff(_) => 2,
        Predicate::Range(..) => 3,
    };
    match tree {
        Tree::Leaf(term) => term.any_of.iter().map(of_predicate).max().unwrap_or(0),
        Tree::And(children) | Tree::Or(children) => children.iter().map(cost).max().unwrap_or(0),
        Tree::Not(inner) | Tree::Thread(inner) => cost(inner),
        Tree::Hunk(_) => 4,
    }
}
