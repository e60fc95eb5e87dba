//! One revision of a series while it is being linked, and the features that it is compared by.

use std::sync::{Arc, OnceLock};

use klmcp_datadir::DocId;
use klmcp_mail::Sketch;
use klmcp_metadata::CiteKey;

use super::context::Node;
use crate::facts::{Identity, Intent, NO_TITLE, Title};

/// A cover letter and its patches, or a lone patch. It has at least one of the two.
#[derive(Debug)]
pub(super) struct Posting {
    pub(super) cover: Option<Part>,
    /// In order. Those of the posting that it amends are not among them.
    pub(super) patches: Vec<Part>,
    pub(super) version: u32,
    pub(super) total: u32,
    /// If only some patches were sent anew, a member of the posting that has the others.
    pub(super) amends: Option<DocId>,
    pub(super) lead: Arc<Node>,
    features: OnceLock<Features>,
}

/// A cover letter or a patch.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) node: Arc<Node>,
    /// 0 for the cover.
    pub(super) index: u32,
    /// The discussion below it, in reading order.
    pub(super) replies: Vec<Reply>,
    /// The patch with the same number that it was sent in reply to.
    pub(super) replaces: Option<DocId>,
}

#[derive(Clone, Debug)]
pub(super) struct Reply {
    pub(super) node: Arc<Node>,
    /// It answers another reply that has a diff, and so speaks of that.
    pub(super) answers_proposal: bool,
}

/// How a patch was received. The first variant that applies counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reception {
    /// It or its cover has a Reviewed-by or an Acked-by.
    Approved,
    /// Another person has made a remark on it.
    Questioned,
    Quiet,
}

/// The vectors are sorted.
#[derive(Debug)]
pub(super) struct Features {
    /// Each patch's title and place.
    pub(super) titles: Vec<(Title, usize)>,
    /// Likewise, the other titles that their commits may have.
    pub(super) other_titles: Vec<(Title, usize)>,
    pub(super) patch_ids: Vec<(u64, usize)>,
    /// The Message-IDs of its members.
    pub(super) ids: Vec<u64>,
    /// Its sender, and the author of its first patch.
    pub(super) people: [Identity; 2],
    pub(super) files: Sketch,
    pub(super) changes: Sketch,
    pub(super) is_backport: bool,
}

impl Part {
    pub(super) fn new(node: &Arc<Node>, index: u32, replies: Vec<Reply>) -> Self {
        Self { node: Arc::clone(node), index, replies, replaces: None }
    }
}

impl Posting {
    /// `None` if it would have no mail.
    pub(super) fn new(
        cover: Option<Part>,
        patches: Vec<Part>,
        version: u32,
        total: u32,
    ) -> Option<Self> {
        let lead = Arc::clone(&cover.as_ref().or(patches.first())?.node);
        Some(Self { cover, patches, version, total, amends: None, lead, features: OnceLock::new() })
    }

    /// The cover, then the patches.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.cover.iter().chain(&self.patches)
    }

    /// Each patch, and how it was received.
    pub(super) fn receptions(&self) -> impl Iterator<Item = (&Part, Reception)> {
        let is_approved = |part: &Part| {
            part.node.has_approval || part.replies.iter().any(|reply| reply.node.approves)
        };
        let is_all_approved = self.cover.as_ref().is_some_and(is_approved);
        self.patches.iter().map(move |patch| {
            let is_remark = |reply: &Reply| {
                reply.node.intent == Intent::Remark && !reply.node.sender.is(patch.node.sender)
            };
            if is_all_approved || is_approved(patch) {
                (patch, Reception::Approved)
            } else if patch.replies.iter().any(is_remark) {
                (patch, Reception::Questioned)
            } else {
                (patch, Reception::Quiet)
            }
        })
    }

    /// The parts that get a verdict of their own: the patches, or else the cover.
    pub(super) fn subjects(&self) -> &[Part] {
        if self.patches.is_empty() { self.cover.as_slice() } else { &self.patches }
    }

    /// Orders postings as they were sent.
    pub(super) fn order(&self) -> (u32, u32, CiteKey) {
        (self.lead.row.date, self.version, self.lead.row.key)
    }

    /// Whether it takes the place of all of `earlier`, which it revises. The count often starts
    /// again after an RFC, or when somebody takes a series over.
    pub(super) fn replaces(&self, earlier: &Self) -> bool {
        let has_same_cover = self.cover.is_some()
            && earlier.cover.is_some()
            && self.lead.title == earlier.lead.title;
        // Under the same subject, only the mail that did not arrive may have been sent again.
        let is_changed = (self.version, self.total, self.lead.is_rfc)
            != (earlier.version, earlier.total, earlier.lead.is_rfc);
        self.version > earlier.version
            || (earlier.lead.is_rfc && !self.lead.is_rfc && self.cover.is_some())
            || (has_same_cover && is_changed)
    }

    pub(super) fn is_lone_patch(&self) -> bool {
        self.total <= 1 && self.patches.len() == 1
    }

    /// b4 puts it in the cover, or else in the only patch.
    pub(super) fn change_id(&self) -> Option<u64> {
        self.parts().take(2).find_map(|part| part.node.change_id)
    }

    /// Whether the rest of it may be in other threads, having been sent without threading.
    pub(super) fn may_be_scattered(&self) -> bool {
        self.lead.unthreaded_key().is_some() && (self.cover.is_none() || self.patches.is_empty())
    }

    pub(super) fn features(&self) -> &Features {
        self.features.get_or_init(|| Features::of(self))
    }
}

impl Features {
    fn of(posting: &Posting) -> Self {
        fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
            let mut items: Vec<T> = items.collect();
            items.sort_unstable();
            items
        }
        let patches = || posting.patches.iter().map(|patch| &patch.node).zip(0..);
        let diffs = || patches().filter_map(|(patch, at)| Some((patch.diff.as_ref()?, at)));
        let titles = patches().map(|(patch, at)| (patch.title, at));
        let other_titles =
            diffs().flat_map(|(diff, at)| diff.other_titles.iter().map(move |&title| (title, at)));
        let backports = posting.parts().filter(|part| part.node.is_backport).count();
        let author = posting.patches.first().map_or(&posting.lead, |patch| &patch.node).author;
        Self {
            titles: sorted(titles.filter(|&(title, _)| title != NO_TITLE)),
            other_titles: sorted(other_titles),
            patch_ids: sorted(diffs().filter_map(|(diff, at)| Some((diff.patch_id?, at)))),
            ids: sorted(posting.parts().map(|part| part.node.id)),
            people: [posting.lead.sender, author],
            files: diffs().flat_map(|(diff, _)| diff.files.hashes()).copied().collect(),
            changes: diffs().flat_map(|(diff, _)| diff.changes.hashes()).copied().collect(),
            is_backport: backports * 2 > posting.parts().count(),
        }
    }
}

/// The entries of `sorted` that have `key`.
pub(super) fn with_key(sorted: &[(u64, usize)], key: u64) -> &[(u64, usize)] {
    let rest = &sorted[sorted.partition_point(|&(own, _)| own < key)..];
    &rest[..rest.partition_point(|&(own, _)| own == key)]
}
