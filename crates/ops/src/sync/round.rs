//! Fetches and ingests the shards that the archive is behind on, a few at a time.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use klmcp_datadir::Error as FileError;
use klmcp_ingest::{Ingest, Progress, Source, SourceProblem};
use klmcp_mirror::{Depth, Error as MirrorError, Manifest, Remote, Shard, ShardId, Update};

use super::download;
use super::session::Session;
use crate::state::Positions;
use crate::takedown::erase_blobs;
use crate::{Error, Problem, Result, SyncReport};

/// The maximum number of new clones between two ingests. It bounds disk use: an epoch is about 1
/// GiB, and is deleted once it is read.
const MAX_NEW_CLONES: usize = 3;
/// Once so much has arrived it is ingested, so that it need not wait for further large epochs.
const MAX_UNREAD_BYTES: u64 = 200_000_000;
/// After this many failed fetches in a row, upstream is assumed to be down and the sync stops.
const MAX_FAILURES: usize = 4;

pub(super) struct Round<'a, 'b> {
    session: &'a mut Session<'b>,
    remote: &'a Remote,
    ingest: &'a Ingest<'a>,
    on_fetch: &'a dyn Fn(&ShardId),
    owed: VecDeque<Shard>,
    failures_in_a_row: usize,
    report: SyncReport,
}

/// A clone that waits to be read.
struct Fetched {
    shard: Shard,
    update: Update,
    /// The canonical path, by which the ingest names this clone in its problems.
    path: PathBuf,
}

impl<'a, 'b> Round<'a, 'b> {
    pub(super) fn new(
        session: &'a mut Session<'b>,
        remote: &'a Remote,
        ingest: &'a Ingest<'a>,
        on_fetch: &'a dyn Fn(&ShardId),
    ) -> Self {
        let (owed, report): (VecDeque<Shard>, SyncReport) = Default::default();
        Self { session, remote, ingest, on_fetch, owed, failures_in_a_row: 0, report }
    }

    pub(super) fn run(mut self, manifest: &Manifest) -> Result<SyncReport> {
        for fault in manifest.faults().into_iter().chain(self.session.state.lists.faults(manifest)?)
        {
            self.report.problems.push(Problem { shard: None, error: fault.into() });
        }
        self.plan()?;
        let worked: Result<()> = self.work();
        // Tidy even after a failure: a fetched clone may hold mail that has been taken down.
        let tidied: Result<()> = self.tidy(&self.session.clones.all()?);
        worked.and(tidied).map(|()| self.report)
    }

    fn plan(&mut self) -> Result<()> {
        let Session { dir, options, state, .. } = &*self.session;
        let positions = Positions::of(dir)?;
        let mut owed: Vec<Shard> = state.followed(&positions)?;
        let newest: BTreeMap<String, u32> =
            owed.iter().map(|shard| (shard.id.list().to_owned(), shard.id.epoch())).collect();
        owed.retain(|shard| !state.is_current(shard, &positions));
        owed.sort_by_key(|Shard { id, .. }| {
            // Shards that have failed before go last, so that they block no others.
            let failures = state.trouble(id).map(|trouble| trouble.backoff.failures());
            // Those that were read before keep their order, in which purges and edits are judged. Of the
            // others the newest go first, so that recent mail can be searched while the rest arrives.
            (failures, positions.commit(id).is_none().then(|| newest[id.list()] - id.epoch()))
        });
        for shard in owed {
            match state
                .trouble(&shard.id)
                .map_or(Ok(()), |trouble| trouble.check(options.retry_now || options.accept_edits))
            {
                Ok(()) => self.owed.push_back(shard),
                Err(error) => self.report.problems.push(Problem { shard: Some(shard.id), error }),
            }
        }
        Ok(())
    }

    fn work(&mut self) -> Result<()> {
        while !self.owed.is_empty() {
            let batch: Vec<Fetched> = self.fetch_batch()?;
            let shards: Vec<ShardId> = batch.iter().map(|one| one.shard.id.clone()).collect();
            self.read(batch)?;
            self.session.save()?;
            self.tidy(&shards)?;
        }
        Ok(())
    }

    fn fetch_batch(&mut self) -> Result<Vec<Fetched>> {
        let positions = Positions::of(self.session.dir)?;
        let mut batch: Vec<Fetched> = Vec::new();
        let downloaded = self.report.downloaded;
        while batch.iter().filter(|one| one.update.is_new).count() < MAX_NEW_CLONES
            && self.report.downloaded - downloaded < MAX_UNREAD_BYTES
            && let Some(shard) = self.owed.pop_front()
        {
            (self.on_fetch)(&shard.id);
            match self.fetch(&shard, &positions) {
                Ok(fetched) => {
                    self.failures_in_a_row = 0;
                    batch.extend(fetched);
                }
                Err(error @ Error::Mirror(MirrorError::NoGit(_))) => return Err(error),
                Err(error) => self.fetch_failed(shard.id, error)?,
            }
        }
        Ok(batch)
    }

