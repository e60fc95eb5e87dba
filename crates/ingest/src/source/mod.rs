//! A place that mail is read from.

mod file;
mod loose;
mod mbox;
pub(crate) mod name;
mod separator;
mod sniff;
pub(crate) mod twins;
pub(crate) mod v1;

use std::collections::BTreeMap;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use klmcp_datadir::Generation;
use klmcp_store::Store;

pub(crate) use self::file::{Holding, MailFile, glance};
use self::loose::Loose;
pub(crate) use self::mbox::Form;
use self::mbox::Mails;
use crate::batch::Sink;
use crate::shard::Shard;
use crate::withdrawn::Cancelled;
use crate::{Error, Result, discover};

/// The epoch of mail that comes from no repository.
pub(crate) const FILE_EPOCH: u32 = u32::MAX;

/// Mail of one list: a public-inbox repository, files, or mails in memory.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) list: String,
    pub(crate) content: Content,
}

#[derive(Clone, Debug)]
pub(crate) enum Content {
    Shard {
        path: PathBuf,
        epoch: u32,
        /// The run has files of the same list, which must wait for this shard's removals.
        has_files_beside: bool,
    },
    Files(Vec<MailFile>),
    Mails(Vec<Vec<u8>>),
}

/// The archive as it was when the run began, from which a reader learns what is new.
pub(crate) struct Before {
    pub(crate) generation: Generation,
    pub(crate) store: Store,
    pub(crate) removals: Cancelled,
    pub(crate) now: u32,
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

    pub(crate) fn name(&self) -> String {
        match &self.content {
            Content::Shard { path, .. } => path.display().to_string(),
            Content::Files(files) if files.len() == 1 => files[0].path.display().to_string(),
            Content::Files(_) | Content::Mails(_) => self.list.clone(),
        }
    }

    /// Two sources with one slot would each be taken for the other's past.
    pub(crate) fn slot(&self) -> (&str, u32) {
        match self.content {
            Content::Shard { epoch, has_files_beside: false, .. } => (&self.list, epoch),
            _ => (&self.list, FILE_EPOCH),
        }
    }

    pub(crate) fn check_name(&self) -> Result<()> {
        match name::is_fit(&self.list) {
            true => Ok(()),
            false => Err(Error::BadListName(self.list.clone())),
        }
    }

    pub(crate) fn read(&self, before: &Before, sink: &dyn Sink) -> Result<()> {
        match &self.content {
            Content::Shard { path, epoch, .. } => {
                Shard::open(path)?.read(&self.list, *epoch, before, sink)
            }
            Content::Files(files) => file::read(files, Loose::new(&self.list, before, sink)?),
            Content::Mails(mails) => {
                let mut loose: Loose<'_> = Loose::new(&self.list, before, sink)?;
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
