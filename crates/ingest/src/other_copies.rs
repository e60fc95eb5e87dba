//! Applies an inbox's removals to the list's other copies of the same mail, so that an old mbox or
//! an earlier import neither keeps the mail nor brings it back.
//!
//! A download has extra headers, so blob ids alone cannot match the copies.

use foldhash::{HashMap, HashSet};
use klmcp_mail::Mail;
use klmcp_metadata::{CiteKey, Measure};
use klmcp_store::{BlobId, Place, StoredCopy};

use crate::baseline::Baseline;
use crate::marks::Sent;
use crate::withdrawn::FILE_EPOCH;
use crate::{Result, marks};

/// The mail that a list's inbox has removed, for a reader of files.
pub(crate) struct Removed<'a> {
    list: &'a str,
    baseline: &'a Baseline,
    /// The marks of removed copies that are not erased yet. Marks are only stored on erasure.
    marks: HashSet<BlobId>,
}

impl<'a> Removed<'a> {
    /// `None` if the inbox has removed nothing, which saves parsing each mail twice.
    pub(crate) fn load(list: &'a str, baseline: &'a Baseline) -> Result<Option<Self>> {
        if !baseline.removals.has_any_on(list) {
            return Ok(None);
        }
        let mut marks = HashSet::default();
        let mut reader = baseline.store.reader();
        for copy in baseline.store.copies_on(list) {
            let StoredCopy { id, blob, place, is_erased, .. } = copy?;
            if !is_erased && baseline.removals.is_removed_by_inbox(list, blob, place) {
                marks.extend(marks::of_removed(&Mail::parse(reader.skim(id)?)));
            }
        }
        Ok(Some(Self { list, baseline, marks }))
    }

    pub(crate) fn has(&self, blob: BlobId, mail: &Mail) -> bool {
        marks::against(mail).into_iter().chain([blob]).any(|id| self.has_mark(id))
    }

    /// Whether the inbox has removed this exact text, whatever the headers.
    pub(crate) fn has_text(&self, raw: &[u8]) -> bool {
        self.has_mark(marks::of_text(&Mail::parse(raw)))
    }

    /// Whether the inbox has purged a mail that we never had, with the same times as `mail`.
    pub(crate) fn may_have_purged(&self, mail: &Mail) -> bool {
        Sent::of(mail).is_some_and(|sent| self.has_mark(marks::sent_at(sent)))
    }

    fn has_mark(&self, id: BlobId) -> bool {
        self.marks.contains(&id) || self.baseline.removals.has_mark(self.list, id)
    }
}

/// Finds the other copies of a removed mail, for the reader of a list's inbox.
pub(crate) struct OtherCopies<'a> {
    list: &'a str,
    baseline: &'a Baseline,
    /// The list's copies from files. Loaded lazily, because removals are rare.
    files: Option<HashMap<BlobId, Place>>,
}

impl<'a> OtherCopies<'a> {
    pub(crate) fn new(list: &'a str, baseline: &'a Baseline) -> Self {
        Self { list, baseline, files: None }
    }

    /// The copies from files of the mail `blob`; none is returned twice. `raw` fetches the mail if
    /// it is available.
    pub(crate) fn in_files(
        &mut self,
        blob: BlobId,
        raw: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Result<Vec<(BlobId, Place)>> {
        let (list, baseline) = (self.list, self.baseline);
        let files = self.files()?;
        let mut blobs = vec![blob];
        if let Some(raw) = (!files.is_empty()).then(raw).flatten() {
            let mail = Mail::parse(&raw);
            let mut reader = baseline.store.reader();
            for copy in baseline.copies_with_id(list, &mail.message_id)? {
                let other = Mail::parse(reader.skim(copy.id)?);
                if other.date == mail.date || CiteKey::of(&other) == CiteKey::of(&mail) {
                    blobs.push(copy.blob);
                }
            }
        }
        Ok(blobs.iter().filter_map(|blob| files.remove_entry(blob)).collect())
    }

    /// The copies from files that have these times, each with its Message-ID.
    pub(crate) fn sent_at(&mut self, sent: Sent) -> Result<Vec<(String, (BlobId, Place))>> {
        let (list, baseline) = (self.list, self.baseline);
        let files = self.files()?;
        let Some(date) = u32::try_from(sent.date).ok().filter(|_| !files.is_empty()) else {
            return Ok(Vec::new());
        };
        let docs =
            baseline.metadata.in_range(Measure::Date, &(date..=date), baseline.metadata.live())?;
        let mut found = Vec::new();
        for copy in baseline.copies_of(list, &docs)? {
            let mail = Mail::parse(baseline.store.reader().read(copy.id)?);
            if Sent::of(&mail) == Some(sent) {
                found.extend(files.remove_entry(&copy.blob).map(|it| (mail.message_id, it)));
            }
        }
        Ok(found)
    }

    fn files(&mut self) -> Result<&mut HashMap<BlobId, Place>> {
        Ok(match &mut self.files {
            Some(files) => files,
            unread => unread.insert(shown_from_files(self.list, self.baseline)?),
        })
    }

    /// The inbox's copies of the same message that were stored before `copy`. They are left, in any
    /// epoch, when a list is imported again.
    pub(crate) fn of_earlier_imports(&self, copy: &StoredCopy<'_>) -> Result<Vec<StoredCopy<'a>>> {
        if copy.is_erased {
            return Ok(Vec::new());
        }
        let key = CiteKey::of(&Mail::parse(self.baseline.store.reader().skim(copy.id)?));
        let docs = self.baseline.metadata.lookup(&klmcp_metadata::Lookup::Key(key))?;
        let mut copies = self.baseline.copies_of(self.list, &docs)?;
        copies.retain(|other| other.id < copy.id && other.place.epoch != FILE_EPOCH);
        Ok(copies)
    }
}

fn shown_from_files(list: &str, baseline: &Baseline) -> Result<HashMap<BlobId, Place>> {
    let mut copies = HashMap::default();
    for copy in baseline.store.copies_on(list) {
        let StoredCopy { blob, place, is_erased, .. } = copy?;
        if place.epoch == FILE_EPOCH && !is_erased && !baseline.removals.cancels(list, blob, place)
        {
            copies.insert(blob, place);
        }
    }
    Ok(copies)
}
