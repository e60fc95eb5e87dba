//! The part of indexing that needs only the copy itself, and so runs in parallel.

use std::sync::atomic::{AtomicUsize, Ordering};

use klmcp_datadir::RecordId;
use klmcp_graph::PackedFacts;
use klmcp_mail::Mail;
use klmcp_metadata::Entry;
use klmcp_store::{Reader, Store, StoredCopy};
use rayon::prelude::*;

use crate::Result;
use crate::cover::{self, Tie};
use crate::threads::Links;

/// A batch of ordinary mail takes a few megabytes, but attachments can inflate a thousandfold.
const MAX_BATCH_BYTES: usize = 96 << 20;

pub(crate) struct Parsed {
    pub(crate) mail: Mail,
    pub(crate) entry: Entry,
    pub(crate) facts: PackedFacts,
    pub(crate) links: Links,
    pub(crate) offers: Vec<Tie>,
    pub(crate) claims: Vec<Tie>,
    pub(crate) bytes: usize,
}

impl Parsed {
    pub(crate) fn new(raw: &[u8], list: &str, archived: u32) -> Self {
        let mail = Mail::parse(raw);
        let mut entry = Entry::new(&mail, raw, list, archived);
        let (offers, claims) = (cover::offers(&mail), cover::claims(&mail));
        offers.iter().for_each(|tie| entry.add_term(tie.offer));
        claims.iter().for_each(|tie| entry.add_term(tie.claim));
        let bytes = raw.len().max(mail.text.len());
        let facts = PackedFacts::new(&mail, entry.patch_id());
        Self { links: Links::of(&mail), mail, entry, facts, offers, claims, bytes }
    }

    pub(crate) fn read(reader: &mut Reader<'_>, copy: &StoredCopy<'_>) -> Result<Self> {
        Ok(Self::new(reader.read(copy.id)?, copy.list, copy.archived))
    }

    /// Reads and parses `copies`. Returns `None` if `can_split` and they take too much memory
    /// together; the caller then retries with half of them at a time.
    pub(crate) fn from_store(
        store: &Store,
        copies: &[StoredCopy<'_>],
        can_split: bool,
    ) -> Result<Option<Vec<(RecordId, Self)>>> {
        let bytes = AtomicUsize::new(0);
        let parse = |reader: &mut Reader<'_>, copy: &StoredCopy<'_>| {
            let parsed = Self::read(reader, copy)?;
            let fits = bytes.fetch_add(parsed.bytes, Ordering::Relaxed) < MAX_BATCH_BYTES;
            Ok((fits || !can_split).then_some((copy.id, parsed)))
        };
        copies.par_iter().with_min_len(16).map_init(|| store.reader(), parse).collect()
    }
}
