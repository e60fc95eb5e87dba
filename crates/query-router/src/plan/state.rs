//! The terms `applied:` and `state:`.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_metadata::{Kind, Lookup};
use roaring::RoaringBitmap;

use super::Predicate;
use super::compile::{Compiler, is_object_id};
use crate::error::malformed;
use crate::syntax::Term;
use crate::{Budget, Fates, Reservation, Result, Snapshot, State, Verdict};

/// The patches that are in one of some states.
#[derive(Debug)]
pub(crate) struct InState {
    fates: &'static dyn Fates,
    wanted: Vec<State>,
    pub(super) patches: RoaringBitmap,
    known: Mutex<HashMap<DocId, Verdict>>,
    memory: Reservation,
}

impl InState {
    pub(super) fn holds(&self, snapshot: &Snapshot, patch: DocId, budget: &Budget) -> Result<bool> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if !known().contains_key(&patch) {
            // Only the caps behind the verdicts that are used make the answer incomplete.
            let verdicts: Vec<Verdict> = self.fates.states(snapshot, patch, &budget.part())?;
            let mut known = known();
            let before = known.len();
            for verdict in verdicts {
                known.entry(verdict.patch).or_insert(verdict);
            }
            self.memory.grow(2 * (known.len() - before) * size_of::<Verdict>())?;
        }
        let Some(Verdict { state, caps, .. }) = known().get(&patch).cloned() else {
            return Ok(false);
        };
        for cap in caps {
            budget.cut(cap, snapshot.metadata.row(patch)?.key);
        }
        Ok(self.wanted.contains(&state))
    }
}

/// The states that a word stands for; none if it is no state.
pub(super) fn states_named(word: &str) -> Vec<State> {
    match word.to_ascii_lowercase().as_str() {
        "unreviewed" => vec![State::Discussed, State::Unanswered],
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
        let docs: Vec<DocId> = self.fates(term)?.became(self.snapshot, &term.value, self.budget)?;
        Ok(Predicate::Set(docs.into_iter().map(|doc| doc.0).collect()))
    }

    pub(super) fn in_state(&self, wanted: Vec<State>, term: &Term) -> Result<Predicate> {
        if wanted.is_empty() {
            let names: Vec<&str> = State::ALL.iter().map(|state| state.name()).collect();
            let fix = format!(
                "use {} or unreviewed, or quote the term to search for it as text",
                names.join(", ")
            );
            return malformed(term.column, format!("`{}` is no state", term.value), fix);
        }
        let of_kind = |kind: Kind| self.snapshot.metadata.lookup(&Lookup::Kind(kind));
        let patches: RoaringBitmap = of_kind(Kind::Patch)? - of_kind(Kind::Backport)?;
        let fates: &'static dyn Fates = self.fates(term)?;
        Ok(Predicate::State(InState {
            fates,
            wanted,
            patches,
            known: Mutex::default(),
            memory: self.budget.reservation(),
        }))
    }

    fn fates(&self, term: &Term) -> Result<&'static dyn Fates> {
        let fix = "open the archive with `Archive::with_fates`";
        let absent =
            || malformed(term.column, "this program cannot tell what became of a patch", fix);
        self.snapshot.settings.fates.map_or_else(absent, Ok)
    }
}
