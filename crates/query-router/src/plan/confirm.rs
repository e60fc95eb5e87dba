//! Confirms the candidates that an index only proposed, with the exact matchers.

use std::sync::PoisonError;

use klmcp_bm25::{Scope, Text};
use klmcp_datadir::DocId;
use klmcp_mail::Mail;
use klmcp_metadata::ThreadId;

use super::evaluate::Node;
use super::{Matches, Predicate, first_matching_hunk};
use crate::find::{find, find_in_runs};
use crate::parse::{Extent, Parsed};
use crate::{Budget, Message, Result, Snapshot};

/// Larger parsed mail is dropped after confirming, and read again if shown. A batch may have a
/// thousand matches, of which a page shows few.
const MAX_KEPT_BYTES: usize = 64 << 10;

/// A message being confirmed. Its mail is read from the store only if needed.
pub(crate) struct Candidate<'a> {
    snapshot: &'a Snapshot,
    pub(crate) doc: DocId,
    pub(crate) budget: &'a Budget,
    parsed: Option<Box<Parsed>>,
}

impl<'a> Candidate<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, doc: DocId, budget: &'a Budget) -> Self {
        Self { snapshot, doc, budget, parsed: None }
    }

    fn mail(&mut self) -> Result<&Mail> {
        let parsed = self.take_parsed()?;
        Ok(&self.parsed.insert(parsed).mail)
    }

    fn take_parsed(&mut self) -> Result<Box<Parsed>> {
        let read = || self.snapshot.parsed(self.doc, Extent::Whole, self.budget).map(Box::new);
        self.parsed.take().map_or_else(read, Ok)
    }

    /// Drops the parsed mail if it is large.
    pub(crate) fn lighten(&mut self) {
        self.parsed.take_if(|parsed| parsed.memory.bytes() > MAX_KEPT_BYTES);
    }

    pub(crate) fn take_message(&mut self) -> Result<Message> {
        self.snapshot.message_with(self.doc, *self.take_parsed()?)
    }
}

impl Matches<'_> {
    /// Whether `candidate` matches. It must be in the set that `self` was evaluated within.
    pub(crate) fn confirm(&self, candidate: &mut Candidate<'_>) -> Result<bool> {
        let Candidate { snapshot, doc, budget, .. } = *candidate;
        if self.sure.contains(doc.0) || !self.possible.contains(doc.0) {
            return Ok(self.sure.contains(doc.0));
        }
        budget.check_time()?;
        match &self.node {
            Node::Diff(pattern, candidates) => {
                // A pattern that has run out of time matches anything.
                Ok(snapshot.trigram.confirm(pattern, candidates, doc)?
                    && budget.check_time().map(|()| true)?)
            }
            Node::Leaf(Predicate::Words(text, scope)) => {
                has_words(candidate.mail()?, text, *scope, budget)
            }
            Node::Leaf(Predicate::Title(text, _)) => {
                has_words(candidate.mail()?, text, Scope::Subject, budget)
            }
            Node::Leaf(Predicate::WholeSubject(text, _)) => {
                Ok(find(text, &candidate.mail()?.subject.raw, budget)?.is_some())
            }
            Node::Leaf(Predicate::Line(line)) => line.is_in(candidate.mail()?, budget),
            Node::Leaf(Predicate::StatedSender(address, _)) => {
                snapshot.states_sender(doc, address, budget)
            }
            Node::Leaf(Predicate::Found(lookup, _)) => Ok(lookup.confirm(candidate.mail()?)),
            // The other leaves are exact, so every possible match is a sure one.
            Node::Leaf(_) => Ok(true),
            Node::All(parts) => Ok(!any(parts, |part| Ok(!part.confirm(candidate)?))?),
            Node::Any(choices) => any(choices, |choice| choice.confirm(candidate)),
            Node::Not(inner) => Ok(!inner.confirm(candidate)?),
            Node::Hunk(tree, needed) => Ok(needed.confirm(candidate)?
                && first_matching_hunk(candidate.mail()?, tree, budget)?.is_some()),
            Node::Thread(inner, decided) => {
                let decided = || decided.lock().unwrap_or_else(PoisonError::into_inner);
                let thread: ThreadId = snapshot.metadata.thread_of(doc)?;
                if let Some(&verdict) = decided().get(&thread) {
                    return Ok(verdict);
                }
                let proposed = snapshot.metadata.thread(thread)? & &inner.possible;
                let verdict = any(proposed, |id| {
                    inner.confirm(&mut Candidate::new(snapshot, DocId(id), budget))
                })?;
                decided().insert(thread, verdict);
                Ok(verdict)
            }
        }
    }

    /// Whether confirming may need to parse a mail, which costs ten times as much as a diff check.
    pub(crate) fn reads_mail(&self) -> bool {
        self.sure.len() < self.possible.len()
            && match &self.node {
                Node::Diff(..) => false,
                Node::Leaf(_) | Node::Hunk(..) | Node::Thread(..) => true,
                Node::All(children) | Node::Any(children) => children.iter().any(Self::reads_mail),
                Node::Not(inner) => inner.reads_mail(),
            }
    }
}

fn has_words(mail: &Mail, text: &Text, scope: Scope, budget: &Budget) -> Result<bool> {
    Ok((scope != Scope::Prose && find(text, &mail.subject.title, budget)?.is_some())
        || (scope != Scope::Subject && find_in_runs(text, mail.prose_runs(), budget)?.is_some()))
}

fn any<T>(
    items: impl IntoIterator<Item = T>,
    mut holds: impl FnMut(T) -> Result<bool>,
) -> Result<bool> {
    for item in items {
        if holds(item)? {
            return Ok(true);
        }
    }
    Ok(false)
}
