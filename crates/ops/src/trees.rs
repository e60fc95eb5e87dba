//! Keeps git trees current: where each one is from, in `mirror/trees.json`, and our copies of those
//! that are given by URL.
//!
//! This is no part of the archive, so a snapshot never shows a path of its writer.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use klmcp_datadir::{DataDir, Error as FileError, Lock, remove};
use klmcp_ingest::{Ingest, TreeReport, TreeSource};
use klmcp_mirror::TreeUrl;
use klmcp_query_router::Archive;
use serde::{Deserialize, Serialize};

use crate::folder::Folder;
use crate::state::Failures;
use crate::versioned::{self, Kind, Refusal};
use crate::{Error, Problem, Result, Since, SyncOptions, SyncReport, followed_since};

const KIND: Kind = Kind { magic: "klmcp-trees", format: 1 };

#[derive(Default, Serialize, Deserialize)]
struct Sources {
    /// By the name of the tree: a URL, or an absolute path.
    trees: BTreeMap<String, String>,
    /// The trees that were added with the same `--since` as the mail, as `setup` does. When sync
    /// fetches older mail, it reads older commits too, or the older patches would all look open.
    #[serde(default)]
    as_old_as_mail: BTreeSet<String>,
    /// By host, or by URL where only git has objected.
    failures: BTreeMap<String, Failures>,
}

/// The sources, under their lock.
struct Registry<'a> {
    folder: Folder<'a>,
    sources: Sources,
    _lock: Lock,
}

/// Like [`Ingest::add_tree`], but the path of `source` may be a URL, and [`sync`](crate::sync())
/// keeps the tree up to date from then on.
pub fn add_tree(dir: &DataDir, source: &TreeSource, ingest: &Ingest<'_>) -> Result<TreeReport> {
    source.check_name()?;
    let typed = source.path.to_string_lossy();
    let (report, mut registry, origin);
    if let Some(url) = url_in(&typed)? {
        registry = Registry::open(dir)?;
        let known = Archive::new(dir.root()).snapshot().map(|it| it.trees()).unwrap_or_default();
        let known = known.into_iter().find(|tree| tree.name == source.name).map(|tree| tree.branch);
        let is_followed = registry.sources.trees.get(&source.name) == Some(&url.to_string());
        let mut source = source.clone();
        source.branch = source.branch.or(known.filter(|_| is_followed));
        let options = SyncOptions { retry_now: true, ..SyncOptions::default() };
        report = registry
            .fetch(&url, &mut source, &options)
            .and_then(|()| Ok(ingest.add_tree(&source)?))?;
        origin = url.to_string();
    } else {
        let mut source = source.clone();
        source.path = typed.strip_prefix("file://").map_or(source.path.clone(), PathBuf::from);
        // First, so that a wrong path does not create a data directory.
        report = ingest.add_tree(&source)?;
        origin =
            source.path.canonicalize().map_err(FileError::io(&source.path))?.display().to_string();
        registry = Registry::open(dir)?;
        registry.delete_clone(&source.name)?;
    }
    registry.sources.trees.insert(source.name.clone(), origin);
    if source.since.is_some() {
        if source.since == followed_since(dir)?.and_then(Since::time) {
            registry.sources.as_old_as_mail.insert(source.name.clone());
        } else {
            registry.sources.as_old_as_mail.remove(&source.name);
        }
    }
    registry.save().map(|()| report)
}

/// Like [`Ingest::remove_tree`], and also deletes our copy of it.
pub fn remove_tree(dir: &DataDir, name: &str, ingest: &Ingest<'_>) -> Result<bool> {
    let has_existed = ingest.remove_tree(name)?;
    let mut registry = Registry::open(dir)?;
    // A first `tree add` that was interrupted has left a copy too.
    registry.delete_clone(name)?;
    registry.sources.trees.remove(name);
    registry.sources.as_old_as_mail.remove(name);
    registry.save().map(|()| has_existed)
}

/// Where each tree that `sync` keeps up to date is from, by its name.
pub fn tree_sources(dir: &DataDir) -> Result<BTreeMap<String, String>> {
    Ok(load(&Folder::of(dir).trees_path())?.trees)
}

