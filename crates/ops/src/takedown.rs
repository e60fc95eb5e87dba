//! Takedowns: resolves the name that the operator types, and erases the mail from
//! archive and clones.

use klmcp_datadir::DataDir;
use klmcp_ingest::{Compaction, Ingest, Redaction, Takedown};
use klmcp_metadata::{CiteKey, Lookup};
use klmcp_mirror::{CloneErasure, Clones, ShardId};
use klmcp_query_router::{Archive, Named};

use crate::Result;
use crate::folder::Folder;

/// [`Ingest::redact`] for a Message-ID with or without brackets, a lore URL or a cite key.
/// Then it [erases the mail from the clones](erase_from_clones) too.
pub fn redact(dir: &DataDir, typed: &str, even_if_absent: bool) -> Result<Redaction> {
    let snapshot = Archive::new(dir.root()).snapshot()?;
    let Named { id, docs, .. } = snapshot.named(typed)?;
    let has_key =
        |key: CiteKey| snapshot.metadata().lookup(&Lookup::Key(key)).map(|it| !it.is_empty());
    let takedown = match CiteKey::parse(typed.trim()) {
        // A Message-ID can be spelled like a key.
        Some(key)
            if docs.is_empty() || has_key(key).map_err(klmcp_query_router::Error::from)? =>
        {
            Takedown::Key(key)
        }
        _ => Takedown::MessageId(id),
    };
    // Unmap the files, or the erased ones would stay on the disk.
    drop(snapshot);
    let redaction = Ingest::new(dir).redact(&takedown, even_if_absent)?;
    erase_from_clones(dir, &[])?;
    Ok(redaction)
}

/// [`Ingest::compact`], and then [`erase_from_clones`].
pub fn compact(
    dir: &DataDir,
    ingest: &Ingest<'_>,
) -> Result<(Compaction, Vec<(ShardId, CloneErasure)>)> {
    Ok((ingest.compact()?, erase_from_clones(dir, &[])?))
}

/// Erases what was taken down, and the git blobs `purged`, from the clones that sync has made.
///
/// It makes no request and keeps all fingerprints, so nothing is downloaded again until it changes.
/// While a sync runs it fails with [`Error::Syncing`](crate::Error::Syncing); every sync ends by
/// erasing what was taken down.
pub fn erase_from_clones(
    dir: &DataDir,
    purged: &[[u8; 20]],
) -> Result<Vec<(ShardId, CloneErasure)>> {
    let folder = Folder::of(dir);
    let clones = folder.clones();
    let blobs = [&Ingest::new(dir).redacted_blobs()?, purged].concat();
    if blobs.is_empty() || !folder.exists() {
        return Ok(Vec::new());
    }
    let _lock = folder.lock()?;
    erase_blobs(&clones, &clones.all()?, &blobs)
}

/// Erases `blobs` from the clones of `shards`. The caller must hold the sync lock.
pub(crate) fn erase_blobs(
    clones: &Clones,
    shards: &[ShardId],
    blobs: &[[u8; 20]],
) -> Result<Vec<(ShardId, CloneErasure)>> {
    clones.sweep()?;
    let mut erased: Vec<(ShardId, CloneErasure)> = Vec::new();
    for shard in shards {
        erased.extend(clones.erase_blobs(shard, blobs)?.map(|how| (shard.clone(), how)));
    }
    Ok(erased)
}
