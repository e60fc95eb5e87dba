//! A place that mail is read from.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use gix::objs::compute_hash;
use klmcp_datadir::Generation;
use klmcp_store::{BlobId, NewCopy, Place, Removals, Store};
use mail_parser::mailbox::mbox::MessageIterator;

use crate::batch::{Batch, Sink};
use crate::shard::{Shard, blob_id};
use crate::{Error, Result, discover};

/// The epoch of mail that came from no shard. Being the last, it is beyond any `d` commit.
const LOOSE_EPOCH: u32 = u32::MAX;

/// Mail of one list: a git shard, or mails in memory.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) list: String,
    pub(crate) content: Content,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Shard { path: PathBuf, epoch: u32 },
    Mails(Vec<Vec<u8>>),
}

/// The archive as it was when the run began, from which a reader learns what is new.
pub(crate) struct Before {
    pub(crate) generation: Generation,
    pub(crate) store: Store,
    pub(crate) removals: Removals,
    pub(crate) now: u32,
}

impl Source {
    /// The public-inbox v2 shards at `path`: a mirror, one list's folder or one shard. `list`
    /// names the list where the path does not, or otherwise than the path does.
    pub fn discover(path: &Path, list: Option<&str>) -> Result<Vec<Self>> {
        discover::shards(path, list)
    }

    /// Raw mails. Those that `list` already has from no shard are skipped.
    pub fn mails(list: &str, mails: Vec<Vec<u8>>) -> Self {
        Self { list: list.to_owned(), content: Content::Mails(mails) }
    }

    /// As [`mails`](Self::mails), from mboxrd text.
    pub fn mbox(list: &str, mbox: impl BufRead) -> std::io::Result<Self> {
        let mails = MessageIterator::new(mbox).map(|mail| Ok(mail?.unwrap_contents()));
        Ok(Self::mails(list, mails.collect::<std::io::Result<_>>()?))
    }

    pub(crate) fn name(&self) -> String {
        match &self.content {
            Content::Shard { path, .. } => path.display().to_string(),
            Content::Mails(_) => self.list.clone(),
        }
    }

    /// Two sources with one slot would each be taken for the other's past.
    pub(crate) fn slot(&self) -> (&str, u32) {
        match self.content {
            Content::Shard { epoch, .. } => (&self.list, epoch),
            Content::Mails(_) => (&self.list, LOOSE_EPOCH),
        }
    }

    pub(crate) fn check_name(&self) -> Result<()> {
        let is_plain = |letter: char| letter.is_alphanumeric() || "._+-".contains(letter);
        match (1..=128).contains(&self.list.len()) && self.list.chars().all(is_plain) {
            true => Ok(()),
            false => Err(Error::BadListName(self.list.clone())),
        }
    }

    pub(crate) fn read(&self, before: &Before, sink: &dyn Sink) -> Result<()> {
        match &self.content {
            Content::Shard { path, epoch } => {
                Shard::open(path, &self.list, *epoch)?.read(before, sink)
            }
            Content::Mails(mails) => self.read_mails(mails, before, sink),
        }
    }

    fn read_mails(&self, mails: &[Vec<u8>], before: &Before, sink: &dyn Sink) -> Result<()> {
        let mut known: HashSet<BlobId> = HashSet::default();
        for copy in before.store.copies_on(&self.list) {
            known.extend(
                Some(copy?).filter(|copy| copy.place.epoch == LOOSE_EPOCH).map(|copy| copy.blob),
            );
        }
        sink.found(mails.len() as u64);
        let mut batch: Batch = Batch::default();
        for raw in mails {
            let id = compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, raw);
            let blob: BlobId = blob_id(&id.map_err(Error::git)?)?;
            let place: Place = Place { epoch: LOOSE_EPOCH, position: known.len() as u32 };
            if known.insert(blob) {
                batch.push(NewCopy { blob, place, archived: before.now, raw: raw.clone() });
            }
            batch.steps += 1;
            if batch.is_full() && !sink.send(std::mem::take(&mut batch)) {
                return Ok(());
            }
        }
        sink.send(batch);
        Ok(())
    }
}
