//! Holds a served archive to a lock file, from one generation to the next.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use klmcp_config::expand_home;
use klmcp_query_router::{Inventory, Snapshot};

use crate::text::{abridge, printable};
use crate::{ErrorCode, ServeError, ServeOptions, Service, ToolError};

const MAX_DRIFT_BYTES: usize = 400;

pub(crate) struct Lock {
    inventory: Inventory,
    is_strict: bool,
    /// The last snapshot that was compared, and its drift. A number would not do: a rebuilt archive
    /// repeats them.
    compared: Mutex<(Weak<Snapshot>, Option<String>)>,
}

/// `service`, held to the lock file that `options` name.
pub(crate) fn apply(service: Service, options: &ServeOptions) -> Result<Service, ServeError> {
    let Some(given) = &options.lock else {
        return if options.strict { Err(ServeError::NoLock) } else { Ok(service) };
    };
    let inventory = Inventory::read(&expand_home(given).ok_or(ServeError::NoHome)?)?;
    Ok(service.with_lock(inventory, options.strict))
}

impl Lock {
    pub(crate) fn new(inventory: Inventory, is_strict: bool) -> Self {
        Self { inventory, is_strict, compared: Mutex::default() }
    }

    /// The note that answers from `snapshot` must carry, or if it is strict, their refusal.
    pub(crate) fn check(&self, snapshot: &Arc<Snapshot>) -> Result<Option<String>, ToolError> {
        // Held while comparing, so that a crowd of callers compares once.
        let mut compared: MutexGuard<'_, (Weak<Snapshot>, Option<String>)> =
            self.compared.lock().unwrap_or_else(PoisonError::into_inner);
        if !compared.0.ptr_eq(&Arc::downgrade(snapshot)) {
            let found: Vec<String> = self.inventory.some_drift(snapshot)?;
            let drift: Option<String> = (!found.is_empty()).then(|| {
                let found: String = abridge(&printable(&found.join("; ")), MAX_DRIFT_BYTES);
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
