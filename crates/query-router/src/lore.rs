//! Support for emulating lore: its query dialect, and each list's own copy of a mail.

use klmcp_datadir::DocId;
use roaring::RoaringBitmap;

use crate::plan::{Matches, Plan};
use crate::scan::Scan;
use crate::syntax::Dialect;
use crate::{Budget, Result, Snapshot};

impl Snapshot {
    /// The messages of `within` that match a query written for lore. There is no default window, an
    /// empty query matches all, and words are also found in tags and diffs. It cannot be resumed,
    /// so it fails if time runs out or a cap is hit.
    pub fn select_as_lore(
        &self,
        query: &str,
        within: &RoaringBitmap,
        budget: &Budget,
    ) -> Result<RoaringBitmap> {
        let within = within & self.metadata.live();
        if query.trim().is_empty() {
            return Ok(within);
        }
        let plan = Plan::in_dialect(Dialect::Lore, self, query, self.now(), budget)?;
        let matches = Matches::of(&plan.tree, &within, self, budget)?;
        Scan::new(self, &matches, &matches.possible, budget).all()
    }

    /// The bytes of a message as `list` archived them, if it did.
    pub fn raw_on(&self, doc: DocId, list: &str) -> Result<Option<Vec<u8>>> {
        for record in self.metadata.copies(doc)? {
            if self.store.copy(record)?.list == list {
                return Ok(Some(self.store.reader().read(record)?.to_vec()));
            }
        }
        Ok(None)
    }

    /// Whether any copy of a message has `address`, which is in lower case, in its From header.
    pub(crate) fn states_sender(&self, doc: DocId, address: &str, budget: &Budget) -> Result<bool> {
        for record in self.metadata.copies(doc)? {
            budget.check_time()?;
            let is_it = |person: klmcp_mail::Person| person.address == address;
            if klmcp_mail::stated_senders(self.store.reader().skim(record)?).any(is_it) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
