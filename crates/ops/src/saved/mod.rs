//! Saved searches: queries whose new matches go, once each, to a Maildir or a command.
//!
//! A message is new to a search until the search has dealt with its cite key. Keys, unlike ids and
//! dates, are the same for every copy, after a reindex and in every other archive. A match is first
//! written down as owed, then delivered, then ticked off, so no crash loses one.

mod command;
mod destination;
mod directory;
mod keys;
mod ledger;
mod record;
mod run;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{panic, thread};

use jiff::Timestamp;
use klmcp_datadir::{DataDir, Lock};
use klmcp_metadata::CiteKey;
use klmcp_query_router::{Archive, Note, Snapshot};
use serde::Serialize;

pub use destination::Destination;
pub use run::Deliveries;

use crate::{Error, Maildir, Result};
use directory::WatchDirectory;
use ledger::Ledger;
use record::{Definition, Record};

/// A search at work takes a thread and some ten open files, of which macOS allows a process 256.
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
    /// Deliver the mail that matches already, too.
    pub existing: bool,
    /// How long the command may take for one mail, and a search that has to look at old mail again.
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
    /// Nothing is read until it is asked for.
    pub fn of(dir: &DataDir) -> Self {
        let archive: Archive = Archive::new(dir.root()).with_fates(&klmcp_research::Verdicts);
        Self { dir: dir.clone(), archive, directory: WatchDirectory::of(dir), clock: None }
    }

    /// Stops the clock that relative dates count from, at a Unix time.
    pub fn with_clock(self, now: u32) -> Self {
        let clock: Option<Timestamp> = Timestamp::from_second(now.into()).ok();
        Self { archive: self.archive.with_clock(now), clock, ..self }
    }

    /// Their names, in alphabetical order.
    pub fn names(&self) -> Result<Vec<String>> {
        self.directory.names()
    }

    /// One of them. It takes no lock.
    pub fn get(&self, name: &str) -> Result<SavedSearch> {
        Ok(describe(name, Record::load(&self.directory.existing(name)?)?))
    }

    /// Saves a search, after running it once to learn what is not new. It delivers nothing.
    pub fn add(
        &self,
        name: &str,
        query: &str,
        destination: Destination,
        options: SaveOptions,
    ) -> Result<SavedSearch> {
        self.directory.check_free(name)?;
        // Unlike `snapshot`, this refuses a first ingest that has committed nothing.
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
        let record = Record::new(definition, snapshot.mark(), found.len());
        self.directory.add(name, |folder: &Path| {
            let mut ledger = Ledger::with(folder, record)?;
            if options.existing {
                ledger.owe(&found, snapshot.mark())
            } else {
                ledger.waive(&found)
            }
        })?;
        self.get(name)
    }

    /// Where `query` may not mean what it seems to. Show them when it is saved: nobody misses the
    /// mail that a mistaken query never brings.
    pub fn notes_on(&self, query: &str) -> Result<Vec<Note>> {
        Ok(self.archive.snapshot()?.notes_on(query)?)
    }

    /// Forgets a search, damaged or not, and what it still owes. Delivered mail stays.
    pub fn remove(&self, name: &str) -> Result<()> {
        self.directory.remove(name)
    }

    /// Delivers what is new to the searches of these names, sixteen side by side, so that one
    /// slow command does not hold up the rest. No index is opened if nothing can be new or is owed.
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
            let folder: PathBuf = self.directory.existing(name)?;
            let _lock: Lock = self.directory.lock(name)?;
            let now: Timestamp = self.clock.unwrap_or_else(Timestamp::now);
            run::run(&self.dir, &self.archive, now, &folder, &mut done)
        };
        match work() {
            Err(Error::SearchBusy(_)) => done.is_left_to_another = true,
            outcome => done.problems.extend(outcome.err()),
        }
        done
    }

    /// Reads every file of one search against its checksum. It takes no lock.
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
