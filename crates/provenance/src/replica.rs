//! How pulling is going: `replica.json`, which the puller writes and a server may read.

use std::path::PathBuf;
use std::{fs, io};

use klmcp_datadir::{DataDir, Error, Result, replace_file};
use serde::{Deserialize, Serialize};

/// The outcome of the last pull. It is only reported, and no decision depends on it. Times are
/// in Unix seconds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replica {
    /// Where snapshots come from.
    pub source: String,
    /// When a pull last left the archive equal to the source.
    pub last_success: Option<i64>,
    /// Why it may have fallen behind since.
    pub stale: Option<Stale>,
}

/// A run of pulls that did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stale {
    /// The time of the first of them.
    pub since: i64,
    /// Why the last of them did not succeed.
    pub cause: StaleCause,
    /// The last one's error message. It is for the operator only, as it names paths and hosts.
    pub message: String,
}

/// Why a replica is behind, in terms that anyone may see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "`reason` describes each")]
pub enum StaleCause {
    Unfinished,
    Unreachable,
    BadPointer,
    BadObject,
    NewerFormat,
    OlderSnapshot,
    Diverged,
    Local,
}

impl StaleCause {
    /// The cause in words.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Unfinished => "a pull is under way, or was cut off",
            Self::Unreachable => "the storage is down, or refuses access",
            Self::BadPointer => "the storage has no sound pointer to a snapshot",
            Self::BadObject => "a file of the newest snapshot is missing or damaged",
            Self::NewerFormat => "the newest snapshot needs a later release of klmcp",
            Self::OlderSnapshot => "the storage offers an older snapshot than this one",
            Self::Diverged => "the archive was written to here, so pulls leave it alone",
            Self::Local => "the data directory could not be written to",
        }
    }
}

impl Replica {
    /// Records a pull that has failed, or has not finished yet.
    pub fn fall_behind(&mut self, now: i64, cause: StaleCause, message: String) {
        let since: i64 = self.stale.as_ref().map_or(now, |stale| stale.since);
        self.stale = Some(Stale { since, cause, message });
    }

    /// Reads the record in `dir`. `None` if the archive was never pulled, if it was written
    /// to locally after a successful pull, or if the record is unreadable. The next pull
    /// writes a new record.
    pub fn read(dir: &DataDir) -> Option<Self> {
        let replica: Self = serde_json::from_slice(&fs::read(path(dir)).ok()?).ok()?;
        let is_own = dir.generation().is_ok_and(|held| held.origin.is_none());
        (replica.stale.is_some() || !is_own).then_some(replica)
    }

    /// Replaces the record in `dir`. The caller must ensure that no other pull is running.
    pub fn write(&self, dir: &DataDir) -> Result<()> {
        let path = path(dir);
        let json = serde_json::to_vec_pretty(self).map_err(io::Error::from);
        replace_file(&path, &json.map_err(Error::io(&path))?)
    }
}

fn path(dir: &DataDir) -> PathBuf {
    dir.root().join("replica.json")
}
