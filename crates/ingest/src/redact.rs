//! Takedowns: mail that the operator removes permanently, from every list.

use klmcp_datadir::{DocId, Generation, Tier, Writer};
use klmcp_mail::Mail;
use klmcp_metadata::{CiteKey, Lookup};
use klmcp_store::{BlobId, Place, Redactions, Store};
use roaring::RoaringBitmap;
use sha2::{Digest, Sha256};

use crate::indexer::Indexer;
use crate::merge::open_metadata;
use crate::segment::open_store;
use crate::withdrawn::Withdrawn;
use crate::{Ingest, Result, marks};

/// What to take down.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Takedown {
    /// Every message with this Message-ID, which is given without brackets.
    MessageId(String),
    /// One message, even where others have the same Message-ID.
    Key(CiteKey),
}

/// What a takedown found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Redaction {
    /// The distinct messages that are no longer shown.
    pub messages: u64,
    /// The stored copies that were taken down.
    pub copies: u64,
    /// Whether the archive now keeps such mail out.
    pub is_in_force: bool,
}

impl Takedown {
    /// Every name that `mail` can be taken down by.
    pub(crate) fn each_of(mail: &Mail) -> impl Iterator<Item = Self> {
        let ids = std::iter::once(&mail.message_id).chain(&mail.other_ids);
        ids.cloned().map(Self::MessageId).chain([Self::Key(CiteKey::of(mail))])
    }

    /// The hash that is stored in place of the name. This is part of the file format.
    pub(crate) fn hash(&self) -> [u8; 32] {
        Sha256::digest(match self {
            Self::MessageId(id) => format!("id:{}", id.to_ascii_lowercase()),
            Self::Key(key) => format!("key:{key}"),
        })
        .into()
    }

    fn lookup(&self) -> Lookup {
        match self {
            Self::MessageId(id) => Lookup::MessageId(id.clone()),
            Self::Key(key) => Lookup::Key(*key),
        }
    }
}

impl Ingest<'_> {
    /// Irreversibly erases mail from every file, and refuses all later copies of it. If the archive
    /// has no such mail, the name may be mistyped, so this does nothing unless `even_if_absent`.
    pub fn redact(&self, takedown: &Takedown, even_if_absent: bool) -> Result<Redaction> {
        let mut writer = self.lock_existing()?;
        let redaction = Self::hide(&mut writer, takedown, even_if_absent)?;
        self.erase(&mut writer)?;
        Ok(redaction)
    }

    /// Commits the takedown, so that readers need not wait for the erasure.
    fn hide(writer: &mut Writer, takedown: &Takedown, even_if_absent: bool) -> Result<Redaction> {
        let store = open_store(writer)?;
        let metadata: klmcp_metadata::Index = open_metadata(writer)?;
        let mut withdrawn = Withdrawn::load(writer, &store)?;
        let was_in_force = withdrawn.has(takedown);
        withdrawn.forbid(takedown);

        let mut copies: u64 = 0;
        // Also take down copies that their lists have removed. The index does not have them, but
        // their bytes are still in the store or, once erased there, in the clones.
        let erased: Vec<(&str, Place)> = marked(&store, takedown)?;
        let mut reader = store.reader();
        for copy in store.copies() {
            let copy = copy?;
            let is_named = if copy.is_erased {
                erased.contains(&(copy.list, copy.place))
            } else {
                withdrawn.hides(&copy) && withdrawn.forbids(&Mail::parse(reader.skim(copy.id)?))
            };
            if is_named {
                copies += u64::from(withdrawn.redact(copy.blob));
            }
        }
        let docs = metadata.lookup(&takedown.lookup())?;
        for doc in docs.iter().map(DocId) {
            for record in metadata.copies(doc)? {
                let mail = Mail::parse(reader.skim(record)?);
                // Later copies may lack the Message-ID that was named.
                withdrawn.forbid(&Takedown::Key(CiteKey::of(&mail)));
                if !spares_another_text(&store, &metadata, &mail, &docs)? {
                    withdrawn.forbid_every_text(&mail);
                }
                withdrawn.redact(store.copy(record)?.blob);
                copies += 1;
            }
        }
        if copies == 0 && (was_in_force || !even_if_absent) {
            return Ok(Redaction { messages: 0, copies, is_in_force: was_in_force });
        }

        let mut indexer = Indexer::new(writer)?;
        docs.iter().try_for_each(|doc| indexer.outdate_thread_of(DocId(doc)))?;
        indexer.finish(&store, &withdrawn, writer)?;
        crate::graph::follow_index(writer)?;
        crate::vectors::follow_index(writer)?;
        withdrawn.save(writer)?;
        writer.commit()?;
        Ok(Redaction { messages: docs.len(), copies, is_in_force: true })
    }

    /// The git blob ids of the copies that were taken down, so that clones can be scrubbed too.
    pub fn redacted_blobs(&self) -> Result<Vec<[u8; 20]>> {
        let generation: Generation = match self.dir.generation() {
            Err(klmcp_datadir::Error::NoArchive(_)) => return Ok(Vec::new()),
            other => other?,
        };
        let all =
            Redactions::open(&self.dir.paths(&generation, Tier::Store, Redactions::EXTENSION))?;
        Ok(all.blobs.iter().map(|blob| blob.0).collect())
    }
}

/// Whether a message outside `taken_down` has the same Message-ID and date as `mail`.
fn spares_another_text(
    store: &Store,
    metadata: &klmcp_metadata::Index,
    mail: &Mail,
    taken_down: &RoaringBitmap,
) -> Result<bool> {
    let mut reader = store.reader();
    for doc in metadata.lookup(&Lookup::MessageId(mail.message_id.clone()))? - taken_down {
        for record in metadata.copies(DocId(doc))? {
            if Mail::parse(reader.skim(record)?).date == mail.date {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The list and place of each erased copy that had this name.
fn marked<'a>(store: &'a Store, name: &Takedown) -> Result<Vec<(&'a str, Place)>> {
    let mark: BlobId = marks::of_name(name);
    let mut places: Vec<(&str, Place)> = Vec::new();
    for removal in store.each_removal() {
        let (list, blob, place) = removal?;
        places.extend((blob == mark).then_some((list, place)));
    }
    Ok(places)
}
