//! Reads a public-inbox v2 shard: a git history with one commit for each mail added or removed.

use std::path::Path;

use gix::ObjectId;
use gix::objs::{CommitRefIter, FindExt};
use klmcp_datadir::ShardPosition;
use klmcp_store::{BlobId, NewCopy, Place};

use crate::batch::{Batch, Sink};
use crate::reconcile::Past;
use crate::source::Before;
use crate::{Error, Result};

/// gix's default cache holds 64 objects, fewer than the delta chains of a pack of mail need.
const DELTA_CACHE: &str = "core.deltaBaseCacheLimit=64m";
/// 1980. An earlier commit time is a broken Date header passed on.
const EARLIEST_TIME: u32 = 315_532_800;

pub(crate) struct Shard<'a> {
    repository: gix::Repository,
    list: &'a str,
    epoch: u32,
    buffer: Vec<u8>,
}

struct Commit {
    id: ObjectId,
    tree: ObjectId,
    time: u32,
}

/// What one commit does.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    Add(BlobId),
    Remove(BlobId),
    /// A purge empties the mail and leaves the commit.
    Purged,
    Nothing,
}

impl<'a> Shard<'a> {
    pub(crate) fn open(path: &Path, list: &'a str, epoch: u32) -> Result<Self> {
        // Isolated: neither the user's git configuration nor the environment changes what we read.
        let options: gix::open::Options =
            gix::open::Options::isolated().config_overrides([DELTA_CACHE]);
        let repository: gix::Repository = gix::open_opts(path, options).map_err(Error::git)?;
        Ok(Self { repository, list, epoch, buffer: Vec::new() })
    }

    /// Sends whatever the archive does not have yet.
    pub(crate) fn read(mut self, before: &Before, sink: &dyn Sink) -> Result<()> {
        let last: Option<&ShardPosition> =
            before.generation.shards.get(self.list).and_then(|epochs| epochs.get(&self.epoch));
        let (commits, resumed): (Vec<Commit>, Option<u32>) = self.commits_after(last)?;
        let mut batch: Batch = Batch::default();
        let mut past: Past = Past::default();
        // public-inbox-clone leaves an empty repository for each epoch that it was told to skip.
        if resumed.is_none() && !commits.is_empty() {
            past = Past::load(before, self.list, self.epoch)?;
        }
        let is_reconciling: bool = !past.is_empty();
        if is_reconciling {
            let events: Vec<Event> =
                commits.iter().map(|commit| self.event(commit)).collect::<Result<_>>()?;
            batch.removals = past.rewritten_away(&events)?;
        }

        sink.found(commits.len() as u64);
        for (index, commit) in commits.iter().enumerate() {
            let position: u32 = resumed.unwrap_or(0) + index as u32;
            let place: Place = Place { epoch: self.epoch, position };
            if let Err(error) = self.apply(commit, place, before, &mut past, &mut batch) {
                sink.send(batch);
                return Err(error);
            }
            let is_last: bool = index + 1 == commits.len();
            // Resuming in the middle of a reconciliation would store the rest a second time.
            if is_last || !is_reconciling {
                batch.position =
                    Some((self.epoch, ShardPosition::new(commit.id.to_string(), position + 1)));
            }
            batch.steps += 1;
            if (is_last || batch.is_full()) && !sink.send(std::mem::take(&mut batch)) {
                break;
            }
        }
        Ok(())
    }

    fn apply(
        &mut self,
        commit: &Commit,
        place: Place,
        before: &Before,
        past: &mut Past,
        batch: &mut Batch,
    ) -> Result<()> {
        match self.event(commit)? {
            Event::Add(blob) if !past.take(blob) => {
                let id: ObjectId = ObjectId::from(blob.0);
                let found = self.repository.objects.find_blob(&id, &mut self.buffer);
                let raw: Vec<u8> = found.map_err(Error::git)?.data.to_vec();
                let is_believable: bool = (EARLIEST_TIME..=before.now).contains(&commit.time);
                let archived: u32 = if is_believable { commit.time } else { before.now };
                batch.push(NewCopy { blob, place, archived, raw });
            }
            Event::Remove(blob) if !before.removals.cancels(self.list, blob, place) => {
                batch.removals.push((blob, place));
            }
            _ => {}
        }
        Ok(())
    }

    /// The commits after `last`, oldest first, and how many come before them. If `last` is no
    /// ancestor of the head, all commits and `None`.
    fn commits_after(
        &mut self,
        last: Option<&ShardPosition>,
    ) -> Result<(Vec<Commit>, Option<u32>)> {
        let stop: Option<ObjectId> = last.and_then(|last| last.commit.parse().ok());
        let mut commits: Vec<Commit> = Vec::new();
        let mut next: Option<ObjectId> = self.head()?;
        while let Some(id) = next.filter(|_| next != stop) {
            let mut commit: CommitRefIter<'_> = self
                .repository
                .objects
                .find_commit_iter(&id, &mut self.buffer)
                .map_err(Error::git)?;
            // The mail's own headers end up in these lines, so they may well not parse.
            let time: Option<u32> =
                commit.committer().ok().and_then(|by| by.seconds().try_into().ok());
            next = commit.parent_ids().next();
            let tree: ObjectId = commit.tree_id().map_err(Error::git)?;
            commits.push(Commit { id, tree, time: time.unwrap_or(0) });
        }
        commits.reverse();
        Ok((commits, last.filter(|_| next.is_some()).map(|last| last.count)))
    }

    /// `None` for an empty repository.
    fn head(&self) -> Result<Option<ObjectId>> {
        if let Some(id) = self.repository.head().map_err(Error::git)?.id() {
            return Ok(Some(id.detach()));
        }
        // public-inbox writes to `master`, even where `git init` pointed HEAD at `main`.
        let master = self.repository.try_find_reference("refs/heads/master").map_err(Error::git)?;
        if let Some(id) = master.and_then(|master| master.try_id()) {
            return Ok(Some(id.detach()));
        }
        let references = self.repository.references().map_err(Error::git)?;
        match references.local_branches().map_err(Error::git)?.next() {
            Some(_) => Err(Error::git("HEAD names a branch that does not exist")),
            None => Ok(None),
        }
    }

    fn event(&mut self, commit: &Commit) -> Result<Event> {
        let tree = self
            .repository
            .objects
            .find_tree(&commit.tree, &mut self.buffer)
            .map_err(Error::git)?;
        let file = |name: &str| {
            tree.entries
                .iter()
                .find(|entry| entry.filename == name && entry.mode.is_blob())
                .map(|entry| entry.oid)
        };
        Ok(match (file("m"), file("d")) {
            (Some(id), _) | (_, Some(id)) if id.is_empty_blob() => Event::Purged,
            (Some(id), _) => Event::Add(blob_id(id)?),
            (None, Some(id)) => Event::Remove(blob_id(id)?),
            (None, None) if tree.entries.is_empty() => Event::Nothing,
            (None, None) => return Err(Error::NotAShard(commit.id.to_string())),
        })
    }
}

pub(crate) fn blob_id(id: &gix::oid) -> Result<BlobId> {
    id.as_bytes().try_into().map(BlobId).map_err(|_| Error::git("its object ids are not SHA-1"))
}
