//! What an archive holds, and how its sync is doing, from the disk alone.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use klmcp_datadir::{DataDir, Error as FileError, Generation, Tier};
use klmcp_mirror::{Pause, ShardId};
use klmcp_provenance::{Replica, Stale, StaleCause};
use klmcp_query_router::{Archive, Budget, Coverage, Tree};
use serde::{Serialize, Serializer};

use crate::Result;
use crate::folder::Folder;
use crate::state::{Failures, Positions, State};

/// The state of an archive. It serializes to what `klmcp status --format json` prints.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// Its lists, counts and dates, and the age of its newest mail.
    #[serde(flatten)]
    pub coverage: Coverage,
    /// How many segments a search goes through.
    pub segments: usize,
    /// An older mail parser built part of the index.
    pub reindex_advised: bool,
    /// The size of each tier.
    pub bytes: BTreeMap<Tier, u64>,
    /// The git trees whose commits it knows.
    pub trees: Vec<Tree>,
    /// `None` if it was never synced.
    pub sync: Option<SyncStatus>,
    /// `None` if it was never pulled to.
    pub replica: Option<ReplicaStatus>,
}

/// A replica's state after its last pull.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ReplicaStatus {
    /// Where snapshots come from.
    pub source: String,
    /// When the archive was last found, or made, equal to the source.
    #[serde(serialize_with = "rfc3339")]
    pub last_pull: Option<Timestamp>,
    /// Why it may have fallen behind since.
    pub stale: Option<Staleness>,
}

/// A run of pulls that did not succeed.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Staleness {
    /// The time of the first.
    #[serde(serialize_with = "rfc3339")]
    pub since: Timestamp,
    /// What kind of trouble the last had.
    pub cause: StaleCause,
    /// Its error.
    pub message: String,
}

/// The state after the last sync.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct SyncStatus {
    /// Where mail comes from.
    pub upstream: String,
    /// The names and globs that are followed.
    pub follow: BTreeSet<String>,
    /// The lists that those globs leave out.
    pub except: BTreeSet<String>,
    /// Older mail is not fetched.
    #[serde(serialize_with = "rfc3339", skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// The end of the last sync that had no problem.
    #[serde(serialize_with = "rfc3339")]
    pub last_success: Option<Timestamp>,
    /// What has gone wrong since.
    pub last_error: Option<Failure>,
    /// No request is made before this.
    #[serde(serialize_with = "rfc3339")]
    pub paused_until: Option<Timestamp>,
    /// The shards for which the archive is behind the last manifest.
    pub shards_behind: Vec<Behind>,
    /// How many clones are kept.
    pub clones: usize,
    /// Their size.
    pub clone_bytes: u64,
}

/// A sync that failed, in whole or in part.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// When.
    #[serde(serialize_with = "rfc3339")]
    pub time: Timestamp,
    /// Its first error.
    pub message: String,
}

/// A shard that the next sync has to fetch or read.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Behind {
    /// `LIST/git/EPOCH.git`.
    pub shard: String,
    /// Why it failed, if it was tried.
    pub error: Option<String>,
    /// It is not tried before this.
    #[serde(serialize_with = "rfc3339")]
    pub paused_until: Option<Timestamp>,
}

impl Status {
    /// The status of `dir`. It takes no lock and makes no request.
    pub fn of(dir: &DataDir) -> Result<Self> {
        let sync = SyncStatus::of(dir)?;
        let replica = Replica::read(dir).map(ReplicaStatus::of);
        let generation: Generation = match dir.generation() {
            // The first sync or pull is under way, or has failed.
            Err(FileError::NoArchive(_)) if sync.is_some() || replica.is_some() => {
                return Ok(Self { sync, replica, ..Self::default() });
            }
            other => other?,
        };
        let snapshot = Archive::new(dir.root()).snapshot()?;
        let size = |&tier: &Tier| {
            let files = generation.files.iter().filter(|file| file.tier == tier);
            (tier, files.map(|file| file.size).sum())
        };
        Ok(Self {
            coverage: snapshot.coverage(&Budget::unlimited())?,
            segments: klmcp_metadata::segment_files(&generation).count(),
            reindex_advised: snapshot.is_reindex_advised(),
            bytes: Tier::ALL.iter().map(size).collect(),
            trees: snapshot.trees(),
            sync,
            replica,
        })
    }
}

impl ReplicaStatus {
    fn of(Replica { source, last_success, stale, .. }: Replica) -> Self {
        let describe =
            |Stale { since, cause, message, .. }| Staleness { since: time(since), cause, message };
        Self { source, last_pull: last_success.map(time), stale: stale.map(describe) }
    }
}

impl SyncStatus {
    fn of(dir: &DataDir) -> Result<Option<Self>> {
        let folder = Folder::of(dir);
        let state = State::load(&folder.state_path())?;
        let Some(upstream) = state.upstream.clone() else { return Ok(None) };
        let positions = Positions::of(dir)?;
        let end = |trouble: Option<&Failures>| trouble?.pause().map(|pause: Pause| pause.until);
        let mut shards_behind: Vec<Behind> = Vec::new();
        for shard in
            state.followed(&positions)?.iter().filter(|shard| !state.is_current(shard, &positions))
        {
            let trouble = state.trouble(&shard.id);
            shards_behind.push(Behind {
                shard: shard.id.to_string(),
                error: trouble.map(|trouble| trouble.cause.clone()),
                paused_until: end(trouble),
            });
        }
        let clones = folder.clones();
        let kept: Vec<ShardId> = clones.all()?;
        Ok(Some(Self {
            paused_until: end(state.troubles.get(&upstream)),
            upstream,
            follow: state.lists.follow,
            except: state.lists.except,
            since: state.since.map(time),
            last_success: state.last_success.map(time),
            last_error: state.last_error.map(|(at, message)| Failure { time: time(at), message }),
            shards_behind,
            clones: kept.len(),
            clone_bytes: kept.iter().map(|shard| clones.bytes(shard)).sum(),
        }))
    }
}

fn time(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or_default()
}

fn rfc3339<S: Serializer>(
    time: &(impl Into<Option<Timestamp>> + Copy),
    out: S,
) -> std::result::Result<S::Ok, S::Error> {
    (*time).into().map(|time| time.to_string()).serialize(out)
}
