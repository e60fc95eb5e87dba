//! What an archive holds, in a form that can be cited, and compared with it later: a lock file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use data_encoding::HEXLOWER;
use jiff::Timestamp;
use klmcp_datadir::DocId;
use klmcp_metadata::{CiteKey, Lookup};
use klmcp_query_router::{Result, Snapshot, Tree};
use klmcp_store::{PerShard, ShardPosition};
use roaring::RoaringBitmap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const MAGIC: &str = "klmcp-lock";
const FORMAT: u32 = 1;
/// The largest lock file that is read. One for all of lore is a few hundred kilobytes.
const MAX_BYTES: u64 = 16 << 20;

/// Everything that determines an archive's answers, but nothing about the layout of its files. So
/// it is the same on a replica, and after `compact` or `reindex`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inventory {
    #[serde(flatten)]
    preamble: Preamble,
    /// When the inventory was taken. This is not compared.
    pub frozen: String,
    /// The number of distinct messages.
    pub messages: u64,
    /// The SHA-256 of one line `NAME DIGEST` per list. It changes if any list gains or loses mail.
    pub digest: String,
    pub(crate) format_version: u32,
    pub(crate) extraction_version: u32,
    pub(crate) lists: BTreeMap<String, List>,
    pub(crate) shards: PerShard<ShardPosition>,
    pub(crate) trees: Vec<Tree>,
}

/// The fields that every version of the file has. They are checked before the rest is parsed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Preamble {
    magic: String,
    format: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct List {
    pub(crate) messages: u64,
    /// The SHA-256 of its cite keys, a line each, in ascending order.
    pub(crate) digest: String,
}

/// A lock file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InventoryError {
    /// The file cannot be read.
    #[error("lock file {0}: {1}")]
    Io(PathBuf, io::Error),
    /// The file is not a lock file, or was edited.
    #[error("{0} is no sound lock file ({1}); `klmcp lock freeze FILE` makes one")]
    Unsound(PathBuf, String),
    /// A later release wrote it.
    #[error("{0} is a lock file of a newer format than this klmcp reads; upgrade klmcp")]
    NewerFormat(PathBuf),
}

impl Inventory {
    /// Takes the inventory of `snapshot`. This reads the key of every message.
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let mut lists: BTreeMap<String, List> = BTreeMap::new();
        for (name, docs) in members(snapshot)? {
            lists
                .insert(name, List { messages: docs.len(), digest: list_digest(snapshot, &docs)? });
        }
        Ok(Self {
            preamble: Preamble { magic: MAGIC.to_owned(), format: FORMAT },
            frozen: format!("{:.0}", Timestamp::now()),
            messages: snapshot.metadata().live().len(),
            digest: digest(&lists),
            format_version: snapshot.generation_file().format(),
            extraction_version: snapshot.generation_file().extraction_version,
            lists,
            shards: snapshot.shards().positions.clone(),
            trees: snapshot.trees(),
        })
    }

    /// Reads a lock file.
    pub fn read(path: &Path) -> std::result::Result<Self, InventoryError> {
        let mut bytes: Vec<u8> = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| InventoryError::Io(path.to_owned(), cause))?;
        let unsound = |why: &str| InventoryError::Unsound(path.to_owned(), why.to_owned());
        if bytes.len() as u64 > MAX_BYTES {
            return Err(unsound("it is over 16 MiB"));
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let unreadable = |cause: serde_json::Error| unsound(&cause.to_string());
        match serde_json::from_slice(json).map_err(unreadable)? {
            Preamble { magic, .. } if magic != MAGIC => return Err(unsound("its magic is wrong")),
            Preamble { format, .. } if format > FORMAT => {
                return Err(InventoryError::NewerFormat(path.to_owned()));
            }
            Preamble { .. } => {}
        }
        let inventory: Self = serde_json::from_slice(json).map_err(unreadable)?;
        // Drift is checked against the lists, but people cite the digest, so the two must agree.
        if inventory.digest == digest(&inventory.lists) {
            Ok(inventory)
        } else {
            Err(unsound("its digest is not that of its lists"))
        }
    }

    /// The contents of its lock file.
    pub fn to_json(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }
}

/// The messages of each list. Empty lists are skipped: the index keeps a list's name until the next
/// merge, so they would make the result depend on merges.
pub(crate) fn members(snapshot: &Snapshot) -> Result<BTreeMap<String, RoaringBitmap>> {
    let mut lists: BTreeMap<String, RoaringBitmap> = BTreeMap::new();
    for name in snapshot.metadata().lists()? {
        let docs = snapshot.metadata().lookup(&Lookup::List(name.clone()))?;
        lists.extend((!docs.is_empty()).then_some((name, docs)));
    }
    Ok(lists)
}

pub(crate) fn list_digest(snapshot: &Snapshot, docs: &RoaringBitmap) -> Result<String> {
    let keys = docs.iter().map(|doc| Ok(snapshot.metadata().row(DocId(doc))?.key));
    let mut keys: Vec<CiteKey> = keys.collect::<Result<_>>()?;
    keys.sort_unstable();
    Ok(sha256(keys.iter().map(|key| format!("{key}\n"))))
}

fn digest(lists: &BTreeMap<String, List>) -> String {
    sha256(lists.iter().map(|(name, list)| format!("{name} {}\n", list.digest)))
}

fn sha256(lines: impl Iterator<Item = String>) -> String {
    HEXLOWER.encode(&lines.fold(Sha256::new(), Digest::chain_update).finalize())
}
