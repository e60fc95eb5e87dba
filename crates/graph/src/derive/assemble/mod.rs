//! Sorts the mail of one thread into postings. A thread can hold many: revisions sent in reply,
//! single patches sent anew, and other people's alternatives.

mod draft;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use klmcp_datadir::DocId;
use klmcp_metadata::ThreadId;

use super::context::Node;
use super::posting::{Part, Posting, Reply};
use crate::{Branch, arrange};
use draft::Drafts;
pub(super) use draft::{ONE_COMMAND, ONE_SENDING};

/// A posting is compared with so many of those that were sent before it in its thread.
const NEIGHBOURS_IN_THREAD: usize = 8;

type Tree<'a> = [Branch<'a, Arc<Node>>];

pub(super) struct Thread {
    pub(super) id: ThreadId,
    /// Its mail, oldest first.
    pub(super) nodes: Vec<Arc<Node>>,
    pub(super) postings: Vec<Arc<Posting>>,
    /// What has a verdict but is no part of a series: pull requests, and signed diffs in replies.
    /// Each is a posting by itself.
    pub(super) offers: Vec<Arc<Posting>>,
    /// For each cover, patch and reply, the number of its posting, and the member that it is or
    /// answers.
    pub(super) places: HashMap<DocId, (usize, DocId)>,
    /// For each offer and each mail below it, the number of the nearest offer.
    pub(super) below_offer: HashMap<DocId, usize>,
    /// For each absent mail that patches answer, the number of the last posting below it.
    pub(super) below_absent: HashMap<u64, usize>,
    /// The leads of postings that may be revisions of each other, the earlier first.
    pub(super) pairs: Vec<(DocId, DocId)>,
}

impl Thread {
    pub(super) fn assemble(id: ThreadId, mut nodes: Vec<Arc<Node>>) -> Self {
        // Sort by patch number too: git send-email may give several patches the same date.
        nodes.sort_unstable_by_key(|node| (node.row.date, node.index, node.row.key));
        let tree = arrange(&nodes);
        let drafts = Drafts::of(&tree);
        let is_member = |at: usize| drafts.number_of[at].is_some();
        let answered = nearest_above(&tree, is_member);
        let postings = postings(&tree, &drafts, &answered);
        let mut places = HashMap::default();
        for (number, posting) in postings.iter().enumerate() {
            for Part { node, replies, .. } in posting.parts() {
                let docs = [node].into_iter().chain(replies.iter().map(|reply| &reply.node));
                places.extend(docs.map(|one| (one.doc, (number, node.doc))));
            }
        }

        let mut in_order: Vec<&Arc<Posting>> = postings.iter().collect();
        in_order.sort_by_key(|posting| posting.order());
        let mut pairs: Vec<(DocId, DocId)> = Vec::new();
        for (at, later) in in_order.iter().enumerate() {
            let before = in_order[at.saturating_sub(NEIGHBOURS_IN_THREAD)..at].iter();
            pairs.extend(before.map(|earlier| (earlier.lead.doc, later.lead.doc)));
        }
        for at in (0..tree.len()).filter(|&at| is_member(at)) {
            let lead = |at: usize| Some(postings[drafts.number_of[at]?].lead.doc);
            pairs.extend(answered[at].and_then(lead).zip(lead(at)).filter(|(one, two)| one != two));
        }
        let mut below_absent = HashMap::default();
        for (branch, number) in tree.iter().zip(&drafts.number_of) {
            let absent = branch.parent.map(|at| &tree[at]).filter(|parent| parent.mail.is_none());
            below_absent.extend(absent.map(|parent| *parent.id).zip(*number));
        }
        let (offers, below_offer) = offers(&tree, is_member);
        Self { id, nodes, postings, offers, places, below_offer, below_absent, pairs }
    }

    /// The posting that `doc` is a cover or a patch of.
    pub(super) fn posting_with(&self, doc: DocId) -> Option<&Arc<Posting>> {
        let &(number, member) = self.places.get(&doc)?;
        (member == doc).then(|| &self.postings[number])
    }
}

/// For each mail, the nearest one above it that `is_wanted`.
fn nearest_above(tree: &Tree<'_>, is_wanted: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
    let title = |at: usize| tree[at].mail.map(|node| node.title);
    let mut nearest: Vec<Option<usize>> = Vec::with_capacity(tree.len());
    for (at, branch) in tree.iter().enumerate() {
        nearest.push(branch.parent.and_then(|parent| match tree[parent].mail {
            Some(_) if is_wanted(parent) => Some(parent),
            Some(_) => nearest[parent],
            // An absent parent may be a patch that is missing, whose review is not the cover's.
            None => nearest[parent].filter(|&it| branch.mail.is_none() || title(it) == title(at)),
        }));
    }
    nearest
}

