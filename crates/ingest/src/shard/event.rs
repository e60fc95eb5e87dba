//! What a commit of an inbox does to its mail.

use gix::ObjectId;
use klmcp_store::BlobId;

use crate::marks::Sent;

/// One change made by a commit, with its own position. A v2 commit has one; v1 may have several.
#[derive(Clone, Copy)]
pub(super) enum Event {
    Add(BlobId),
    Remove(BlobId),
    /// A purge empties the mail and leaves the commit, whose message may say what it held.
    Purged(Option<Purge>),
    /// This tree cannot be read, or holds no mail in a layout that we know.
    Unreadable(ObjectId),
    Nothing,
}

/// What public-inbox leaves of a purged mail.
#[derive(Clone, Copy)]
pub(super) struct Purge {
    pub(super) blob: BlobId,
    /// The commit's times, which are the mail's.
    pub(super) sent: Option<Sent>,
}
