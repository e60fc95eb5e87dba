//! `watch.json`: what a saved search is, and the commit point of what it has done.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use data_encoding::HEXLOWER;
use jiff::Timestamp;
use klmcp_datadir::Error as FileError;
use klmcp_metadata::CiteKey;
use klmcp_query_router::{Error as SearchError, Mark, Snapshot, StandingQuery};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Destination;
use crate::versioned::{self, Kind, Refusal};
use crate::{Error, Result};

const NAME: &str = "watch.json";
const KIND: Kind = Kind { magic: "klmcp-watch", format: 1 };

/// What the user asked for.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Definition {
    pub(super) query: String,
    pub(super) destination: Destination,
    /// In Unix seconds.
    pub(super) added: i64,
    /// In seconds.
    pub(super) timeout: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) definition: Definition,
    /// Every match of this generation is in `settled` or in `queue`.
    pub(super) mark: Mark,
    /// The sorted files of the keys that need no delivery, the largest first.
    pub(super) settled: Vec<u64>,
    pub(super) queue: Queue,
    pub(super) next_file: u64,
    pub(super) existing: usize,
    pub(super) delivered: u64,
    pub(super) last_error: Option<String>,
}

/// A file of keys in the order of delivery.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Queue {
    pub(super) file: Option<u64>,
    pub(super) length: usize,
    /// So many at its start are delivered.
    pub(super) done: usize,
    /// So many at its end have failed before.
    pub(super) failed: usize,
}

/// One wrong digit could pass over mail, so the record has a checksum.
#[derive(Serialize, Deserialize)]
struct Sealed {
    watch: Value,
    /// Of `watch`, as compact JSON in the file's order.
    sha256: String,
}

impl Definition {
    pub(super) fn standing(&self) -> StandingQuery<'_> {
        let since: Timestamp = Timestamp::from_second(self.added).unwrap_or_default();
        let mut standing = StandingQuery::new(&self.query, since);
        standing.patience = Duration::from_secs(self.timeout);
        standing
    }

    pub(super) fn search(
        &self,
        snapshot: &Snapshot,
        last: Option<&Mark>,
        is_known: impl Fn(CiteKey) -> bool,
    ) -> Result<Vec<CiteKey>> {
        snapshot.new_matches(&self.standing(), last, is_known).map_err(|error| match error {
            SearchError::OutOfTime => Error::SearchTooSlow(self.timeout),
            other => other.into(),
        })
    }
}

impl Record {
    pub(super) fn new(definition: Definition, mark: Mark, existing: usize) -> Self {
        Self {
            definition,
            mark,
            settled: Vec::new(),
            queue: Queue::default(),
            next_file: 1,
            existing,
            delivered: 0,
            last_error: None,
        }
    }

    pub(super) fn waiting(&self) -> usize {
        self.queue.length.saturating_sub(self.queue.done)
    }

    pub(super) fn files(&self) -> impl Iterator<Item = u64> {
        self.settled.iter().copied().chain(self.queue.file)
    }

    pub(super) fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(NAME);
        let json: Vec<u8> = fs::read(&path)
            .map_err(|cause| match cause.kind() {
                io::ErrorKind::NotFound => FileError::Missing(path.clone()),
                _ => FileError::io(&path)(cause),
            })
            .map_err(damage)?;
        let unseal = |Sealed { watch, sha256 }| {
            if checksum(&watch) == sha256 {
                Ok(serde_json::from_value(watch)?)
            } else {
                Err(Refusal::Damaged("its checksum is wrong".to_owned()))
            }
        };
        KIND.decode(&json).and_then(unseal).map_err(|refusal| match refusal {
            Refusal::Damaged(reason) => Error::DamagedSearch { path, reason },
            Refusal::Newer(found) => {
                FileError::NewerFormat { path, found, supported: KIND.format }.into()
            }
        })
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        let path = folder.join(NAME);
        let watch: Value =
            serde_json::to_value(self).map_err(|cause| FileError::io(&path)(cause.into()))?;
        versioned::save(&path, &KIND.label(&Sealed { sha256: checksum(&watch), watch }))
    }
}

/// The data directory's own errors advise a reindex, which mends no saved search.
pub(super) fn damage(error: FileError) -> Error {
    match error {
        FileError::Corrupt { path, reason } => Error::DamagedSearch { path, reason },
        FileError::Missing(path) => Error::DamagedSearch { path, reason: "it is gone".to_owned() },
        other => other.into(),
    }
}

fn checksum(watch: &Value) -> String {
    HEXLOWER.encode(&Sha256::digest(watch.to_string()))
}
