//! What all our readers of git repositories share.

use std::path::Path;

use gix::ObjectId;
use gix::objs::{FindExt, TreeRef};
use klmcp_store::BlobId;

use crate::{Error, Result};

/// For each thread. gix's default holds 64 objects, fewer than the delta chains of a pack need.
const DELTA_CACHE: &str = "core.deltaBaseCacheLimit=64m";

/// Isolated: neither the user's git configuration nor the environment changes what we read.
pub(crate) fn open(path: &Path) -> std::result::Result<gix::Repository, String> {
    let options: gix::open::Options =
        gix::open::Options::isolated().config_overrides([DELTA_CACHE]);
    gix::open_opts(path, options).map_err(|cause| format!("{cause:#}"))
}

/// The id that git gives to a file with this content.
pub(crate) fn hash(raw: &[u8]) -> Result<BlobId> {
    let id = gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, raw);
    blob_id(&id.map_err(Error::git)?)
}

/// The empty tree is known to every repository, and need not be stored in it.
pub(crate) fn tree<'a>(
    repository: &gix::Repository,
    id: ObjectId,
    buffer: &'a mut Vec<u8>,
) -> Result<TreeRef<'a>> {
    match id.is_empty_tree() {
        true => Ok(TreeRef::empty()),
        false => repository.objects.find_tree(&id, buffer).map_err(Error::git),
    }
}

pub(crate) fn blob_id(id: &gix::oid) -> Result<BlobId> {
    id.as_bytes().try_into().map(BlobId).map_err(|_| Error::git("its object ids are not SHA-1"))
}
