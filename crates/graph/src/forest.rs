//! Arranges the mail of one thread as a tree.

use std::hash::Hash;

use foldhash::HashMap;

/// A mail, as far as threading needs it.
pub trait Threaded {
    /// A Message-ID, or a hash of one.
    type Id: Eq + Hash;

    /// Its id.
    fn id(&self) -> &Self::Id;
    /// Its further ids.
    fn other_ids(&self) -> &[Self::Id];
    /// The id of the mail that it answers.
    fn parent(&self) -> Option<&Self::Id>;
    /// The ids of its ancestors, with its parent last.
    fn references(&self) -> &[Self::Id];
}

/// A mail in a tree, or a placeholder for one that was answered but is absent.
#[derive(Debug)]
#[non_exhaustive]
pub struct Branch<'a, T: Threaded> {
    /// Its id.
    pub id: &'a T::Id,
    /// `None` if it is absent.
    pub mail: Option<&'a T>,
    /// Where in the arranged list its parent is, which is always earlier.
    pub parent: Option<usize>,
    /// The number of its ancestors.
    pub depth: usize,
}

/// Puts `mails`, which must be oldest first, in reading order: each is followed by its replies.
/// There is more than one root where mail refers to several others.
pub fn arrange<T: Threaded>(mails: &[T]) -> Vec<Branch<'_, T>> {
    let mut forest = Forest { nodes: Vec::new(), by_id: HashMap::default(), leaders: Vec::new() };
    for mail in mails {
        let node = forest.add(mail.id(), Some(mail));
        mail.other_ids().iter().for_each(|id| forest.by_id.entry(id).or_default().push(node));
    }
    let mut absent: Vec<(usize, &T)> = Vec::new();
    for (node, mail) in mails.iter().enumerate() {
        if let Some(id) = mail.parent() {
            let parent = forest.find_or_add(id, node);
            forest.adopt(parent, node);
            absent.extend((parent >= mails.len()).then_some((parent, mail)));
        }
    }
    // Place absent mail by its replies' References. Those are often misordered, so this runs last
    // and never overrides an In-Reply-To.
    for (node, reply) in absent {
        let earlier = reply.references().split_last().map_or(&[][..], |(_, earlier)| earlier);
        let is_held = |id: &&T::Id| forest.by_id.get(id).is_some_and(|all| all[0] < mails.len());
        if let Some(id) = earlier.iter().rfind(is_held).or(earlier.first()) {
            let parent = forest.find_or_add(id, node);
            forest.adopt(parent, node);
        }
    }
    forest.flatten()
}

/// Nodes in date order, the absent ones last.
struct Forest<'a, T: Threaded> {
    nodes: Vec<Branch<'a, T>>,
    by_id: HashMap<&'a T::Id, Vec<usize>>,
    /// Union-find over the trees, so that a loop is seen without walking a chain.
    leaders: Vec<usize>,
}

impl<'a, T: Threaded> Forest<'a, T> {
    fn add(&mut self, id: &'a T::Id, mail: Option<&'a T>) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Branch { id, mail, parent: None, depth: 0 });
        self.by_id.entry(id).or_default().push(node);
        self.leaders.push(node);
        node
    }

    /// The node that `reply` answers, added as absent if need be. If several mails have this id, it
    /// is the last one before the reply.
    fn find_or_add(&mut self, id: &'a T::Id, reply: usize) -> usize {
        match self.by_id.get(id) {
            Some(nodes) => nodes[nodes.partition_point(|&node| node < reply).saturating_sub(1)],
            None => self.add(id, None),
        }
    }

    fn adopt(&mut self, parent: usize, child: usize) {
        let (above, below) = (leader(&mut self.leaders, parent), leader(&mut self.leaders, child));
        if above != below && self.nodes[child].parent.is_none() {
            self.nodes[child].parent = Some(parent);
            self.leaders[below] = above;
        }
    }

    fn flatten(self) -> Vec<Branch<'a, T>> {
        // Visit nodes by date and place their ancestors too, so an absent mail sorts by its oldest
        // reply.
        let mut children: Vec<Vec<usize>> = vec![Vec::new(); self.nodes.len()];
        let mut roots: Vec<usize> = Vec::new();
        let mut is_placed = vec![false; self.nodes.len()];
        for start in 0..self.nodes.len() {
            let mut next = Some(start);
            while let Some(node) = next.filter(|&node| !is_placed[node]) {
                is_placed[node] = true;
                next = self.nodes[node].parent;
                next.map_or(&mut roots, |parent| &mut children[parent]).push(node);
            }
        }
        let mut flat: Vec<Branch<'a, T>> = Vec::with_capacity(self.nodes.len());
        let mut stack: Vec<(usize, Option<usize>)> =
            roots.into_iter().rev().map(|root| (root, None)).collect();
        while let Some((node, parent)) = stack.pop() {
            let depth = parent.map_or(0, |parent| flat[parent].depth + 1);
            stack.extend(children[node].iter().rev().map(|&child| (child, Some(flat.len()))));
            flat.push(Branch { parent, depth, ..self.nodes[node] });
        }
        flat
    }
}

/// The root of `item` in a union-find, where `leaders` has each item's parent.
pub(crate) fn leader(leaders: &mut [usize], mut item: usize) -> usize {
    while leaders[item] != item {
        leaders[item] = leaders[leaders[item]];
        item = leaders[item];
    }
    item
}
