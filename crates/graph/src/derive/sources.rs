//! Finds the patches that a commit in a git tree was made from.
//!
//! Each commit chooses its own sources from all mail, by the strongest sign that it has. So a weaker
//! sign can never take a commit from the patch that an id ties it to.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use klmcp_datadir::DocId;
use klmcp_mail::{Overlap, Subject, stable_hash};
use klmcp_trees::{CommitKey, CommitLookup, TreeCommit};

use super::context::{Context, Node};
use super::memo::Memo;
use crate::facts::{Key, title_of, words_of_title};
use crate::{DAY, Result, Sign, is_same_commit};

/// Maintainers commit their own patches first, and post them a little later.
const SLACK: u32 = 3 * DAY;
/// Of the mails with a commit's title, patch-id or link, so many from before it are looked at, and
/// as many from after it.
const NEAREST: usize = 16;
/// With another sign, this share of changed lines is enough.
const ALIKE: f32 = 0.4;
/// With its author and nearly its title, this share is enough. Maintainers reword small patches.
const FAINTLY_ALIKE: f32 = 0.25;
/// The share of their words that nearly equal titles have in common.
const NEARLY_SAME_TITLE: f32 = 0.75;
/// Without another sign, this share is needed if the author is the same, and the next if not.
const SAME_WITH_AUTHOR: f32 = 0.5;
const SAME: f32 = 0.7;
/// The share of its lines that a part has in the whole, after a split or a squash.
const CONTAINED: f32 = 0.7;
/// A commit that has less of a patch than this does not show that the patch was taken.
const MIN_PART: f32 = 0.25;

/// A commit, and a patch that it may have been made from.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) commit: Arc<TreeCommit>,
    pub(super) patch: DocId,
    pub(super) sign: Sign,
}

#[derive(Default)]
pub(super) struct SourceCache {
    by_commit: Memo<String, Arc<[Source]>>,
    by_key: Memo<CommitKey, Arc<HashMap<DocId, Vec<Source>>>>,
}

/// The patches that share anything with a commit. Each list is oldest first.
pub(super) struct Candidates {
    linked: Vec<Arc<Node>>,
    twins: Vec<Arc<Node>>,
    titled: Vec<Arc<Node>>,
    alike: Vec<Arc<Node>>,
}

impl Candidates {
    pub(super) fn all(&self) -> impl Iterator<Item = &Arc<Node>> {
        [&self.linked, &self.twins, &self.titled, &self.alike].into_iter().flatten()
    }
}

