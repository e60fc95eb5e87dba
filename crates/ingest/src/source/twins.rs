//! Carries an inbox's removals over to the same mail in a file, so that an old mbox of the list
//! neither keeps it nor brings it back.
//!
//! A download has headers of its own, so the two are matched by cite key as well as by blob id.

use foldhash::{HashMap, HashSet};
use klmcp_mail::Mail;
use klmcp_metadata::CiteKey;
use klmcp_store::{BlobId, Place, Reader, StoredCopy};
use sha2::{Digest, Sha256};

use super::{Before, FILE_EPOCH};
use crate::{Result, Takedown};

/// Any removal that an inbox makes cancels a copy here.
const START: Place = Place { epoch: 0, position: 0 };

/// Stands for the cite key of `raw` in a removal, where it outlasts the mail's bytes. This is part
/// of the file format.
fn mark(raw: &[u8]) -> BlobId {
    mark_of(&Takedown::Key(CiteKey::of(&Mail::parse(raw))))
}

/// As [`mark`], for any name that a mail may later be taken down by.
pub(crate) fn mark_of(name: &Takedown) -> BlobId {
    let hash: [u8; 32] = match name {
        Takedown::Key(key) => Sha256::digest(format!("removed:{key}")).into(),
        Takedown::MessageId(_) => name.hash(),
    };
    BlobId(std::array::from_fn(|index| hash[index]))
}

/// The mail that a list's inbox has removed, for a reader of files.
pub(super) struct Removed<'a> {
    list: &'a str,
    before: &'a Before,
    /// The marks of the copies that are not erased yet. `compact` records them as it erases.
    marks: HashSet<BlobId>,
}

impl<'a> Removed<'a> {
    /// `None` if it has removed nothing, which spares parsing each mail twice.
    pub(super) fn load(list: &'a str, before: &'a Before) -> Result<Option<Self>> {
        if !before.removals.has_any_on(list) {
            return Ok(None);
        }
        let mut marks: HashSet<BlobId> = HashSet::default();
        let mut reader: Reader<'_> = before.store.reader();
        for copy in before.store.copies_on(list) {
            let StoredCopy { id, blob, place, is_erased, .. } = copy?;
            if !is_erased && before.removals.is_removed_by_inbox(list, blob, place) {
                marks.insert(mark(reader.read(id)?));
            }
        }
        Ok(Some(Self { list, before, marks }))
    }

    pub(super) fn has(&self, blob: BlobId, raw: &[u8]) -> bool {
        let is_removed =
            |id: BlobId| self.before.removals.is_removed_by_inbox(self.list, id, START);
        let mark: BlobId = mark(raw);
        is_removed(blob) || is_removed(mark) || self.marks.contains(&mark)
    }
}

/// The mail that a list has from files, for the reader of its inbox.
pub(crate) struct Twins<'a> {
    list: &'a str,
    before: &'a Before,
    /// Each copy under its mark and under its blob id. Read at the first removal, as those are rare.
    copies: Option<HashMap<BlobId, Vec<(BlobId, Place)>>>,
}

impl<'a> Twins<'a> {
    pub(crate) fn new(list: &'a str, before: &'a Before) -> Self {
        Self { list, before, copies: None }
    }

    /// Adds the removals of the files' copies to those of the inbox. `in_inbox` gives the bytes of
    /// a blob, unless a rewrite has taken it out.
    pub(crate) fn extend(
        &mut self,
        removals: &mut Vec<(BlobId, Place)>,
        mut in_inbox: impl FnMut(BlobId) -> Option<Vec<u8>>,
    ) -> Result<()> {
        if removals.is_empty() {
            return Ok(());
        }
        let (list, before): (&str, &Before) = (self.list, self.before);
        let copies = match &mut self.copies {
            Some(copies) => copies,
            unread => unread.insert(from_files(list, before)?),
        };
        if copies.is_empty() {
            return Ok(());
        }
        let blobs: HashSet<BlobId> = removals.iter().map(|&(blob, _)| blob).collect();
        let mut names: Vec<BlobId> = Vec::from_iter(blobs.iter().copied());
        names.extend(blobs.iter().filter_map(|&blob| Some(mark(&in_inbox(blob)?))));
        let mut reader: Reader<'_> = before.store.reader();
        for copy in before.store.copies_on(list) {
            let StoredCopy { id, blob, is_erased, .. } = copy?;
            if !is_erased && blobs.contains(&blob) {
                names.push(mark(reader.read(id)?));
            }
        }
        let mut twins: Vec<(BlobId, Place)> =
            names.iter().filter_map(|name| copies.remove(name)).flatten().collect();
        twins.sort();
        twins.dedup();
        removals.extend(twins);
        Ok(())
    }
}

fn from_files(list: &str, before: &Before) -> Result<HashMap<BlobId, Vec<(BlobId, Place)>>> {
    let mut copies: HashMap<BlobId, Vec<(BlobId, Place)>> = HashMap::default();
    let mut reader: Reader<'_> = before.store.reader();
    for copy in before.store.copies_on(list) {
        let StoredCopy { id, blob, place, is_erased, .. } = copy?;
        if place.epoch == FILE_EPOCH && !is_erased && !before.removals.cancels(list, blob, place) {
            for name in [blob, mark(reader.read(id)?)] {
                copies.entry(name).or_default().push((blob, place));
            }
        }
    }
    Ok(copies)
}
