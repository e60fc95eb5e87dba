//! Finds the mail at a path, and the list that each piece belongs to.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use klmcp_datadir::Error as FileError;

use crate::files::{FileKind, Form, MailFile, guess_kind};
use crate::shard::{Layout, Shard, layout_at};
use crate::source::{Content, Source};
use crate::{Error, Result, name};

/// How many folders deep to search. The limit keeps a mistyped path from walking a whole disk.
const MAX_DEPTH: usize = 3;
/// Folders to skip. `lost+found` is unreadable, and exists in every mirror that has its own disk.
/// `objstore` is where grokmirror pools the objects of repositories that are read anyway.
const PASSED_OVER: [&str; 2] = ["lost+found", "objstore"];

/// A repository of mail, and its list if the path shows it.
struct Repository {
    list: Option<String>,
    path: PathBuf,
    epoch: u32,
}

/// What a search of one path has found.
#[derive(Default)]
struct Found {
    repositories: Vec<Repository>,
    /// Each file of mail, with its list.
    files: Vec<(String, MailFile)>,
    /// Files that do not look like mail, and folders too deep to enter.
    strays: Vec<PathBuf>,
    /// Whether a Maildir was found. An empty Maildir is not an error.
    has_maildir: bool,
}

impl Source {
    /// The mail at `path`: a mirror, a public-inbox or one of its shards, an mbox (also gzipped), a
    /// Maildir, a single mail, or a folder of these. `list` overrides the list name that the path
    /// implies, and is required if it implies none.
    pub fn discover(path: &Path, list: Option<&str>) -> Result<Vec<Self>> {
        Self::discover_all(&[path], list)
    }

    /// Like [`discover`](Self::discover), for several paths. All files of one list become one
    /// source, so that they do not each cost a commit.
    pub fn discover_all(paths: &[impl AsRef<Path>], list: Option<&str>) -> Result<Vec<Self>> {
        let mut sources: Vec<Self> = Vec::new();
        let mut files: BTreeMap<String, Vec<MailFile>> = BTreeMap::new();
        for path in paths {
            for source in sources_at(path.as_ref(), list)? {
                match source.content {
                    Content::Files(more) => files.entry(source.list).or_default().extend(more),
                    _ => sources.push(source),
                }
            }
        }
        for Self { list, content, .. } in &mut sources {
            if let Content::Shard { has_files_beside, .. } = content {
                *has_files_beside = files.contains_key(list);
            }
        }
        let source = |(list, files)| Self::new(list, Content::Files(files));
        sources.extend(files.into_iter().map(source));
        Ok(sources)
    }
}

/// One source for each repository, and one for each file.
fn sources_at(given: &Path, list: Option<&str>) -> Result<Vec<Source>> {
    let Found { repositories, mut files, strays, has_maildir } = Found::at(given)?;
    if repositories.is_empty() {
        if files.is_empty() && !has_maildir {
            return Err(Error::NoSource(given.to_owned()));
        }
        // Try strays only in a folder of mail, where one may be a mail. A mirror's are its logs.
        files.extend(strays.into_iter().map(|path| loose_file(path, FileKind::Other)));
    }
    if list.is_some() && repositories.windows(2).any(|pair| pair[0].list != pair[1].list) {
        return Err(Error::SeveralLists(given.to_owned()));
    }

    let mut sources: Vec<Source> = Vec::new();
    for Repository { list: own, path, epoch } in repositories {
        let Some(list) = list.or(own.as_deref()).map(name::normal) else {
            return Err(Error::UnnamedList(path));
        };
        let content = Content::Shard { shard: Shard::new(path, epoch), has_files_beside: false };
        sources.push(Source::new(list, content));
    }
    sources.extend(files.into_iter().map(|(own, file)| {
        Source::new(list.map_or(own, name::normal), Content::Files(vec![file]))
    }));
    Ok(sources)
}

impl Found {
    fn at(given: &Path) -> Result<Self> {
        let mut found = Self::default();
        if !given.metadata().map_err(FileError::io(given))?.is_dir() {
            found.files.push(loose_file(given.to_owned(), guess_kind(given)));
            return Ok(found);
        }
        // Canonicalize, so that the list's name can be read from `.` or `../git/0.git`.
        let path = given.canonicalize().map_err(FileError::io(given))?;
        let parent = path.parent().unwrap_or(&path);
        // `all.git` has no history of its own, and stands for the epochs beside it.
        if (path.ends_with("git") || path.ends_with("all.git")) && found.add_epochs(parent)? {
            return Ok(found);
        }
        if (path.ends_with("cur") || path.ends_with("new")) && is_maildir(parent) {
            found.add_maildir_part(parent, &path)?;
        } else if is_git_dir(&path) {
            // Add it even if it holds no mail, so that reading it reports what is wrong.
            found.add_repository(&path, layout_at(&path).ok());
        } else {
            found.search(&path, MAX_DEPTH)?;
        }
        Ok(found)
    }

