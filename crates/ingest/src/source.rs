//! A place that mail is read from.

use std::io::{self, BufRead};

use crate::baseline::Baseline;
use crate::batch::Sink;
use crate::files::{self, FileFeed, Form, MailFile, Mails};
use crate::shard::Shard;
use crate::withdrawn::FILE_EPOCH;
use crate::{Error, Result, name};

/// Mail of one list: a public-inbox repository, files, or mails in memory.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) list: String,
    pub(crate) content: Content,
    pub(crate) accepts_edits: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Shard {
        shard: Shard,
        /// The run has files of the same list, which must wait for this shard's removals.
        has_files_beside: bool,
    },
    Files(Vec<MailFile>),
    Mails(Vec<Vec<u8>>),
}

impl Source {
    pub(crate) fn new(list: String, content: Content) -> Self {
        Self { list, content, accepts_edits: false }
    }

    /// A source of raw mails. Those that `list` already has from outside a shard are skipped.
    pub fn mails(list: &str, mails: Vec<Vec<u8>>) -> Self {
        Self::new(name::normal(list), Content::Mails(mails))
    }

    /// Like [`mails`](Self::mails), from mboxrd text, all of which is held in memory.
    pub fn mbox(list: &str, mbox: impl BufRead) -> io::Result<Self> {
        let mails: Result<Vec<Vec<u8>>> = Mails::new(mbox, Form::Mbox).collect();
        Ok(Self::mails(list, mails.map_err(io::Error::other)?))
    }

    /// Treats this source as the list's current state, even where its version of a mail differs
    /// from the archive's and nothing shows which is newer. Purged mail still stays out.
    pub fn accepting_edits(self, accepts_edits: bool) -> Self {
        Self { accepts_edits, ..self }
    }

    /// States whether a shard is a later state of the one last ingested, for a caller that fetched
    /// both. By default it is if the folder and remote are the same and the branch is no older.
    pub fn same_source(mut self, is_same_source: bool) -> Self {
        if let Content::Shard { shard, .. } = &mut self.content {
            shard.is_same_source = Some(is_same_source);
        }
        self
    }

    pub(crate) fn is_shard(&self, list: &str, epoch: u32) -> bool {
        self.list == list
            && matches!(&self.content, Content::Shard { shard, .. } if shard.epoch == epoch)
    }

    pub(crate) fn name(&self) -> String {
        match &self.content {
            Content::Shard { shard, .. } => shard.path.display().to_string(),
            Content::Files(files) if files.len() == 1 => files[0].path.display().to_string(),
            Content::Files(_) | Content::Mails(_) => self.list.clone(),
        }
    }

    /// Sources with the same slot are read one after another, so that each sees the other's mail.
    pub(crate) fn slot(&self) -> (&str, u32) {
        match &self.content {
            Content::Shard { shard, has_files_beside: false } => (&self.list, shard.epoch),
            _ => (&self.list, FILE_EPOCH),
        }
    }

    pub(crate) fn check_name(&self) -> Result<()> {
        if name::is_fit(&self.list) { Ok(()) } else { Err(Error::BadListName(self.list.clone())) }
    }

    pub(crate) fn read(&self, baseline: &Baseline, sink: &dyn Sink) -> Result<()> {
        let feed = || FileFeed::new(&self.list, self.accepts_edits, baseline, sink);
        match &self.content {
            Content::Shard { shard, .. } => {
                shard.read(&self.list, self.accepts_edits, baseline, sink)
            }
            Content::Files(files) => files::read(files, &baseline.folder, feed()?),
            Content::Mails(mails) => {
                let mut feed = feed()?;
                for raw in mails {
                    if !feed.add(raw.clone())? {
                        return Ok(());
                    }
                }
                feed.send();
                Ok(())
            }
        }
    }
}
