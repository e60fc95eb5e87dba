//! Prevents file damage from exposing mail that is withdrawn but still stored.
//!
//! One wrong number in a row makes it point at another copy. Page checksums catch that, but files
//! from release 0.1.0 have none. They are too large to verify at every start, so such a file is
//! verified in full when mail is first read from it, and only if it holds a withdrawn copy.

use std::sync::{Arc, OnceLock};

use foldhash::HashSet;
use klmcp_datadir::{FileEntry, Generation};

use crate::segment::Segment;
use crate::{BlobId, Redactions, Result, Store};

/// The lazy whole-file check of a segment that has no page checksums.
pub(crate) struct Guard {
    entry: FileEntry,
    withdrawn: Arc<HashSet<BlobId>>,
    is_safe: OnceLock<bool>,
}

impl Store {
    /// Verifies all removals now, and ensures that damage cannot make a [`Reader`](crate::Reader)
    /// return a withdrawn copy in place of another. `generation` lists the store's files. Returns
    /// whether anything was ever withdrawn.
    pub fn guard_withdrawn(
        &mut self,
        generation: &Generation,
        redactions: &Redactions,
    ) -> Result<bool> {
        let mut removals = Vec::new();
        for segment in &self.segments {
            removals.push(segment.removals.all()?);
        }
        let has_withdrawn =
            !redactions.blobs.is_empty() || removals.iter().any(|rows| !rows.is_empty());
        if !has_withdrawn || self.segments.iter().all(|segment| segment.file.has_checksums()) {
            return Ok(has_withdrawn);
        }
        let removed = removals.into_iter().flatten().map(|row| BlobId(row.blob));
        let withdrawn: Arc<HashSet<BlobId>> =
            Arc::new(removed.chain(redactions.blobs.iter().copied()).collect());
        for segment in self.segments.iter().filter(|segment| !segment.file.has_checksums()) {
            let path = segment.data.path();
            let name = path.file_name().and_then(|name| name.to_str());
            let entry = generation.files.iter().find(|file| Some(&*file.name) == name).cloned();
            let guard = Guard {
                entry: entry.ok_or_else(|| klmcp_datadir::Error::Missing(path.to_owned()))?,
                withdrawn: Arc::clone(&withdrawn),
                is_safe: OnceLock::new(),
            };
            self.guards.push((segment.first, guard));
        }
        Ok(true)
    }

    /// Fails if `segment` is damaged and its rows could point at withdrawn mail.
    #[inline]
    pub(crate) fn check_guard(&self, segment: &Segment) -> Result<()> {
        // A segment without copies has the same first id as the next one.
        let guard = self.guards.iter().rfind(|(first, _)| *first == segment.first);
        let Some((_, Guard { entry, withdrawn, is_safe })) =
            guard.filter(|_| !segment.file.has_checksums())
        else {
            return Ok(());
        };
        let check = || {
            let holds_none = segment.copies.all().is_ok_and(|rows| {
                rows.iter().all(|row| row.length == 0 || !withdrawn.contains(&BlobId(row.blob)))
            });
            holds_none || entry.check(segment.file.bytes()).is_ok()
        };
        if *is_safe.get_or_init(check) {
            return Ok(());
        }
        Err(segment.file.corrupt("its checksum is wrong").into())
    }
}
