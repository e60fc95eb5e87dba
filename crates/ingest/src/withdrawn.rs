//! All that keeps stored mail out of the index: the lists' removals and the operator's takedowns.

use std::path::PathBuf;

use klmcp_datadir::{Tier, Writer};
use klmcp_mail::Mail;
use klmcp_metadata::CiteKey;
use klmcp_store::{BlobId, Place, Redactions, Removals, Store, StoredCopy};

use crate::{Result, Takedown};

#[derive(Clone)]
pub(crate) struct Withdrawn {
    /// With the copies that were taken down.
    pub(crate) removals: Removals,
    redactions: Redactions,
    has_unsaved_redactions: bool,
}

impl Withdrawn {
    pub(crate) fn load(writer: &Writer, store: &Store) -> Result<Self> {
        let paths: Vec<PathBuf> = writer.paths(Tier::Store, Redactions::EXTENSION);
        // One flipped bit would let a mail back in.
        paths.iter().try_for_each(|path| writer.check(path))?;
        let redactions: Redactions = Redactions::open(&paths)?;
        let mut removals: Removals = store.removals()?;
        redactions.blobs.iter().for_each(|&blob| removals.insert_everywhere(blob));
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
        let is_named = |name: Takedown| self.redactions.names.contains(&name.hash());
        !self.redactions.names.is_empty()
            && (is_named(Takedown::Key(CiteKey::of(mail)))
                || (std::iter::once(&mail.message_id).chain(&mail.other_ids))
                    .any(|id| is_named(Takedown::MessageId(id.clone()))))
    }

    pub(crate) fn has(&self, takedown: &Takedown) -> bool {
        self.redactions.names.contains(&takedown.hash())
    }

    pub(crate) fn forbid(&mut self, takedown: &Takedown) {
        self.has_unsaved_redactions |= self.redactions.names.insert(takedown.hash());
    }

    /// Notes a copy of mail that it [forbids](Self::forbids), and says whether that is news.
    pub(crate) fn redact(&mut self, blob: BlobId) -> bool {
        self.removals.insert_everywhere(blob);
        let is_new: bool = self.redactions.blobs.insert(blob);
        self.has_unsaved_redactions |= is_new;
        is_new
    }

    /// Adds any change of the takedowns to the next commit.
    pub(crate) fn save(&mut self, writer: &mut Writer) -> Result<()> {
        if std::mem::take(&mut self.has_unsaved_redactions) {
            let old: Vec<PathBuf> = writer.paths(Tier::Store, Redactions::EXTENSION);
            let new: PathBuf = writer.new_file(Tier::Store, Redactions::EXTENSION);
            self.redactions.write(&new)?;
            writer.replace(Tier::Store, &old, &new)?;
        }
        Ok(())
    }
}
