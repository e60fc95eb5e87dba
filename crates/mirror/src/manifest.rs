//! grokmirror's manifest: which shards upstream has, and a fingerprint of each.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;

use flate2::read::MultiGzDecoder;
use serde::{Deserialize, Serialize};

use crate::error::quoted;
use crate::{Error, Result};

/// The maximum download size. Lore's manifest has about 400 entries of a few hundred bytes each.
const MAX_BYTES: u64 = 4 << 20;
const MAX_UNZIPPED_BYTES: u64 = 16 << 20;

/// The lists that lore does not name after their addresses.
const ALIASES: [(&str, &str); 1] = [("linux-kernel", "lkml")];

/// What upstream offers. Store it, and hand it to the next [`Remote::manifest`](crate::Remote).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// Keyed by path, as upstream wrote it. Paths are validated when read out, so that a stored
    /// manifest is trusted no more than a fresh one.
    fingerprints: BTreeMap<String, String>,
    /// By the same paths, the Unix time of each shard's last commit.
    #[serde(default)]
    modified: BTreeMap<String, i64>,
    pub(crate) validators: Validators,
}

/// What a conditional request needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Validators {
    pub(crate) etag: Option<String>,
    pub(crate) last_modified: Option<String>,
    /// When upstream last sent the manifest in full, in Unix seconds.
    pub(crate) received: i64,
}

/// Names one epoch of one list. It prints as `LIST/git/EPOCH.git`, which is safe as a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShardId {
    list: String,
    epoch: u16,
}

/// A shard as upstream describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shard {
    /// Its list and epoch.
    pub id: ShardId,
    /// Changes whenever any of its refs does.
    pub fingerprint: String,
    /// The list has a later epoch, so only a purge or an edit will change this one.
    pub is_closed: bool,
    /// No mail of this epoch or an earlier one is later than this Unix time, if upstream says so.
    ends_by: Option<i64>,
}

impl Shard {
    /// Whether it is closed, and all its mail is from before the Unix time `since`.
    pub fn is_over_before(&self, since: Option<i64>) -> bool {
        self.is_closed && self.ends_by.zip(since).is_some_and(|(end, since)| end < since)
    }
}

#[derive(Deserialize)]
struct Entry {
    /// grokmirror writes null for an empty repository.
    fingerprint: Option<String>,
    #[serde(default)]
    modified: serde_json::Value,
}

impl Manifest {
    pub(crate) fn read(url: &str, body: impl Read, validators: Validators) -> Result<Self> {
        let bad = |reason: String| Error::BadManifest { url: url.to_owned(), reason };
        let mut bytes = read_up_to(body, MAX_BYTES).map_err(bad)?;
        // A proxy may have unzipped it on the way.
        if bytes.starts_with(b"\x1f\x8b") {
            bytes = read_up_to(MultiGzDecoder::new(&*bytes), MAX_UNZIPPED_BYTES).map_err(bad)?;
        }
        if bytes.trim_ascii_start().starts_with(b"<") {
            return Err(Error::BotWall(url.to_owned()));
        }
        // serde's own message would quote the body, which may echo our credential.
        let entries: BTreeMap<String, Entry> = serde_json::from_slice(&bytes).map_err(|cause| {
            bad(format!("unexpected text at line {}, column {}", cause.line(), cause.column()))
        })?;
        let modified = entries
            .iter()
            .filter_map(|(path, entry)| Some((path.clone(), entry.modified.as_i64()?)))
            .collect();
        let fingerprints: BTreeMap<String, String> = entries
            .into_iter()
            .filter_map(|(path, entry)| Some((path, entry.fingerprint?)))
            .collect();
        if fingerprints.is_empty() {
            return Err(bad("it lists no repository".to_owned()));
        }
        Ok(Self { fingerprints, modified, validators })
    }

