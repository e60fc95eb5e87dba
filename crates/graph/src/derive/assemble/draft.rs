//! Decides which covers and patches of a thread were sent together.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::Tree;
use crate::DAY;
use crate::derive::context::Node;

/// Mail that one run of `git send-email` sent is dated no further apart, even when throttled.
pub(in crate::derive) const ONE_SENDING: u32 = 3600;
/// Mail this close together was sent by one command, whatever its subjects say.
pub(in crate::derive) const ONE_COMMAND: u32 = 60;
/// A patch is offered to so many of the latest drafts beside it, and to as many others.
const MAX_HOMES: usize = 16;

/// A posting under construction. Members are positions in the tree.
pub(super) struct Draft<'a> {
    /// The cover, or the first patch that was seen.
    pub(super) first: &'a Node,
    /// What that patch answers; the cover itself if there is one.
    anchor: Option<usize>,
    pub(super) cover: Option<usize>,
    pub(super) patches: BTreeMap<u32, usize>,
    /// Its first patch, whose subject the others are held to. A cover's is typed by hand.
    model: Option<&'a Node>,
}

pub(super) struct Drafts<'a> {
    pub(super) all: Vec<Draft<'a>>,
    /// For each position in the tree, the draft that has it.
    pub(super) number_of: Vec<Option<usize>>,
}

/// The index, total and date of each mail that has a counter.
type Counters = BTreeSet<(u32, Option<u32>, u32)>;

impl<'a> Drafts<'a> {
    pub(super) fn of(tree: &Tree<'a>) -> Self {
        let mut drafts = Self { all: Vec::new(), number_of: vec![None; tree.len()] };
        let mut anchored: HashMap<usize, Vec<usize>> = HashMap::default();
        let nodes = || tree.iter().filter_map(|branch| branch.mail);
        // Only a patch without a counter needs them.
        let needs_counters = nodes().any(|node| node.is_patch && node.index.is_none());
        let counted = nodes().filter(|_| needs_counters);
        let counters: Counters =
            counted.filter_map(|node| Some((node.index?, node.total, node.row.date))).collect();
        let echoes = echoes(tree);
        for (at, branch) in tree.iter().enumerate().filter(|(at, _)| !echoes.contains(at)) {
            let Some(node) = branch.mail.filter(|node| !node.is_bot) else { continue };
            let parent = branch.parent;
            let open = |all: &mut Vec<Draft<'a>>, anchor: Option<usize>, cover: Option<usize>| {
                all.push(Draft {
                    first: node,
                    anchor,
                    cover,
                    patches: BTreeMap::new(),
                    model: None,
                });
                (all.len() - 1, anchor)
            };
            let (number, new_anchor) = if node.row.is_cover {
                open(&mut drafts.all, Some(at), Some(at))
            } else if node.is_patch
                || is_revision_in_reply(node, parent.and_then(|it| tree[it].mail))
            {
                let beside = parent.and_then(|parent| anchored.get(&parent));
                let home = drafts.home(node, parent, beside.map_or(&[], Vec::as_slice), &counters);
                let (number, anchor) = match home {
                    Some((number, _)) => (number, None),
                    None => open(&mut drafts.all, parent, None),
                };
                let slot = home.map_or(node.index.unwrap_or(1), |(_, slot)| slot);
                drafts.all[number].patches.insert(slot, at);
                drafts.all[number].model.get_or_insert(node);
                (number, anchor)
            } else {
                continue;
            };
            if let Some(anchor) = new_anchor {
                anchored.entry(anchor).or_default().push(number);
            }
            drafts.number_of[at] = Some(number);
        }
        drafts
    }

    /// The draft that `patch` belongs to, and its number there. The drafts `beside` it are anchored
    /// at its `parent`.
    fn home(
        &self,
        patch: &Node,
        parent: Option<usize>,
        beside: &[usize],
        counters: &Counters,
    ) -> Option<(usize, u32)> {
        let of_parent = parent.and_then(|parent| self.number_of[parent]);
        let kin = beside.iter().copied().rev().take(MAX_HOMES).chain(of_parent);
        let is_kin = |&number: &usize| {
            of_parent == Some(number) || (parent.is_some() && self.all[number].anchor == parent)
        };
        let others = (0..self.all.len()).rev().take(MAX_HOMES).filter(|number| !is_kin(number));
        let mut homes =
            kin.map(|number| (number, true)).chain(others.map(|number| (number, false)));
        homes.find_map(|(at, is_kin)| Some((at, self.all[at].slot_for(patch, is_kin, counters)?)))
    }
}

