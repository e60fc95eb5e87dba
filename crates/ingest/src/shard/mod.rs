//! Reads a public-inbox repository: on from the last commit if that is possible, and else by
//! comparing all of it with the store.

mod align;
mod comparison;
mod edits;
mod feed;
mod history;
mod order;
mod past;
mod reconcile;
mod repository;
mod v1;

use std::path::{Path, PathBuf};

use klmcp_datadir::{GapCause, ShardPosition};

use self::feed::Feed;
use self::past::Past;
pub(crate) use self::repository::Layout;
use self::repository::{Event, Repository, Start, Walk};
use crate::Result;
use crate::batch::{Batch, Sink};
use crate::before::Before;
use crate::twins::Twins;

/// The position of the first event of a shallow clone. Deepening it fills the positions below.
const SHALLOW_START: u32 = 1 << 31;

/// A repository to read.
#[derive(Clone, Debug)]
pub(crate) struct Shard {
    pub(crate) path: PathBuf,
    pub(crate) epoch: u32,
    /// Whether it is a later state of the repository that was last read, if the caller knows.
    pub(crate) is_same_source: Option<bool>,
    pub(crate) accepts_edits: bool,
}

/// The reasons to believe a shard that disagrees with the archive.
#[derive(Clone, Copy)]
struct Trust {
    /// The archive last read the same repository, at an earlier time.
    is_same_source: bool,
    /// The operator says that it is current.
    accepts_edits: bool,
}

pub(crate) fn layout_at(path: &Path) -> Result<Layout> {
    Repository::open(path)?.layout()
}

impl Shard {
    pub(crate) fn new(path: PathBuf, epoch: u32) -> Self {
        Self { path, epoch, is_same_source: None, accepts_edits: false }
    }

    /// Sends whatever `list` does not have yet.
    pub(crate) fn read(&self, list: &str, before: &Before, sink: &dyn Sink) -> Result<()> {
        let generation = &before.generation;
        let last = generation.shards.get(list).and_then(|epochs| epochs.get(&self.epoch));
        let notes = generation.shard_notes.get(list).and_then(|epochs| epochs.get(&self.epoch));
        let mut feed = Feed {
            repository: Repository::open(&self.path)?,
            notes: notes.cloned().unwrap_or_default(),
            epoch: self.epoch,
            batch: Batch::default(),
            has_removals: before.removals.has_any_on(list),
            removed: None,
            twins: Twins::new(list, before),
            list,
            before,
            sink,
        };
        let stamp = feed.repository.stamp()?;
        let last_source = feed.notes.source.as_ref().filter(|last| last.id == stamp.id);
        let has_no_source = feed.notes.source.is_none();
        let trust = Trust {
            is_same_source: (self.is_same_source)
                .unwrap_or(last_source.is_some_and(|last| last.changed <= stamp.changed)),
            accepts_edits: self.accepts_edits,
        };

        let may_resume = !self.accepts_edits && !can_fill_a_gap(&mut feed);
        let stop = last.filter(|_| may_resume).and_then(|last| last.commit.parse().ok());
        let walk = feed.repository.walk(stop)?;
        if walk.commits.is_empty() {
            // Nothing is new; or this is what public-inbox-clone leaves of an epoch that it skips.
            if let Some(last) = last.filter(|_| walk.start == Start::Resumed && has_no_source) {
                feed.notes.source = Some(stamp);
                feed.set_bookmark(last.clone());
                feed.send();
            }
            return Ok(());
        }

        let layout = feed.repository.layout()?;
        let position = match (walk.start, last) {
            (Start::Resumed, Some(last)) => last.count,
            (start, _) => {
                let past = Past::load(before, list, self.epoch)?;
                if last.is_some() || !past.is_empty() {
                    return reconcile::run(&mut feed, &walk, layout, &past, last, trust);
                }
                match start {
                    Start::Missing(parent) if layout != Layout::V1 => {
                        feed.lack(parent, GapCause::History);
                        SHALLOW_START
                    }
                    _ => 0,
                }
            }
        };
        feed.notes.source = Some(stamp);
        read_on(&mut feed, &walk, layout, position)
    }
}

fn can_fill_a_gap(Feed { notes, repository, .. }: &mut Feed<'_>) -> bool {
    let mut missing = notes.gaps.listed.iter().filter(|gap| gap.cause != GapCause::TooLarge);
    notes.gaps.unlisted > 0 || missing.any(|gap| repository.has(&gap.object))
}

/// Follows commits that the archive has not seen. The first event gets `position`.
fn read_on(feed: &mut Feed<'_>, walk: &Walk, layout: Layout, mut position: u32) -> Result<()> {
    feed.sink.found(walk.commits.len() as u64);
    for (index, commit) in walk.commits.iter().enumerate() {
        let events = match feed.repository.events(commit, layout) {
            Ok(events) => events,
            Err(error) => {
                // The mail before that commit is kept.
                if let Some(last) = walk.commits[..index].last() {
                    feed.set_bookmark(ShardPosition::new(last.id.to_string(), position));
                    feed.send();
                }
                return Err(error);
            }
        };
        for event in events {
            match event {
                Event::Add(blob) => feed.add(blob, position, commit.time),
                Event::Remove(blob) => feed.remove(blob, position)?,
                Event::Purged(Some(purge)) => feed.purge_unseen(purge, position)?,
                Event::Unreadable(tree) => feed.lack(tree, GapCause::Unreadable),
                Event::Purged(None) | Event::Nothing => {}
            }
            position = position.saturating_add(1);
        }
        feed.batch.steps += 1;
        if index + 1 == walk.commits.len() || feed.batch.is_full() {
            feed.set_bookmark(ShardPosition::new(commit.id.to_string(), position));
            if !feed.send() {
                break;
            }
        }
    }
    Ok(())
}
