//! What can go wrong in an operator's job. Each message ends in the remedy.

use std::path::PathBuf;

use klmcp_mirror::Pause;

/// The result of an operator's job.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to sync, or to report on an archive.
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
    /// Another process is at work on the clones.
    #[error("another klmcp is syncing {0}; wait for it to finish")]
    Syncing(PathBuf),
    /// Another process syncs the archive again and again.
    #[error("another `klmcp sync --watch` is syncing {0}; stop that one first")]
    Watched(PathBuf),
    /// No request was made, because of earlier failures or at upstream's wish.
    #[error("paused until {:.0} {}", .pause.until, why(*.pause, .cause))]
    Paused {
        /// Until when, and at whose wish.
        pause: Pause,
        /// The last failure.
        cause: String,
    },
    /// A sync stopped early, so as not to press an upstream that is in trouble.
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
}

fn why(pause: Pause, cause: &str) -> String {
    match pause.is_asked_for {
        true => "at upstream's request; sync again then".to_owned(),
        false => format!("after repeated failures (the last: {cause}); --retry-now does not wait"),
    }
}
