//! Takedowns: from the name that the operator types, to the clones that hold the same mail.

use std::sync::Arc;

use klmcp_datadir::{DataDir, Lock};
use klmcp_ingest::{Compaction, Ingest, Redaction, Takedown};
use klmcp_metadata::{CiteKey, Lookup};
use klmcp_mirror::{Clones, Scrubbed, ShardId};
use klmcp_query_router::{Archive, Named, Snapshot};

use crate::Result;
use crate::folder::Folder;

/// [`Ingest::redact`] for a Message-ID with or without brackets, a lore URL or a cite key.
/// Then it [erases the mail from the clones](scrub_clones) too.
pub fn redact(dir: &DataDir, typed: &str, even_if_absent: bool) -> Result<Redaction> {
    let snapshot: Arc<Snapshot> = Archive::new(dir.root()).snapshot()?;
    let Named { id, docs, .. } = snapshot.named(typed)?;
    let has_key =
        |key: CiteKey| snapshot.metadata().lookup(&Lookup::Key(key)).map(|it| !it.is_empty());
    let takedown: Takedown = match CiteKey::parse(typed.trim()) {
        // A Message-ID can be spelled like a key.
        Some(key)
            if docs.is_empty() || has_key(key).map_err(klmcp_query_router::Error::from)? =>
        {
            Takedown::Key(key)
        }
        _ => Takedown::MessageId(id),
    };
    // Its mappings would keep the erased files on the disk.
    drop(snapshot);
    let redaction = Ingest::new(dir).redact(&takedown, even_if_absent)?;
    scrub_clones(dir, &[])?;
    Ok(redaction)
}

/// [`Ingest::compact`], and then [`scrub_clones`].
pub fn compact(
    dir: &DataDir,
    ingest: &Ingest<'_>,
) -> Result<(Compaction, Vec<(ShardId, Scrubbed)>)> {
    Ok((ingest.compact()?, scrub_clones(dir, &[])?))
}

/// Erases what was taken down, and the git blobs `purged`, from the clones that sync has made.
///
/// It makes no request, and forgets no fingerprint, so nothing is downloaded again until it
/// changes. While a sync runs it fails with [`Error::Syncing`](crate::Error::Syncing); every sync
/// ends by erasing what was taken down.
pub fn scrub_clones(dir: &DataDir, purged: &[[u8; 20]]) -> Result<Vec<(ShardId, Scrubbed)>> {
    let folder = Folder::of(dir);
    let clones = folder.clones();
    let blobs = [&Ingest::new(dir).redacted_blobs()?, purged].concat();
    if blobs.is_empty() || !folder.exists() {
        return Ok(Vec::new());
    }
    let _lock: Lock = folder.lock()?;
    scrub(&clones, &clones.all()?, &blobs)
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