impl Context<'_> {
    /// The commits that were made from `patch`.
    pub(super) fn commits_from(&self, patch: &Node) -> Result<Vec<Source>> {
        let mut found: Vec<Source> = Vec::new();
        if self.tiers.trees.is_empty() {
            return Ok(found);
        }
        for &key in patch.diff.iter().flat_map(|diff| &diff.commit_keys) {
            // Thousands of patches may share a key, so sort its commits by patch once.
            let by_patch = self.sources.by_key.get_or(key, || {
                let mut by_patch: HashMap<DocId, Vec<Source>> = HashMap::default();
                for commit in self.tiers.trees.with_keys(&[key], None)? {
                    for source in self.sources_of(commit)?.iter() {
                        by_patch.entry(source.patch).or_default().push(source.clone());
                    }
                }
                Ok(Arc::new(by_patch))
            })?;
            found.extend(by_patch.get(&patch.doc).into_iter().flatten().cloned());
        }
        for commit in self.commits_like(patch)? {
            found.extend(
                self.sources_of(commit)?.iter().filter(|it| it.patch == patch.doc).cloned(),
            );
        }
        found.sort_by(|one, other| (&one.commit.id, one.sign).cmp(&(&other.commit.id, other.sign)));
        found.dedup_by(|one, other| one.commit.id == other.commit.id);
        Ok(found)
    }

    /// The commits that have many of the changed lines of `patch`, or are a part of it.
    pub(super) fn commits_like(&self, patch: &Node) -> Result<Vec<TreeCommit>> {
        let Some(diff) = patch.diff.as_ref().filter(|_| !patch.is_backport) else {
            return Ok(Vec::new());
        };
        let keys: Vec<CommitKey> =
            diff.changes.leading().iter().copied().map(CommitKey::of_line).collect();
        let is_like = |content: &klmcp_trees::Content| {
            diff.files.overlap(&content.files).shared > 0
                && may_be_source(diff.changes.overlap(&content.lines))
        };
        Ok(self.tiers.trees.with_keys(&keys, Some(&is_like))?)
    }

    pub(super) fn candidates(&self, commit: &TreeCommit) -> Result<Candidates> {
        let time = time_of(commit);
        let near = |key: Key| -> Result<Vec<Arc<Node>>> {
            let all = self.holders(key)?;
            let at = all.partition_point(|&((date, _), _)| date <= time);
            let near = &all[at.saturating_sub(NEAREST)..all.len().min(at + NEAREST)];
            near.iter().map(|&(_, doc)| self.node(doc)).collect()
        };
        let mut linked: Vec<Arc<Node>> = Vec::new();
        for id in commit.links.iter().rev().take(NEAREST) {
            linked.extend(near(Key::Id(stable_hash(id)))?);
        }
        let twin = commit.patch_id.as_ref().map(|id| near(Key::PatchId(stable_hash(id))));
        let mut alike: Vec<Arc<Node>> = Vec::new();
        for &line in commit.content.iter().flat_map(|content| content.lines.leading()) {
            for doc in self.few(Key::Changes(line))?.unwrap_or_default() {
                let patch = self.node(doc)?;
                let is_alike =
                    has_common_file(commit, &patch) && may_be_source(overlap(commit, &patch));
                alike.extend(is_alike.then_some(patch));
            }
        }
        let titled = near(Key::Title(title_of(&commit.subject)))?;
        let mut lists = [linked, twin.transpose()?.unwrap_or_default(), titled, alike];
        for list in &mut lists {
            list.retain(|patch| patch.is_offer());
            list.sort_by_key(|patch| patch.order());
            list.dedup_by_key(|patch| patch.doc);
        }
        let [linked, twins, titled, alike] = lists;
        Ok(Candidates { linked, twins, titled, alike })
    }

    fn sources_of(&self, commit: TreeCommit) -> Result<Arc<[Source]>> {
        self.sources.by_commit.get_or(commit.id.clone(), || {
            let mut candidates = self.candidates(&commit)?;
            // What is sent after a revert is a new attempt.
            let reverts = self.tiers.trees.commits(&CommitLookup::Reverts(commit.id.clone()))?;
            if let Some(revert) = reverts.first() {
                let Candidates { linked, twins, titled, alike } = &mut candidates;
                for list in [linked, twins, titled, alike] {
                    list.retain(|patch| patch.row.date < time_of(revert));
                }
            }
            let choice = Choice { commit: &commit, candidates: &candidates };
            let mut chosen = choice
                .by_id()
                .or_else(|| choice.by_title())
                .or_else(|| choice.by_last_resort())
                .unwrap_or_default();
            choice.add_by_content(&mut chosen);
            let commit = Arc::new(commit.clone());
            let source = |(patch, sign): Chosen<'_>| Source {
                commit: Arc::clone(&commit),
                patch: patch.doc,
                sign,
            };
            Ok(chosen.into_iter().map(source).collect())
        })
    }
}

type Chosen<'a> = (&'a Node, Sign);

struct Choice<'a> {
    commit: &'a TreeCommit,
    candidates: &'a Candidates,
}

