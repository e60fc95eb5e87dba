//! A public-inbox repository, a v2 shard or a v1 inbox: a git history in which each commit adds or
//! removes mail. Any object but the newest commit may be missing.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::objs::tree::EntryRef;
use gix::objs::{FindExt, TreeRef};
use jiff::Timestamp;
use klmcp_store::BlobId;
use klmcp_store::{GapCause, SourceStamp};

use super::event::{Event, Purge};
use super::v1;
use crate::git::{self, blob_id};
use crate::marks::Sent;
use crate::{Error, MAX_MAIL_BYTES, Result};

/// Higher than the mail limit, because a small mail may be a delta against a larger object.
const MAX_ALLOCATION: &str = "gitoxide.objects.allocLimit=256m";

pub(crate) struct Repository {
    git: gix::Repository,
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

pub(super) struct Commit {
    pub(super) id: ObjectId,
    parent: Option<ObjectId>,
    tree: ObjectId,
    /// When it was committed; 0 if that cannot be read.
    pub(super) time: u32,
}

/// The commits from some point up to the head.
pub(super) struct Walk {
    /// Oldest first.
    pub(super) commits: Vec<Commit>,
    pub(super) start: Start,
}

/// What comes before the first commit of a [`Walk`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    /// Nothing.
    Root,
    /// The commit that was last read.
    Resumed,
    /// A commit that cannot be read, as at the edge of a shallow clone.
    Missing(ObjectId),
}

