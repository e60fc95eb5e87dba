//! Finds the shards below a path, and the list that each belongs to.

use std::fs;
use std::path::{Path, PathBuf};

use klmcp_datadir::Error as FileError;

use crate::source::Content;
use crate::{Error, Result, Source};

/// A mirror may sit a folder or two below the path given; no more, lest a typo walk a whole disk.
const MOST_DEPTH: usize = 3;

pub(crate) fn shards(given: &Path, list: Option<&str>) -> Result<Vec<Source>> {
    // Makes `.` and `../git/0.git` name their list, and reports a path that does not exist.
    let path: PathBuf = given.canonicalize().map_err(FileError::io(given))?;
    if is_repository(&path) {
        let inbox: Option<&Path> =
            path.parent().filter(|git| git.ends_with("git")).and_then(Path::parent);
        let list: String = match (list, inbox) {
            (Some(list), _) => list.to_owned(),
            (None, Some(inbox)) => name(inbox),
            (None, None) => return Err(Error::UnnamedList(given.to_owned())),
        };
        let epoch: u32 = epoch(&path).unwrap_or(0);
        return Ok(vec![Source { list, content: Content::Shard { path, epoch } }]);
    }

    let mut sources: Vec<Source> = Vec::new();
    if path.ends_with("git") {
        search(path.parent().unwrap_or(&path), 0, &mut sources)?;
    }
    if sources.is_empty() && path.is_dir() {
        search(&path, MOST_DEPTH, &mut sources)?;
    }
    let Some(first) = sources.first() else { return Err(Error::NoSource(given.to_owned())) };
    if let Some(list) = list {
        if sources.iter().any(|source| source.list != first.list) {
            return Err(Error::SeveralLists(given.to_owned()));
        }
        sources.iter_mut().for_each(|source| source.list = list.to_owned());
    }
    Ok(sources)
}

fn search(folder: &Path, depth: usize, sources: &mut Vec<Source>) -> Result<()> {
    let git: PathBuf = folder.join("git");
    let candidates: Vec<PathBuf> = if git.is_dir() { folders(&git)? } else { Vec::new() };
    // Taken by name, not by content, so that a broken shard is reported instead of passed over.
    let mut epochs: Vec<(u32, PathBuf)> =
        candidates.into_iter().filter_map(|path| Some((epoch(&path)?, path))).collect();
    epochs.sort();
    if epochs.is_empty() && depth > 0 {
        // `lost+found` is unreadable, and tops every mirror that has a disk to itself.
        let is_wanted = |below: &PathBuf| !is_repository(below) && !below.ends_with("lost+found");
        for below in folders(folder)?.into_iter().filter(is_wanted) {
            search(&below, depth - 1, sources)?;
        }
    }
    let source =
        |(epoch, path)| Source { list: name(folder), content: Content::Shard { path, epoch } };
    sources.extend(epochs.into_iter().map(source));
    Ok(())
}

fn folders(parent: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(parent).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(FileError::io(parent))?;
    paths.retain(|path| path.is_dir());
    paths.sort();
    Ok(paths)
}

fn is_repository(path: &Path) -> bool {
    let is_git_dir = |path: &Path| path.join("HEAD").is_file() && path.join("objects").is_dir();
    // A folder with `git/` in it is an inbox, even if it is also kept in a repository.
    is_git_dir(path) || (is_git_dir(&path.join(".git")) && !path.join("git").is_dir())
}

/// The number in `3.git`, or in `3`, as a plain `git clone` names it.
fn epoch(shard: &Path) -> Option<u32> {
    name(shard).trim_end_matches(".git").parse::<u16>().ok().map(u32::from)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
