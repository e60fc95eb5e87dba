//! Checks each generation of a served archive against a lock file.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use klmcp_provenance::Inventory;
use klmcp_query_router::Snapshot;

use crate::text::{abridge, printable};
use crate::{ErrorCode, ToolError};

const MAX_DRIFT_BYTES: usize = 400;

pub(crate) struct Lock {
    inventory: Inventory,
    is_strict: bool,
    /// The last snapshot that was compared, and its drift. A generation number would not identify
    /// the snapshot, since a rebuilt archive reuses the numbers.
    compared: Mutex<(Weak<Snapshot>, Option<String>)>,
}

impl Lock {
    pub(crate) fn new(inventory: Inventory, is_strict: bool) -> Self {
        Self { inventory, is_strict, compared: Mutex::default() }
    }

    /// The drift note for answers from `snapshot`, if any. With a strict lock, drift is an error.
    pub(crate) fn check(&self, snapshot: &Arc<Snapshot>) -> Result<Option<String>, ToolError> {
        // The mutex is held while comparing, so that concurrent callers compare only once.
        let mut compared: MutexGuard<'_, (Weak<Snapshot>, Option<String>)> =
            self.compared.lock().unwrap_or_else(PoisonError::into_inner);
        if !compared.0.ptr_eq(&Arc::downgrade(snapshot)) {
            let found = self.inventory.some_drift(snapshot)?;
            let drift = (!found.is_empty()).then(|| {
                let found = abridge(&printable(&found.join("; ")), MAX_DRIFT_BYTES);
                format!("the archive has drifted from its lock file ({})", found.replace('\n', " "))
            });
            drift.iter().for_each(|drift| tracing::warn!("{drift}"));
            *compared = (Arc::downgrade(snapshot), drift);
        }
        match &compared.1 {
            None => Ok(None),
            Some(drift) if self.is_strict => Err(ToolError::new(
                ErrorCode::Drift,
                format_args!(
                    "{drift}; its operator must restore it, or run `klmcp lock freeze` again"
                ),
            )),
            Some(drift) => {
                Ok(Some(format!("{drift}, so this answer may differ from the frozen one")))
            }
        }
    }
}
