//! The archive as it was when a run began. Readers compare against it to find what is new.

use std::path::PathBuf;

use klmcp_datadir::DocId;
use klmcp_metadata::{Index, Lookup};
use klmcp_store::{Shards, Store, StoredCopy};
use roaring::RoaringBitmap;

use crate::Result;
use crate::withdrawn::Cancelled;

pub(crate) struct Baseline {
    /// The data directory.
    pub(crate) folder: PathBuf,
    pub(crate) shards: Shards,
    pub(crate) store: Store,
    pub(crate) metadata: Index,
    pub(crate) removals: Cancelled,
    pub(crate) now: u32,
}

impl Baseline {
    /// The copies that `list` shows of the messages with this Message-ID.
    pub(crate) fn copies_with_id(&self, list: &str, id: &str) -> Result<Vec<StoredCopy<'_>>> {
        self.copies_of(list, &self.metadata.lookup(&Lookup::MessageId(id.to_owned()))?)
    }

    /// The copies that `list` has of `docs`.
    pub(crate) fn copies_of(
        &self,
        list: &str,
        docs: &RoaringBitmap,
    ) -> Result<Vec<StoredCopy<'_>>> {
        let mut copies = Vec::new();
        for doc in docs {
            for record in self.metadata.copies(DocId(doc))? {
                copies.extend(Some(self.store.copy(record)?).filter(|copy| copy.list == list));
            }
        }
        Ok(copies)
    }
}
