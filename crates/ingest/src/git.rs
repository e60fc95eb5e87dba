//! What all our readers of git repositories share.

use std::path::Path;

use gix::ObjectId;
use gix::objs::{FindExt, TreeRef};
use itertools::Itertools;
use klmcp_store::BlobId;

use crate::{Error, Result};

const SETTINGS: [&str; 2] = [
    // Per thread. gix's default cache holds 64 objects, too few for the delta chains of a pack.
    "core.deltaBaseCacheLimit=64m",
    // Otherwise gix refuses every object over 16 MiB in a repository that another user owns.
    "gitoxide.objects.allocLimitIfReducedTrust=0",
];

/// Opens a repository with these further settings. Neither the user's git configuration nor the
/// environment changes what we read.
pub(crate) fn open(path: &Path, settings: &[&str]) -> gix::Result<gix::Repository> {
    let settings = SETTINGS.iter().chain(settings).copied();
    gix::open_opts(path, gix::open::Options::isolated().config_overrides(settings))
}

/// The causes of an error, in words. gix's own text adds source locations and raw values.
pub(crate) fn describe(error: impl Into<gix::Error>) -> String {
    let words = |cause: &(dyn std::error::Error + 'static)| {
        let message = cause.downcast_ref::<gix::error::Message>();
        message.map_or_else(|| cause.to_string(), |message| message.message.to_string())
    };
    error.into().iter_errors().map(words).dedup().join(": ")
}

/// The id that git gives to a file with this content.
pub(crate) fn hash(raw: &[u8]) -> Result<BlobId> {
    let id = gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, raw);
    blob_id(&id.map_err(Error::git)?)
}

/// Reads a tree. The empty tree is a special case, as a repository need not store it.
pub(crate) fn tree<'a>(
    repository: &gix::Repository,
    id: ObjectId,
    buffer: &'a mut Vec<u8>,
) -> Option<TreeRef<'a>> {
    if id.is_empty_tree() {
        return Some(TreeRef::empty());
    }
    repository.objects.find_tree(&id, buffer).ok()
}

pub(crate) fn blob_id(id: &gix::oid) -> Result<BlobId> {
    let not_sha1 = |_| Error::Git("its object ids are not SHA-1".to_owned());
    id.as_bytes().try_into().map(BlobId).map_err(not_sha1)
}
