//! Reads a public-inbox repository, a v2 shard or a v1 inbox: a git history in which each commit
//! adds or removes mail.

use std::collections::BTreeSet;
use std::path::Path;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::objs::tree::EntryRef;
use gix::objs::{CommitRefIter, FindExt, TreeRef};
use klmcp_datadir::ShardPosition;
use klmcp_store::{BlobId, NewCopy, Place};

use crate::batch::{Batch, Sink};
use crate::git::{self, blob_id, tree};
use crate::reconcile::Past;
use crate::source::twins::Twins;
use crate::source::{Before, v1};
use crate::{Error, Result};

/// 1980. An earlier commit time is a broken Date header passed on.
const EARLIEST_TIME: u32 = 315_532_800;

pub(crate) struct Shard {
    repository: gix::Repository,
    buffer: Vec<u8>,
}

/// How a repository holds its mail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Every mail, each under the hash of its Message-ID.
    V1,
    /// Only the last mail, as `m` if it was added and as `d` if it was removed.
    V2,
    /// It has never held a file.
    Empty,
    /// It holds something else.
    Other,
}

struct Commit {
    id: ObjectId,
    parent: Option<ObjectId>,
    tree: ObjectId,
    time: u32,
}

/// What a commit does. In v2 it does one thing; in v1, one or more. Each has a place of its own.
#[derive(Clone, Copy)]
pub(crate) enum Event {
    Add(BlobId),
    Remove(BlobId),
    /// A purge empties the mail and leaves the commit, in whose message it names the blob.
    Purged(Option<BlobId>),
    Nothing,
}

