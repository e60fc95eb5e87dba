//! What is known of a commit.

use data_encoding::HEXLOWER;
use serde::Serialize;

/// A commit as the pool holds it. Ids in text are lower-case hex, and may be abbreviated.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Commit {
    /// Its id.
    pub id: [u8; 20],
    /// When it was committed, in Unix seconds.
    pub time: i64,
    /// Its author's address, in lower case.
    pub author: String,
    /// The first paragraph of its message, on one line.
    pub subject: String,
    /// `None` for a merge, for a commit that changes nothing, and if it [`is_cut_off`](Self::is_cut_off).
    pub patch_id: Option<[u8; 20]>,
    /// Its changes could not be read: the clone lacked its parent or its files.
    pub is_cut_off: bool,
    /// The Message-IDs in its `Link:` and `Message-ID:` trailers.
    pub links: Vec<String>,
    /// The ids in its `Fixes:` trailers.
    pub fixes: Vec<String>,
    /// The commits that it says it reverts.
    pub reverts: Vec<String>,
    /// The commits that it says it is a backport or cherry-pick of.
    pub upstream: Vec<String>,
}

/// A commit that is in a tree. Ids are lower-case hex. Its text is as little trusted as mail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TreeCommit {
    /// The name of the tree.
    pub tree: String,
    /// Its id, in full.
    pub id: String,
    /// When it was committed, in Unix seconds.
    pub time: i64,
    /// Its author's address, in lower case.
    pub author: String,
    /// The first paragraph of its message, on one line.
    pub subject: String,
    /// As `git patch-id --stable` has it. Merges and empty commits have none.
    pub patch_id: Option<String>,
    /// The Message-IDs in its `Link:` and `Message-ID:` trailers, without brackets.
    pub links: Vec<String>,
    /// The ids in its `Fixes:` trailers, as abbreviated there.
    pub fixes: Vec<String>,
    /// The commits that it says it reverts; seldom more than one.
    pub reverts: Vec<String>,
    /// The commits that it says it is a backport or cherry-pick of; seldom more than one.
    pub upstream: Vec<String>,
}

impl TreeCommit {
    pub(crate) fn new(tree: &str, commit: Commit) -> Self {
        Self {
            tree: tree.to_owned(),
            id: HEXLOWER.encode(&commit.id),
            time: commit.time,
            author: commit.author,
            subject: commit.subject,
            patch_id: commit.patch_id.map(|id| HEXLOWER.encode(&id)),
            links: commit.links,
            fixes: commit.fixes,
            reverts: commit.reverts,
            upstream: commit.upstream,
        }
    }
}
