//! The part of `/status` that says how pulling is going. It names no path, host or bucket.

use std::path::Path;

use jiff::Timestamp;
use klmcp_datadir::DataDir;
use klmcp_provenance::{Replica, Stale, StaleCause};
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct ReplicaReport {
    last_pull: Option<String>,
    stale: Option<StaleReport>,
}

#[derive(Serialize)]
struct StaleReport {
    since: String,
    cause: StaleCause,
    reason: &'static str,
}

impl ReplicaReport {
    /// `None` if the archive at `root` is not a replica.
    pub(super) fn of(root: &Path) -> Option<Self> {
        let Replica { last_success, stale, .. } = Replica::read(&DataDir::new(root))?;
        let time = |second: i64| Timestamp::from_second(second).unwrap_or_default().to_string();
        let describe = |Stale { since, cause, .. }| StaleReport {
            since: time(since),
            cause,
            reason: cause.reason(),
        };
        Some(Self { last_pull: last_success.map(time), stale: stale.map(describe) })
    }
}