/// The replies that lack `Re:`, and so look like covers or patches. Such a mail repeats the subject
/// of a mail above it, and has neither patches of its own below it nor a signed diff.
fn echoes(tree: &Tree<'_>) -> HashSet<usize> {
    let subject = |node: &Node| (node.title, node.version, node.index, node.total);
    let has_patches: HashSet<usize> = (tree.iter())
        .filter(|branch| branch.mail.is_some_and(|node| node.is_patch && node.index > Some(0)))
        .filter_map(|branch| branch.parent)
        .collect();
    let is_echo = |&at: &usize| {
        let Some(node) = tree[at].mail.filter(|node| node.is_submission()) else { return false };
        let above = std::iter::successors(tree[at].parent, |&at| tree[at].parent).take(2);
        let is_empty = if node.row.is_cover { !has_patches.contains(&at) } else { !node.is_signed };
        let mut above = above.filter_map(|at| tree[at].mail);
        is_empty
            && above.any(|it| subject(it) == subject(node) && (it.is_reply || node.row.is_cover))
    };
    (0..tree.len()).filter(is_echo).collect()
}

/// Some maintainers send a new version with `Re:` still in front.
fn is_revision_in_reply(node: &Node, parent: Option<&std::sync::Arc<Node>>) -> bool {
    node.is_offer() && parent.is_some_and(|parent| node.version > parent.version.or(Some(1)))
}

/// Whether `later`, which was sent below `earlier` and under its number, takes its place. Fixes for a
/// patch, further patches and other people's proposals are sent to its thread too.
fn replaces(earlier: &Node, later: &Node) -> bool {
    let diffs = earlier.diff.as_ref().zip(later.diff.as_ref());
    let Some((old, new)) = diffs.filter(|_| later.title != earlier.title) else { return true };
    if new.builds_on(old) || later.named_titles().any(|title| title == earlier.title) {
        return false;
    }
    // Without a counter or a higher version, nothing but its place in the thread ties it to `earlier`.
    let is_numbered = later.total > Some(1) || later.version > earlier.version.or(Some(1));
    let is_own = later.sender.is(earlier.sender) || later.author.is(earlier.author);
    let is_same_work = old.has_common_file(new)
        && (earlier.has_like_title(later) || (is_own && old.is_at_same_place(new)));
    is_numbered || is_same_work
}

impl Draft<'_> {
    /// The number that `patch` has in this posting, if it belongs here. It `is_kin` if it answers a
    /// member, or the same mail as they do.
    fn slot_for(&self, patch: &Node, is_kin: bool, counters: &Counters) -> Option<u32> {
        let (index, total, version) = (patch.index, patch.total, patch.version);
        let ours = self.model.unwrap_or(self.first);
        let is_same_sender =
            patch.sender.address == self.first.sender.address || patch.sender.is(self.first.sender);
        let apart = patch.row.date.abs_diff(self.first.row.date);
        let is_sent_with = is_same_sender && apart <= ONE_SENDING;
        let awaits_first = is_kin && self.model.is_none();
        let is_same_version = version.unwrap_or(1) == ours.version.unwrap_or(1);
        // Patch files that were made at different times keep their own versions and counters.
        let is_same_command = is_kin && is_same_sender && apart <= ONE_COMMAND;

        let slot = index.unwrap_or(self.patches.len() as u32 + 1);
        let is_slot_claimed = || {
            let date = patch.row.date;
            let [from, to] = [date.saturating_sub(ONE_COMMAND), date.saturating_add(ONE_COMMAND)];
            counters.range((slot, ours.total, from)..=(slot, ours.total, to)).next().is_some()
        };
        let belongs = match index {
            None if is_same_command && ours.total > Some(1) && ours.index > Some(0) => {
                !is_slot_claimed()
            }
            Some(_) if is_same_command && total == ours.total => true,
            None => is_kin && self.cover.is_some() && ours.index.unwrap_or(0) == 0 && is_sent_with,
            Some(_) if awaits_first => {
                is_sent_with
                    || (total == ours.total && (is_same_version || apart <= DAY))
                    || (is_same_sender && ours.total.is_none())
            }
            Some(_) if total != ours.total => {
                is_kin && is_sent_with && is_same_version && total == self.first.total
            }
            Some(_) if is_kin => {
                (is_same_version && (is_same_sender || self.cover.is_some()))
                    || (is_sent_with && (version.is_none() || ours.version.is_none()))
            }
            Some(_) => is_sent_with && is_same_version,
        };
        let has_room = index.is_some() || self.first.total.is_none_or(|total| slot <= total);
        (belongs && has_room && !self.patches.contains_key(&slot)).then_some(slot)
    }

    /// The earlier draft of which this one replaces some patches: each answers its predecessor.
    pub(super) fn amends(
        &self,
        tree: &Tree<'_>,
        answered: &[Option<usize>],
        drafts: &Drafts<'_>,
    ) -> Option<usize> {
        let mut amended = self.patches.iter().map(|(index, &at)| {
            let member = answered[at]?;
            if !replaces(tree[member].mail?, tree[at].mail?) {
                return None;
            }
            drafts.number_of[member].filter(|&number| {
                let earlier = &drafts.all[number];
                earlier.patches.get(index) == Some(&member) && earlier.total() == self.total()
            })
        });
        let first = amended.next()??;
        (self.cover.is_none() && amended.all(|number| number.is_some())).then_some(first)
    }

    pub(super) fn total(&self) -> u32 {
        let announced = self.model.and_then(|model| model.total).or(self.first.total);
        announced.unwrap_or(self.patches.len() as u32)
    }
}
