//! A data directory, followed from one generation to the next.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use klmcp_datadir::{DataDir, Stamp};

use crate::{Result, Snapshot};

/// What to do with a quoted phrase of prose, which the index alone cannot answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phrases {
    /// Answer it exactly, by reading the mail that may hold it.
    #[default]
    Confirm,
    /// Refuse it, and offer its words joined by AND.
    Reject,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) phrases: Phrases,
    pub(crate) now: Option<Timestamp>,
}

/// An archive that may be written to while it is read, or may not exist yet.
pub struct Archive {
    dir: DataDir,
    settings: Settings,
    current: Mutex<Option<(Stamp, Arc<Snapshot>)>>,
}

impl Archive {
    /// The archive in the data directory `root`. Nothing is read until it is asked for.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { dir: DataDir::new(root), settings: Settings::default(), current: Mutex::default() }
    }

    /// Sets how phrases are treated.
    pub fn with_phrases(self, phrases: Phrases) -> Self {
        self.with_settings(|settings| settings.phrases = phrases)
    }

    /// Stops the clock that relative dates and the default window count from, at a Unix time.
    pub fn with_clock(self, now: u32) -> Self {
        self.with_settings(|settings| settings.now = Timestamp::from_second(now.into()).ok())
    }

    fn with_settings(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        Self { current: Mutex::default(), ..self }
    }

    /// The newest generation. It costs one `stat` unless there has been a commit; hold it for the
    /// whole of one request, and no longer.
    pub fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let mut stamp: Stamp = self.dir.stamp()?;
        let mut current: MutexGuard<'_, Option<(Stamp, Arc<Snapshot>)>> =
            self.current.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, snapshot)) = current.as_ref().filter(|(held, _)| *held == stamp) {
            return Ok(Arc::clone(snapshot));
        }
        loop {
            match Snapshot::open(&self.dir, self.settings) {
                Ok(snapshot) => {
                    return Ok(Arc::clone(&current.insert((stamp, Arc::new(snapshot))).1));
                }
                Err(error) => {
                    // A commit in between may have deleted the files that we were about to open.
                    let before: Stamp = std::mem::replace(&mut stamp, self.dir.stamp()?);
                    if before == stamp {
                        return Err(error);
                    }
                }
            }
        }
    }
}
