//! An ingest: readers feed one writer through a bounded queue.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use foldhash::HashSet;
use klmcp_datadir::{DataDir, Writer};
use klmcp_store::{NewCopy, Shards};
use rayon::prelude::*;

use crate::baseline::Baseline;
use crate::batch::{Batch, Bookmark, Sink};
use crate::merge::open_metadata;
use crate::parsed::Parsed;
use crate::segment::{Segment, open_store};
use crate::withdrawn::Withdrawn;
use crate::{
    Error, Progress, Report, Result, Source, SourceProblem, conflicts, redelivery, upgrade,
};

/// Bounds the memory of an ingest, and the work that an interruption loses.
const SEGMENT_COPIES: usize = 25_000;
const QUEUED_BATCHES: usize = 16;
/// More readers would only add memory: each has a delta cache, and four outpace the writer.
const MAX_READERS: usize = 4;

/// Writes to one archive.
pub struct Ingest<'a> {
    pub(crate) dir: &'a DataDir,
    pub(crate) segment_copies: usize,
    pub(crate) progress: &'a (dyn Fn(Progress<'_>) + Sync),
}

impl<'a> Ingest<'a> {
    /// Prepares to write to the archive in `dir`, which need not exist yet.
    pub fn new(dir: &'a DataDir) -> Self {
        Self { dir, segment_copies: SEGMENT_COPIES, progress: &|_| {} }
    }

    /// Reports progress to `progress`, from any thread.
    pub fn on_progress(self, progress: &'a (dyn Fn(Progress<'_>) + Sync)) -> Self {
        Self { progress, ..self }
    }

    /// Passes on the progress of work that leads up to an ingest.
    pub fn report(&self, progress: Progress<'_>) {
        (self.progress)(progress);
    }

    /// Ends a segment once it has about this many copies. Fewer take less memory; more make
    /// searches faster.
    pub fn segment_copies(self, copies: usize) -> Self {
        Self { segment_copies: copies.max(1), ..self }
    }

    /// Adds what is new in `sources`. One that fails is named in [`Report::problems`], and the
    /// others are still read.
    pub fn run(&self, sources: &[Source]) -> Result<Report> {
        sources.iter().try_for_each(Source::check_name)?;
        // fst panics on a damaged dictionary. Verify only after a panic, to keep normal runs fast.
        catch_unwind(AssertUnwindSafe(|| self.run_rounds(sources))).unwrap_or_else(|panic| {
            match self.dir.verify().ok().and_then(|found| found.faults.into_iter().next()) {
                Some(damage) => Err(damage.into()),
                None => resume_unwind(panic),
            }
        })
    }

    /// Takes the writer lock, but fails rather than create a new archive.
    pub(crate) fn lock_existing(&self) -> Result<Writer> {
        self.dir.stamp()?;
        upgrade::lock(self.dir)
    }

    fn run_rounds(&self, sources: &[Source]) -> Result<Report> {
        let mut writer = upgrade::lock(self.dir)?;
        let mut report = Report::default();
        let mut waiting: Vec<&Source> = sources.iter().collect();
        if waiting.is_empty() {
            self.tidy(&mut writer, &mut report)?;
        }
        while !waiting.is_empty() {
            // One source per slot in each round, so that the next sees what this one stored.
            let mut slots: HashSet<(&str, u32)> = HashSet::default();
            let round: Vec<&Source> =
                waiting.extract_if(.., |source| slots.insert(source.slot())).collect();
            self.run_round(&round, &mut writer, &mut report)?;
        }
        match self.train_if_due(&mut writer) {
            Err(error) if error.is_damage() => report.damage = Some(error),
            outcome => outcome?,
        }
        report.count_gaps(&Shards::of(writer.pending())?, sources);
        Ok(report)
    }

    fn run_round(
        &self,
        sources: &[&Source],
        writer: &mut Writer,
        report: &mut Report,
    ) -> Result<()> {
        let store = open_store(writer)?;
        let now = u32::try_from(jiff::Timestamp::now().as_second()).unwrap_or(u32::MAX);
        let withdrawn = Withdrawn::load(writer, &store)?;
        let baseline = Baseline {
            shards: Shards::of(writer.pending())?,
            folder: self.dir.root().to_owned(),
            metadata: open_metadata(writer)?,
            removals: withdrawn.removals.clone(),
            store,
            now,
        };
        let unread = Mutex::new(sources.iter());
        let next_source = || unread.lock().ok()?.next().copied();
        let (sender, receiver) = sync_channel(QUEUED_BATCHES);

        std::thread::scope(|scope| {
            for _ in 0..rayon::current_num_threads().min(MAX_READERS) {
                let (sender, baseline) = (sender.clone(), &baseline);
                scope.spawn(move || {
                    while let Some(source) = next_source() {
                        let queue =
                            Queue { source, baseline, sender: &sender, progress: self.progress };
                        if let Err(error) = source.read(baseline, &queue) {
                            // The send fails only if the writer has already failed.
                            sender.send((source, Err(error))).ok();
                        }
                    }
                });
            }
            drop(sender);
            let written: Result<()> = self.write(receiver, withdrawn, writer, report);
            while next_source().is_some() {}
            written
        })
    }

    fn write(
        &self,
        deliveries: Receiver<Delivery<'_>>,
        mut withdrawn: Withdrawn,
        writer: &mut Writer,
        report: &mut Report,
    ) -> Result<()> {
        let mut open: Option<Segment> = None;
        let mut shards = Shards::of(writer.pending())?;
        let mut has_moved = false;
        for (source, batch) in deliveries {
            let (mut batch, parsed): (Batch, Vec<Parsed>) = match batch {
                Ok(batch) => batch,
                Err(error) => {
                    report.problems.push(SourceProblem { name: source.name(), error });
                    continue;
                }
            };
            report.outdated += batch.outdated;
            report.overruled.append(&mut batch.overruled);
            if batch.has_rows() {
                let segment = open.take().map_or_else(|| Segment::new(writer), Ok)?;
                open.insert(segment).add(
                    &source.list,
                    &mut batch,
                    parsed,
                    &mut withdrawn,
                    report,
                )?;
            }
            if let Some(bookmark) = batch.bookmark {
                has_moved |= set_bookmark(&mut shards, &source.list, bookmark);
                writer.pending().set_payload(&shards)?;
            }
            if let Some(full) = open.take_if(|segment| segment.is_full(self.segment_copies)) {
                full.commit(&mut withdrawn, writer)?;
                self.tidy(writer, report)?;
                has_moved = false;
            }
            (self.progress)(Progress::Done(batch.steps));
        }
        match open {
            Some(segment) => segment.commit(&mut withdrawn, writer)?,
            None if has_moved => writer.commit()?,
            None => {}
        }
        self.tidy(writer, report)
    }

    /// Erases and merges what is due. These get their own commits, so new mail need not wait.
    fn tidy(&self, writer: &mut Writer, report: &mut Report) -> Result<()> {
        match self.erase(writer) {
            Ok(erased) => report.erased.extend(erased),
            Err(error) if error.is_damage() => report.damage = Some(error),
            Err(error) => return Err(error),
        }
        let mut has_changed = false;
        let merge_graph_if_due = |_: &Self, writer: &mut Writer| crate::graph::merge_if_due(writer);
        for merge in [
            Self::merge_index_if_due,
            Self::merge_store_if_due,
            merge_graph_if_due,
            Self::merge_vectors_if_due,
        ] {
            match merge(self, writer) {
                Ok(has_merged) => has_changed |= has_merged,
                // Inputs are verified before anything changes, so the writer is still usable.
                Err(error) if error.is_damage() => report.damage = Some(error),
                Err(error) => return Err(error),
            }
        }
        if has_changed {
            writer.commit()?;
        }
        Ok(())
    }
}

