//! Carries an inbox's removals over to its list's other copies of the same mail, so that an old
//! mbox or an earlier import neither keeps the mail nor brings it back.
//!
//! A download has headers of its own, so blob ids alone cannot match the two.

use foldhash::{HashMap, HashSet};
use klmcp_mail::Mail;
use klmcp_metadata::{CiteKey, Measure};
use klmcp_store::{BlobId, Place, StoredCopy};

use crate::before::Before;
use crate::withdrawn::FILE_EPOCH;
use crate::{Result, marks};

/// The mail that a list's inbox has removed, for a reader of files.
pub(crate) struct Removed<'a> {
    list: &'a str,
    before: &'a Before,
    /// The marks of the copies that are not erased yet. They are recorded on erasing.
    marks: HashSet<BlobId>,
}

impl<'a> Removed<'a> {
    /// `None` if it has removed nothing, which spares parsing each mail twice.
    pub(crate) fn load(list: &'a str, before: &'a Before) -> Result<Option<Self>> {
        if !before.removals.has_any_on(list) {
            return Ok(None);
        }
        let mut marks = HashSet::default();
        let mut reader = before.store.reader();
        for copy in before.store.copies_on(list) {
            let StoredCopy { id, blob, place, is_erased, .. } = copy?;
            if !is_erased && before.removals.is_removed_by_inbox(list, blob, place) {
                marks.extend(marks::of_removed(&Mail::parse(reader.skim(id)?)));
            }
        }
        Ok(Some(Self { list, before, marks }))
    }

    pub(crate) fn has(&self, blob: BlobId, raw: &[u8]) -> bool {
        let mut ids = marks::against(&Mail::parse(raw)).chain([blob]);
        ids.any(|id| self.marks.contains(&id) || self.before.removals.has_mark(self.list, id))
    }
}

/// Finds the other copies of a removed mail, for the reader of a list's inbox.
pub(crate) struct Twins<'a> {
    list: &'a str,
    before: &'a Before,
    /// The list's copies from files. Read at the first removal, as those are rare.
    files: Option<HashMap<BlobId, Place>>,
}

impl<'a> Twins<'a> {
    pub(crate) fn new(list: &'a str, before: &'a Before) -> Self {
        Self { list, before, files: None }
    }

    /// The copies from files of the mail `blob`, each given once. `raw` fetches the mail if it can
    /// be had; else `sent` is its date, if that is known.
    pub(crate) fn in_files(
        &mut self,
        blob: BlobId,
        raw: impl FnOnce() -> Option<Vec<u8>>,
        sent: Option<i64>,
    ) -> Result<Vec<(BlobId, Place)>> {
        let (list, before) = (self.list, self.before);
        let files = match &mut self.files {
            Some(files) => files,
            unread => unread.insert(shown_from_files(list, before)?),
        };
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let mut blobs = vec![blob];
        if let Some(raw) = raw() {
            let mail = Mail::parse(&raw);
            let mut reader = before.store.reader();
            for copy in before.copies_with_id(list, &mail.message_id)? {
                let other = Mail::parse(reader.skim(copy.id)?);
                if other.date == mail.date || CiteKey::of(&other) == CiteKey::of(&mail) {
                    blobs.push(copy.blob);
                }
            }
        } else if let Some(sent) = sent.and_then(|sent| u32::try_from(sent).ok()) {
            let index = &before.metadata;
            let docs = index.in_range(Measure::Date, &(sent..=sent), index.live())?;
            blobs.extend(before.copies_of(list, &docs)?.iter().map(|copy| copy.blob));
        }
        Ok(blobs.iter().filter_map(|blob| files.remove_entry(blob)).collect())
    }

    /// The inbox's copies of the same message that were stored before `copy`. An import of the list
    /// that was replaced by a new one leaves such copies, in any epoch.
    pub(crate) fn of_earlier_imports(&self, copy: &StoredCopy<'_>) -> Result<Vec<StoredCopy<'a>>> {
        if copy.is_erased {
            return Ok(Vec::new());
        }
        let key = CiteKey::of(&Mail::parse(self.before.store.reader().skim(copy.id)?));
        let docs = self.before.metadata.lookup(&klmcp_metadata::Lookup::Key(key))?;
        let mut copies = self.before.copies_of(self.list, &docs)?;
        copies.retain(|other| other.id < copy.id && other.place.epoch != FILE_EPOCH);
        Ok(copies)
    }
}

fn shown_from_files(list: &str, before: &Before) -> Result<HashMap<BlobId, Place>> {
    let mut copies = HashMap::default();
    for copy in before.store.copies_on(list) {
        let StoredCopy { blob, place, is_erased, .. } = copy?;
        if place.epoch == FILE_EPOCH && !is_erased && !before.removals.cancels(list, blob, place) {
            copies.insert(blob, place);
        }
    }
    Ok(copies)
}
