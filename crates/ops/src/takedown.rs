//! Takedowns: from the name that the operator types, to the clones that hold the same mail.

use std::sync::Arc;

use klmcp_datadir::{DataDir, DocId, Lock};
use klmcp_ingest::{Compaction, Ingest, Redaction, Takedown};
use klmcp_metadata::CiteKey;
use klmcp_mirror::{Clones, Scrubbed, ShardId};
use klmcp_query_router::{Archive, Named, Snapshot};

use crate::Result;
use crate::folder::Folder;

/// [`Ingest::redact`] for a Message-ID with or without brackets, a lore URL or a cite key.
pub fn redact(dir: &DataDir, typed: &str, even_if_absent: bool) -> Result<Redaction> {
    let snapshot: Arc<Snapshot> = Archive::new(dir.root()).snapshot()?;
    let Named { id, docs, .. } = snapshot.named(typed)?;
    let found = docs.min().map(|doc| snapshot.metadata().row(DocId(doc))).transpose();
    let found: Option<CiteKey> = found.map_err(klmcp_query_router::Error::from)?.map(|row| row.key);
    let takedown: Takedown = match CiteKey::parse(typed.trim()) {
        // A Message-ID can be spelled like a key.
        Some(key) if found.is_none_or(|found| found == key) => Takedown::Key(key),
        _ => Takedown::MessageId(id),
    };
    Ok(Ingest::new(dir).redact(&takedown, even_if_absent)?)
}

/// [`Ingest::compact`], and then erases what was taken down from the clones that sync has made.
///
/// It makes no request, and forgets no fingerprint, so nothing is downloaded again until it
/// changes. While a sync runs, the second part fails with [`Error::Syncing`](crate::Error::Syncing);
/// every sync that reaches upstream ends by doing the same.
pub fn compact(
    dir: &DataDir,
    ingest: &Ingest<'_>,
) -> Result<(Compaction, Vec<(ShardId, Scrubbed)>)> {
    Ok((ingest.compact()?, scrub_clones(dir, &ingest.redacted_blobs()?)?))
}

fn scrub_clones(dir: &DataDir, blobs: &[[u8; 20]]) -> Result<Vec<(ShardId, Scrubbed)>> {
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
