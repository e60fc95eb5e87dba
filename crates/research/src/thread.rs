//! A thread as a tree.

use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;
use klmcp_query_router::{Budget, Message, Result};
use rayon::prelude::*;

/// The messages of a thread in reading order: each is followed by its replies, oldest first.
#[derive(Debug)]
#[non_exhaustive]
pub struct Thread {
    /// There is more than one root where mail refers to several others.
    pub nodes: Vec<Node>,
}

/// A message, or the place of one that was answered but is not in the archive.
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

impl Thread {
    /// The threads that `messages` are in, each made of these messages alone.
    pub(crate) fn all(
        messages: Vec<Arc<Message>>,
        budget: &Budget,
    ) -> impl ParallelIterator<Item = Result<(ThreadId, Self)>> {
        let mut threads: HashMap<ThreadId, Vec<Arc<Message>>> = HashMap::default();
        for message in messages {
            threads.entry(message.row.thread).or_default().push(message);
        }
        Vec::from_iter(threads)
            .into_par_iter()
            .map(|(id, messages)| Ok((id, Self::new(messages, budget)?)))
    }

    pub(crate) fn new(mut messages: Vec<Arc<Message>>, budget: &Budget) -> Result<Self> {
        budget.check_time()?;
        // git send-email may give several patches one second.
        messages.sort_by_cached_key(|message| {
            (message.row.date, message.mail.subject.index, message.row.key)
        });
        let mut forest = Forest::default();
        for message in budget.each_cheap(&messages) {
            let node: usize = forest.add(&message.mail.message_id, Some(message));
            message
                .mail
                .other_ids
                .iter()
                .for_each(|id| forest.by_id.entry(id).or_default().push(node));
        }
        budget.check_time()?;
        let mut absent: Vec<(usize, &Message)> = Vec::new();
        for (node, message) in budget.each_cheap(&messages).enumerate() {
            if let Some(id) = &message.mail.parent {
                let parent: usize = forest.find_or_add(id, node);
                forest.adopt(parent, node);
                absent.extend((parent >= messages.len()).then_some((parent, &**message)));
            }
        }
        // Only its replies' References tell where an absent mail belongs. Their order is often
        // wrong, so they come last and never overrule an In-Reply-To.
        for (node, reply) in budget.each_cheap(absent) {
            let earlier: &[String] =
                reply.mail.references.split_last().map_or(&[], |(_, earlier)| earlier);
            let held: Option<&String> = earlier.iter().rfind(|id| {
                forest.by_id.get(id.as_str()).is_some_and(|nodes| nodes[0] < messages.len())
            });
            if let Some(id) = held.or(earlier.first()) {
                let parent: usize = forest.find_or_add(id, node);
                forest.adopt(parent, node);
            }
        }
        budget.check_time()?;
        Ok(Self { nodes: forest.flatten() })
    }

    /// About the memory that it takes beside its mail, with what it takes to build it.
    pub(crate) fn bytes(&self) -> usize {
        self.nodes.iter().map(|node| 4 * size_of::<Node>() + 2 * node.id.len()).sum()
    }

    /// The discussion below a message, in reading order.
    pub(crate) fn below(&self, doc: DocId) -> impl Iterator<Item = &Arc<Message>> {
        let is_other = move |node: &&Node| node.message.as_ref().is_none_or(|one| one.doc != doc);
        let mut rest = self.nodes.iter().skip_while(is_other);
        let depth: usize = rest.next().map_or(0, |node| node.depth);
        rest.take_while(move |node| node.depth > depth).filter_map(|node| node.message.as_ref())
    }

    /// The messages that are held.
    pub fn messages(&self) -> impl Iterator<Item = &Arc<Message>> {
        self.nodes.iter().filter_map(|node| node.message.as_ref())
    }
}

/// Nodes in date order, the absent ones last.
#[derive(Default)]
struct Forest<'a> {
    nodes: Vec<Node>,
    by_id: HashMap<&'a str, Vec<usize>>,
    /// Union-find over the trees, so that a loop is seen without walking a chain.
    leaders: Vec<usize>,
}

impl<'a> Forest<'a> {
    fn add(&mut self, id: &'a str, message: Option<&Arc<Message>>) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Node {
            id: id.to_owned(),
            message: message.cloned(),
            parent: None,
            depth: 0,
        });
        self.by_id.entry(id).or_default().push(node);
        self.leaders.push(node);
        node
    }

    /// Of several mails with one id, a reply answers the last before it.
    fn find_or_add(&mut self, id: &'a str, reply: usize) -> usize {
        match self.by_id.get(id) {
            Some(nodes) => nodes[nodes.partition_point(|&node| node < reply).saturating_sub(1)],
            None => self.add(id, None),
        }
    }

    fn adopt(&mut self, parent: usize, child: usize) {
        let (above, below): (usize, usize) = (self.leader(parent), self.leader(child));
        if above != below && self.nodes[child].parent.is_none() {
            self.nodes[child].parent = Some(parent);
            self.leaders[below] = above;
        }
    }

    fn leader(&mut self, mut node: usize) -> usize {
        while self.leaders[node] != node {
            self.leaders[node] = self.leaders[self.leaders[node]];
            node = self.leaders[node];
        }
        node
    }

    fn flatten(self) -> Vec<Node> {
        // Entering each branch at its oldest mail gives an absent mail that mail's date.
        let mut children: Vec<Vec<usize>> = vec![Vec::new(); self.nodes.len()];
        let mut roots: Vec<usize> = Vec::new();
        let mut is_placed: Vec<bool> = vec![false; self.nodes.len()];
        for start in 0..self.nodes.len() {
            let mut next: Option<usize> = Some(start);
            while let Some(node) = next.filter(|&node| !is_placed[node]) {
                is_placed[node] = true;
                next = self.nodes[node].parent;
                next.map_or(&mut roots, |parent| &mut children[parent]).push(node);
            }
        }
        let mut flat: Vec<Node> = Vec::with_capacity(self.nodes.len());
        let mut stack: Vec<(usize, Option<usize>)> =
            roots.into_iter().rev().map(|root| (root, None)).collect();
        while let Some((node, parent)) = stack.pop() {
            let depth: usize = parent.map_or(0, |parent| flat[parent].depth + 1);
            stack.extend(children[node].iter().rev().map(|&child| (child, Some(flat.len()))));
            flat.push(Node { parent, depth, ..self.nodes[node].clone() });
        }
        flat
    }
}
