//! The fixes of a bug, each with its posting, its state and its commit.

use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_graph::{Bug, is_same_commit};
use klmcp_query_router::{CommitLookup, Message, Resolved, Result, State};

use crate::{Confidence, FixSign, Research};

/// A patch or a commit that is said to fix a bug.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Fix {
    /// Its title; empty if only its id is known.
    pub title: String,
    /// Its posting that was applied, or else its latest, if the archive has one.
    pub posting: Option<Arc<Message>>,
    /// Why it is taken for the fix, and how sure that is. `None` if it was asked for itself.
    pub link: Option<(FixSign, Confidence)>,
    /// The mail that gives that reason.
    pub shown_by: Option<Arc<Message>>,
    /// What became of it; `None` for a mere title, or a diff that is no patch.
    pub state: Option<State>,
    /// The ids that it was applied as, the likeliest to be mainline's first.
    pub commits: Vec<String>,
}

impl Fix {
    /// Whether it is sure enough to decide the state of its bug.
    pub fn counts(&self) -> bool {
        self.link.is_none_or(|(_, confidence)| confidence < Confidence::Low)
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let postings = self.posting.as_ref().zip(other.posting.as_ref());
        let commits = self.commits.first().zip(other.commits.first());
        postings.is_some_and(|(one, other)| one.doc == other.doc)
            || commits.is_some_and(|(one, other)| is_same_commit(one, other))
    }
}

impl Research<'_> {
    /// The fixes of `bug`, the surest first.
    pub(crate) fn fixes_of_bug(&self, bug: &Bug) -> Result<Vec<Fix>> {
        let named = bug.fixes.iter().flat_map(|fix| fix.patch.into_iter().chain(fix.mail));
        self.messages(&named.map(|doc| doc.0).collect())?;
        let mut fixes: Vec<Fix> = Vec::new();
        for stored in &bug.fixes {
            let mut fix = self.fix(stored.patch, stored.commit.as_deref())?;
            fix.link = Some((stored.sign, stored.confidence));
            fix.shown_by = stored.mail.map(|doc| self.message(doc)).transpose()?;
            if fix.title.is_empty() {
                fix.title = stored.title.clone().unwrap_or_default();
            }
            // A command or a commit's id says more than the silence around a posting.
            fix.state = if stored.is_applied { Some(State::Applied) } else { fix.state };
            if !fixes.iter().any(|known| known.is_same(&fix)) {
                fixes.push(fix);
            }
        }
        Ok(fixes)
    }

    /// The fix that is known by a posting, by a commit, or by both.
    pub(crate) fn fix(&self, patch: Option<DocId>, commit: Option<&str>) -> Result<Fix> {
        let (graph, mut fix, mut patch) = (self.graph()?, Fix::default(), patch);
        if let Some(id) = commit {
            let mut id = self.snapshot.upstream_of(id, self.budget)?.unwrap_or(id.to_owned());
            match self.snapshot.resolve(&id, self.budget)? {
                Resolved::Posted(postings) => patch = patch.or(postings.first().copied()),
                Resolved::Unposted { id: longest, evidence } => {
                    let titles = evidence.into_iter().filter_map(|one| one.quote);
                    fix.title = titles.into_iter().find(|it| !it.is_empty()).unwrap_or_default();
                    id = longest;
                }
                Resolved::Unknown | Resolved::Ambiguous(_) => {}
            }
            if let Some(known) = self.snapshot.commits(&CommitLookup::Id(id.clone()))?.pop() {
                (id, fix.title) = (known.id, known.subject);
            }
            (fix.state, fix.commits) = (Some(State::Applied), vec![id]);
        }
        let Some(patch) = patch else { return Ok(fix) };
        let mut verdict = graph.verdict(patch)?;
        let applied = verdict
            .as_ref()
            .filter(|it| it.state != State::Applied)
            .and_then(|it| it.applied_instead);
        if let Some(applied) = applied {
            verdict = graph.verdict(applied)?;
        }
        let posting = self.message(applied.unwrap_or(patch))?;
        if let Some(verdict) = verdict {
            // The verdict knows best which id is mainline's.
            fix.commits.retain(|id| !verdict.commits.iter().any(|known| is_same_commit(known, id)));
            fix.commits.splice(..0, verdict.commits);
            fix.state = fix.state.or(Some(verdict.state));
        }
        fix.title.clone_from(&posting.mail.subject.title);
        fix.posting = Some(posting);
        Ok(fix)
    }
}
