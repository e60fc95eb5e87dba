//! A place that mail is read from.

mod file;
mod loose;
mod mbox;
pub(crate) mod name;
mod separator;
mod sniff;

use std::collections::BTreeMap;
use std::io::{self, BufRead};
use std::path::Path;

pub(crate) use self::file::{Holding, MailFile, glance};
use self::loose::Loose;
pub(crate) use self::mbox::Form;
use self::mbox::Mails;
use crate::batch::Sink;
use crate::before::Before;
use crate::shard::Shard;
use crate::withdrawn::FILE_EPOCH;
use crate::{Error, Result, discover};

/// Mail of one list: a public-inbox repository, files, or mails in memory.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) list: String,
    pub(crate) content: Content,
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
    /// The mail at `path`: a mirror, a public-inbox or one of its shards, an mbox (also gzipped), a
    /// Maildir, a single mail, or a folder of these. `list` names the list where the path does
    /// not, or otherwise than the path does.
    pub fn discover(path: &Path, list: Option<&str>) -> Result<Vec<Self>> {
        Self::discover_all(&[path], list)
    }

    /// As [`discover`](Self::discover), for several paths. The files of one list become one source,
    /// and so cost one commit however many they are.
    pub fn discover_all(paths: &[impl AsRef<Path>], list: Option<&str>) -> Result<Vec<Self>> {
        let mut sources: Vec<Self> = Vec::new();
        let mut files: BTreeMap<String, Vec<MailFile>> = BTreeMap::new();
        for path in paths {
            for source in discover::sources(path.as_ref(), list)? {
                match source.content {
                    Content::Files(more) => files.entry(source.list).or_default().extend(more),
                    _ => sources.push(source),
                }
            }
        }
        for Self { list, content } in &mut sources {
            if let Content::Shard { has_files_beside, .. } = content {
                *has_files_beside = files.contains_key(list);
            }
        }
        let source = |(list, files)| Self { list, content: Content::Files(files) };
        sources.extend(files.into_iter().map(source));
        Ok(sources)
    }

    /// Raw mails. Those that `list` already has from no shard are skipped.
    pub fn mails(list: &str, mails: Vec<Vec<u8>>) -> Self {
        Self { list: name::normal(list), content: Content::Mails(mails) }
    }

    /// As [`mails`](Self::mails), from mboxrd text, all of which is held in memory.
    pub fn mbox(list: &str, mbox: impl BufRead) -> io::Result<Self> {
        let mails: Result<Vec<Vec<u8>>> = Mails::new(mbox, Form::Mbox).collect();
        Ok(Self::mails(list, mails.map_err(io::Error::other)?))
    }

    /// Takes a shard for the list's current state, even where it has another text of a mail than the
    /// archive and nothing shows which is the later. Purged mail stays out all the same.
    pub fn accepting_edits(mut self, accepts_edits: bool) -> Self {
        if let Content::Shard { shard, .. } = &mut self.content {
            shard.accepts_edits = accepts_edits;
        }
        self
    }

    /// Says whether a shard is a later state of the copy that was last ingested, for a caller that
    /// fetched both. By default it is if it is the same folder, and its branch has moved since.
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

    /// Two sources with one slot would each be taken for the other's past.
    pub(crate) fn slot(&self) -> (&str, u32) {
        match &self.content {
            Content::Shard { shard, has_files_beside: false } => (&self.list, shard.epoch),
            _ => (&self.list, FILE_EPOCH),
        }
    }

    pub(crate) fn check_name(&self) -> Result<()> {
        if name::is_fit(&self.list) { Ok(()) } else { Err(Error::BadListName(self.list.clone())) }
    }

    pub(crate) fn read(&self, before: &Before, sink: &dyn Sink) -> Result<()> {
        match &self.content {
            Content::Shard { shard, .. } => shard.read(&self.list, before, sink),
            Content::Files(files) => {
                file::read(files, &before.folder, Loose::new(&self.list, before, sink)?)
            }
            Content::Mails(mails) => {
                let mut loose = Loose::new(&self.list, before, sink)?;
                for raw in mails {
                    if !loose.add(raw.clone())? {
                        return Ok(());
                    }
                }
                loose.send();
                Ok(())
            }
        }
    }
}
