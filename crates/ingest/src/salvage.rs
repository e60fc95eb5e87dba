//! Rewrites damaged files of the store, with the mail that can still be read.

use std::ops::Range;
use std::path::{Path, PathBuf};

use klmcp_datadir::RecordId;
use klmcp_store::{NewCopy, SegmentWriter, Store, StoredCopy};
use roaring::RoaringBitmap;

use crate::{Result, git};

/// Salvaged copies are compressed this many at a time.
const BATCH_COPIES: usize = 256;

/// A pass over the store's files, in their order.
pub(crate) struct Salvage<'a> {
    /// All files as they were, since a copy may borrow its body from an earlier one.
    paths: &'a [PathBuf],
    old: Option<Store>,
    /// The copies that the index shows, if it can be read. The others lose their bytes.
    shown: Option<&'a RoaringBitmap>,
    /// The copies that are still there under their ids, with their bytes.
    kept: RoaringBitmap,
}

impl<'a> Salvage<'a> {
    pub(crate) fn new(paths: &'a [PathBuf], shown: Option<&'a RoaringBitmap>) -> Self {
        Self { paths, old: None, shown, kept: RoaringBitmap::new() }
    }

    /// Notes that the file with these ids stays as it is.
    pub(crate) fn keeps(&mut self, ids: Range<u32>) {
        self.kept.insert_range(ids);
    }

    /// Whether the sound file at `path` borrows from a copy that was lost, or has got another id.
    pub(crate) fn has_broken(&self, path: &Path) -> Result<bool> {
        let own = Store::open(&[path.to_owned()])?;
        let ids = own.segment_ids().pop().unwrap_or_default();
        let is_gone = |RecordId(base)| !ids.contains(&base) && !self.kept.contains(base);
        Ok(!own.borrowers(is_gone)?.is_empty())
    }

    /// Writes the copies of `damaged` that still match their blob ids to `new`, each whole, and returns
    /// how many were lost: `None` if the file is unreadable.
    pub(crate) fn rewrite(
        &mut self,
        damaged: &Path,
        new: &Path,
        first: RecordId,
    ) -> Result<Option<u64>> {
        let mut writer =
            SegmentWriter::create(new, first)?.setting_aside(klmcp_mail::transport_fields);
        let own = Store::open_to_salvage(&[damaged.to_owned()])?;
        if own.segment_ids().is_empty() {
            return Ok(writer.finish().map(|()| None)?);
        }
        let all = match &mut self.old {
            Some(all) => all,
            unopened => unopened.insert(Store::open_to_salvage(self.paths)?),
        };
        let mut reader = all.reader();
        let described: Vec<StoredCopy<'_>> = own.copies().flatten().collect();
        let batches = described.chunk_by(|one, next| one.list == next.list);
        for batch in batches.flat_map(|of_list| of_list.chunks(BATCH_COPIES)) {
            let mut copies: Vec<NewCopy> = Vec::new();
            for copy in batch {
                let raw = if copy.is_erased { Some(&[][..]) } else { reader.read(copy.id).ok() };
                let is_sound =
                    |raw: &&[u8]| copy.is_erased || git::hash(raw).is_ok_and(|it| it == copy.blob);
                let Some(raw) = raw.filter(is_sound) else { continue };
                let is_shown = self.shown.is_none_or(|shown| shown.contains(copy.id.0));
                if is_shown && writer.next_id().0 + copies.len() as u32 == copy.id.0 {
                    self.kept.insert(copy.id.0);
                }
                copies.push(copy.with_bytes(if is_shown { raw.to_vec() } else { Vec::new() }));
            }
            writer.append(batch[0].list, &copies)?;
        }
        for (list, blob, place) in own.each_removal().flatten() {
            writer.remove(list, blob, place);
        }
        let lost = own.copies().count() as u64 - u64::from(writer.next_id().0 - first.0);
        writer.finish()?;
        Ok(Some(lost))
    }
}