impl Repository {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let git = git::open(path, &[MAX_ALLOCATION]).map_err(Error::git)?;
        Ok(Self { git, buffer: Vec::new() })
    }

    /// Detects the layout from the newest tree that is not empty.
    pub(crate) fn layout(&mut self) -> Result<Layout> {
        let mut layout = Layout::Empty;
        let mut next = self.head()?.map(|id| self.commit(id)).transpose()?;
        while let Some(commit) = next {
            match self.tree(commit.tree).as_ref().map(|tree| &tree.entries[..]) {
                // If no tree can be read, every commit becomes a gap, in either layout.
                None => layout = Layout::V2,
                Some([]) => {}
                Some(all) if v2_file(all, "m").or(v2_file(all, "d")).is_some() => {
                    return Ok(Layout::V2);
                }
                Some(all) if v1::is_root(all) => return Ok(Layout::V1),
                Some(_) => return Ok(Layout::Other),
            }
            next = commit.parent.and_then(|id| self.commit(id).ok());
        }
        Ok(layout)
    }

    /// The commits after `last`; all readable commits if `last` is not an ancestor of the head.
    pub(super) fn walk(&mut self, last: Option<ObjectId>) -> Result<Walk> {
        let mut commits: Vec<Commit> = Vec::new();
        let mut next = self.head()?;
        let start = loop {
            let Some(id) = next else { break Start::Root };
            if next == last {
                break Start::Resumed;
            }
            match self.commit(id) {
                Ok(commit) => next = commits.push_mut(commit).parent,
                Err(error) if commits.is_empty() => return Err(error),
                Err(_) => break Start::Missing(id),
            }
        };
        commits.reverse();
        Ok(Walk { commits, start })
    }

    pub(super) fn events(&mut self, commit: &Commit, layout: Layout) -> Result<Vec<Event>> {
        let unreadable = || vec![Event::Unreadable(commit.tree)];
        if layout == Layout::V1 {
            // Its tree has all the mail, so a commit without its parent adds all of it.
            let parent = commit.parent.and_then(|id| self.commit(id).ok());
            let events = v1::events(&self.git, parent.map(|parent| parent.tree), commit.tree);
            return Ok(events.unwrap_or_else(unreadable));
        }
        let Some(TreeRef { entries }) = self.tree(commit.tree) else { return Ok(unreadable()) };
        Ok(vec![match (v2_file(&entries, "m"), v2_file(&entries, "d")) {
            (Some(id), _) | (_, Some(id)) if id.is_empty_blob() => {
                Event::Purged(self.purge_named_by(commit))
            }
            (Some(id), _) => Event::Add(blob_id(id)?),
            (None, Some(id)) => Event::Remove(blob_id(id)?),
            (None, None) if entries.is_empty() => Event::Nothing,
            (None, None) if layout == Layout::V2 => return Ok(unreadable()),
            (None, None) => return Err(Error::NotAShard(commit.id.to_string())),
        }])
    }

    /// The bytes of a mail. One that is too large is refused before it is inflated.
    pub(super) fn mail(&mut self, blob: BlobId) -> std::result::Result<&[u8], GapCause> {
        let id = ObjectId::from(blob.0);
        if self.git.find_header(id).map_err(|_| GapCause::Unreadable)?.size()
            > MAX_MAIL_BYTES as u64
        {
            return Err(GapCause::TooLarge);
        }
        let found = self.git.objects.find_blob(&id, &mut self.buffer);
        Ok(found.map_err(|_| GapCause::Unreadable)?.data)
    }

    /// Whether the object with this hex id exists and can be read.
    pub(super) fn has(&mut self, hex: &str) -> bool {
        hex.parse().is_ok_and(|id: ObjectId| self.git.objects.find(&id, &mut self.buffer).is_ok())
    }

    /// Identifies this repository and its remote, and notes when its branch last moved.
    pub(super) fn stamp(&self) -> Result<SourceStamp> {
        let folder = self.git.common_dir();
        let folder = folder.canonicalize().map_err(klmcp_datadir::Error::io(folder))?;
        let branch = self.git.head_name().ok().flatten().map(|name| name.to_string());
        let files = [branch.as_deref().unwrap_or("HEAD"), "refs/heads/master", "packed-refs"];
        let millisecond =
            |time: SystemTime| Timestamp::try_from(time).ok().map(Timestamp::as_millisecond);
        let written =
            |file: &&str| millisecond(fs::metadata(folder.join(file)).ok()?.modified().ok()?);
        // A copy put in this folder's place must get another id. Use both inode and creation time:
        // an inode may be reused, and not every system records creation times.
        let found = fs::metadata(&folder).map_err(klmcp_datadir::Error::io(&folder))?;
        let created = found.created().ok().and_then(millisecond).unwrap_or(0);
        let (inode, created) = (found.ino().to_le_bytes(), created.to_le_bytes());
        let name =
            [folder.as_os_str().as_bytes(), &inode, &created, &self.fetched_from(&folder)].concat();
        Ok(SourceStamp {
            id: ObjectId::from(git::hash(&name)?.0).to_string(),
            changed: files.iter().filter_map(written).max().unwrap_or(0),
        })
    }

    /// The URL of the last fetch, or else of the clone, without a trailing `/` or `.git`.
    fn fetched_from(&self, folder: &Path) -> Vec<u8> {
        let fetched = fs::read(folder.join("FETCH_HEAD")).unwrap_or_default();
        // Its lines are `OID<tab>FLAG<tab>branch 'NAME' of URL`, or have the URL alone after the flag.
        let url = fetched.lines().next().and_then(|line| line.rsplit_str("\t").next());
        let url =
            url.map(|text| text.split_once_str("' of ").map_or(text, |(_, url)| url).to_vec());
        let origin = || Some(self.git.config_snapshot().string("remote.origin.url")?.to_vec());
        let url = url.or_else(origin).unwrap_or_default();
        let url = url.trim_end_with(|letter| letter == '/');
        url.strip_suffix(b".git").unwrap_or(url).to_vec()
    }

    /// The head commit, or `None` for an empty repository.
    fn head(&self) -> Result<Option<ObjectId>> {
        if let Some(id) = self.git.head().map_err(Error::git)?.id() {
            return Ok(Some(id.detach()));
        }
        // public-inbox writes to `master`, even where `git init` pointed HEAD at `main`.
        let master = self.git.try_find_reference("refs/heads/master").map_err(Error::git)?;
        if let Some(id) = master.and_then(|master| master.try_id()) {
            return Ok(Some(id.detach()));
        }
        let references = self.git.references().map_err(Error::git)?;
        match references.local_branches().map_err(Error::git)?.next() {
            Some(_) => Err(Error::Git("HEAD names a branch that does not exist".to_owned())),
            None => Ok(None),
        }
    }

    /// Reads the message `purged OID`.
    fn purge_named_by(&mut self, commit: &Commit) -> Option<Purge> {
        let data = self.git.objects.find(&commit.id, &mut self.buffer).ok()?.data;
        let hex = data.trim_ascii_end().lines().next_back()?.strip_prefix(b"purged ")?;
        // The author of such a commit is `<>`, so the line ends in a time and a zone.
        let author = data.lines().find(|line| line.starts_with(b"author "));
        let sent = author.and_then(|line| line.rsplit_str(" ").nth(1)?.to_str().ok()?.parse().ok());
        let sent = sent.map(|date| Sent { date, received: commit.time.into() });
        Some(Purge { blob: blob_id(&ObjectId::from_hex(hex).ok()?).ok()?, sent })
    }

    fn commit(&mut self, id: ObjectId) -> Result<Commit> {
        let found = self.git.objects.find_commit_iter(&id, &mut self.buffer);
        let mut commit = found.map_err(Error::git)?;
        // The committer line is built from the mail's own headers, so it may not parse.
        let time = commit.committer().ok().and_then(|by| by.seconds().try_into().ok());
        let parent = commit.parent_ids().next();
        let tree = commit.tree_id().map_err(Error::git)?;
        Ok(Commit { id, parent, tree, time: time.unwrap_or(0) })
    }

    fn tree(&mut self, id: ObjectId) -> Option<TreeRef<'_>> {
        git::tree(&self.git, id, &mut self.buffer)
    }
}

fn v2_file<'a>(entries: &[EntryRef<'a>], name: &str) -> Option<&'a gix::oid> {
    let is_it = |entry: &&EntryRef<'_>| entry.filename == name && entry.mode.is_blob();
    entries.iter().find(is_it).map(|entry| entry.oid)
}
