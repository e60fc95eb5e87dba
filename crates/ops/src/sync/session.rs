//! The locked sync state, and the bookkeeping for each exchange with upstream.

use jiff::Timestamp;
use klmcp_datadir::{DataDir, Lock};
use klmcp_mirror::{Choice, Clones, Manifest, Remote, Shard, Upstream};

use crate::folder::Folder;
use crate::state::{Positions, State};
use crate::{Error, Result, Since, SyncOptions, SyncReport};

pub(super) struct Session<'a> {
    pub(super) dir: &'a DataDir,
    pub(super) options: &'a SyncOptions,
    pub(super) state: State,
    pub(super) clones: Clones,
    /// The lists in `options` have been checked and remembered.
    pub(super) has_chosen: bool,
    upstream: Upstream,
    /// Upstream has failed in this session.
    pub(super) is_troubled: bool,
    folder: Folder<'a>,
    _lock: Lock,
}

impl<'a> Session<'a> {
    pub(super) fn open(dir: &'a DataDir, options: &'a SyncOptions) -> Result<Self> {
        let folder = Folder::of(dir);
        let lock = folder.lock()?;
        let state = State::load(&folder.state_path())?;
        let upstream: Upstream = match (&options.upstream, &state.upstream) {
            (Some(given), _) => given.clone(),
            (None, Some(remembered)) => remembered.parse()?,
            (None, None) => Upstream::lore(),
        };
        let clones = folder.clones();
        let (has_chosen, is_troubled) = (false, false);
        Ok(Self {
            dir,
            options,
            state,
            clones,
            has_chosen,
            upstream,
            is_troubled,
            folder,
            _lock: lock,
        })
    }

    pub(super) fn save(&self) -> Result<()> {
        self.state.save(&self.folder.state_path())
    }

    /// Runs a step of a sync, and records any failure for `status` to show.
    pub(super) fn recording<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        step(self).inspect_err(|error| {
            // Keep the failure that caused a pause, which is more informative than the pause.
            if !matches!(error, Error::Paused { .. }) {
                self.state.upstream.get_or_insert_with(|| self.upstream.to_string());
                self.state.last_error = Some((Timestamp::now().as_second(), error.to_string()));
                // Ignore a failure here: the step's error matters more, and may be the
                // same full disk.
                self.save().ok();
            }
        })
    }

    /// Prepares a `Remote` for the upstream. Fails during a pause.
    pub(super) fn connect(&self) -> Result<Remote> {
        if let Some(trouble) = self.state.troubles.get(&self.upstream.to_string()) {
            trouble.check(self.options.retry_now)?;
        }
        let remote = Remote::new(self.upstream.clone()).git_timeout(self.options.git_timeout);
        Ok(match &self.options.credential {
            Some(source) => remote.with_credential(source.read(&self.upstream)?)?,
            None => remote,
        })
    }

    pub(super) fn manifest(&mut self, remote: &Remote) -> Result<Manifest> {
        let is_same = self.state.upstream == Some(self.upstream.to_string());
        match remote.manifest(self.state.manifest.as_ref().filter(|_| is_same)) {
            Ok(manifest) => Ok(manifest),
            Err(error) => {
                let error: Error = error.into();
                self.blame_upstream(&error)?;
                Err(error)
            }
        }
    }

    /// Fetches the manifest without saving its upstream as the one to sync from.
    pub(super) fn browse(&mut self) -> Result<Manifest> {
        self.manifest(&self.connect()?)
    }

    /// Records an upstream failure. It saves at once, so that a `Retry-After` survives a kill.
    pub(super) fn blame_upstream(&mut self, error: &Error) -> Result<()> {
        self.is_troubled = true;
        self.state.troubles.entry(self.upstream.to_string()).or_default().add(error);
        self.save()
    }

    /// Saves the upstream and the lists from the options. If any name is wrong, nothing is saved.
    pub(super) fn choose(&mut self, manifest: &Manifest) -> Result<()> {
        let mut lists: Choice = self.state.lists.clone();
        self.options.follow.iter().try_for_each(|name| lists.follow(name, manifest))?;
        self.options.forget.iter().try_for_each(|name| lists.forget(name, manifest))?;
        self.state.lists = lists;
        self.state.since = self.options.since.map_or(self.state.since, Since::time);
        self.state.upstream = Some(self.upstream.to_string());
        self.state.manifest = Some(manifest.clone());
        self.save()?;
        self.has_chosen = true;
        Ok(())
    }

    /// Deletes the clones that no fetch will add to: closed epochs, and what is not followed.
    pub(super) fn delete_spent_clones(&self) -> Result<()> {
        if self.options.keep_shards {
            return Ok(());
        }
        let positions = Positions::of(self.dir)?;
        let mut needed: Vec<Shard> = self.state.followed(&positions)?;
        needed.retain(|shard| !(shard.is_closed && self.state.is_current(shard, &positions)));
        let offered: Vec<Shard> = self.state.manifest.iter().flat_map(Manifest::shards).collect();
        for clone in self.clones.all()? {
            let is_in = |shards: &[Shard]| shards.iter().any(|shard| shard.id == clone);
            // Keep the clone of a shard that left the manifest: it may be back in the next one.
            let is_awaited = !is_in(&offered) && self.state.lists.includes(clone.list())?;
            if !is_in(&needed) && !is_awaited {
                self.clones.delete(&clone)?;
            }
        }
        Ok(())
    }

    pub(super) fn conclude(&mut self, report: &SyncReport) -> Result<()> {
        let now = Timestamp::now().as_second();
        if !self.is_troubled {
            self.state.troubles.remove(&self.upstream.to_string());
        }
        self.state.last_error = report.problems.first().map(|problem| (now, problem.to_string()));
        if report.problems.is_empty() {
            self.state.last_success = Some(now);
        }
        self.save()
    }
}
