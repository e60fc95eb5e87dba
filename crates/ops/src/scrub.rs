//! Carries a takedown to the clones, which hold the same mail as the archive.

use klmcp_datadir::DataDir;
use klmcp_mirror::{Clones, Scrubbed, ShardId};

use crate::Result;
use crate::folder::{Folder, Lock};

/// Erases these git blobs from every clone that sync has made, and says what that took.
///
/// It makes no request, and forgets no fingerprint, so nothing is downloaded again until it
/// changes. While a sync runs it fails with [`Error::Syncing`](crate::Error::Syncing); every sync
/// that reaches upstream ends by doing the same.
pub fn scrub_clones(dir: &DataDir, blobs: &[[u8; 20]]) -> Result<Vec<(ShardId, Scrubbed)>> {
    let folder: Folder<'_> = Folder::of(dir);
    if blobs.is_empty() || !folder.exists() {
        return Ok(Vec::new());
    }
    let _lock: Lock = folder.lock()?;
    let clones: Clones = folder.clones();
    scrub(&clones, &clones.all()?, blobs)
}

/// For a caller that has the lock.
pub(crate) fn scrub(
    clones: &Clones,
    shards: &[ShardId],
    blobs: &[[u8; 20]],
) -> Result<Vec<(ShardId, Scrubbed)>> {
    clones.sweep()?;
    let mut scrubbed: Vec<(ShardId, Scrubbed)> = Vec::new();
    for shard in shards {
        scrubbed.extend(clones.scrub(shard, blobs)?.map(|how| (shard.clone(), how)));
    }
    Ok(scrubbed)
}
