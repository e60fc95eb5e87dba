//! Everything that keeps stored mail out of the index: lists' removals and the
//! operator's takedowns.

use foldhash::{HashMap, HashSet};
use klmcp_datadir::{Tier, Writer};
use klmcp_mail::Mail;
use klmcp_store::{BlobId, Place, Redactions, Removals, Store, StoredCopy};

use crate::{Result, Takedown, marks};

/// The epoch of mail that comes from no repository.
pub(crate) const FILE_EPOCH: u32 = u32::MAX;
/// Added to the epoch of a removal that applies only within that epoch. Part of the file format.
const CONFINED: u32 = 1 << 16;

/// The place to record for a removal that applies only within the epoch of `place`.
pub(crate) fn confined(place: Place) -> Place {
    Place { epoch: CONFINED + place.epoch, ..place }
}

#[derive(Clone)]
pub(crate) struct Withdrawn {
    pub(crate) removals: Cancelled,
    redactions: Redactions,
    has_unsaved_redactions: bool,
}

/// The copies that are withdrawn, by blob id and place.
#[derive(Clone, Default)]
pub(crate) struct Cancelled {
    by_inboxes: Removals,
    /// The removals confined to one epoch, keyed by `CONFINED + epoch`.
    confined: HashMap<u32, Removals>,
    /// Removals of copies from files. Kept apart, because their places sort last and would cancel a
    /// mail that the inbox adds again.
    of_files: Removals,
    taken_down: HashSet<BlobId>,
}

impl Cancelled {
    pub(crate) fn insert(&mut self, list: &str, blob: BlobId, place: Place) {
        match place.epoch {
            FILE_EPOCH => self.of_files.insert(list, blob, place),
            CONFINED.. => self.confined.entry(place.epoch).or_default().insert(list, blob, place),
            _ => self.by_inboxes.insert(list, blob, place),
        }
    }

    pub(crate) fn cancels(&self, list: &str, blob: BlobId, place: Place) -> bool {
        self.is_taken_down(blob)
            || match place.epoch {
                FILE_EPOCH => self.of_files.cancels(list, blob, place),
                _ => self.is_removed_by_inbox(list, blob, place),
            }
    }

    pub(crate) fn is_taken_down(&self, blob: BlobId) -> bool {
        self.taken_down.contains(&blob)
    }

    /// Whether the inbox of `list` has recorded this blob id or mark, at any place.
    pub(crate) fn has_mark(&self, list: &str, mark: BlobId) -> bool {
        let mut all = self.confined.values().chain([&self.by_inboxes]);
        all.any(|removals| removals.cancels(list, mark, Place { epoch: 0, position: 0 }))
    }

    /// Whether the inbox has removed this copy. Always false for a copy from a file, whose place is
    /// after every inbox's.
    pub(crate) fn is_removed_by_inbox(&self, list: &str, blob: BlobId, place: Place) -> bool {
        let in_its_epoch = |place: Place| {
            self.confined.get(&place.epoch).is_some_and(|all| all.cancels(list, blob, place))
        };
        self.by_inboxes.cancels(list, blob, place)
            || (place.epoch != FILE_EPOCH && in_its_epoch(confined(place)))
    }

    /// Whether the inbox of `list` has removed anything.
    pub(crate) fn has_any_on(&self, list: &str) -> bool {
        let all = self.confined.values().chain([&self.by_inboxes]);
        all.flat_map(Removals::lists).any(|other| other == list)
    }
}

impl Withdrawn {
    pub(crate) fn load(writer: &Writer, store: &Store) -> Result<Self> {
        let paths = writer.paths(Tier::Store, Redactions::EXTENSION);
        // Verify the takedowns first: one flipped bit would let a mail back in.
        paths.iter().try_for_each(|path| writer.check(path))?;
        Self::new(Redactions::open(&paths)?, store)
    }

    pub(crate) fn new(redactions: Redactions, store: &Store) -> Result<Self> {
        let mut removals = Cancelled::default();
        for removal in store.each_removal() {
            let (list, blob, place) = removal?;
            removals.insert(list, blob, place);
        }
        removals.taken_down.extend(&redactions.blobs);
        Ok(Self { removals, redactions, has_unsaved_redactions: false })
    }

    pub(crate) fn hides(&self, copy: &StoredCopy<'_>) -> bool {
        copy.is_erased || self.cancels(copy.list, copy.blob, copy.place)
    }

    pub(crate) fn cancels(&self, list: &str, blob: BlobId, place: Place) -> bool {
        self.removals.cancels(list, blob, place)
    }

    /// Whether `mail`, from whichever list and however altered, has been taken down.
    pub(crate) fn forbids(&self, mail: &Mail) -> bool {
        !self.redactions.names.is_empty()
            && (Takedown::each_of(mail).any(|name| self.has(&name))
                || self.redactions.names.contains(&marks::hash_of_id_and_date(mail)))
    }

    pub(crate) fn has(&self, takedown: &Takedown) -> bool {
        self.redactions.names.contains(&takedown.hash())
    }

    pub(crate) fn forbid(&mut self, takedown: &Takedown) {
        self.has_unsaved_redactions |= self.redactions.names.insert(takedown.hash());
    }

    /// Also forbids edited or truncated copies of `mail`, whose cite keys differ.
    pub(crate) fn forbid_every_text(&mut self, mail: &Mail) {
        let name = marks::hash_of_id_and_date(mail);
        self.has_unsaved_redactions |= self.redactions.names.insert(name);
    }

    /// Records a copy of [forbidden](Self::forbids) mail, and returns whether it is new.
    pub(crate) fn redact(&mut self, blob: BlobId) -> bool {
        self.removals.taken_down.insert(blob);
        let is_new = self.redactions.blobs.insert(blob);
        self.has_unsaved_redactions |= is_new;
        is_new
    }

    /// Adds any changed takedowns to the next commit, and marks an erasure as due.
    pub(crate) fn save(&mut self, writer: &mut Writer) -> Result<()> {
        if std::mem::take(&mut self.has_unsaved_redactions) {
            let old = writer.paths(Tier::Store, Redactions::EXTENSION);
            let new = writer.new_file(Tier::Store, Redactions::EXTENSION);
            self.redactions.write(&new)?;
            writer.replace(Tier::Store, &old, &new)?;
            writer.pending().clean_since = None;
        }
        Ok(())
    }
}
