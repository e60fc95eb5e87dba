//! Reads a public-inbox repository: incrementally from the last commit read if possible, otherwise
//! by comparing all of it with the store.

mod align;
mod comparison;
mod edits;
mod event;
mod feed;
mod history;
mod order;
mod reconcile;
mod repository;
mod stored;
mod v1;

use std::path::{Path, PathBuf};

use klmcp_store::{GapCause, ShardPosition};

use self::comparison::SHALLOW_START;
use self::event::Event;
use self::feed::Feed;
use self::reconcile::Trust;
pub(crate) use self::repository::Layout;
use self::repository::{Repository, Start, Walk};
use self::stored::StoredShard;
use crate::Result;
use crate::baseline::Baseline;
use crate::batch::{Batch, Sink};
use crate::other_copies::OtherCopies;

/// A repository to read.
#[derive(Clone, Debug)]
pub(crate) struct Shard {
    pub(crate) path: PathBuf,
    pub(crate) epoch: u32,
    /// Whether it is a later state of the repository that was last read, if the caller knows.
    pub(crate) is_same_source: Option<bool>,
}

pub(crate) fn layout_at(path: &Path) -> Result<Layout> {
    Repository::open(path)?.layout()
}

impl Shard {
    pub(crate) fn new(path: PathBuf, epoch: u32) -> Self {
        Self { path, epoch, is_same_source: None }
    }

    /// Sends whatever `list` does not have yet.
    pub(crate) fn read(
        &self,
        list: &str,
        accepts_edits: bool,
        baseline: &Baseline,
        sink: &dyn Sink,
    ) -> Result<()> {
        let last = baseline.shards.position(list, self.epoch);
        let notes = baseline.shards.notes.get(list).and_then(|epochs| epochs.get(&self.epoch));
        let mut feed = Feed {
            repository: Repository::open(&self.path)?,
            notes: notes.cloned().unwrap_or_default(),
            epoch: self.epoch,
            batch: Batch::default(),
            has_removals: baseline.removals.has_any_on(list),
            removed: None,
            other_copies: OtherCopies::new(list, baseline),
            list,
            baseline,
            sink,
        };
        let stamp = feed.repository.stamp()?;
        let last_source = feed.notes.source.as_ref().filter(|last| last.id == stamp.id);
        let has_no_source = feed.notes.source.is_none();
        let trust = Trust {
            is_same_source: (self.is_same_source)
                .unwrap_or(last_source.is_some_and(|last| last.changed <= stamp.changed)),
            accepts_edits,
        };

        let may_resume = !accepts_edits && !can_fill_a_gap(&mut feed);
        let stop = last.filter(|_| may_resume).and_then(|last| last.commit.parse().ok());
        let walk = feed.repository.walk(stop)?;
        if walk.commits.is_empty() {
            // Nothing is new, or this is the empty clone of an epoch that
            // public-inbox-clone skipped.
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
                let past = StoredShard::load(baseline, list, self.epoch)?;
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

/// Reads the commits that the archive has not seen. The first event gets `position`.
fn read_on(feed: &mut Feed<'_>, walk: &Walk, layout: Layout, mut position: u32) -> Result<()> {
    feed.sink.found(walk.commits.len() as u64);
    for (index, commit) in walk.commits.iter().enumerate() {
        let events = match feed.repository.events(commit, layout) {
            Ok(events) => events,
            Err(error) => {
                // Keep the mail that was read before this commit.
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
