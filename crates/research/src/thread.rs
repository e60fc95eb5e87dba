//! A thread as a tree.

use std::sync::Arc;

use klmcp_graph::{Branch, Threaded, arrange};
use klmcp_query_router::{Budget, Message, Result};

/// The messages of a thread in reading order: each is followed by its replies, oldest first.
#[derive(Debug)]
#[non_exhaustive]
pub struct Thread {
    /// There is more than one root where mail refers to several others.
    pub nodes: Vec<Node>,
}

/// A message, or a placeholder for one that was answered but is not in the archive.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    /// Its Message-ID.
    pub id: String,
    /// `None` if it is absent.
    pub message: Option<Arc<Message>>,
    /// Where in [`Thread::nodes`] its parent is, which is always earlier.
    pub parent: Option<usize>,
    /// The number of its ancestors.
    pub depth: usize,
}

struct InThread(Arc<Message>);

impl Threaded for InThread {
    type Id = String;

    fn id(&self) -> &String {
        &self.0.mail.message_id
    }

    fn other_ids(&self) -> &[String] {
        &self.0.mail.other_ids
    }

    fn parent(&self) -> Option<&String> {
        self.0.mail.parent.as_ref()
    }

    fn references(&self) -> &[String] {
        &self.0.mail.references
    }
}

impl Thread {
    pub(crate) fn new(mut messages: Vec<Arc<Message>>, budget: &Budget) -> Result<Self> {
        budget.check_time()?;
        // Sort by patch number too: git send-email may give several patches the same date.
        messages.sort_by_cached_key(|message| {
            (message.row.date, message.mail.subject.index, message.row.key)
        });
        let messages: Vec<InThread> = messages.into_iter().map(InThread).collect();
        budget.check_time()?;
        let node = |Branch { id, mail, parent, depth, .. }: Branch<'_, InThread>| Node {
            id: id.clone(),
            message: mail.map(|InThread(message)| Arc::clone(message)),
            parent,
            depth,
        };
        let nodes = budget.each_cheap(arrange(&messages)).map(node).collect();
        budget.check_time().map(|()| Self { nodes })
    }

    /// Estimates the memory that the tree takes, and took to build, apart from its mail.
    pub(crate) fn bytes(&self) -> usize {
        self.nodes.iter().map(|node| 4 * size_of::<Node>() + 2 * node.id.len()).sum()
    }

    /// The thread's messages, without the placeholders.
    pub fn messages(&self) -> impl Iterator<Item = &Arc<Message>> {
        self.nodes.iter().filter_map(|node| node.message.as_ref())
    }
}
