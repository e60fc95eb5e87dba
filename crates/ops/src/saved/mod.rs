//! Saved searches: queries whose new matches go, once each, to a Maildir or a command.
//!
//! A message is new to a search until the search has recorded its cite key. Unlike ids and dates,
//! keys are the same for every copy, after a reindex and in other archives. A match is first
//! queued, then delivered, then marked as done, so a crash loses none.

mod command;
mod destination;
mod directory;
mod keys;
mod ledger;
mod mark;
mod record;
mod run;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{panic, thread};

use jiff::Timestamp;
use klmcp_datadir::DataDir;
use klmcp_metadata::CiteKey;
use klmcp_query_router::{Archive, Note, Snapshot};
use serde::Serialize;

pub use destination::Destination;
pub use run::Deliveries;

use self::mark::Mark;
use crate::{Error, Maildir, Result};
use directory::WatchDirectory;
use ledger::Ledger;
use record::{Definition, Record};

/// A running search takes a thread and about ten open files; macOS allows a process only 256.
const MAX_AT_ONCE: usize = 16;

/// The saved searches of one archive.
///
/// ```no_run
/// use klmcp_ops::{Destination, SaveOptions, SavedSearches};
///
/// let searches = SavedSearches::of(&klmcp_datadir::DataDir::new("archive"));
/// let maildir = Destination::maildir("Mail/smb".as_ref())?;
/// searches.add("smb", "dfn:fs/smb/", maildir, SaveOptions::default())?;
/// // After the next sync:
/// for done in searches.run(&searches.names()?) {
///     println!("{}: {} delivered, {} problems", done.name, done.delivered, done.problems.len());
/// }
/// # Ok::<(), klmcp_ops::Error>(())
/// ```
pub struct SavedSearches {
    dir: DataDir,
    archive: Archive,
    directory: WatchDirectory,
    clock: Option<Timestamp>,
}

/// How to save a search.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SaveOptions {
    /// Also deliver the mail that already matches.
    pub existing: bool,
    /// The time limit for the command on one mail, and for a search that must re-examine old mail.
    /// It is rounded up to whole seconds.
    pub timeout: Duration,
}

/// A saved search, and how it is doing. It serializes to what `klmcp watch list` prints as JSON.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct SavedSearch {
    /// What it is called.
    pub name: String,
    /// Its query, as typed.
    pub query: String,
    /// Where its matches go.
    pub destination: Destination,
    /// How many matches there were when it was saved.
    pub existing: usize,
    /// How many it has delivered.
    pub delivered: u64,
    /// How many it has found, and not delivered yet.
    pub waiting: usize,
    /// What went wrong in its last run.
    pub last_error: Option<String>,
}

impl Default for SaveOptions {
    fn default() -> Self {
        Self { existing: false, timeout: Duration::from_secs(60) }
    }
}

impl SavedSearches {
    /// The saved searches in `dir`. Nothing is read yet.
    pub fn of(dir: &DataDir) -> Self {
        let archive = Archive::new(dir.root());
        Self { dir: dir.clone(), archive, directory: WatchDirectory::of(dir), clock: None }
    }

    /// Fixes the Unix time that relative dates count from.
    pub fn with_clock(self, now: u32) -> Self {
        let clock: Option<Timestamp> = Timestamp::from_second(now.into()).ok();
        Self { archive: self.archive.with_clock(now), clock, ..self }
    }

    /// Their names, in alphabetical order.
    pub fn names(&self) -> Result<Vec<String>> {
        self.directory.names()
    }

    /// The search of this name. It takes no lock.
    pub fn get(&self, name: &str) -> Result<SavedSearch> {
        Ok(describe(name, Record::load(&self.directory.existing(name)?)?))
    }

    /// Saves a search, after running it once to record the existing matches. It delivers nothing.
    pub fn add(
        &self,
        name: &str,
        query: &str,
        destination: Destination,
        options: SaveOptions,
    ) -> Result<SavedSearch> {
        self.directory.check_free(name)?;
        // Unlike `snapshot`, this fails if a first ingest has not committed anything yet.
        let snapshot: Arc<Snapshot> = match self.archive.snapshot_or_last()? {
            (snapshot, None) => snapshot,
            (_, Some(trouble)) => return Err(trouble.into()),
        };
        snapshot.check_can_stand(query)?;
        let definition = Definition {
            query: query.to_owned(),
            destination,
            added: snapshot.now().as_second(),
            timeout: options.timeout.as_secs_f64().ceil() as u64,
        };
        let found: Vec<CiteKey> = definition.search(&snapshot, None, |_| false)?;
        if let Destination::Maildir { path } = &definition.destination {
            Maildir::create(path)?;
        }
        let record = Record::new(definition, Mark::of(&snapshot), found.len());
        self.directory.add(name, |folder: &Path| {
            let mut ledger = Ledger::with(folder, record)?;
            if options.existing {
                ledger.enqueue(&found, Mark::of(&snapshot))
            } else {
                ledger.mark_seen(&found)
            }
        })?;
        self.get(name)
    }

    /// Warnings that `query` may not mean what it seems to. Show them when it is saved: a mistaken
    /// query just delivers nothing, and nobody notices.
    pub fn notes_on(&self, query: &str) -> Result<Vec<Note>> {
        Ok(self.archive.snapshot()?.notes_on(query)?)
    }

    /// Deletes a search, damaged or not, along with its queue. Delivered mail stays.
    pub fn remove(&self, name: &str) -> Result<()> {
        self.directory.remove(name)
    }

    /// Delivers the new matches of the named searches, sixteen in parallel, so that one slow
    /// command does not block the rest. No index is opened if nothing can be new or is queued.
    pub fn run(&self, names: &[String]) -> Vec<Deliveries> {
        names.chunks(MAX_AT_ONCE).flat_map(|names| self.run_side_by_side(names)).collect()
    }

    fn run_side_by_side(&self, names: &[String]) -> Vec<Deliveries> {
        thread::scope(|scope| {
            let runs: Vec<_> =
                names.iter().map(|name| scope.spawn(|| self.run_one(name))).collect();
            let join = |run: thread::ScopedJoinHandle<'_, Deliveries>| {
                run.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
            };
            runs.into_iter().map(join).collect()
        })
    }

    fn run_one(&self, name: &str) -> Deliveries {
        let mut done = Deliveries { name: name.to_owned(), ..Deliveries::default() };
        let mut work = || -> Result<()> {
            let folder = self.directory.existing(name)?;
            let _lock = self.directory.lock(name)?;
            let now = self.clock.unwrap_or_else(Timestamp::now);
            run::run(&self.dir, &self.archive, now, &folder, &mut done)
        };
        match work() {
            Err(Error::SearchBusy(_)) => done.is_left_to_another = true,
            outcome => done.problems.extend(outcome.err()),
        }
        done
    }

    /// Verifies every file of one search against its checksum. It takes no lock.
    pub(crate) fn verify(&self, name: &str) -> Result<()> {
        Ledger::verify(&self.directory.existing(name)?)
    }
}

fn describe(name: &str, record: Record) -> SavedSearch {
    SavedSearch {
        name: name.to_owned(),
        waiting: record.waiting(),
        query: record.definition.query,
        destination: record.definition.destination,
        existing: record.existing,
        delivered: record.delivered,
        last_error: record.last_error,
    }
}
