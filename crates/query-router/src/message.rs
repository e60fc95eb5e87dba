//! Finding one message, and reading it from the store.

use klmcp_datadir::DocId;
use klmcp_mail::{Mail, message_id_from_url};
use klmcp_metadata::{CiteKey, Lookup, Row};
use klmcp_store::Reader;
use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use crate::parse::{Extent, LARGE_MAIL_BYTES, Parsed, structure_bytes};
use crate::{Budget, Reservation, Result, Snapshot};

/// A distinct message, read from its shown copy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Message {
    /// Its id in this snapshot.
    pub doc: DocId,
    /// Its key, dates and thread.
    pub row: Row,
    /// Its content.
    pub mail: Mail,
    /// Every list that has it, in alphabetical order; never empty.
    pub lists: Vec<String>,
    /// Whether a [capped](Budget::capped) budget let only its start be read.
    pub is_truncated: bool,
    _memory: Reservation,
}

impl Message {
    /// Whether it is so large that reading it takes a noticeable time.
    pub fn is_large(&self) -> bool {
        self.row.size as usize > LARGE_MAIL_BYTES
    }

    /// Keeps only what threading needs: ids, sender, subject and references.
    pub fn without_body(self, budget: &Budget) -> Result<Self> {
        let Mail { message_id, other_ids, subject, sender, parent, references, .. } = self.mail;
        let mut mail = Mail::default();
        (mail.message_id, mail.other_ids, mail.subject) = (message_id, other_ids, subject);
        (mail.sender, mail.parent, mail.references) = (sender, parent, references);
        Ok(Self { _memory: budget.reserve(structure_bytes(&mail))?, mail, ..self })
    }
}

/// The messages that a Message-ID, URL or cite key resolves to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Named {
    /// The Message-ID, or the best guess at it.
    pub id: String,
    /// The messages of that name: none if absent, several if the id was reused.
    pub docs: RoaringBitmap,
    /// The messages that refer to the id.
    pub replies: RoaringBitmap,
}

impl Snapshot {
    /// Reads a message.
    pub fn message(&self, doc: DocId) -> Result<Message> {
        self.message_within(doc, &Budget::unlimited())
    }

    /// Reads a message, which counts toward the budget's memory for as long as it lives.
    pub fn message_within(&self, doc: DocId, budget: &Budget) -> Result<Message> {
        self.message_with(doc, self.parsed(doc, Extent::Whole, budget)?)
    }

    /// Reads the header of a message, which for a large one takes far less time.
    pub fn header_of(&self, doc: DocId, budget: &Budget) -> Result<Message> {
        self.message_with(doc, self.parsed(doc, Extent::Header, budget)?)
    }

    /// Reads many messages on every core, in the order of their ids.
    pub fn messages(&self, docs: &RoaringBitmap, budget: &Budget) -> Result<Vec<Message>> {
        self.read_all(docs, |_| Extent::Whole, budget, Ok)
    }

    /// Like [`messages`](Self::messages), but keeps only what `keep` returns for each. For a
    /// [large](Message::is_large) message, `keep` gets only the header.
    pub fn skim_messages<T: Send>(
        &self,
        docs: &RoaringBitmap,
        budget: &Budget,
        keep: impl Fn(Message) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let extent = |row: &Row| {
            if row.size as usize > LARGE_MAIL_BYTES { Extent::Header } else { Extent::Whole }
        };
        self.read_all(docs, extent, budget, keep)
    }

    /// Like [`skim_messages`](Self::skim_messages), but parses only the first `bytes` of each mail, and
    /// so hardly any of a long log or an attachment.
    pub fn starts_of_messages<T: Send>(
        &self,
        docs: &RoaringBitmap,
        bytes: usize,
        budget: &Budget,
        keep: impl Fn(Message) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.read_all(docs, |_| Extent::Start(bytes), budget, keep)
    }

    fn read_all<T: Send>(
        &self,
        docs: &RoaringBitmap,
        extent: impl Fn(&Row) -> Extent + Sync,
        budget: &Budget,
        keep: impl Fn(Message) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        /// The minimum number of consecutive messages per thread, since they share store blocks.
        const RUN: usize = 4;
        let read = |reader: &mut Reader<'_>, id: u32| {
            let row = self.metadata.row(DocId(id))?;
            keep(self.message_with(DocId(id), self.parse(reader, &row, extent(&row), budget)?)?)
        };
        docs.into_iter()
            .collect::<Vec<_>>()
            .into_par_iter()
            .with_min_len(RUN)
            .map_init(|| self.store.reader(), read)
            .collect()
    }

    /// Every message of a message's thread.
    pub fn thread_of(&self, doc: DocId) -> Result<RoaringBitmap> {
        Ok(self.metadata.thread(self.metadata.thread_of(doc)?)?)
    }

    /// The bytes of a message's shown copy, as its list archived them.
    pub fn raw(&self, doc: DocId) -> Result<Vec<u8>> {
        Ok(self.store.reader().read(self.metadata.row(doc)?.record)?.to_vec())
    }

    /// Looks up a Message-ID with or without brackets, a lore or msgid.link URL, or a cite key.
    pub fn named(&self, typed: &str) -> Result<Named> {
        let typed = typed.trim();
        if let Some(key) = CiteKey::parse(typed)
            && let Some(doc) = self.metadata.lookup(&Lookup::Key(key))?.min()
        {
            let id = self
                .parsed(DocId(doc), Extent::Header, &Budget::unlimited().capped())?
                .mail
                .message_id;
            return Ok(Named { docs: RoaringBitmap::from([doc]), ..self.with_id(id)? });
        }
        let bare = typed.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(typed);

        let likeliest = message_id_from_url(bare).unwrap_or_else(|| bare.to_owned());
        // An id may hold `%` or end in `/`, so try the literal reading first.
        let readings: [String; 4] = [
            bare.to_owned(),
            likeliest.clone(),
            format!("{likeliest}/"),
            percent_decode_str(bare).decode_utf8_lossy().into_owned(),
        ];
        for id in readings {
            let named = self.with_id(id)?;
            if !named.docs.is_empty() || !named.replies.is_empty() {
                return Ok(named);
            }
        }
        self.with_id(likeliest)
    }

    fn with_id(&self, id: String) -> Result<Named> {
        let docs = self.metadata.lookup(&Lookup::MessageId(id.clone()))?;
        let replies = self.metadata.lookup(&Lookup::Reference(id.clone()))?;
        Ok(Named { id, docs, replies })
    }

    /// The original [bytes](klmcp_mail::diff_as_sent) of `diff`, a part of the message's text.
    pub fn diff_as_sent(&self, doc: DocId, diff: &str) -> Result<Option<Vec<u8>>> {
        Ok(klmcp_mail::diff_as_sent(
            self.store.reader().skim(self.metadata.row(doc)?.record)?,
            diff,
        ))
    }

    pub(crate) fn parsed(&self, doc: DocId, extent: Extent, budget: &Budget) -> Result<Parsed> {
        self.parse(&mut self.store.reader(), &self.metadata.row(doc)?, extent, budget)
    }

    pub(crate) fn message_with(&self, doc: DocId, parsed: Parsed) -> Result<Message> {
        let Parsed { mail, is_truncated, memory } = parsed;
        let mut lists: Vec<String> = Vec::new();
        for record in self.metadata.copies(doc)? {
            lists.push(self.store.copy(record)?.list.to_owned());
        }
        lists.sort();
        lists.dedup();
        Ok(Message {
            doc,
            row: self.metadata.row(doc)?,
            mail,
            lists,
            is_truncated,
            _memory: memory,
        })
    }
}
