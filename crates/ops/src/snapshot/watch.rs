//! Repeated pulls, for `pull --watch`.

use klmcp_datadir::DataDir;
use klmcp_mirror::Location;

use super::{Moved, PullOptions, Transfer, pull};
use crate::{Error, Result};

/// Pulls to one archive again and again. The caller sleeps between rounds.
pub struct PullWatch<'a> {
    dir: &'a DataDir,
    place: &'a Location,
    options: PullOptions,
    rounds: u64,
    is_in_step: bool,
}

impl<'a> PullWatch<'a> {
    /// Nothing is pulled until the first round.
    pub fn new(dir: &'a DataDir, place: &'a Location, options: PullOptions) -> Self {
        Self { dir, place, options, rounds: 0, is_in_step: false }
    }

    /// Like [`pull()`], but returns `None` if nothing changed since the last round.
    pub fn round(&mut self, progress: &dyn Fn(Moved)) -> Result<Option<Transfer>> {
        self.rounds += 1;
        let was_in_step = std::mem::take(&mut self.is_in_step);
        let report: Transfer = pull(self.dir, self.place, self.options, progress)?;
        // `replace` covers only what was there at the start, not what is written later.
        self.options.replace = false;
        self.is_in_step = true;
        Ok((!was_in_step || report.is_new || report.files > 0).then_some(report))
    }

    /// Whether `error` is a mistake in how the watch was started, so that retrying is useless.
    pub fn is_fatal(&self, error: &Error) -> bool {
        self.rounds == 1 && matches!(error, Error::NotReplica { .. })
    }
}