/// For each mail, those of `tree` that `is_reply` and that it is the `nearest` above.
fn replies(
    tree: &Tree<'_>,
    nearest: &[Option<usize>],
    is_reply: impl Fn(usize) -> bool,
) -> Vec<Vec<Reply>> {
    let mut replies: Vec<Vec<Reply>> = vec![Vec::new(); tree.len()];
    for (at, branch) in tree.iter().enumerate().filter(|&(at, _)| is_reply(at)) {
        let Some((node, above)) = branch.mail.zip(nearest[at]) else { continue };
        let parent = branch.parent.filter(|&parent| parent != above).and_then(|it| tree[it].mail);
        let answers_proposal = parent.is_some_and(|parent| parent.diff.is_some());
        replies[above].push(Reply { node: Arc::clone(node), answers_proposal });
    }
    replies
}

/// One posting for each draft.
fn postings(tree: &Tree<'_>, drafts: &Drafts<'_>, answered: &[Option<usize>]) -> Vec<Arc<Posting>> {
    let mut replies = replies(tree, answered, |at| drafts.number_of[at].is_none());
    let amended: Vec<Option<usize>> =
        drafts.all.iter().map(|draft| draft.amends(tree, answered, drafts)).collect();
    let mut postings: Vec<Option<Posting>> = drafts.all.iter().map(|_| None).collect();
    for (number, basis) in bases(drafts, &amended) {
        let draft = &drafts.all[number];
        let mut part = |index: u32, at: usize| {
            let replaced = answered[at].filter(|_| amended[number].is_some());
            let replaces = replaced.and_then(|above| Some(tree[above].mail?.doc));
            Some(Part {
                replaces,
                ..Part::new(tree[at].mail?, index, std::mem::take(&mut replies[at]))
            })
        };
        let cover = draft.cover.and_then(|at| part(0, at));
        let patches: Vec<Part> =
            draft.patches.iter().filter_map(|(&it, &at)| part(it, at)).collect();
        let earlier = basis.and_then(|basis| postings[basis].as_ref());
        let amends = earlier.map(|earlier| earlier.lead.doc);
        let version = (draft.cover.and(draft.first.version))
            .or(patches.iter().filter_map(|patch| patch.node.version).max())
            .or(earlier.map(|earlier| earlier.version));
        postings[number] = Posting::new(cover, patches, version.unwrap_or(1), draft.total());
        if let Some(posting) = &mut postings[number] {
            posting.amends = amends;
        }
    }
    postings.into_iter().flatten().map(Arc::new).collect()
}

/// Each draft in the order of sending, with the one that completes it. A new `2/5` answers the old
/// `2/5`, but goes with the new `1/5` that its sender had sent by then.
fn bases(drafts: &Drafts<'_>, amended: &[Option<usize>]) -> Vec<(usize, Option<usize>)> {
    // A wrong clock must not put a draft before the one that it amends.
    let mut dates: Vec<u32> = Vec::new();
    let mut origins: Vec<usize> = Vec::new();
    for (number, draft) in drafts.all.iter().enumerate() {
        let earlier = amended[number].filter(|&earlier| earlier < number);
        dates.push(draft.first.row.date.max(earlier.map_or(0, |earlier| dates[earlier])));
        origins.push(earlier.map_or(number, |earlier| origins[earlier]));
    }
    let mut order: Vec<usize> = (0..drafts.all.len()).collect();
    order.sort_by_key(|&number| dates[number]);
    let mut latest: BTreeMap<(usize, u32), usize> = BTreeMap::new();
    let with_basis = |number: usize| {
        let sender = drafts.all[number].first.sender.address;
        (number, latest.insert((origins[number], sender), number).or(amended[number]))
    };
    order.into_iter().map(with_basis).collect()
}

/// The offers of a thread, and which of them each mail is or is below.
fn offers(
    tree: &Tree<'_>,
    is_member: impl Fn(usize) -> bool,
) -> (Vec<Arc<Posting>>, HashMap<DocId, usize>) {
    let is_offer = |at: usize| {
        !is_member(at) && tree[at].mail.is_some_and(|node| node.is_pull || node.is_offer())
    };
    let (mut offers, mut below) = (Vec::new(), HashMap::default());
    if !(0..tree.len()).any(is_offer) {
        return (offers, below);
    }
    let nearest = nearest_above(tree, |at| is_offer(at) || is_member(at));
    let replies = replies(tree, &nearest, |at| !is_member(at));
    for (at, replies) in replies.into_iter().enumerate().filter(|&(at, _)| is_offer(at)) {
        let Some(node) = tree[at].mail else { continue };
        // An offer that answers this one comes later, and takes its own place.
        below.extend(
            replies.iter().map(|one| &one.node).chain([node]).map(|it| (it.doc, offers.len())),
        );
        let patches = vec![Part::new(node, 1, replies)];
        offers.extend(Posting::new(None, patches, node.version.unwrap_or(1), 1).map(Arc::new));
    }
    (offers, below)
}