/// Brings every tree up to date, one at a time. One that fails is a problem in the report.
pub(crate) fn sync_trees(
    dir: &DataDir,
    options: &SyncOptions,
    ingest: &Ingest<'_>,
) -> Result<SyncReport> {
    let mut report = SyncReport::default();
    if tree_sources(dir)?.is_empty() {
        return Ok(report);
    }
    let mut registry = Registry::open(dir)?;
    let trees = Archive::new(dir.root()).snapshot()?.trees();
    let mail_since = options.since.or(followed_since(dir)?).map(|since| since.time().unwrap_or(0));
    let mut failed_hosts: Vec<String> = Vec::new();
    for tree in trees {
        let Some(origin) = registry.sources.trees.get(&tree.name).cloned() else { continue };
        let mut source = TreeSource::new(&tree.name, &origin);
        source.branch = Some(tree.branch);
        if registry.sources.as_old_as_mail.contains(&tree.name) {
            source.since = tree.since.zip(mail_since).map(|(own, of_mail)| own.min(of_mail));
        }
        let mut update = || {
            if let Some(url) = url_in(&origin)? {
                if failed_hosts.iter().any(|host| host == url.host()) {
                    return Err(Error::HostFailed(url.host().to_owned()));
                }
                let fetched = registry.fetch(&url, &mut source, options);
                let is_of_host =
                    |error: &Error| !matches!(error, Error::Mirror(klmcp_mirror::Error::Git(_)));
                failed_hosts
                    .extend(fetched.as_ref().is_err_and(is_of_host).then(|| url.host().to_owned()));
                fetched?;
            }
            Ok(ingest.add_tree(&source)?)
        };
        match update() {
            Ok(done) => report.trees.extend((done.added + done.dropped > 0).then_some(done)),
            Err(cause) => {
                let error = Error::Tree { name: tree.name, cause: Box::new(cause) };
                report.problems.push(Problem { shard: None, error });
            }
        }
    }
    Ok(report)
}

/// `None` for a path.
fn url_in(text: &str) -> Result<Option<TreeUrl>> {
    // As in `git@example.org:linux.git`.
    let is_ssh =
        text.split('/').next().is_some_and(|start| start.contains('@') && start.contains(':'));
    let is_url = (text.contains("://") && !text.starts_with("file://")) || is_ssh;
    Ok((is_url && !Path::new(text).exists()).then(|| text.parse()).transpose()?)
}

fn load(path: &Path) -> Result<Sources> {
    let json = match fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Sources::default()),
        other => other.map_err(FileError::io(path))?,
    };
    let path = path.to_owned();
    KIND.decode(&json).map_err(|refusal| match refusal {
        Refusal::Damaged(reason) => Error::BadTreeSources { path, reason },
        Refusal::Newer(found) => {
            FileError::NewerFormat { path, found, supported: KIND.format }.into()
        }
    })
}

impl<'a> Registry<'a> {
    fn open(dir: &'a DataDir) -> Result<Self> {
        let folder = Folder::of(dir);
        Ok(Self { _lock: folder.lock_for_trees()?, sources: load(&folder.trees_path())?, folder })
    }

    fn save(&self) -> Result<()> {
        versioned::save(&self.folder.trees_path(), &KIND.label(&self.sources))
    }

    /// Fetches the branch of `source`, and points `source` at our copy. It fails during a pause.
    fn fetch(
        &mut self,
        url: &TreeUrl,
        source: &mut TreeSource,
        options: &SyncOptions,
    ) -> Result<()> {
        // A host is paused when it fails as a whole, and a tree when only git objects.
        let keys = [url.host().to_owned(), url.to_string()];
        for failures in keys.iter().filter_map(|key| self.sources.failures.get(key)) {
            failures.check(options.retry_now)?;
        }
        source.path = self.folder.tree_clone(&source.name);
        match url.fetch(source.branch.as_deref(), &source.path, options.git_timeout) {
            Ok(branch) => {
                source.branch = Some(branch);
                let count = self.sources.failures.len();
                self.sources.failures.retain(|key, _| !keys.contains(key));
                if self.sources.failures.len() < count { self.save() } else { Ok(()) }
            }
            Err(error @ klmcp_mirror::Error::BadBranch) => Err(error.into()),
            Err(error) => {
                let key = &keys[usize::from(matches!(error, klmcp_mirror::Error::Git(_)))];
                let error = error.into();
                self.sources.failures.entry(key.clone()).or_default().add(&error);
                self.save().and(Err(error))
            }
        }
    }

    fn delete_clone(&self, name: &str) -> Result<()> {
        let path = self.folder.tree_clone(name);
        Ok(if path.exists() { remove(&path) } else { Ok(()) }?)
    }
}
