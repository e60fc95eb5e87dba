//! What can go wrong in an operator's job. Each message ends in the remedy.

use std::path::PathBuf;

use klmcp_mirror::Pause;

/// The result of an operator's job.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to sync, publish, pull or deliver, or to report on an archive.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The data directory could not be read or written.
    #[error(transparent)]
    File(#[from] klmcp_datadir::Error),
    /// Upstream, or a clone, failed.
    #[error(transparent)]
    Mirror(#[from] klmcp_mirror::Error),
    /// Mail could not be ingested.
    #[error(transparent)]
    Ingest(#[from] klmcp_ingest::Error),
    /// The archive could not be opened.
    #[error(transparent)]
    Archive(#[from] klmcp_query_router::Error),
    /// No list is followed, and none was named.
    #[error(
        "no list is followed yet; run `klmcp sync LIST...`, or `klmcp sync --available` to see \
         the lists"
    )]
    NoLists,
    /// The time to fetch from cannot be read.
    #[error("give a time in the past such as 2y, 6m, 90d, 2024 or 2024-03-01, or `all`")]
    BadSince,
    /// Another process holds the lock on the clones.
    #[error("another klmcp is syncing {0}; wait for it to finish")]
    Syncing(PathBuf),
    /// Another process is running `sync --watch` on the archive.
    #[error("another `klmcp sync --watch` is syncing {0}; stop that one first")]
    Watched(PathBuf),
    /// No request was made, because of earlier failures or upstream's `Retry-After`.
    #[error("paused until {:.0} {}", .pause.until, why(*.pause, .cause))]
    Paused {
        /// When the pause ends, and who asked for it.
        pause: Pause,
        /// The last failure.
        cause: String,
    },
    /// A sync stopped early to spare a failing upstream. The field counts the skipped shards.
    #[error("not tried, to spare upstream: {0} more of the shards; sync again later")]
    Postponed(usize),
    /// The file that says what is followed does not parse.
    #[error(
        "{path} is damaged ({reason}); delete it and run `klmcp sync LIST...` with your lists and \
         --upstream, which loses no mail"
    )]
    BadState {
        /// The file.
        path: PathBuf,
        /// What was found wrong.
        reason: String,
    },
    /// The file that says where the trees are from does not parse.
    #[error("{path} is damaged ({reason}); delete it and run `klmcp tree add` again for each tree")]
    BadTreeSources {
        /// The file.
        path: PathBuf,
        /// What was found wrong.
        reason: String,
    },
    /// A sync could not bring a git tree up to date.
    #[error("the tree {name} stays as it was: {cause}")]
    Tree {
        /// Its name.
        name: String,
        /// Why.
        cause: Box<Error>,
    },
    /// A tree was not fetched, because its host has just failed for another.
    #[error("not tried, to spare {0}; sync again later")]
    HostFailed(String),
    /// The storage of snapshots failed.
    #[error(transparent)]
    Storage(#[from] klmcp_mirror::StorageError),
    /// Another process publishes this archive, or pulls to it.
    #[error("another klmcp is publishing or pulling {0}; wait for it to finish")]
    Transferring(PathBuf),
    /// The archive has no files, and would empty every replica.
    #[error("the archive is empty; sync or ingest before you publish")]
    NothingToPublish,
    /// The storage has a snapshot that is not an earlier state of this archive.
    #[error(
        "{0} has a snapshot that this archive does not descend from, such as another writer's or \
         a later one; --replace puts this archive in its place, on every replica too"
    )]
    ForeignSnapshot(String),
    /// Every attempt to publish was overtaken by another publisher or by a takedown.
    #[error("other publishers keep changing {0}, or takedowns keep coming; publish again")]
    Contended(String),
    /// Publishing this replica would spread mail that its writer has not erased.
    #[error(
        "this replica of {0} holds mail that was purged or taken down; upgrade klmcp on its writer, \
         publish there, and pull again"
    )]
    UnerasedReplica(String),
    /// The storage has no pointer.
    #[error("{0} has no snapshot.json; check the URL, or run `klmcp publish` on the writer")]
    NoSnapshot(String),
    /// The pointer does not parse, or fails validation.
    #[error(
        "the snapshot.json of {place} is unsound ({reason}); check the URL, or run `klmcp publish \
         --replace` on the writer"
    )]
    BadPointer {
        /// The storage.
        place: String,
        /// What was found wrong.
        reason: String,
    },
    /// An object is missing, truncated or has the wrong checksum.
    #[error(
        "objects/{sha256} of {place} {fault}; delete it there if it exists, and run `klmcp publish` \
         on the writer"
    )]
    BadObject {
        /// The storage.
        place: String,
        /// The object's name.
        sha256: String,
        /// What was found wrong.
        fault: &'static str,
    },
    /// The files match their checksums, but do not open as an archive.
    #[error(
        "the snapshot at {place} does not open ({reason}); upgrade klmcp, or run `klmcp reindex` \
         and `klmcp publish` on the writer"
    )]
    UnreadableSnapshot {
        /// The storage.
        place: String,
        /// What was found wrong.
        reason: String,
    },
    /// A later release published the snapshot.
    #[error("the snapshot at {0} has a newer format than this klmcp reads; upgrade klmcp")]
    NewerSnapshot(String),
    /// The storage offers an older snapshot than the one that was last pulled.
    #[error(
        "{0} offers an older snapshot than the one here, as a stale cache would; wait, or go back \
         to it with --replace"
    )]
    OlderSnapshot(String),
    /// A pull would overwrite an archive that did not come from this source.
    #[error("{dir} holds {what}; pull to another --data-dir, or give that up with --replace")]
    NotReplica {
        /// The data directory.
        dir: PathBuf,
        /// What is in it.
        what: String,
    },
    /// The delivery folder is not a Maildir, and is not empty.
    #[error("{0} is no Maildir; name a Maildir, or a folder that is new or empty")]
    NotMaildir(PathBuf),
    /// A mail was to be delivered under a name that is not its cite key.
    #[error("{0:?} is no cite key; give the `cite_key` of a hit")]
    NotCiteKey(String),
    /// A lock file could not be read.
    #[error(transparent)]
    Inventory(#[from] klmcp_provenance::InventoryError),
    /// A lock file could not be written.
    #[error("cannot write {path}: {cause}")]
    CannotWrite {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: std::io::Error,
    },
    /// A saved search's name is not valid as a folder name.
    #[error(
        "{0:?} is no name for a watch; give the name before the query, as up to 64 letters, \
         digits, `-` and `_`"
    )]
    BadSearchName(String),
    /// No saved search has that name.
    #[error("there is no watch `{0}`; `klmcp watch list` names them")]
    NoSuchSearch(String),
    /// A saved search has that name already.
    #[error("there is a watch `{0}` already; choose another name, or `klmcp watch remove` it")]
    SearchExists(String),
    /// Another process is running or changing the saved search.
    #[error("another klmcp is at work on the watch `{0}`; wait for it to finish")]
    SearchBusy(String),
    /// Another user could have chosen the commands of the saved searches.
    #[error(
        "{0} is another user's, or open to others, so its watches are left alone; run klmcp as its \
         owner, or check what it holds and `chmod 700` it"
    )]
    SearchesNotPrivate(PathBuf),
    /// A file of a saved search is not what was written.
    #[error(
        "{path} is damaged ({reason}); restore its folder, or `klmcp watch remove` that watch and \
         add it again, with --existing and `rt:` for the time that it has missed"
    )]
    DamagedSearch {
        /// The file.
        path: PathBuf,
        /// What was found wrong.
        reason: String,
    },
    /// A saved search had to look at old mail again, and ran out of time.
    #[error(
        "the search did not finish in {0} s, as a state, a moving date or an excluded thread \
         makes it look at old mail too; add the watch with a narrower query, or a longer --timeout"
    )]
    SearchTooSlow(u64),
    /// A saved search was given nothing to run.
    #[error("the command is empty; give one that reads a mail from its standard input")]
    EmptyCommand,
    /// A saved search's Maildir, or the folder that its command runs in, is not there.
    #[error("the folder {0} is gone; put it back, or make it anew")]
    DestinationGone(PathBuf),
    /// A saved search's command failed on a mail.
    #[error("the command failed on mail {key} ({reason}); the next run tries again")]
    CommandFailed {
        /// The mail's cite key.
        key: String,
        /// How it failed.
        reason: String,
    },
    /// A saved search's command was killed for taking too long.
    #[error(
        "the command took over {seconds} s on mail {key}, and was killed; the next run tries again"
    )]
    CommandTimedOut {
        /// The mail's cite key.
        key: String,
        /// Its time limit.
        seconds: u64,
    },
}

fn why(pause: Pause, cause: &str) -> String {
    if pause.is_asked_for {
        "at upstream's request; sync again then".to_owned()
    } else {
        format!("after repeated failures (the last: {cause}); --retry-now does not wait")
    }
}
