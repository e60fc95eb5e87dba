//! The part of indexing a copy that needs nothing but the copy, and so runs on every core.

use klmcp_datadir::RecordId;
use klmcp_mail::Mail;
use klmcp_metadata::Entry;
use klmcp_store::{Reader, Store, StoredCopy};
use rayon::prelude::*;

use crate::Result;
use crate::cover::{self, Tie};
use crate::threads::Links;

pub(crate) struct Parsed {
    pub(crate) mail: Mail,
    pub(crate) entry: Entry,
    pub(crate) links: Links,
    pub(crate) offers: Vec<Tie>,
    pub(crate) claims: Vec<Tie>,
    pub(crate) bytes: usize,
}

impl Parsed {
    pub(crate) fn new(raw: &[u8], list: &str, archived: u32) -> Self {
        let mail: Mail = Mail::parse(raw);
        let mut entry: Entry = Entry::new(&mail, raw, list, archived);
        let (offers, claims): (Vec<Tie>, Vec<Tie>) = (cover::offers(&mail), cover::claims(&mail));
        offers.iter().for_each(|tie| entry.add_term(tie.offer));
        claims.iter().for_each(|tie| entry.add_term(tie.claim));
        Self { links: Links::of(&mail), mail, entry, offers, claims, bytes: raw.len() }
    }

    pub(crate) fn from_store(
        store: &Store,
        copies: &[StoredCopy<'_>],
    ) -> Result<Vec<(RecordId, Self)>> {
        let parse = |reader: &mut Reader<'_>, copy: &StoredCopy<'_>| {
            Ok((copy.id, Self::new(reader.read(copy.id)?, copy.list, copy.archived)))
        };
        copies.par_iter().with_min_len(16).map_init(|| store.reader(), parse).collect()
    }
}