impl<'a> Choice<'a> {
    /// What its links and its patch-id prove.
    fn by_id(&self) -> Option<Vec<Chosen<'a>>> {
        let title = title_of(&self.commit.subject);
        let patch_id = self.commit.patch_id.as_ref().map(stable_hash);
        // A commit also links to the patch that it fixes, or that it is an alternative to.
        let sign_of = |patch: &Node| {
            let is_twin = patch_id.is_some() && patch.patch_id() == patch_id;
            if is_twin || patch.titles().any(|own| own == title) {
                return Some(Sign::Tree);
            }
            (self.is_by_author(patch) && overlap(self.commit, patch).likeness() >= ALIKE)
                .then_some(Sign::TreeLink)
        };
        let linked = self.candidates.linked.iter().filter_map(|it| Some((&**it, sign_of(it)?)));
        let mut linked: Vec<Chosen<'a>> = linked.collect();
        if linked.iter().any(|(patch, _)| self.is_by_author(patch)) {
            linked.retain(|(patch, _)| self.is_by_author(patch));
        }
        let mut twins: Vec<&Node> = self.candidates.twins.iter().map(|patch| &**patch).collect();
        twins.retain(|patch| self.is_by_author(patch));
        // Its author may post it long after, but a further posting is none of its sources.
        twins.truncate(twins.partition_point(|patch| self.is_in_time(patch)).max(1));
        self.narrow_by_author_date(&mut twins);
        let is_proven = linked.iter().any(|&(_, sign)| sign == Sign::Tree);
        linked.extend(twins.into_iter().filter(|_| !is_proven).map(|patch| (patch, Sign::Tree)));
        Some(linked).filter(|chosen| !chosen.is_empty())
    }

    /// Of its author's patches with its title, the most alike, and any that have the same diff.
    fn by_title(&self) -> Option<Vec<Chosen<'a>>> {
        let likeness = |patch: &Node| overlap(self.commit, patch).likeness();
        let titled =
            || self.candidates.titled.iter().map(|it| &**it).filter(|it| self.is_in_time(it));
        let is_before = |patch: &Node| patch.row.date <= time_of(self.commit);
        let own = titled().filter(|patch| {
            self.is_by_author(patch) && (is_before(patch) || likeness(patch) >= ALIKE)
        });
        let mut own: Vec<&Node> = own.collect();
        self.narrow_by_author_date(&mut own);
        let best =
            own.into_iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other)))?;
        if self.has_date_of(best) {
            return Some(vec![(best, Sign::TreeTitle)]);
        }
        let is_same = |patch: &&Node| {
            patch.doc == best.doc
                || (best.patch_id().is_some()
                    && patch.patch_id() == best.patch_id()
                    && self.is_by_author(patch))
        };
        Some(titled().filter(is_same).map(|patch| (patch, Sign::TreeTitle)).collect())
    }

    /// The same diff under another address, or the link that whoever applied it has added.
    fn by_last_resort(&self) -> Option<Vec<Chosen<'a>>> {
        let twins = self.candidates.twins.iter().filter(|patch| self.is_in_time(patch));
        let mut chosen: Vec<Chosen<'a>> = twins.map(|patch| (&**patch, Sign::Tree)).collect();
        let title = title_of(&self.commit.subject);
        if chosen.iter().any(|(patch, _)| patch.title == title) {
            chosen.retain(|(patch, _)| patch.title == title);
        }
        // A follow-up or a revert names a commit that the patch does not.
        let is_source = |patch: &&Arc<Node>| {
            let named = || patch.mentions.iter().flat_map(|mention| &mention.commit);
            self.commit.links.last().map(stable_hash) == Some(patch.id)
                && self.is_by_author(patch)
                && self.commit.reverts.is_empty()
                && self.commit.fixes.iter().all(|id| named().any(|own| is_same_commit(own, id)))
        };
        let linked = self.candidates.linked.iter().filter(is_source).filter(|_| chosen.is_empty());
        let linked: Vec<Chosen<'a>> = linked.map(|patch| (&**patch, Sign::TreeLink)).collect();
        Some([chosen, linked].concat()).filter(|chosen| !chosen.is_empty())
    }

    /// Adds the patches that explain lines which those `chosen` do not, the most alike first.
    fn add_by_content(&self, chosen: &mut Vec<Chosen<'a>>) {
        let Some(content) = &self.commit.content else { return };
        let lines_of = |patch: &'a Node| {
            let lines = patch.diff.iter().flat_map(|diff| diff.changes.hashes());
            lines.copied().filter(|&line| content.lines.has(line))
        };
        let title = title_of(&self.commit.subject);
        let words = words_of_title(&Subject::parse(&self.commit.subject).title_words());
        let is_source = |patch: &&Node| {
            let lines = overlap(self.commit, patch);
            let is_enough = if self.is_by_author(patch) || patch.title == title {
                lines.likeness() >= SAME_WITH_AUTHOR || is_part(lines)
            } else {
                lines.likeness() >= SAME && lines.shared > 1
            };
            let is_reworded = chosen.is_empty()
                && self.is_by_author(patch)
                && patch.words.overlap(&words).likeness() >= NEARLY_SAME_TITLE;
            (is_enough || is_reworded) && self.is_in_time(patch)
        };
        let mut alike: Vec<&'a Node> =
            self.candidates.alike.iter().map(|it| &**it).filter(is_source).collect();
        let merit =
            |patch: &Node| (self.is_by_author(patch), overlap(self.commit, patch).likeness());
        // The sort is stable, so the latest of equals ends up last.
        alike.sort_by(|one, other| {
            merit(one).partial_cmp(&merit(other)).unwrap_or(std::cmp::Ordering::Equal)
        });
        let mut explained: HashSet<u32> =
            chosen.iter().flat_map(|&(patch, _)| lines_of(patch)).collect();
        for patch in alike.into_iter().rev() {
            let new = lines_of(patch).filter(|line| !explained.contains(line)).count();
            if new * 2 > lines_of(patch).count() && (chosen.is_empty() || new > 1) {
                explained.extend(lines_of(patch));
                chosen.push((patch, Sign::TreeContent));
            }
        }
    }

    /// Keeps the patches that have the commit's author date. Failing that, a patch that was sent
    /// before the commit was written yields to one that was sent after.
    fn narrow_by_author_date(&self, patches: &mut Vec<&Node>) {
        let Some(content) = &self.commit.content else { return };
        let is_later = |patch: &&Node| patch.stated_date >= content.authored;
        if patches.iter().any(|patch| self.has_date_of(patch)) {
            patches.retain(|patch| self.has_date_of(patch));
        } else if patches.iter().any(is_later) {
            patches.retain(is_later);
        }
    }

    fn has_date_of(&self, patch: &Node) -> bool {
        self.commit.content.as_ref().is_some_and(|content| content.authored == patch.stated_date)
    }

    fn is_by_author(&self, patch: &Node) -> bool {
        patch.author.has_address(&self.commit.author)
    }

    fn is_in_time(&self, patch: &Node) -> bool {
        patch.row.date <= time_of(self.commit).saturating_add(SLACK)
    }
}