    /// Every public-inbox v2 shard, by list and then by epoch.
    pub fn shards(&self) -> Vec<Shard> {
        let by_id: BTreeMap<ShardId, &String> = self
            .fingerprints
            .keys()
            .filter_map(|path| Some((ShardId::of_path(path)?, path)))
            .collect();
        let mut shards: Vec<Shard> = Vec::new();
        for (id, path) in by_id {
            let mut ends_by = self.modified.get(path).copied();
            if let Some(earlier) = shards.last_mut().filter(|earlier| earlier.id.list == id.list) {
                earlier.is_closed = true;
                // An epoch may happen to end with an old mail.
                ends_by = ends_by.zip(earlier.ends_by).map(|(own, earlier)| own.max(earlier));
            }
            shards.push(Shard {
                id,
                fingerprint: self.fingerprints[path].clone(),
                is_closed: false,
                ends_by,
            });
        }
        shards
    }

    /// The name that upstream has for the list whose address starts with `name`.
    pub fn list_named<'a>(&self, name: &'a str) -> &'a str {
        let lists = self.lists();
        let alias =
            ALIASES.iter().find(|(address, list)| *address == name && lists.contains_key(*list));
        alias.filter(|_| !lists.contains_key(name)).map_or(name, |(_, list)| list)
    }

    /// Every list, and how many epochs it has.
    pub fn lists(&self) -> BTreeMap<String, usize> {
        let mut lists: BTreeMap<String, usize> = BTreeMap::new();
        for shard in self.shards() {
            *lists.entry(shard.id.list).or_default() += 1;
        }
        lists
    }

    /// An [`Error::UnsafePath`] for each entry whose path has unsafe characters or components.
    pub fn faults(&self) -> Vec<Error> {
        let odd = self.fingerprints.keys().filter(|path| !parts(path).all(is_plain));
        odd.map(|path| Error::UnsafePath(quoted(path))).collect()
    }

    /// Whether `name` is a repository of its own, as a v1 inbox is.
    pub(crate) fn has_repository(&self, name: &str) -> bool {
        self.fingerprints.keys().any(|path| parts(path.trim_end_matches(".git")).eq([name]))
    }
}

impl ShardId {
    /// The list.
    pub fn list(&self) -> &str {
        &self.list
    }

    /// The epoch, counted from 0.
    pub fn epoch(&self) -> u32 {
        self.epoch.into()
    }

    pub(crate) fn of_path(path: &str) -> Option<Self> {
        let [list, "git", file] = parts(path).collect::<Vec<&str>>()[..] else { return None };
        let epoch: u16 = file.strip_suffix(".git")?.parse().ok()?;
        let is_sound = is_plain(list) && file == format!("{epoch}.git");
        is_sound.then(|| Self { list: list.to_owned(), epoch })
    }
}

impl fmt::Display for ShardId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/git/{}.git", self.list, self.epoch)
    }
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.strip_prefix('/').unwrap_or(path).split('/')
}

/// Whether `name` is safe without escaping in a URL, a path, an argument and a query.
fn is_plain(name: &str) -> bool {
    (1..=128).contains(&name.len())
        && !name.starts_with(['.', '-'])
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte))
}

fn read_up_to(reader: impl Read, max_bytes: u64) -> std::result::Result<Vec<u8>, String> {
    let mut bytes: Vec<u8> = Vec::new();
    match reader.take(max_bytes + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 > max_bytes => {
            Err(format!("it is over {} MiB", max_bytes >> 20))
        }
        Ok(_) => Ok(bytes),
        Err(cause) => Err(quoted(&cause.to_string())),
    }
}

#[test]
fn epochs_sort_as_numbers_and_all_but_a_lists_last_are_closed() {
    let paths = ["/b/git/10.git", "/b/git/9.git", "/a/git/0.git", "/b/git/011.git", "/v1"];
    let fingerprints = paths.map(|path| (path.to_owned(), String::new())).into();
    let manifest =
        Manifest { fingerprints, modified: BTreeMap::new(), validators: Validators::default() };
    let shards = manifest.shards();
    let found: Vec<_> =
        shards.iter().map(|shard| (shard.id.list(), shard.id.epoch(), shard.is_closed)).collect();
    assert_eq!(found, [("a", 0, false), ("b", 9, true), ("b", 10, false)]);
    assert!(manifest.faults().is_empty() && manifest.has_repository("v1"));
}
