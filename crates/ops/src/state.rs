//! The state that persists between syncs: `mirror/state.json`.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use jiff::Timestamp;
use klmcp_datadir::{DataDir, Error as FileError};
use klmcp_mirror::{Backoff, Choice, Manifest, Pause, Shard, ShardId};
use klmcp_store::{Gaps, Shards};
use serde::{Deserialize, Serialize};

use crate::versioned::{self, Kind, Refusal};
use crate::{Error, Result};

const KIND: Kind = Kind { magic: "klmcp-mirror", format: 1 };

/// The sync state. Times are in Unix seconds.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) upstream: Option<String>,
    pub(crate) lists: Choice,
    /// Mail from before this is not fetched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) since: Option<i64>,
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
    /// If only its later mail was fetched, from when on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    since: Option<i64>,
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

    /// The shards of the lists that are followed, without the epochs that are too old to be wanted.
    pub(crate) fn followed(&self, positions: &Positions) -> Result<Vec<Shard>> {
        let mut shards =
            self.manifest.as_ref().map_or(Ok(Vec::new()), |it| self.lists.shards(it))?;
        // One that was read once is watched for purges.
        shards.retain(|it| !it.is_over_before(self.since) || positions.commit(&it.id).is_some());
        Ok(shards)
    }

    /// From when on the archive is to have the mail of `shard`; `None` for all of it.
    pub(crate) fn since(&self, shard: &ShardId, positions: &Positions) -> Option<i64> {
        match positions.commit(shard) {
            Some(_) if !positions.lacks_history(shard) => None,
            _ => self
                .since
                .map(|wanted| self.fetched_since(shard).map_or(wanted, |had| had.min(wanted))),
        }
    }

    fn fetched_since(&self, shard: &ShardId) -> Option<i64> {
        self.shards.get(&shard.to_string())?.since
    }

    /// Whether `shard` was fetched from some date on, and that is early enough.
    pub(crate) fn is_deep_enough(&self, shard: &ShardId) -> bool {
        self.fetched_since(shard).zip(self.since).is_some_and(|(had, wanted)| had <= wanted)
    }

    /// Whether the archive has all of `shard`. The stored fingerprint counts only while the archive
    /// is at the same commit, which it may not be after a repair or a restored backup.
    pub(crate) fn is_current(&self, shard: &Shard, positions: &Positions) -> bool {
        self.shards.get(&shard.id.to_string()).is_some_and(|known| {
            known.fingerprint.as_ref() == Some(&shard.fingerprint)
                && known.commit.as_deref() == positions.commit(&shard.id)
                && (known.since.is_none() || self.is_deep_enough(&shard.id))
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
        let (upstream, since) = (self.upstream.clone(), self.since(&shard.id, positions));
        let known = self.shard(&shard.id);
        known.ingested(&shard.fingerprint, fetched, positions.commit(&shard.id));
        (known.upstream, known.since) = (upstream, since);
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

    /// Whether the archive lacks single mails of `shard` that a sound clone has.
    pub(crate) fn lacks_mails(&self, shard: &ShardId) -> bool {
        self.gaps(shard).is_some_and(Gaps::has_unreadable)
    }

    pub(crate) fn lacks_history(&self, shard: &ShardId) -> bool {
        self.gaps(shard).is_some_and(Gaps::lacks_history)
    }

    fn gaps(&self, shard: &ShardId) -> Option<&Gaps> {
        Some(&self.0.notes.get(&shard.list().to_lowercase())?.get(&shard.epoch())?.gaps)
    }
}
