//! Reads the commits of a git tree into the store.

mod changes;
mod files;
mod history;
mod message;
mod patch_id;
mod renames;

use std::fmt;
use std::path::PathBuf;

use gix::ObjectId;
use klmcp_datadir::{Tier, Writer};
use klmcp_trees::{Commit, SEGMENT_EXTENSION, SegmentWriter, Tree, Trees};
use rayon::prelude::*;
use roaring::RoaringBitmap;

pub(crate) use files::{compact, open, repair};
use history::{History, Walk};

use crate::{Error, Ingest, Progress, Result};

/// The maximum number of consecutive commits per task. Neighbours share their delta bases.
const RUN_COMMITS: usize = 256;
const MAX_NAME_BYTES: usize = 64;

/// A branch to read, and the name that it gets in the archive.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TreeSource {
    /// Its name in the archive.
    pub name: String,
    /// The repository, bare or not.
    pub path: PathBuf,
    /// A branch, a tag or a full commit id. Defaults to the last run's, else what is checked out.
    pub branch: Option<String>,
    /// Leaves out the commits from before this Unix time. Defaults to the last run's value.
    pub since: Option<i64>,
}

impl TreeSource {
    /// The repository at `path`, with the defaults.
    pub fn new(name: &str, path: impl Into<PathBuf>) -> Self {
        Self { name: name.to_owned(), path: path.into(), branch: None, since: None }
    }

    /// Fails unless its name can be that of a tree.
    pub fn check_name(&self) -> Result<()> {
        let name = &self.name;
        let is_name = name.len() <= MAX_NAME_BYTES
            && name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-/".contains(&byte));
        if is_name { Ok(()) } else { Err(Error::BadTreeName(name.clone())) }
    }
}

/// What [`Ingest::add_tree`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TreeReport {
    /// The tree as it is now.
    pub tree: Tree,
    /// The commits that it did not have before.
    pub added: u64,
    /// The commits that are no longer in it.
    pub dropped: u64,
    /// The commits whose changes had to be read, as the archive did not know them.
    pub read: u64,
}

impl Ingest<'_> {
    /// Adds a tree, or updates it. Readers see the change atomically, at the end; the commits that
    /// an interrupted run has read are kept for the next.
    pub fn add_tree(&self, source: &TreeSource) -> Result<TreeReport> {
        source.check_name()?;
        // Open it before locking, so that a wrong path does not create an archive.
        let history = History::open(&source.path)?;
        let mut writer = crate::upgrade::lock(self.dir)?;
        self.erase(&mut writer)?;
        let known: Trees = files::open(&writer)?;
        let old: Option<&(Tree, RoaringBitmap)> = known.catalog().get(&source.name);
        let branch = source.branch.as_deref().or(old.map(|(tree, _)| tree.branch.as_str()));
        let (branch, head) = history.resolve(branch)?;
        let mut tree = Tree::new(&source.name, &branch, &head.to_string());
        tree.since = source.since.or(old.and_then(|(old, _)| old.since)).filter(|&time| time > 0);

        let Walk { mut members, unread, is_cut_short } = history.walk(head, &tree, &known)?;
        tree.is_shallow = history.is_shallow() || is_cut_short;
        (self.progress)(Progress::Found { name: &source.name, steps: unread.len() as u64 });
        let mut catalog = known.catalog().clone();
        let first: u32 = known.segment_numbers().last().map_or(0, |last| last.end);
        let mut next = first;
        for ids in unread.chunks(self.segment_copies) {
            let mut new = Vec::new();
            for commit in self.read_commits(&history, ids)? {
                tree.gaps += u64::from(commit.is_cut_off && !history.is_edge(&commit.id));
                // A commit that still cannot be read keeps its existing record.
                match known.number_of(&commit.id, true)?.filter(|_| commit.is_cut_off) {
                    Some(number) => _ = members.insert(number),
                    None => new.push(commit),
                }
            }
            if !new.is_empty() {
                next += new.len() as u32;
                catalog.segments.push(write_commits(&new, &mut writer)?);
                files::commit(&mut writer, &catalog)?;
            }
        }
        members.insert_range(first..next);

        let none = RoaringBitmap::new();
        let before = old.map_or(&none, |(_, members)| members);
        tree.count = members.len();
        let report = TreeReport {
            tree: tree.clone(),
            added: members.difference_len(before),
            dropped: before.difference_len(&members),
            read: (next - first).into(),
        };
        if old.is_none_or(|old| (&old.0, &old.1) != (&tree, &members)) {
            catalog.set(tree, members);
            files::commit_change(&mut writer, known.catalog(), catalog)?;
            files::merge_if_due(&mut writer)?;
        }
        Ok(report)
    }

    /// Removes a tree, and returns whether it existed. [`compact`](Self::compact) frees the space
    /// of the commits that no other tree has.
    pub fn remove_tree(&self, name: &str) -> Result<bool> {
        let mut writer = self.lock_existing()?;
        self.erase(&mut writer)?;
        let old = files::open(&writer)?.catalog().clone();
        let mut catalog = old.clone();
        if catalog.get(name).is_none() {
            return Ok(false);
        }
        catalog.trees.retain(|(tree, _)| tree.name != name);
        files::commit_change(&mut writer, &old, catalog)?;
        Ok(true)
    }

    fn read_commits(&self, history: &History, ids: &[ObjectId]) -> Result<Vec<Commit>> {
        let run = ids.len().div_ceil(rayon::current_num_threads() * 4).min(RUN_COMMITS);
        let read = |repository: &mut gix::Repository, ids: &[ObjectId]| -> Result<Vec<Commit>> {
            let commits = ids.iter().map(|&id| history.read(repository, id)).collect();
            (self.progress)(Progress::Done(ids.len() as u64));
            commits
        };
        let runs: Vec<Vec<Commit>> =
            ids.par_chunks(run).map_init(|| history.reader(), read).collect::<Result<_>>()?;
        Ok(runs.into_iter().flatten().collect())
    }
}

fn write_commits(commits: &[Commit], writer: &mut Writer) -> Result<PathBuf> {
    let path = writer.new_file(Tier::Store, SEGMENT_EXTENSION);
    let mut segment = SegmentWriter::create(&path)?;
    commits.iter().try_for_each(|commit| segment.append(commit))?;
    segment.finish()?;
    writer.add(Tier::Store, &path)?;
    Ok(path)
}

fn unreadable(cause: impl Into<gix::Error>) -> Error {
    Error::Tree(crate::git::describe(cause))
}

impl fmt::Display for TreeReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tree: Tree { name, branch, head, count, .. }, added, dropped, read } = self;
        write!(
            formatter,
            "{name}: {branch} at {head:.12} has {count} commits; {added} added, {dropped} dropped, {read} read"
        )?;
        self.tree.lacks().map_or(Ok(()), |what| write!(formatter, "\n  it lacks {what}"))
    }
}
