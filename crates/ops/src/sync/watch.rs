//! Repeated syncs, for `sync --watch`.

use std::time::Duration;

use klmcp_datadir::{DataDir, Lock};
use klmcp_ingest::Ingest;
use klmcp_mirror::{Error as MirrorError, ShardId};

use super::session::Session;
use super::sync_in;
use crate::folder::Folder;
use crate::{Error, Result, SyncOptions, SyncReport};

/// Syncs one archive again and again. The caller sleeps for [`interval`](Self::interval) between
/// rounds, during which other jobs may change the clones and the choice of lists.
#[derive(Debug)]
pub struct SyncWatch<'a> {
    dir: &'a DataDir,
    options: SyncOptions,
    interval: Duration,
    /// A round has saved the lists, which proves that the options are valid.
    is_under_way: bool,
    _lock: Lock,
}

impl<'a> SyncWatch<'a> {
    /// The usual time between rounds.
    pub const INTERVAL: Duration = Duration::from_secs(10 * 60);
    /// The shortest interval allowed, which grokmirror's own example for lore uses.
    pub const MIN_INTERVAL: Duration = Duration::from_secs(60);

    /// Takes the watch lock of `dir`, so that only one watch runs there.
    pub fn new(dir: &'a DataDir, options: SyncOptions, interval: Duration) -> Result<Self> {
        let lock = Folder::of(dir).lock_for_watch()?;
        let interval = interval.max(Self::MIN_INTERVAL);
        Ok(Self { dir, options, interval, is_under_way: false, _lock: lock })
    }

    /// How long to wait after a round. A round that falls in a pause makes no request.
    pub fn interval(&self) -> Duration {
        self.interval
    }

    /// Runs one round, like [`sync()`](crate::sync()).
    pub fn round(
        &mut self,
        ingest: &Ingest<'_>,
        on_fetch: &dyn Fn(&ShardId),
    ) -> Result<SyncReport> {
        let mut session = Session::open(self.dir, &self.options)?;
        let outcome: Result<SyncReport> = sync_in(&mut session, ingest, on_fetch);
        let has_chosen = session.has_chosen;
        drop(session);
        (self.options.retry_now, self.options.accept_edits) = (false, false);
        if has_chosen {
            // Choosing them again would undo a `--forget` between two rounds.
            (self.options.follow, self.options.forget) = Default::default();
            self.is_under_way = true;
        }
        outcome
    }

    /// Whether `error` is a mistake in how the watch was started, so that retrying is useless.
    pub fn is_fatal(&self, error: &Error) -> bool {
        let is_mistake = matches!(
            error,
            Error::NoLists
                | Error::Mirror(
                    MirrorError::UnknownList { .. }
                        | MirrorError::NotV2(_)
                        | MirrorError::NotFollowed(_)
                        | MirrorError::BadPattern(_)
                        | MirrorError::BadCredential
                        | MirrorError::CredentialWithheld(_)
                )
        );
        is_mistake && !self.is_under_way
    }
}
