//! One run of one saved search: finds the new matches, and delivers the queue.

use std::collections::HashSet;
use std::path::Path;

use jiff::Timestamp;
use klmcp_datadir::{DataDir, DocId};
use klmcp_metadata::{CiteKey, Lookup};
use klmcp_query_router::{Archive, Error as SearchError, Snapshot};

use super::destination::Deliverer;
use super::ledger::Ledger;
use super::mark::Mark;
use super::record::Record;
use crate::{Error, Result};

/// After this many failures in a row, the destination is assumed broken and delivery stops.
const MAX_FAILURES: usize = 3;

/// What one run of a saved search did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Deliveries {
    /// The search.
    pub name: String,
    /// The mails that it delivered.
    pub delivered: usize,
    /// Those that it has found, and leaves to the next run.
    pub waiting: usize,
    /// Another process is running the search, and so this one did not.
    pub is_left_to_another: bool,
    /// What went wrong. The next run tries all of it again.
    pub problems: Vec<Error>,
}

/// Runs the search in `folder`. The caller must hold its lock.
pub(super) fn run(
    dir: &DataDir,
    archive: &Archive,
    now: Timestamp,
    folder: &Path,
    done: &mut Deliveries,
) -> Result<()> {
    let outcome: Result<()> = catch_up(dir, archive, now, folder, &Record::load(folder)?, done);
    done.problems.extend(outcome.err());

    let mut record = Record::load(folder)?;
    done.waiting = record.waiting();
    let error = done.problems.first().map(Error::to_string);
    if record.last_error != error {
        record.last_error = error;
        record.save(folder)?;
    }
    Ok(())
}

fn catch_up(
    dir: &DataDir,
    archive: &Archive,
    now: Timestamp,
    folder: &Path,
    record: &Record,
    done: &mut Deliveries,
) -> Result<()> {
    let has_grown = record.definition.standing().has_grown(now);
    if !has_grown && record.waiting() == 0 && record.mark.is_of(&dir.generation()?) {
        return Ok(());
    }
    let mut run = Run {
        archive,
        ledger: Ledger::with(folder, record.clone())?,
        deliverer: Deliverer::new(done.name.clone(), &record.definition),
        failed: HashSet::new(),
        failures_in_a_row: 0,
        has_grown,
        can_search: true,
        can_deliver: true,
        done,
    };
    run.finish()
}

struct Run<'a> {
    archive: &'a Archive,
    ledger: Ledger,
    deliverer: Deliverer<'a>,
    failed: HashSet<CiteKey>,
    failures_in_a_row: usize,
    /// The passing of time alone may have added matches, and no search has looked for them yet.
    has_grown: bool,
    /// No search has failed in this run.
    can_search: bool,
    can_deliver: bool,
    done: &'a mut Deliveries,
}

impl Run<'_> {
    /// Delivers and searches until nothing is new, since a concurrent run leaves its mail to us.
    fn finish(&mut self) -> Result<()> {
        self.search(&*self.archive.snapshot()?)?;
        while self.can_deliver {
            // Take a fresh snapshot for each mail, so that a takedown applies at once.
            let snapshot = self.archive.snapshot()?;
            let Some(key) = self.ledger.next().filter(|key| !self.failed.contains(key)) else {
                if self.search(&snapshot)? {
                    continue;
                }
                break;
            };
            match find(&snapshot, key)? {
                Some(doc) => self.deliver(&snapshot, key, doc)?,
                None => self.drop_absent(&snapshot, key)?,
            }
        }
        Ok(())
    }

    /// Queues new matches. Returns false if no search was needed or it failed; the queue can
    /// still be delivered.
    fn search(&mut self, snapshot: &Snapshot) -> Result<bool> {
        let has_changed = self.ledger.record().mark != Mark::of(snapshot);
        let has_grown = std::mem::take(&mut self.has_grown);
        if !self.can_search || !(has_changed || has_grown) {
            return Ok(false);
        }
        match self.ledger.search(snapshot) {
            Ok(found) if found.is_empty() && !has_changed => {}
            Ok(found) => self.ledger.enqueue(&found, Mark::of(snapshot))?,
            Err(error) => {
                self.done.problems.push(error);
                self.can_search = false;
            }
        }
        Ok(self.can_search)
    }

    fn deliver(&mut self, snapshot: &Snapshot, key: CiteKey, doc: DocId) -> Result<()> {
        let mail: Result<Vec<u8>> = snapshot.raw(doc).map_err(Error::from);
        let Err(error) = mail.and_then(|mail| self.deliverer.deliver(key, mail)) else {
            self.done.delivered += 1;
            self.failures_in_a_row = 0;
            return self.ledger.mark_delivered();
        };
        // Only these errors may be specific to one mail. Any other would recur, so stop.
        self.can_deliver = matches!(
            error,
            Error::CommandFailed { .. } | Error::CommandTimedOut { .. } | Error::Archive(_)
        );
        self.done.problems.push(error);
        self.postpone(key)
    }

    fn postpone(&mut self, key: CiteKey) -> Result<()> {
        self.failed.insert(key);
        self.failures_in_a_row += 1;
        self.can_deliver &= self.failures_in_a_row < MAX_FAILURES;
        self.ledger.postpone()
    }

    fn drop_absent(&mut self, snapshot: &Snapshot, key: CiteKey) -> Result<()> {
        // Move the mark first. If it stayed at an archive that has the mail, going back to that
        // archive would not find the dropped mail again.
        self.search(snapshot)?;
        if self.can_search {
            return self.ledger.retain(|key| Ok(find(snapshot, key)?.is_some()));
        }
        self.postpone(key)
    }
}

fn find(snapshot: &Snapshot, key: CiteKey) -> Result<Option<DocId>> {
    let docs = snapshot.metadata().lookup(&Lookup::Key(key)).map_err(SearchError::from)?;
    Ok(docs.min().map(DocId))
}