impl Shard {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Ok(Self { repository: git::open(path).map_err(Error::Git)?, buffer: Vec::new() })
    }

    pub(crate) fn layout_at(path: &Path) -> Result<Layout> {
        Self::open(path)?.layout()
    }

    /// Sends whatever `list` does not have yet.
    pub(crate) fn read(
        mut self,
        list: &str,
        epoch: u32,
        before: &Before,
        sink: &dyn Sink,
    ) -> Result<()> {
        let last: Option<&ShardPosition> =
            before.generation.shards.get(list).and_then(|epochs| epochs.get(&epoch));
        let (commits, resumed): (Vec<Commit>, Option<u32>) = self.commits_after(last)?;
        // Nothing is new; or this is what public-inbox-clone leaves of an epoch that it skips.
        if commits.is_empty() {
            return Ok(());
        }
        let layout: Layout = self.layout()?;
        let mut place: Place = Place { epoch, position: resumed.unwrap_or(0) };
        let mut batch: Batch = Batch::default();
        let mut past: Past =
            if resumed.is_some() { Past::default() } else { Past::load(before, list, epoch)? };
        let is_reconciling: bool = !past.is_empty();
        if is_reconciling {
            let mut events: Vec<Event> = Vec::new();
            for commit in &commits {
                events.extend(self.events(commit, layout)?);
            }
            let read: u32 = last.map_or(0, |last| last.count);
            batch.removals = past.rewritten_away(&events, layout, read)?;
            if layout == Layout::V1 {
                place.position = past.replay_after(read, &events);
            }
        }

        let rewritten: BTreeSet<(BlobId, Place)> = batch.removals.iter().copied().collect();
        let mut twins: Twins<'_> = Twins::new(list, before);
        let mut send = |shard: &mut Self, mut batch: Batch| -> Result<bool> {
            twins.extend(&mut batch.removals, |blob| shard.mail(blob).ok())?;
            Ok(sink.send(batch))
        };

        sink.found(commits.len() as u64);
        for (index, commit) in commits.iter().enumerate() {
            let is_believable: bool = (EARLIEST_TIME..=before.now).contains(&commit.time);
            let archived: u32 = if is_believable { commit.time } else { before.now };
            let applied: Result<()> = self.events(commit, layout).and_then(|events| {
                events.into_iter().try_for_each(|event| {
                    // A replayed v1 history has new places, which say nothing of old removals.
                    let is_removed = |blob: BlobId| {
                        (layout != Layout::V1).then(|| before.removals.cancels(list, blob, place))
                    };
                    if let Event::Purged(Some(blob)) = event {
                        past.purge(blob, place);
                    }
                    match event {
                        Event::Add(blob) if !past.take(blob, is_removed(blob)) => {
                            batch.push(NewCopy { blob, place, archived, raw: self.mail(blob)? });
                        }
                        // Also a purge of mail that we never had, which an old mirror still has.
                        Event::Remove(blob) | Event::Purged(Some(blob))
                            if !past.is_settled(blob) =>
                        {
                            let is_known: bool = before.removals.cancels(list, blob, place)
                                || rewritten.contains(&(blob, place));
                            batch.removals.extend((!is_known).then_some((blob, place)));
                        }
                        _ => {}
                    }
                    place.position += 1;
                    Ok(())
                })
            });
            if let Err(error) = applied {
                send(&mut self, batch)?;
                return Err(error);
            }
            let is_last: bool = index + 1 == commits.len();
            // Resuming in the middle of a reconciliation would store the rest a second time.
            if is_last || !is_reconciling {
                batch.position =
                    Some((epoch, ShardPosition::new(commit.id.to_string(), place.position)));
            }
            batch.steps += 1;
            if (is_last || batch.is_full()) && !send(&mut self, std::mem::take(&mut batch))? {
                break;
            }
        }
        Ok(())
    }

    /// Told by the newest tree that holds anything.
    fn layout(&mut self) -> Result<Layout> {
        let mut next: Option<ObjectId> = self.head()?;
        while let Some(id) = next {
            let commit: Commit = self.commit(id)?;
            match &self.tree(commit.tree)?.entries[..] {
                [] => next = commit.parent,
                all if v2_file(all, "m").or(v2_file(all, "d")).is_some() => return Ok(Layout::V2),
                all if v1::is_root(all) => return Ok(Layout::V1),
                _ => return Ok(Layout::Other),
            }
        }
        Ok(Layout::Empty)
    }

    /// The commits after `last`, oldest first, and how many places come before them. If `last` is
    /// no ancestor of the head, all commits and `None`.
    fn commits_after(
        &mut self,
        last: Option<&ShardPosition>,
    ) -> Result<(Vec<Commit>, Option<u32>)> {
        let stop: Option<ObjectId> = last.and_then(|last| last.commit.parse().ok());
        let mut commits: Vec<Commit> = Vec::new();
        let mut next: Option<ObjectId> = self.head()?;
        while let Some(id) = next.filter(|_| next != stop) {
            let commit: Commit = self.commit(id)?;
            next = commit.parent;
            commits.push(commit);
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

    fn events(&mut self, commit: &Commit, layout: Layout) -> Result<Vec<Event>> {
        if layout == Layout::V1 {
            let parent: Option<Commit> = commit.parent.map(|id| self.commit(id)).transpose()?;
            return v1::events(&self.repository, parent.map(|parent| parent.tree), commit.tree);
        }
        let TreeRef { entries } = self.tree(commit.tree)?;
        Ok(vec![match (v2_file(&entries, "m"), v2_file(&entries, "d")) {
            (Some(id), _) | (_, Some(id)) if id.is_empty_blob() => {
                Event::Purged(self.purged_by(commit)?)
            }
            (Some(id), _) => Event::Add(blob_id(id)?),
            (None, Some(id)) => Event::Remove(blob_id(id)?),
            (None, None) if entries.is_empty() => Event::Nothing,
            (None, None) => return Err(Error::NotAShard(commit.id.to_string())),
        }])
    }

    /// The blob that the message `purged OID` names.
    fn purged_by(&mut self, commit: &Commit) -> Result<Option<BlobId>> {
        let found = self.repository.objects.find(&commit.id, &mut self.buffer);
        let last_line = found.map_err(Error::git)?.data.trim_ascii_end().lines().next_back();
        let hex: Option<&[u8]> = last_line.and_then(|line| line.strip_prefix(b"purged "));
        Ok(hex.and_then(|hex| blob_id(&ObjectId::from_hex(hex).ok()?).ok()))
    }

    fn commit(&mut self, id: ObjectId) -> Result<Commit> {
        let mut commit: CommitRefIter<'_> =
            self.repository.objects.find_commit_iter(&id, &mut self.buffer).map_err(Error::git)?;
        // The mail's own headers end up in these lines, so they may well not parse.
        let time: Option<u32> = commit.committer().ok().and_then(|by| by.seconds().try_into().ok());
        let parent: Option<ObjectId> = commit.parent_ids().next();
        let tree: ObjectId = commit.tree_id().map_err(Error::git)?;
        Ok(Commit { id, parent, tree, time: time.unwrap_or(0) })
    }

    fn tree(&mut self, id: ObjectId) -> Result<TreeRef<'_>> {
        tree(&self.repository, id, &mut self.buffer)
    }

    fn mail(&mut self, blob: BlobId) -> Result<Vec<u8>> {
        let found = self.repository.objects.find_blob(&ObjectId::from(blob.0), &mut self.buffer);
        Ok(found.map_err(Error::git)?.data.to_vec())
    }
}

fn v2_file<'a>(entries: &[EntryRef<'a>], name: &str) -> Option<&'a gix::oid> {
    let is_it = |entry: &&EntryRef<'_>| entry.filename == name && entry.mode.is_blob();
    entries.iter().find(is_it).map(|entry| entry.oid)
}
