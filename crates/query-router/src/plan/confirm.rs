//! The real matchers, which decide about the messages that an index only proposed.

use std::sync::PoisonError;

use klmcp_bm25::{Scope, Text};
use klmcp_datadir::DocId;
use klmcp_mail::Mail;
use klmcp_metadata::ThreadId;

use super::evaluate::Node;
use super::{Matches, Predicate};
use crate::{Message, Result, Snapshot};

/// A message under examination. It is read from the store at most once, and only if need be.
pub(crate) struct Candidate<'a> {
    snapshot: &'a Snapshot,
    pub(crate) doc: DocId,
    mail: Option<Box<Mail>>,
}

impl<'a> Candidate<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, doc: DocId) -> Self {
        Self { snapshot, doc, mail: None }
    }

    fn mail(&mut self) -> Result<&Mail> {
        let mail: Box<Mail> = self.take_mail()?;
        Ok(self.mail.insert(mail))
    }

    fn take_mail(&mut self) -> Result<Box<Mail>> {
        self.mail.take().map_or_else(|| self.snapshot.mail(self.doc).map(Box::new), Ok)
    }

    pub(crate) fn into_message(mut self) -> Result<Message> {
        self.snapshot.message_with(self.doc, *self.take_mail()?)
    }
}

impl Matches<'_> {
    /// Whether a message that this was evaluated within matches.
    pub(crate) fn confirm(&self, candidate: &mut Candidate<'_>) -> Result<bool> {
        let (snapshot, doc): (&Snapshot, DocId) = (candidate.snapshot, candidate.doc);
        if self.sure.contains(doc.0) || !self.possible.contains(doc.0) {
            return Ok(self.sure.contains(doc.0));
        }
        match &self.node {
            Node::Diff(pattern, candidates) => {
                Ok(snapshot.trigram.confirm(pattern, candidates, doc)?)
            }
            Node::Leaf(Predicate::Words(text, scope)) => {
                Ok(has_words(candidate.mail()?, text, *scope))
            }
            Node::Leaf(Predicate::Title(text, _)) => {
                Ok(has_words(candidate.mail()?, text, Scope::Subject))
            }
            Node::Leaf(Predicate::WholeSubject(text, _)) => {
                Ok(text.find(&candidate.mail()?.subject.raw).is_some())
            }
            Node::Leaf(Predicate::Line(line)) => Ok(line.is_in(candidate.mail()?)),
            Node::Leaf(Predicate::State(state)) => state.holds(snapshot, doc),
            Node::Leaf(Predicate::StatedSender(address, _)) => snapshot.states_sender(doc, address),
            Node::Leaf(Predicate::Found(lookup, _)) => Ok(lookup.confirm(candidate.mail()?)),
            // The other leaves are sure of all that is possible.
            Node::Leaf(_) => Ok(true),
            Node::All(parts) => Ok(!any(parts, |part| Ok(!part.confirm(candidate)?))?),
            Node::Any(choices) => any(choices, |choice| choice.confirm(candidate)),
            Node::Not(inner) => Ok(!inner.confirm(candidate)?),
            Node::Thread(inner, decided) => {
                let decided = || decided.lock().unwrap_or_else(PoisonError::into_inner);
                let thread: ThreadId = snapshot.metadata.row(doc)?.thread;
                if let Some(&verdict) = decided().get(&thread) {
                    return Ok(verdict);
                }
                let proposed: roaring::RoaringBitmap =
                    snapshot.metadata.thread(thread)? & &inner.possible;
                let verdict: bool =
                    any(proposed, |id| inner.confirm(&mut Candidate::new(snapshot, DocId(id))))?;
                decided().insert(thread, verdict);
                Ok(verdict)
            }
        }
    }

    /// Whether confirming may take parsing a mail, which costs ten times a look into a diff.
    pub(crate) fn reads_mail(&self) -> bool {
        self.sure.len() < self.possible.len()
            && match &self.node {
                Node::Diff(..) => false,
                Node::Leaf(_) | Node::Thread(..) => true,
                Node::All(children) | Node::Any(children) => children.iter().any(Self::reads_mail),
                Node::Not(inner) => inner.reads_mail(),
            }
    }
}

fn has_words(mail: &Mail, text: &Text, scope: Scope) -> bool {
    (scope != Scope::Prose && text.find(&mail.subject.title).is_some())
        || (scope != Scope::Subject && mail.prose_runs().any(|(_, run)| text.find(run).is_some()))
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
