//! Sorts the matches of a count into groups.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use klmcp_datadir::DocId;
use klmcp_graph::{BugState, Label};
use klmcp_mail::Person;
use klmcp_metadata::{Direction, Facet, Index, Role, Row, ThreadId};
use klmcp_store::Reader;
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use super::by::Source;
use super::{By, Counts};
use crate::batch::{self, Partial};
use crate::parse::Extent;
use crate::{Budget, Reservation, Result, Snapshot, State};

const DAY_SECONDS: u32 = 86_400;
/// The memory that a group takes besides its name and its ids.
const GROUP_BYTES: usize = 300;

type Groups = BTreeMap<String, RoaringBitmap>;

pub(super) struct Tally<'a> {
    snapshot: &'a Snapshot,
    budget: &'a Budget,
    memory: Reservation,
    source: Source,
    /// The messages whose group the index cannot tell, so that they must be [read](Self::read).
    pub(super) doubtful: RoaringBitmap,
    /// The groups by sender, from the index and from the doubtful messages read so far.
    senders: Groups,
}

impl<'a> Tally<'a> {
    /// Prepares for matches among `docs`.
    pub(super) fn new(
        snapshot: &'a Snapshot,
        by: By,
        docs: &RoaringBitmap,
        budget: &'a Budget,
    ) -> Result<Self> {
        let (mut seen, mut doubtful): (RoaringBitmap, RoaringBitmap) = Default::default();
        let (mut senders, memory) = (Groups::new(), budget.reservation());
        if let Source::Sender = by.source() {
            senders =
                groups(&snapshot.metadata, &Facet::Person(Role::From), docs, budget, &memory)?;
            let ids = budget.each_cheap(senders.values().flatten());
            doubtful.extend(ids.filter(|&id| !seen.insert(id)));
            for own in budget.each_cheap(senders.values_mut()) {
                if !own.is_disjoint(&doubtful) {
                    *own -= &doubtful;
                }
            }
            budget.check_time()?;
        }
        Ok(Self { snapshot, budget, memory, source: by.source(), doubtful, senders })
    }

    /// Reads the doubtful matches of a `sifted` batch. Returns `sifted`, truncated to the part for
    /// which there was time.
    pub(super) fn read(
        &mut self,
        batch: &[DocId],
        mut sifted: Partial<bool>,
    ) -> Result<Partial<bool>> {
        let sender = |reader: &mut Reader<'_>, (doc, &is_match): (&DocId, &bool)| {
            if !is_match || !self.doubtful.contains(doc.0) {
                return Ok(None);
            }
            let row = self.snapshot.metadata.row(*doc)?;
            let Person { address, name, .. } =
                self.snapshot.parse(reader, &row, Extent::Header, self.budget)?.mail.sender;
            Ok(Some(if address.is_empty() { name.to_lowercase() } else { address }))
        };
        let senders = batch.par_iter().zip(&sifted.done);
        let senders: Vec<Result<Option<String>>> =
            senders.map_init(|| self.snapshot.store.reader(), sender).collect();
        let Partial { done: senders, stopped_by } = batch::gather(senders.into_iter())?;
        sifted.done.truncate(senders.len());
        for (sender, doc) in senders.into_iter().zip(batch) {
            if let Some(sender) = sender {
                self.senders.entry(sender).or_default().insert(doc.0);
            }
        }
        Ok(Partial { done: sifted.done, stopped_by: stopped_by.or(sifted.stopped_by) })
    }

    /// Fills `counts` with at most `limit` groups of `matching`, skipping the first `given`.
    pub(super) fn finish(
        self,
        matching: &RoaringBitmap,
        given: usize,
        limit: usize,
        counts: &mut Counts,
    ) -> Result<()> {
        let index: &Index = &self.snapshot.metadata;
        let budget: &Budget = &self.budget.with_grace();
        let groups: Vec<(String, u64)> = match &self.source {
            Source::Facet(facet) => ranked(
                groups(index, facet, matching, budget, &self.memory)?,
                matching,
                counts,
                budget,
            )?,
            Source::State => {
                let graph = self.snapshot.graph(budget)?;
                let group = |state: &State| {
                    Ok((state.name().to_owned(), graph.in_state(*state)? & matching))
                };
                let bugs = |state: &BugState| {
                    Ok((state.name().to_owned(), graph.labelled(&Label::Bug(*state))? & matching))
                };
                let groups = State::ALL.iter().map(group).chain(BugState::ALL.iter().map(bugs));
                ranked(groups.collect::<Result<_>>()?, matching, counts, budget)?
            }
            Source::Sender => ranked(self.senders, matching, counts, budget)?,
            Source::Time(format) => by_time(index, matching, format, budget)?,
            Source::Thread => {
                let mut threads: Vec<(u32, u64)> =
                    by_column(index, matching, budget, |row| row.thread.0)?;
                threads.sort_by_key(|&(thread, count)| (Reverse(count), thread));
                counts.group_count = threads.len();
                let page = threads.into_iter().skip(given).take(limit);
                let named = page.map(|(thread, count)| {
                    budget.check_time()?;
                    Ok((first_of(index, thread)?, count))
                });
                counts.groups = named.collect::<Result<_>>()?;
                return Ok(());
            }
        };
        counts.group_count = groups.len();
        counts.groups = groups.into_iter().skip(given).take(limit).collect();
        if let Source::Facet(Facet::File | Facet::Directory) = self.source {
            // A cap hit while restoring a path's case does not make the counts incomplete.
            let budget: &Budget = &budget.part();
            let spell = |(path, _): &mut (String, u64)| respell(self.snapshot, path, budget);
            let Partial { done, stopped_by } = batch::prefix(&mut counts.groups, spell)?;
            // The page ends at the first path whose case there was no time to restore.
            counts.groups.truncate(done.len());
            stopped_by.filter(|_| done.is_empty()).map_or(Ok(()), Err)?;
        }
        Ok(())
    }
}

