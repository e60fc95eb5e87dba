//! From a tree of typed terms to the sets of messages that match.

mod bare;
mod bug;
mod compile;
mod confirm;
mod evaluate;
mod evidence;
mod hints;
mod hunk;
mod lore;
mod state;
mod trailer;
mod words;

use std::ops::RangeInclusive;

use klmcp_bm25::{Scope, Text};
use klmcp_metadata::{Lookup, Measure};
use klmcp_trigram::Pattern;
use roaring::RoaringBitmap;

pub(crate) use confirm::Candidate;
pub(crate) use evaluate::Matches;
pub(crate) use evidence::Evidence;
pub(crate) use hunk::first_matching_hunk;
use trailer::Line;

use crate::syntax::Tree;
use crate::{Note, Reservation};

/// A question that one tier answers.
#[derive(Debug)]
pub(crate) enum Predicate {
    /// Messages that were looked up while compiling, such as those with one Message-ID.
    Set(RoaringBitmap),
    /// A look-up, and what it found or proposed.
    Found(Lookup, RoaringBitmap),
    Range(Measure, RangeInclusive<u32>),
    Words(Text, Scope),
    Diff(Pattern),
    /// A title in the subject, among the messages that have the tags it was pasted with.
    Title(Text, RoaringBitmap),
    /// A phrase in the subject as it was sent, among the messages that have its words there.
    WholeSubject(Text, RoaringBitmap),
    /// A trailer with an unknown name. Those are indexed only next to a known one, so the
    /// prose is searched.
    Line(Line),
    /// Patches or reports by what became of them, which other mail and git trees can change.
    State(RoaringBitmap),
    /// A list's address in the From header, among the messages of that list.
    StatedSender(String, RoaringBitmap),
}

impl Predicate {
    /// The size of the set that it holds.
    fn bytes(&self) -> usize {
        match self {
            Self::Set(docs)
            | Self::Found(_, docs)
            | Self::Title(_, docs)
            | Self::WholeSubject(_, docs)
            | Self::StatedSender(_, docs)
            | Self::State(docs) => docs.serialized_size(),
            Self::Range(..) | Self::Words(..) | Self::Diff(_) | Self::Line(_) => 0,
        }
    }
}

/// A term as it was typed, and its predicates, any of which may match.
#[derive(Debug)]
pub(crate) struct Compiled {
    pub(crate) typed: String,
    pub(crate) any_of: Vec<Predicate>,
}

/// A compiled query.
pub(crate) struct Plan {
    pub(crate) tree: Tree<Compiled>,
    /// The time that the default window allows, unless the query lifts it.
    pub(crate) window: Option<RangeInclusive<u32>>,
    pub(crate) notes: Vec<Note>,
    _memory: Reservation,
}

impl Plan {
    /// The terms that are not under a NOT.
    pub(crate) fn wanted_terms(&self) -> Vec<&Compiled> {
        fn collect<'a>(tree: &'a Tree<Compiled>, terms: &mut Vec<&'a Compiled>) {
            match tree {
                Tree::Leaf(term) => terms.push(term),
                Tree::And(children) | Tree::Or(children) => {
                    children.iter().for_each(|child| collect(child, terms))
                }
                Tree::Thread(inner) | Tree::Hunk(inner) => collect(inner, terms),
                Tree::Not(_) => {}
            }
        }
        let mut terms: Vec<&Compiled> = Vec::new();
        collect(&self.tree, &mut terms);
        terms
    }

    /// The predicates of the terms that are not under a NOT.
    pub(crate) fn wanted(&self) -> impl Iterator<Item = &Predicate> {
        self.wanted_terms().into_iter().flat_map(|term| &term.any_of)
    }

    /// The paths that it asks for.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.wanted().filter_map(|predicate| match predicate {
            Predicate::Found(Lookup::Path(path), _) => Some(path.as_str()),
            _ => None,
        })
    }

    /// The words to rank by.
    pub(crate) fn words(&self) -> Vec<(Text, Scope)> {
        let words = self.wanted().filter_map(|predicate| match predicate {
            Predicate::Words(text, scope) => Some((text.clone(), *scope)),
            Predicate::Title(text, _) => Some((text.clone(), Scope::Subject)),
            _ => None,
        });
        words.collect()
    }
}
