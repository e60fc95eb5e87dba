//! The terms `applied:` and `state:`.

use klmcp_graph::Resolved;
use roaring::{MultiOps, RoaringBitmap};

use super::Predicate;
use super::compile::{Compiler, is_object_id};
use crate::error::malformed;
use crate::syntax::Term;
use crate::{Error, Result, State};

/// The states that a word stands for; empty if it is not a state.
pub(super) fn states_named(word: &str) -> Vec<State> {
    match word.to_ascii_lowercase().as_str() {
        "unreviewed" => vec![State::Discussed, State::Unanswered],
        "open" => State::ALL.iter().copied().filter(|state| state.is_open()).collect(),
        word => State::ALL.iter().copied().filter(|state| state.name() == word).collect(),
    }
}

impl Compiler<'_> {
    pub(super) fn applied(&mut self, term: &Term) -> Result<Predicate> {
        if term.value.eq_ignore_ascii_case("yes") {
            return self.in_state(vec![State::Applied], term);
        }
        if !is_object_id(&term.value) {
            let fix = "give 7 to 40 hex digits, or `yes`; `state:` asks for the other states";
            return malformed(term.column, format!("`{}` is no git id", term.value), fix);
        }
        self.lifts_window = true;
        let mut docs = match self.snapshot.resolve(&term.value, self.budget)? {
            Resolved::Posted(docs) => docs,
            Resolved::Ambiguous(ids) => {
                return Err(Error::AmbiguousCommit { id: term.value.clone(), ids });
            }
            Resolved::Unknown | Resolved::Unposted { .. } => Vec::new(),
        };
        // The commit may have been dropped or replaced since.
        let graph = self.snapshot.graph(self.budget)?;
        if let Some(&first) = docs.first()
            && graph.verdict(first)?.is_none_or(|verdict| verdict.state != State::Applied)
        {
            docs.clear();
        }
        Ok(Predicate::State(docs.into_iter().map(|doc| doc.0).collect()))
    }

    pub(super) fn in_state(&mut self, wanted: Vec<State>, term: &Term) -> Result<Predicate> {
        if wanted.is_empty() {
            let names: Vec<&str> = State::ALL.iter().map(|state| state.name()).collect();
            let fix = format!(
                "use {}, unreviewed or open, or quote the term to search for it as text",
                names.join(", ")
            );
            return malformed(term.column, format!("`{}` is no state", term.value), fix);
        }
        let note = self.snapshot.trees_note();
        // Even `-state:applied` calls patches open.
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
        let graph = self.snapshot.graph(self.budget)?;
        let docs: Vec<&RoaringBitmap> = wanted
            .into_iter()
            .map(|state| graph.in_state(state))
            .collect::<klmcp_graph::Result<_>>()?;
        Ok(Predicate::State(docs.union()))
    }
}
