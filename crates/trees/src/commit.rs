//! What is known of a commit.

use data_encoding::HEXLOWER;
use klmcp_mail::Sketch;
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
    /// Its patch-id. `None` for a merge, for an empty commit, and if it
    /// [`is_cut_off`](Self::is_cut_off).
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
    /// It names the first of those as stable trees do, which says that it is in mainline.
    pub is_backport: bool,
    /// What it changes. `None` if it is cut off, and in the records of release 0.1.0.
    pub content: Option<Content>,
}

/// Samples of what a commit changes, by which it is compared with patches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Content {
    /// The lines that it adds and removes.
    pub lines: Sketch,
    /// The names of its files.
    pub files: Sketch,
    /// Its author date, in Unix seconds. `git am` takes that from the mail's `Date`.
    pub authored: u32,
}

/// A commit that is in a tree. Ids are lower-case hex. Its text is untrusted, like mail.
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
    /// Its `git patch-id --stable`. Merges and empty commits have none.
    pub patch_id: Option<String>,
    /// The [tickets](klmcp_mail::Ticket) in its trailers, then the Message-IDs in its `Closes:`,
    /// `Link:` and `Message-ID:` trailers, without brackets.
    pub links: Vec<String>,
    /// The ids in its `Fixes:` trailers, as abbreviated there.
    pub fixes: Vec<String>,
    /// The commits that it says it reverts; seldom more than one.
    pub reverts: Vec<String>,
    /// The commits that it says it is a backport or cherry-pick of; seldom more than one.
    pub upstream: Vec<String>,
    #[serde(skip)]
    is_backport: bool,
    /// What it changes, if that is known.
    #[serde(skip)]
    pub content: Option<Content>,
}

impl TreeCommit {
    /// For a backport, the commit in mainline. A mere cherry-pick has none: mainline has those too,
    /// and the commit that they name may be in no public tree.
    pub fn original(&self) -> Option<&str> {
        self.upstream.first().filter(|_| self.is_backport).map(String::as_str)
    }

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
            is_backport: commit.is_backport,
            content: commit.content,
        }
    }
}
