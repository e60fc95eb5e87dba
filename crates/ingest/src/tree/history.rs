//! A git repository: which commits a branch has, and what each one is.

use std::path::Path;

use foldhash::HashSet;
use gix::objs::{CommitRef, FindExt};
use gix::{ObjectId, Repository, ThreadSafeRepository};
use klmcp_mail::Sketch;
use klmcp_trees::{Commit, Content, Tree, Trees};
use roaring::RoaringBitmap;

use super::{changes, message, patch_id, unreadable};
use crate::{Error, Result, git};

/// Per thread. It saves reading each commit's trees twice: as a child and as a parent.
const OBJECT_CACHE_BYTES: usize = 8 << 20;

pub(super) struct History {
    repository: ThreadSafeRepository,
    /// The commits of a shallow clone whose parents it lacks.
    cut_off: HashSet<ObjectId>,
}

/// The commits of a branch.
#[derive(Default)]
pub(super) struct Walk {
    /// The numbers of those in the pool.
    pub(super) members: RoaringBitmap,
    /// The commits not yet in the pool, each usually followed by its parent.
    pub(super) unread: Vec<ObjectId>,
    /// A commit could not be read, and so neither could its ancestors.
    pub(super) is_cut_short: bool,
}

impl History {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let repository = git::open(path, &[]).map_err(|cause| Error::NoRepository {
            path: path.to_owned(),
            cause: if path.is_file() { "it is a file".to_owned() } else { git::describe(cause) },
        })?;
        let shallow = repository.shallow_commits().map_err(unreadable)?;
        let cut_off: HashSet<ObjectId> =
            shallow.iter().flat_map(|ids| ids.iter().copied()).collect();
        Ok(Self { repository: repository.into_sync(), cut_off })
    }

    pub(super) fn is_shallow(&self) -> bool {
        !self.cut_off.is_empty()
    }

    /// Whether a shallow clone ends at this commit.
    pub(super) fn is_edge(&self, id: &[u8; 20]) -> bool {
        self.cut_off.contains(&ObjectId::from(*id))
    }

    /// The name and the head of `branch`, or of what is checked out.
    pub(super) fn resolve(&self, branch: Option<&str>) -> Result<(String, ObjectId)> {
        let repository = self.repository.to_thread_local();
        let branch: String = match branch {
            Some(branch) => branch.to_owned(),
            None => {
                let name = repository.head_name().map_err(unreadable)?;
                name.map_or("HEAD".to_owned(), |name| name.shorten().to_string())
            }
        };
        let head: Option<ObjectId> = match ObjectId::from_hex(branch.as_bytes()) {
            Ok(id) => repository.find_commit(id).ok().map(|commit| commit.id),
            Err(_) => match repository.try_find_reference(branch.as_str()) {
                Ok(Some(mut found)) => Some(found.peel_to_commit().map_err(unreadable)?.id),
                _ => None,
            },
        };
        let has_no_refs = || {
            let refs = repository.references();
            refs.is_ok_and(|refs| refs.all().is_ok_and(|mut all| all.next().is_none()))
        };
        match head {
            Some(head) => Ok((branch, head)),
            None if has_no_refs() => Err(Error::EmptyRepository),
            None => Err(Error::NoBranch(branch)),
        }
    }

    /// The commits that `tree` has if its head is `head`.
    pub(super) fn walk(&self, head: ObjectId, tree: &Tree, known: &Trees) -> Result<Walk> {
        let is_alike = |old: &Tree| {
            old.since == tree.since && !old.is_shallow && old.gaps == 0 && old.has_content
        };
        if let Some((old, members)) = known.catalog().get(&tree.name).filter(|old| is_alike(&old.0))
        {
            // If the branch has only grown, the walk down to its known commits
            // reaches its old head.
            let (mut walk, seen) = self.descend(head, tree.since, known, members)?;
            if old.head.parse().is_ok_and(|old_head: ObjectId| seen.contains(&old_head)) {
                walk.members |= members;
                return Ok(walk);
            }
        }
        let (mut walk, seen) = self.descend(head, tree.since, known, &RoaringBitmap::new())?;
        // Keep the old commits: a shallow clone drops them, but they are still in the branch.
        if let Some((old, members)) = known.catalog().get(&tree.name)
            && (self.is_shallow() || walk.is_cut_short)
            && tree.since <= old.since
            && old.head.parse().is_ok_and(|old_head: ObjectId| seen.contains(&old_head))
        {
            let mut earlier = members.clone();
            for &id in &walk.unread {
                // This commit is read again, and may get a more complete record.
                if let Some(number) = known.number_of(&sha1(id)?, true)? {
                    earlier.remove(number);
                }
            }
            walk.members |= earlier;
        }
        Ok(walk)
    }

    /// Walks from `head` to its ancestors, but not past `stops`. Also returns every id it saw.
    fn descend(
        &self,
        head: ObjectId,
        since: Option<i64>,
        known: &Trees,
        stops: &RoaringBitmap,
    ) -> Result<(Walk, HashSet<ObjectId>)> {
        let repository = self.repository.to_thread_local();
        let (mut walk, mut buffer): (Walk, Vec<u8>) = Default::default();
        let mut seen: HashSet<ObjectId> = HashSet::from_iter([head]);
        let mut waiting: Vec<ObjectId> = vec![head];
        while let Some(id) = waiting.pop() {
            let is_cut_off = self.cut_off.contains(&id);
            let number = known.number_of(&sha1(id)?, is_cut_off)?;
            if number.is_some_and(|number| stops.contains(number)) {
                continue;
            }
            let Ok(commit) = repository.objects.find_commit_iter(&id, &mut buffer) else {
                walk.is_cut_short = true;
                continue;
            };
            if since.is_some_and(|since| commit.committer().is_ok_and(|by| by.seconds() < since)) {
                continue;
            }
            match number {
                Some(number) => _ = walk.members.insert(number),
                None => walk.unread.push(id),
            }
            if !is_cut_off {
                waiting.extend(commit.parent_ids().filter(|&parent| seen.insert(parent)));
            }
        }
        Ok((walk, seen))
    }

    /// A handle for one thread to [`read`](Self::read) through.
    pub(super) fn reader(&self) -> Repository {
        let mut repository = self.repository.to_thread_local();
        repository.object_cache_size(OBJECT_CACHE_BYTES);
        repository
    }

    pub(super) fn read(&self, repository: &Repository, id: ObjectId) -> Result<Commit> {
        let mut buffer: Vec<u8> = Vec::new();
        let commit: CommitRef<'_> =
            repository.objects.find_commit(&id, &mut buffer).map_err(unreadable)?;
        // `None` if an object is missing, as in a filtered clone. The commit is still recorded.
        let read =
            if self.cut_off.contains(&id) { None } else { changes_of(repository, &commit).ok() };
        let (patch_id, content) = read.unzip();
        let (is_cut_off, patch_id) = (patch_id.is_none(), patch_id.flatten());
        Ok(Commit { id: sha1(id)?, patch_id, is_cut_off, content, ..message::describe(&commit) })
    }
}

/// The patch-id and the content of `commit`. A merge has no patch-id, nor has a commit that changes
/// nothing.
fn changes_of(
    repository: &Repository,
    commit: &CommitRef<'_>,
) -> Result<(Option<[u8; 20]>, Content)> {
    if commit.parents.len() > 1 {
        return Ok((None, Content::default()));
    }
    let old: ObjectId = match commit.parents().next() {
        Some(parent) => {
            let parent = repository.find_commit(parent).map_err(unreadable)?;
            parent.tree_id().map_err(unreadable)?.detach()
        }
        None => ObjectId::empty_tree(repository.object_hash()),
    };
    let changes = changes::between(repository, old, commit.tree())?;
    let files = changes.iter().flat_map(|change| change.old.iter().chain(&change.new));
    let files = Sketch::of_files(files.map(|file| &file.path[..]));
    let (patch_id, lines) = patch_id::of(repository, &changes)?;
    let authored = commit.author().map_or(0, |author| author.seconds()).try_into().unwrap_or(0);
    Ok((patch_id, Content { lines, files, authored }))
}

fn sha1(id: ObjectId) -> Result<[u8; 20]> {
    id.as_bytes().try_into().map_err(|_| Error::Tree("its object ids are not SHA-1".to_owned()))
}