/// The groups of `docs`, which count toward `memory`.
fn groups(
    index: &Index,
    facet: &Facet,
    docs: &RoaringBitmap,
    budget: &Budget,
    memory: &Reservation,
) -> Result<Groups> {
    let (mut groups, is_full) = (Groups::new(), Cell::new(false));
    index.visit_groups(
        facet,
        docs,
        &|| is_full.get() || budget.is_out_of_time(),
        |name, ids| {
            let before = groups.len();
            groups.entry(name.to_owned()).or_default().extend(ids);
            let bytes = (groups.len() - before) * (GROUP_BYTES + name.len()) + 2 * ids.len();
            is_full.set(is_full.get() || memory.grow(bytes).is_err());
        },
    )?;
    if is_full.get() {
        return Err(memory.refusal());
    }
    budget.check_time().map(|()| groups)
}

/// Counts the matches in each group, and sorts by count descending, then by name.
fn ranked(
    mut groups: Groups,
    matching: &RoaringBitmap,
    counts: &mut Counts,
    budget: &Budget,
) -> Result<Vec<(String, u64)>> {
    groups.remove("");
    counts.ungrouped = matching.difference_len(&budget.each_cheap(groups.values()).union());
    let counted =
        budget.each_cheap(groups).map(|(name, docs)| (name, docs.intersection_len(matching)));
    let mut ranked: Vec<(String, u64)> = counted.filter(|&(_, count)| count > 0).collect();
    budget.check_time()?;
    ranked.sort_by_key(|&(_, count)| Reverse(count));
    Ok(ranked)
}

fn by_column(
    index: &Index,
    docs: &RoaringBitmap,
    budget: &Budget,
    value: impl Fn(Row) -> u32,
) -> Result<Vec<(u32, u64)>> {
    let mut counts: HashMap<u32, u64> = HashMap::default();
    for id in budget.each_cheap(docs) {
        *counts.entry(value(index.row(DocId(id))?)).or_default() += 1;
    }
    budget.check_time()?;
    Ok(counts.into_iter().collect())
}

fn by_time(
    index: &Index,
    docs: &RoaringBitmap,
    format: &str,
    budget: &Budget,
) -> Result<Vec<(String, u64)>> {
    let mut periods: BTreeMap<String, u64> = BTreeMap::new();
    for (day, count) in by_column(index, docs, budget, |row| row.date / DAY_SECONDS)? {
        let start: Timestamp =
            Timestamp::from_second((day * DAY_SECONDS).into()).unwrap_or_default();
        *periods.entry(start.strftime(format).to_string()).or_default() += count;
    }
    Ok(periods.into_iter().collect())
}

/// The cite key of a thread's earliest message.
fn first_of(index: &Index, thread: u32) -> Result<String> {
    let members = index.thread(ThreadId(thread))?;
    let first = index.by_date(&members, Direction::Oldest, None).next();
    Ok(first.map(|(date, _)| date.key.to_string()).unwrap_or_default())
}

/// Restores the original case of a path, which the index has in lower case.
fn respell(snapshot: &Snapshot, path: &mut String, budget: &Budget) -> Result<()> {
    budget.check_time()?;
    let Some(doc) = snapshot.metadata.first_to_touch(path)? else { return Ok(()) };
    let parsed = snapshot.parsed(doc, Extent::Whole, budget)?;
    let touched = parsed.mail.files().flat_map(|file| file.paths());
    let mut starts = touched.filter_map(|own| own.trim_start_matches('/').get(..path.len()));
    if let Some(spelled) = starts.find(|start| start.to_lowercase() == *path) {
        *path = spelled.to_owned();
    }
    Ok(())
}