/// Records the bookmark in `shards`, and returns whether that changed anything.
fn set_bookmark(shards: &mut Shards, list: &str, bookmark: Bookmark) -> bool {
    let Bookmark { epoch, position, notes } = bookmark;
    let old_position =
        shards.positions.entry(list.to_owned()).or_default().insert(epoch, position.clone());
    let old_notes = shards.notes.entry(list.to_owned()).or_default().insert(epoch, notes.clone());
    old_position != Some(position)
        || old_notes.is_none_or(|old| {
            old.gaps != notes.gaps || old.source.map(|it| it.id) != notes.source.map(|it| it.id)
        })
}

type Delivery<'a> = (&'a Source, Result<(Batch, Vec<Parsed>)>);

/// One source's end of the queue.
struct Queue<'a, 'b> {
    source: &'a Source,
    baseline: &'b Baseline,
    sender: &'b SyncSender<Delivery<'a>>,
    progress: &'b (dyn Fn(Progress<'_>) + Sync),
}

impl Sink for Queue<'_, '_> {
    fn found(&self, steps: u64) {
        (self.progress)(Progress::Found { name: &self.source.list, steps });
    }

    fn send(&self, mut batch: Batch) -> bool {
        let list = &self.source.list;
        // Parse on the reader's side, to use the cores that the writer's serial steps leave idle.
        let parse = |copy: &NewCopy| Parsed::new(&copy.raw, list, copy.archived);
        let mut parsed: Vec<Parsed> = batch.copies.par_iter().map(parse).collect();
        let deliver = |delivery| self.sender.send((self.source, delivery)).is_ok();
        match self.leave_out_other_texts(&mut batch, &mut parsed) {
            Ok(refusals) => refusals.into_iter().map(Err).chain([Ok((batch, parsed))]).all(deliver),
            Err(error) => {
                deliver(Err(error));
                false
            }
        }
    }
}

impl Queue<'_, '_> {
    /// Drops mail that conflicts with a stored version, and returns an error for each.
    fn leave_out_other_texts(
        &self,
        batch: &mut Batch,
        parsed: &mut Vec<Parsed>,
    ) -> Result<Vec<Error>> {
        let Source { list, accepts_edits, .. } = self.source;
        let by_inbox = conflicts::settle(self.baseline, list, batch, parsed)?.into_iter();
        let by_file = redelivery::settle(self.baseline, list, *accepts_edits, batch, parsed)?;
        Ok(by_inbox
            .map(|message_id| Error::OtherText { message_id, list: list.clone() })
            .chain(by_file.into_iter().map(|message_id| Error::OtherFileText { message_id }))
            .collect())
    }
}