pub(super) fn time_of(commit: &TreeCommit) -> u32 {
    commit.time.clamp(0, u32::MAX.into()) as u32
}

/// The lines of `patch`, compared with those of `commit`.
fn overlap(commit: &TreeCommit, patch: &Node) -> Overlap {
    let none = klmcp_mail::Sketch::default();
    let ours = patch.diff.as_ref().map_or(&none, |diff| &diff.changes);
    ours.overlap(commit.content.as_ref().map_or(&none, |content| &content.lines))
}

fn has_common_file(commit: &TreeCommit, patch: &Node) -> bool {
    let both = patch.diff.as_ref().zip(commit.content.as_ref());
    both.is_some_and(|(diff, content)| diff.files.overlap(&content.files).shared > 0)
}

/// `lines` has a patch first and a commit second.
fn may_be_source(lines: Overlap) -> bool {
    lines.likeness() >= FAINTLY_ALIKE || is_part(lines)
}

/// Whether the patch was squashed into the commit, or the commit split off the patch.
fn is_part(lines: Overlap) -> bool {
    let (of_patch, of_commit) = (lines.share_of_ours(), lines.share_of_theirs());
    lines.shared > 2 && (of_patch >= CONTAINED || (of_commit >= CONTAINED && of_patch >= MIN_PART))
}