    fn search(&mut self, folder: &Path, depth: usize) -> Result<()> {
        if self.add_epochs(folder)? {
            return Ok(());
        }
        if is_git_dir(folder) || is_git_dir(&folder.join(".git")) {
            match layout_at(folder) {
                Ok(Layout::Other | Layout::Empty) if is_git_dir(folder) => return Ok(()),
                // A folder of patches may be kept in git.
                Ok(Layout::Other | Layout::Empty) => {}
                // A broken repository may be an inbox. Add it, so that reading it
                // reports the error.
                layout => {
                    self.add_repository(folder, layout.ok());
                    return Ok(());
                }
            }
        }

        let is_maildir = is_maildir(folder);
        // List `new` first, so that a mail that moves to `cur` meanwhile is not missed.
        for part in ["new", "cur"].map(|part| folder.join(part)) {
            if is_maildir && part.is_dir() {
                self.add_maildir_part(folder, &part)?;
            }
        }
        for path in entries(folder)? {
            let is_any_of = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
            if !path.is_dir() {
                // Mail programs keep their indexes in a Maildir, and desktops theirs in dot files.
                let may_be_other = is_maildir || is_hidden(&path);
                self.add_file(path, may_be_other);
            } else if is_any_of(&PASSED_OVER) || (is_maildir && is_any_of(&["cur", "new", "tmp"])) {
                continue;
            } else if is_hidden(&path) && !self::is_maildir(&path) {
                self.add_epochs(&path)?;
            } else if let Some(depth) = depth.checked_sub(1) {
                self.search(&path, depth)?;
            } else {
                self.strays.push(path);
            }
        }
        Ok(())
    }

    /// Adds the shards of `inbox`, and returns whether it is a v2 inbox.
    fn add_epochs(&mut self, inbox: &Path) -> Result<bool> {
        let git = inbox.join("git");
        let candidates: Vec<PathBuf> = if git.is_dir() { entries(&git)? } else { Vec::new() };
        // Select by name, not by content, so that a broken shard is reported instead of skipped.
        let numbered = candidates.into_iter().filter_map(|path| Some((epoch(&path)?, path)));
        let mut epochs: Vec<(u32, PathBuf)> = numbered.filter(|(_, path)| path.is_dir()).collect();
        epochs.sort();
        let is_inbox = !epochs.is_empty();
        let shard = |(epoch, path)| Repository { list: Some(file_name(inbox)), path, epoch };
        self.repositories.extend(epochs.into_iter().map(shard));
        Ok(is_inbox)
    }

    /// Adds a repository. `layout` is `None` if it cannot be read.
    fn add_repository(&mut self, path: &Path, layout: Option<Layout>) {
        let inbox = path.parent().filter(|git| git.ends_with("git")).and_then(Path::parent);
        let (list, epoch): (Option<String>, Option<u32>) = match layout {
            // Use epoch 0, as `public-inbox-convert` does, so a converted inbox is
            // not stored twice.
            Some(Layout::V1) => (Some(name::list_of(path)), None),
            _ if layout == Some(Layout::V2) || epoch(path).is_some() => {
                (inbox.map(file_name), epoch(path).or_else(|| epoch_after_name(path)))
            }
            _ => (Some(name::list_of(path)), None),
        };
        self.repositories.push(Repository {
            list,
            path: path.to_owned(),
            epoch: epoch.unwrap_or(0),
        });
    }

    /// Adds the mails in `part`, the `cur` or `new` of `maildir`.
    fn add_maildir_part(&mut self, maildir: &Path, part: &Path) -> Result<()> {
        self.has_maildir = true;
        let list = name::list_of(maildir);
        for path in entries(part)?.into_iter().filter(|path| !is_hidden(path)) {
            self.files.push((list.clone(), MailFile { path, form: Form::Single }));
        }
        Ok(())
    }

    fn add_file(&mut self, path: PathBuf, may_be_other: bool) {
        let holding = guess_kind(&path);
        let is_named_so = name::says_mbox(&path) || name::says_mail(&path);
        if holding != FileKind::Other || (is_named_so && !is_hidden(&path)) {
            self.files.push(loose_file(path, holding));
        } else if !may_be_other {
            self.strays.push(path);
        }
    }
}

/// A file outside a Maildir, and its list.
fn loose_file(path: PathBuf, holding: FileKind) -> (String, MailFile) {
    let form = if name::says_mbox(&path) { Form::Mbox } else { Form::Either };
    let is_mailbox =
        form == Form::Mbox || (holding == FileKind::Mailbox && !name::says_mail(&path));
    let list = if is_mailbox { name::list_of(&path) } else { name::LOCAL.to_owned() };
    (list, MailFile { path, form })
}

/// The sorted entries of `folder`, except pipes and sockets, which could block when opened.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.map_err(FileError::io(folder))?;
    paths.retain(|path| path.metadata().ok().is_none_or(|kind| kind.is_file() || kind.is_dir()));
    paths.sort();
    Ok(paths)
}

fn is_git_dir(path: &Path) -> bool {
    path.join("HEAD").is_file() && path.join("objects").is_dir()
}

/// Whether `folder` is a Maildir. Copying often drops empty folders, so `cur` or `new` alone is
/// enough. But `new` is a common name, and counts only if nothing unusual is beside it.
fn is_maildir(folder: &Path) -> bool {
    let is_usual =
        |path: &PathBuf| path.ends_with("new") || path.ends_with("tmp") || is_hidden(path);
    folder.join("cur").is_dir()
        || (folder.join("new").is_dir()
            && entries(folder).is_ok_and(|all| all.iter().all(is_usual)))
}

fn is_hidden(path: &Path) -> bool {
    file_name(path).starts_with('.')
}

/// The number in `3.git`, or in `3`, as a plain `git clone` names it.
fn epoch(shard: &Path) -> Option<u32> {
    file_name(shard).trim_end_matches(".git").parse::<u16>().ok().map(u32::from)
}

/// The number in `netdev-3.git`.
fn epoch_after_name(shard: &Path) -> Option<u32> {
    let name = file_name(shard);
    epoch(Path::new(name.trim_end_matches(".git").rsplit_once(['-', '_', '.'])?.1))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