    /// Clones or fetches `shard`. `None` if there turns out to be nothing to read.
    fn fetch(&mut self, shard: &Shard, positions: &Positions) -> Result<Option<Fetched>> {
        let Session { options, clones, state, .. } = &mut *self.session;
        // To fill a gap, or to judge an edit, what was read before is needed again.
        let needs_all = positions.lacks_mails(&shard.id)
            || (positions.lacks_history(&shard.id) && !state.is_deep_enough(&shard.id))
            || options.accept_edits;
        let read_up_to = positions.commit(&shard.id).filter(|_| !needs_all);
        // Checking the refs first saves a gigabyte if only `refs/meta` has moved, the state file
        // was lost, or the mail came from the user's own mirror.
        if shard.is_closed && read_up_to.is_some() && !options.keep_shards && !clones.has(&shard.id)
        {
            let refs = self.remote.refs(&shard.id)?;
            if refs.master() == read_up_to {
                state.ingested(shard, &refs.fingerprint(), positions);
                return Ok(None);
            }
        }
        let depth = Depth { read_up_to, since: state.since(&shard.id, positions) };
        let name = format!("{} ({} more to come)", shard.id, self.owed.len());
        let show = |bytes: u64| self.ingest.report(Progress::Downloading { name: &name, bytes });
        let (update, bytes) = download::update(clones, self.remote, shard, depth, &show);
        self.report.downloaded += bytes;
        let update = update?;
        let path = clones.path(&shard.id);
        let path = path.canonicalize().map_err(FileError::io(&path))?;
        Ok(Some(Fetched { shard: shard.clone(), update, path }))
    }

    fn fetch_failed(&mut self, shard: ShardId, error: Error) -> Result<()> {
        self.failures_in_a_row += 1;
        let must_stop = matches!(error, Error::Mirror(MirrorError::Busy { .. }))
            || self.failures_in_a_row >= MAX_FAILURES;
        if must_stop {
            self.session.blame_upstream(&error)?;
        }
        self.blame(shard, error);
        if must_stop && !self.owed.is_empty() {
            let error = Error::Postponed(self.owed.drain(..).count());
            self.report.problems.push(Problem { shard: None, error });
        }
        Ok(())
    }

    fn blame(&mut self, shard: ShardId, error: Error) {
        self.session.state.shard(&shard).trouble.get_or_insert_default().add(&error);
        self.report.problems.push(Problem { shard: Some(shard), error });
    }

    fn read(&mut self, batch: Vec<Fetched>) -> Result<()> {
        let mut sources: Vec<Source> = Vec::new();
        let mut readable: Vec<Fetched> = Vec::new();
        let positions = Positions::of(self.session.dir)?;
        for fetched in batch {
            // Trust edits only from the same upstream as before, since another may be stale.
            let is_same = self.session.state.is_from_upstream(&fetched.shard.id, &positions);
            let accept_edits = self.session.options.accept_edits;
            let trusted =
                |source: Source| source.same_source(is_same).accepting_edits(accept_edits);
            match Source::discover(&fetched.path, Some(fetched.shard.id.list())) {
                Ok(found) => {
                    sources.extend(found.into_iter().map(trusted));
                    readable.push(fetched);
                }
                Err(error) => self.read_failed(fetched, error.into())?,
            }
        }
        if readable.is_empty() {
            return Ok(());
        }
        let report = self.ingest.run(&sources)?;
        self.report.count(&report);
        let damage = report.damage.map(|error| Problem { shard: None, error: error.into() });
        self.report.problems.extend(damage);
        for SourceProblem { name, error, .. } in report.problems {
            match readable.iter().position(|one| one.path.display().to_string() == name) {
                Some(index) => self.read_failed(readable.remove(index), error.into())?,
                // The problem could be any shard's, so none may count as read.
                None => return Err(error.into()),
            }
        }
        let positions = Positions::of(self.session.dir)?;
        for fetched in readable {
            let id = &fetched.shard.id;
            let has_gap = positions.lacks_mails(id)
                || (positions.lacks_history(id) && self.session.state.since.is_none());
            if has_gap && self.fetches_anew(&fetched)? {
                self.report
                    .mail
                    .gaps
                    .remove(&(fetched.shard.id.list().to_lowercase(), fetched.shard.id.epoch()));
                continue;
            }
            let Fetched { shard, update, .. } = fetched;
            self.session.state.ingested(&shard, &update.refs.fingerprint(), &positions);
            self.report.shards.push(shard.id);
        }
        Ok(())
    }

    fn read_failed(&mut self, fetched: Fetched, error: Error) -> Result<()> {
        self.session.state.shard(&fetched.shard.id).force_resync();
        if !self.fetches_anew(&fetched)? || self.session.is_troubled {
            self.blame(fetched.shard.id, error);
        }
        Ok(())
    }

    /// If the clone is damaged, deletes it, queues it again and returns true.
    fn fetches_anew(&mut self, Fetched { shard, update, .. }: &Fetched) -> Result<bool> {
        if update.is_new || !self.session.clones.is_damaged(&shard.id)? {
            return Ok(false);
        }
        self.session.clones.delete(&shard.id)?;
        // Don't fetch it again now if upstream has just failed or asked us to wait.
        if !self.session.is_troubled {
            self.owed.push_front(shard.clone());
        }
        Ok(true)
    }

    fn tidy(&self, fetched: &[ShardId]) -> Result<()> {
        self.session.delete_spent_clones()?;
        erase_blobs(&self.session.clones, fetched, &self.ingest.redacted_blobs()?).map(drop)
    }
}
