//! The files that a commit changes, paired and ordered as `git show` has them.

use gix::bstr::{BString, ByteSlice};
use gix::diff::tree::recorder::Change as Recorded;
use gix::diff::tree::{Recorder, State};
use gix::objs::tree::{EntryKind, EntryMode};
use gix::objs::{FindExt, TreeRefIter};
use gix::{ObjectId, Repository};

use super::{renames, unreadable};
use crate::Result;

/// Git calls a file binary if it has a NUL within this many bytes.
const SNIFFED_BYTES: usize = 8000;

/// A file on one side of a change.
#[derive(Clone)]
pub(super) struct File {
    pub(super) path: BString,
    pub(super) kind: EntryKind,
    pub(super) id: ObjectId,
}

/// The change under one `diff --git` line. At least one of `old` and `new` is set.
pub(super) struct Change {
    pub(super) old: Option<File>,
    pub(super) new: Option<File>,
    /// In percent, for a rename.
    pub(super) similarity: Option<u64>,
}

impl File {
    pub(super) fn is_regular(&self) -> bool {
        matches!(self.kind, EntryKind::Blob | EntryKind::BlobExecutable)
    }

    pub(super) fn base_name(&self) -> &[u8] {
        self.path.rsplit_str("/").next().unwrap_or_default()
    }

    /// The text that a diff shows of it.
    pub(super) fn content(&self, repository: &Repository) -> Result<Vec<u8>> {
        if self.kind == EntryKind::Commit {
            return Ok(format!("Subproject commit {}\n", self.id).into_bytes());
        }
        Ok(repository.find_blob(self.id).map_err(unreadable)?.take_data())
    }
}

pub(super) fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(SNIFFED_BYTES)].contains(&0)
}

/// The changes from the tree `old` to the tree `new`.
pub(super) fn between(
    repository: &Repository,
    old: ObjectId,
    new: ObjectId,
) -> Result<Vec<Change>> {
    let (mut one, mut other): (Vec<u8>, Vec<u8>) = Default::default();
    let (old, new) = (entries(repository, old, &mut one)?, entries(repository, new, &mut other)?);
    let mut recorder = Recorder::default();
    gix::diff::tree(old, new, State::default(), &repository.objects, &mut recorder)
        .map_err(|cause| unreadable(gix::Error::from_error(cause)))?;

    let file = |path: BString, mode: EntryMode, id: ObjectId| {
        (!mode.is_tree()).then(|| File { path, kind: mode.kind(), id })
    };
    let (mut deleted, mut added): (Vec<File>, Vec<File>) = Default::default();
    let mut changes: Vec<Change> = Vec::new();
    let mut change = |old, new| changes.push(Change { old, new, similarity: None });
    for recorded in recorder.records {
        match recorded {
            Recorded::Addition { entry_mode, oid, path, .. } => {
                added.extend(file(path, entry_mode, oid));
            }
            Recorded::Deletion { entry_mode, oid, path, .. } => {
                deleted.extend(file(path, entry_mode, oid));
            }
            Recorded::Modification { previous_entry_mode, previous_oid, entry_mode, oid, path } => {
                let old = file(path.clone(), previous_entry_mode, previous_oid);
                let Some((old, new)) = old.zip(file(path, entry_mode, oid)) else { continue };
                if old.kind != new.kind && !(old.is_regular() && new.is_regular()) {
                    // A file that becomes a link, say, is shown as deleted and added.
                    change(Some(old), None);
                    change(None, Some(new));
                } else if (old.kind, old.id) != (new.kind, new.id) {
                    change(Some(old), Some(new));
                }
            }
        }
    }
    for files in [&mut deleted, &mut added] {
        files.sort_by(|one, other| one.path.cmp(&other.path));
    }
    changes.extend(renames::pair(repository, deleted, added)?);
    changes.sort_by(|one, other| one.path().cmp(&other.path()));
    Ok(changes)
}

impl Change {
    fn path(&self) -> Option<&BString> {
        self.new.as_ref().or(self.old.as_ref()).map(|file| &file.path)
    }
}

/// The entries of a tree. The empty tree is a special case, as a repository need not store it.
fn entries<'a>(
    repository: &Repository,
    tree: ObjectId,
    buffer: &'a mut Vec<u8>,
) -> Result<TreeRefIter<'a>> {
    if tree.is_empty_tree() {
        Ok(TreeRefIter::from_bytes(&[], tree.kind()))
    } else {
        repository.objects.find_tree_iter(&tree, buffer).map_err(unreadable)
    }
}
