//! What a sync tells its caller.

use std::fmt;

use klmcp_ingest::{Report, TreeReport};
use klmcp_mirror::ShardId;

use crate::Error;

/// What a sync did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SyncReport {
    /// The shards that were brought up to date.
    pub shards: Vec<ShardId>,
    /// By how many bytes their clones grew.
    pub downloaded: u64,
    /// The ingest's report. Its problems are listed in [`problems`](Self::problems) instead.
    pub mail: Report,
    /// The git trees that have changed.
    pub trees: Vec<TreeReport>,
    /// What could not be done. All else was.
    pub problems: Vec<Problem>,
}

/// A failure that did not stop the sync.
#[derive(Debug, thiserror::Error)]
#[error("{}{error}", .shard.as_ref().map_or(String::new(), |shard| format!("{shard}: ")))]
#[non_exhaustive]
pub struct Problem {
    /// The shard that it is about, if it is about one.
    pub shard: Option<ShardId>,
    /// What went wrong.
    pub error: Error,
}

impl SyncReport {
    pub(super) fn count(&mut self, batch: &Report) {
        self.mail.copies += batch.copies;
        self.mail.messages += batch.messages;
        self.mail.removals += batch.removals;
        self.mail.redacted += batch.redacted;
        self.mail.outdated += batch.outdated;
        self.mail.overruled.extend_from_slice(&batch.overruled);
        self.mail.erased.extend(&batch.erased);
        self.mail.gaps.extend(batch.gaps.clone());
        for (defect, copies) in &batch.defects {
            *self.mail.defects.entry(defect).or_default() += copies;
        }
    }
}

impl fmt::Display for SyncReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.trees.iter().try_for_each(|tree| writeln!(formatter, "{tree}"))?;
        match self.shards.len() {
            0 if self.problems.is_empty() && !self.trees.is_empty() => {
                formatter.write_str("no new mail")
            }
            0 if self.problems.is_empty() => formatter.write_str("nothing new"),
            count => {
                let (plural, megabytes) =
                    (if count == 1 { "" } else { "s" }, self.downloaded as f64 / 1e6);
                let size =
                    if megabytes < 0.1 { String::new() } else { format!(" ({megabytes:.1} MB)") };
                write!(formatter, "{count} shard{plural} synced{size}: {}", self.mail)
            }
        }
    }
}
