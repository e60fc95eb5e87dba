//! The terms `is:report`, `bug:`, `has:repro`, `cve:` and `stable:`.

use klmcp_graph::{BugState, Label, cve_named, stable_branch};
use klmcp_metadata::{Kind, Lookup, Role};
use roaring::RoaringBitmap;

use super::Predicate;
use super::compile::Compiler;
use crate::error::malformed;
use crate::syntax::Term;
use crate::{Note, Result};

/// The second address asks for a backport without sending the mail anywhere.
const STABLE_ADDRESSES: [&str; 2] = ["stable@vger.kernel.org", "stable@kernel.org"];

impl Compiler<'_> {
    pub(super) fn labelled(&self, label: &Label) -> Result<Predicate> {
        Ok(Predicate::State(self.snapshot.graph(self.budget)?.labelled(label)?))
    }

    pub(super) fn bug(&mut self, term: &Term) -> Result<Predicate> {
        let Some(state) = BugState::named(&term.value) else {
            let names: Vec<&str> = BugState::ALL.iter().map(|state| state.name()).collect();
            let fix =
                format!("use {}, or quote the term to search for it as text", names.join(", "));
            return malformed(term.column, format!("`{}` is no state of a bug", term.value), fix);
        };
        // Even `-bug:fixed` calls bugs open.
        self.note(self.snapshot.open_bugs_note()?);
        self.labelled(&Label::Bug(state))
    }

    pub(super) fn has(&mut self, term: &Term) -> Result<Predicate> {
        if !["repro", "reproducer"].contains(&term.value.to_ascii_lowercase().as_str()) {
            let fix = "use `has:repro`; `is:` asks for kinds of mail, and `n:*` for attachments";
            return malformed(term.column, format!("`{term}` is not known"), fix);
        }
        self.labelled(&Label::Reproducer)
    }

    pub(super) fn cve(&mut self, term: &Term) -> Result<Predicate> {
        let id = cve_named(&term.value).or_else(|| cve_named(&format!("CVE-{}", term.value)));
        if id.is_none() && term.value != "*" {
            let fix = "write `cve:CVE-2025-12345`, or `cve:*` for any";
            return malformed(term.column, format!("`{}` is no CVE id", term.value), fix);
        }
        self.lifts_window |= id.is_some();
        self.snapshot.cves_note()?.into_iter().for_each(|note: Note| self.note(note));
        self.labelled(&id.map_or(Label::AnyCve, Label::Cve))
    }

    pub(super) fn stable(&mut self, term: &Term) -> Result<Predicate> {
        let label = match (term.value.to_ascii_lowercase().as_str(), stable_branch(&term.value)) {
            ("tagged", _) => return self.tagged_for_stable(),
            ("any" | "*", _) => Label::AnyStable,
            ("failed", _) => Label::FailedInStable,
            (_, Some(branch)) => {
                if !self.snapshot.stable_branches().contains(&branch) {
                    self.note(Note::NoTreeOfBranch(branch.clone()));
                }
                Label::Stable(branch)
            }
            (_, None) => {
                let fix = "give a branch such as 6.6, or any, failed or tagged";
                return malformed(
                    term.column,
                    format!("`{}` is no stable branch", term.value),
                    fix,
                );
            }
        };
        self.snapshot.stable_note()?.into_iter().for_each(|note: Note| self.note(note));
        self.labelled(&label)
    }

    fn tagged_for_stable(&self) -> Result<Predicate> {
        let find = |lookup: Lookup| self.snapshot.look_up(&lookup, self.budget);
        let mut docs = RoaringBitmap::new();
        for address in STABLE_ADDRESSES {
            docs |= find(Lookup::Person(Role::Trailer("cc".to_owned()), address.to_owned()))?;
        }
        docs &= find(Lookup::Kind(Kind::Patch))?;
        Ok(Predicate::Set(docs - find(Lookup::Kind(Kind::Backport))?))
    }
}
