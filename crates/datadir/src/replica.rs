//! How pulling is going: `replica.json`, which the puller writes and a server may read.

use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::{DataDir, Error, Result, replace_file};

/// What the last pull left. It is for reports, and nothing is decided by it. Times are in Unix
/// seconds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replica {
    /// Where snapshots come from.
    pub source: String,
    /// When the archive was last found, or made, equal to the source.
    pub last_success: Option<i64>,
    /// Why it may have fallen behind since.
    pub stale: Option<Stale>,
}

/// A run of pulls that did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stale {
    /// The time of the first.
    pub since: i64,
    /// What kind of trouble the last had.
    pub cause: StaleCause,
    /// Its error. This is for the operator alone, as it names paths and hosts.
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
    /// Notes a pull that has not succeeded, or not yet.
    pub fn fall_behind(&mut self, now: i64, cause: StaleCause, message: String) {
        let since: i64 = self.stale.as_ref().map_or(now, |stale| stale.since);
        self.stale = Some(Stale { since, cause, message });
    }
}

impl DataDir {
    /// `None` if it was never pulled to, has been written to since the last pull, or the record is
    /// unreadable; the next pull writes it anew.
    pub fn replica(&self) -> Option<Replica> {
        let replica: Replica = serde_json::from_slice(&fs::read(self.replica_path()).ok()?).ok()?;
        let is_own = self.generation().is_ok_and(|held| held.origin.is_none());
        (replica.stale.is_some() || !is_own).then_some(replica)
    }

    /// Replaces the record. The caller keeps other pullers out.
    pub fn set_replica(&self, replica: &Replica) -> Result<()> {
        let path: PathBuf = self.replica_path();
        let json = serde_json::to_vec_pretty(replica).map_err(io::Error::from);
        replace_file(&path, &json.map_err(Error::io(&path))?)
    }

    fn replica_path(&self) -> PathBuf {
        self.root().join("replica.json")
    }
}
