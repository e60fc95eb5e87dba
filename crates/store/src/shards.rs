//! How far each git shard has been read into the store. It is the payload of the generation file,
//! and so is committed together with the mail.

use std::collections::BTreeMap;

use klmcp_datadir::{Generation, Result};
use serde::{Deserialize, Serialize};

use crate::Gaps;

/// A value for each list and epoch.
pub type PerShard<T> = BTreeMap<String, BTreeMap<u32, T>>;

/// What the archive knows of the shards that it has read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shards {
    /// Where the next ingest resumes.
    #[serde(default, rename = "shards")]
    pub positions: PerShard<ShardPosition>,
    /// The gaps, and the repository that was last read.
    #[serde(default, rename = "shard_notes", skip_serializing_if = "BTreeMap::is_empty")]
    pub notes: PerShard<ShardNotes>,
}

impl Shards {
    /// Reads them from `generation`.
    pub fn of(generation: &Generation) -> Result<Self> {
        generation.payload()
    }

    /// Where the next ingest of one shard resumes, if it has been read before.
    pub fn position(&self, list: &str, epoch: u32) -> Option<&ShardPosition> {
        self.positions.get(list)?.get(&epoch)
    }

    /// The list, epoch and gaps of each shard that has any.
    pub fn gaps(&self) -> impl Iterator<Item = (&str, u32, &Gaps)> {
        let all = self.notes.iter().flat_map(|(list, epochs)| {
            epochs.iter().map(move |(&epoch, notes)| (list.as_str(), epoch, &notes.gaps))
        });
        all.filter(|(_, _, gaps)| !gaps.is_empty())
    }
}

/// How far one git shard has been read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShardPosition {
    /// The last commit read, in hex.
    pub commit: String,
    /// The number of commits up to and including it.
    pub count: u32,
}

impl ShardPosition {
    /// The position after `count` commits, the last of which is `commit`.
    pub fn new(commit: String, count: u32) -> Self {
        Self { commit, count }
    }
}

/// What is known of one shard besides how far it was read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShardNotes {
    /// The copy of the shard that was last read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceStamp>,
    /// What could not be read from it.
    #[serde(default, skip_serializing_if = "Gaps::is_empty")]
    pub gaps: Gaps,
}

/// One state of one repository. Two states of the same repository can be put in order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceStamp {
    /// A hash of its folder's path, inode and age. The path is private, and generations are published.
    pub id: String,
    /// When its branch last moved, in Unix milliseconds.
    pub changed: i64,
}
