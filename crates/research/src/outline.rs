//! A thread without the bodies of its mail, which may be far larger than what is shown.

use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_mail::Mail;
use klmcp_query_router::{Budget, Message, Result, Snapshot};

use crate::Thread;

/// A thread whose messages have [no bodies](Message::without_body), and a summary of each.
pub struct Outline<'a, T> {
    /// The tree.
    pub thread: Thread,
    snapshot: &'a Snapshot,
    budget: &'a Budget,
    summarize: &'a (dyn Fn(&Mail) -> Result<T> + Sync),
    /// Large mail is summarized only on demand, as a page of the thread may never need it.
    summaries: HashMap<DocId, T>,
}

impl<'a, T: Send> Outline<'a, T> {
    /// The outline of the thread of `doc`. Each body is replaced by the result of `summarize`.
    pub fn new(
        snapshot: &'a Snapshot,
        doc: DocId,
        budget: &'a Budget,
        summarize: &'a (dyn Fn(&Mail) -> Result<T> + Sync),
    ) -> Result<Self> {
        let keep = |message: Message| {
            let summary = (!message.is_large()).then(|| summarize(&message.mail)).transpose()?;
            Ok((Arc::new(message.without_body(budget)?), summary))
        };
        let mut summaries = HashMap::default();
        let mut messages: Vec<Arc<Message>> = Vec::new();
        for (message, summary) in snapshot.skim_messages(&snapshot.thread_of(doc)?, budget, keep)? {
            summaries.extend(summary.map(|summary| (message.doc, summary)));
            messages.push(message);
        }
        Ok(Self { thread: Thread::new(messages, budget)?, snapshot, budget, summarize, summaries })
    }

    /// The summary of a message, if it was already made.
    pub fn known_summary(&self, doc: DocId) -> Option<&T> {
        self.summaries.get(&doc)
    }

    /// The summary of a message. A large message is read on demand.
    pub fn summary(&self, doc: DocId) -> Result<T>
    where
        T: Clone,
    {
        let read = || (self.summarize)(&self.snapshot.message_within(doc, self.budget)?.mail);
        self.known_summary(doc).cloned().map_or_else(read, Ok)
    }
}
