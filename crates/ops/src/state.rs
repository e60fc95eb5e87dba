//! The state that persists between syncs: `mirror/state.json`.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use jiff::Timestamp;
use klmcp_datadir::{DataDir, Error as FileError};
use klmcp_mirror::{Backoff, Choice, Manifest, Pause, Shard, ShardId};
use klmcp_store::Shards;
use serde::{Deserialize, Serialize};

use crate::versioned::{self, Kind, Refusal};
use crate::{Error, Result};

const KIND: Kind = Kind { magic: "klmcp-mirror", format: 1 };

/// The sync state. Times are in Unix seconds.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) upstream: Option<String>,
    pub(crate) lists: Choice,
    pub(crate) last_success: Option<i64>,
    /// The time and text of the last error since the last success.
    pub(crate) last_error: Option<(i64, String)>,
    /// Keyed by upstream, so that trying another one does not end a pause.
    pub(crate) troubles: BTreeMap<String, Failures>,
    shards: BTreeMap<String, ShardState>,
    /// The last manifest that `upstream` sent.
    pub(crate) manifest: Option<Manifest>,
}

/// The failures of an upstream or a shard since it last worked.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Failures {
    pub(crate) backoff: Backoff,
    pub(crate) cause: String,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ShardState {
    /// The shard's fingerprint when it was last fully ingested.
    fingerprint: Option<String>,
    /// The last commit that the archive had read at that time.
    commit: Option<String>,
    /// Where it was fetched from.
    #[serde(default)]
    upstream: Option<String>,
    /// Some fetch has matched the manifest's fingerprint, so a mismatch is meaningful.
    is_checkable: bool,
    /// The manifest's fingerprint, if the last fetch did not match it.
    doubted: Option<String>,
    pub(crate) trouble: Option<Failures>,
}

/// How far the archive has read each shard.
pub(crate) struct Positions(Shards);

impl State {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let json: Vec<u8> = match fs::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            other => other.map_err(FileError::io(path))?,
        };
        let path = path.to_owned();
        let mut state: Self = KIND.decode(&json).map_err(|refusal| match refusal {
            Refusal::Damaged(reason) => Error::BadState { path, reason },
            Refusal::Newer(found) => {
                FileError::NewerFormat { path, found, supported: KIND.format }.into()
            }
        })?;
        // Files of format 1 may name only the last upstream.
        for shard in state.shards.values_mut().filter(|shard| shard.upstream.is_none()) {
            shard.upstream.clone_from(&state.upstream);
        }
        Ok(state)
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        versioned::save(path, &KIND.label(self))
    }

    /// The shards of the lists that are followed.
    pub(crate) fn followed(&self) -> Result<Vec<Shard>> {
        Ok(self.manifest.as_ref().map_or(Ok(Vec::new()), |manifest| self.lists.shards(manifest))?)
    }

    /// Whether the archive has all of `shard`. The stored fingerprint counts only while the archive
    /// is at the same commit, which it may not be after a repair or a restored backup.
    pub(crate) fn is_current(&self, shard: &Shard, positions: &Positions) -> bool {
        self.shards.get(&shard.id.to_string()).is_some_and(|known| {
            known.fingerprint.as_ref() == Some(&shard.fingerprint)
                && known.commit.as_deref() == positions.commit(&shard.id)
        })
    }

    /// Whether the archive's current state of `shard` came from the current upstream.
    pub(crate) fn is_from_upstream(&self, shard: &ShardId, positions: &Positions) -> bool {
        self.shards.get(&shard.to_string()).is_some_and(|known| {
            known.upstream == self.upstream && known.commit.as_deref() == positions.commit(shard)
        })
    }

    /// Records that the archive has read all of what was fetched of `shard`.
    pub(crate) fn ingested(&mut self, shard: &Shard, fetched: &str, positions: &Positions) {
        let upstream = self.upstream.clone();
        let known = self.shard(&shard.id);
        known.ingested(&shard.fingerprint, fetched, positions.commit(&shard.id));
        known.upstream = upstream;
    }

    pub(crate) fn trouble(&self, shard: &ShardId) -> Option<&Failures> {
        self.shards.get(&shard.to_string())?.trouble.as_ref()
    }

    pub(crate) fn shard(&mut self, shard: &ShardId) -> &mut ShardState {
        self.shards.entry(shard.to_string()).or_default()
    }
}

impl ShardState {
    /// Forces another sync of the shard, even if upstream reverts to what was last ingested. The
    /// clone now has different contents, which may include purged mail.
    pub(crate) fn force_resync(&mut self) {
        self.fingerprint = None;
    }

    /// Records that the archive is at `commit`, having ingested the fetch with
    /// fingerprint `fetched`.
    ///
    /// The server that we fetched from may lag behind the one that wrote the manifest, so a
    /// mismatch causes a second fetch. Only one, or a hidden ref would cost a fetch at every sync.
    fn ingested(&mut self, advertised: &str, fetched: &str, commit: Option<&str>) {
        let is_doubted = advertised != fetched
            && self.is_checkable
            && self.doubted.as_deref() != Some(advertised);
        *self = Self {
            fingerprint: Some(if is_doubted { fetched } else { advertised }.to_owned()),
            commit: commit.map(str::to_owned),
            is_checkable: self.is_checkable || advertised == fetched,
            doubted: is_doubted.then(|| advertised.to_owned()),
            ..Self::default()
        };
    }
}

impl Failures {
    pub(crate) fn add(&mut self, error: &Error) {
        let retry_after: Option<Timestamp> = match error {
            Error::Mirror(klmcp_mirror::Error::Busy { until, .. }) => *until,
            _ => None,
        };
        self.backoff.fail(Timestamp::now(), retry_after);
        self.cause = error.to_string();
    }

    pub(crate) fn pause(&self) -> Option<Pause> {
        self.backoff.pause(Timestamp::now())
    }

    /// Fails during a pause. `retry_now` overrides our own backoff, but never upstream's request.
    pub(crate) fn check(&self, retry_now: bool) -> Result<()> {
        match self.pause().filter(|pause| pause.is_asked_for || !retry_now) {
            Some(pause) => Err(Error::Paused { pause, cause: self.cause.clone() }),
            None => Ok(()),
        }
    }
}

impl Positions {
    pub(crate) fn of(dir: &DataDir) -> Result<Self> {
        match dir.generation() {
            Ok(generation) => Ok(Self(Shards::of(&generation)?)),
            Err(FileError::NoArchive(_)) => Ok(Self(Shards::default())),
            Err(error) => Err(error.into()),
        }
    }

    pub(crate) fn commit(&self, shard: &ShardId) -> Option<&str> {
        // The archive has its lists in lower case.
        Some(&self.0.position(&shard.list().to_lowercase(), shard.epoch())?.commit)
    }

    /// Whether the archive lacks anything of `shard` that a complete clone has.
    pub(crate) fn has_gap(&self, shard: &ShardId) -> bool {
        let list = shard.list().to_lowercase();
        let mut gaps = self.0.gaps();
        gaps.any(|(on, epoch, gaps)| on == list && epoch == shard.epoch() && gaps.can_be_filled())
    }
}
