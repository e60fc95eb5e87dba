//! Finds the mail at a path, and the list that each piece belongs to.

use std::fs;
use std::path::{Path, PathBuf};

use klmcp_datadir::Error as FileError;

use crate::shard::{Layout, Shard, layout_at};
use crate::source::{Content, Form, Holding, MailFile, glance, name};
use crate::{Error, Result, Source};

/// Mail may sit a few folders below the path given; no more, lest a typo walk a whole disk.
const MAX_DEPTH: usize = 3;
/// `lost+found` is unreadable, and tops every mirror that has a disk to itself. In `objstore`,
/// grokmirror pools the objects of repositories that are read in their own right.
const PASSED_OVER: [&str; 2] = ["lost+found", "objstore"];

/// A repository of mail, and its list if the path tells it.
struct Repository {
    list: Option<String>,
    path: PathBuf,
    epoch: u32,
}

/// What a search has come upon.
#[derive(Default)]
struct Found {
    repositories: Vec<Repository>,
    /// With their lists.
    files: Vec<(String, MailFile)>,
    /// Files that do not look like mail, and folders too deep to enter.
    strays: Vec<PathBuf>,
    /// An empty one is no mistake.
    has_maildir: bool,
}

/// One source for each repository, and one for each file.
pub(crate) fn sources(given: &Path, list: Option<&str>) -> Result<Vec<Source>> {
    let Found { repositories, mut files, strays, has_maildir } = Found::at(given)?;
    if repositories.is_empty() {
        if files.is_empty() && !has_maildir {
            return Err(Error::NoSource(given.to_owned()));
        }
        // A mirror has its manifest and its logs. In a folder of mail, a stray may be a lost mail.
        files.extend(strays.into_iter().map(|path| loose_file(path, Holding::Other)));
    }
    if list.is_some() && repositories.windows(2).any(|pair| pair[0].list != pair[1].list) {
        return Err(Error::SeveralLists(given.to_owned()));
    }

    let mut sources: Vec<Source> = Vec::new();
    for Repository { list: own, path, epoch } in repositories {
        let Some(list) = list.or(own.as_deref()).map(name::normal) else {
            return Err(Error::UnnamedList(path));
        };
        let content: Content =
            Content::Shard { shard: Shard::new(path, epoch), has_files_beside: false };
        sources.push(Source { list, content });
    }
    sources.extend(files.into_iter().map(|(own, file)| Source {
        list: list.map_or(own, name::normal),
        content: Content::Files(vec![file]),
    }));
    Ok(sources)
}

impl Found {
    fn at(given: &Path) -> Result<Self> {
        let mut found = Self::default();
        if !given.metadata().map_err(FileError::io(given))?.is_dir() {
            found.files.push(loose_file(given.to_owned(), glance(given)));
            return Ok(found);
        }
        // Makes `.` and `../git/0.git` name their list.
        let path: PathBuf = given.canonicalize().map_err(FileError::io(given))?;
        let parent: &Path = path.parent().unwrap_or(&path);
        // `all.git` has no history of its own, and stands for the epochs beside it.
        if (path.ends_with("git") || path.ends_with("all.git")) && found.add_epochs(parent)? {
            return Ok(found);
        }
        if (path.ends_with("cur") || path.ends_with("new")) && is_maildir(parent) {
            found.add_maildir_part(parent, &path)?;
        } else if is_git_dir(&path) {
            // Even if it holds no mail: reading it will say what it holds instead.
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
                // One that is broken may well be an inbox, and is reported when it is read.
                layout => {
                    self.add_repository(folder, layout.ok());
                    return Ok(());
                }
            }
        }

        let is_maildir = is_maildir(folder);
        // `new` comes first: a mail that a reader moves to `cur` meanwhile is then not missed.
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

    /// Adds the shards of `inbox`, and says whether it is a v2 inbox.
    fn add_epochs(&mut self, inbox: &Path) -> Result<bool> {
        let git = inbox.join("git");
        let candidates: Vec<PathBuf> = if git.is_dir() { entries(&git)? } else { Vec::new() };
        // Taken by name, not by content, so that a broken shard is reported instead of passed over.
        let numbered = candidates.into_iter().filter_map(|path| Some((epoch(&path)?, path)));
        let mut epochs: Vec<(u32, PathBuf)> = numbered.filter(|(_, path)| path.is_dir()).collect();
        epochs.sort();
        let is_inbox = !epochs.is_empty();
        let shard = |(epoch, path)| Repository { list: Some(file_name(inbox)), path, epoch };
        self.repositories.extend(epochs.into_iter().map(shard));
        Ok(is_inbox)
    }

    /// `layout` is `None` for a repository that cannot be read.
    fn add_repository(&mut self, path: &Path, layout: Option<Layout>) {
        let inbox: Option<&Path> =
            path.parent().filter(|git| git.ends_with("git")).and_then(Path::parent);
        let (list, epoch): (Option<String>, Option<u32>) = match layout {
            // `public-inbox-convert` makes epoch 0 of a v1 inbox, which is then not stored twice.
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
        let list: String = name::list_of(maildir);
        for path in entries(part)?.into_iter().filter(|path| !is_hidden(path)) {
            self.files.push((list.clone(), MailFile { path, form: Form::Single }));
        }
        Ok(())
    }

    fn add_file(&mut self, path: PathBuf, may_be_other: bool) {
        let holding: Holding = glance(&path);
        let is_named_so = name::says_mbox(&path) || name::says_mail(&path);
        if holding != Holding::Other || (is_named_so && !is_hidden(&path)) {
            self.files.push(loose_file(path, holding));
        } else if !may_be_other {
            self.strays.push(path);
        }
    }
}

/// A file outside a Maildir, and its list.
fn loose_file(path: PathBuf, holding: Holding) -> (String, MailFile) {
    let form: Form = if name::says_mbox(&path) { Form::Mbox } else { Form::Either };
    let is_mailbox = form == Form::Mbox || (holding == Holding::Mailbox && !name::says_mail(&path));
    let list: String = if is_mailbox { name::list_of(&path) } else { name::LOCAL.to_owned() };
    (list, MailFile { path, form })
}

/// What is in `folder`, in order, but for pipes and sockets: opening one might wait for ever.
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

/// Copying often drops empty folders, so either of the two that hold mail will do. `new` is too
/// common a name to tell anything with other folders or files beside it.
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
    let name: String = file_name(shard);
    epoch(Path::new(name.trim_end_matches(".git").rsplit_once(['-', '_', '.'])?.1))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
