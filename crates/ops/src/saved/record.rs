//! `watch.json`: a saved search's definition and progress. Replacing it is the commit point.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use data_encoding::HEXLOWER;
use jiff::Timestamp;
use klmcp_datadir::Error as FileError;
use klmcp_metadata::CiteKey;
use klmcp_query_router::{Error as SearchError, Snapshot, StandingQuery};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::Destination;
use super::mark::Mark;
use crate::versioned::{self, Kind, Refusal};
use crate::{Error, Result};

const NAME: &str = "watch.json";
const KIND: Kind = Kind { magic: "klmcp-watch", format: 1 };

/// What the user asked for.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Definition {
    pub(super) query: String,
    pub(super) destination: Destination,
    /// When the search was saved, in Unix seconds.
    pub(super) added: i64,
    /// In seconds.
    pub(super) timeout: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) definition: Definition,
    /// The generation last searched. All its matches are in `settled` or in `queue`.
    pub(super) mark: Mark,
    /// The serial numbers of the sorted files of keys that need no delivery, largest first.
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
    /// How many keys at its start have been delivered.
    pub(super) done: usize,
    /// How many keys at its end have failed before.
    pub(super) failed: usize,
}

/// The record with a checksum, because one wrong digit could skip mail.
#[derive(Serialize, Deserialize)]
struct Sealed {
    watch: Value,
    /// The SHA-256 of `watch`, as compact JSON in the file's order.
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
        let changed = last.and_then(|mark| mark.changed_in(snapshot));
        snapshot.new_matches(&self.standing(), changed, is_known).map_err(|error| match error {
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
        let json = fs::read(&path)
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

/// Converts a file error to `DamagedSearch`: the original advises a reindex, which would not help.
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
