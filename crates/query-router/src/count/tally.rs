//! Sorts the matches of a count into groups.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use klmcp_datadir::DocId;
use klmcp_graph::{BugState, Label};
use klmcp_metadata::{Direction, Facet, Index, Role, Row, ThreadId};
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use super::by::Source;
use super::{By, Counts};
use crate::batch::{self, Partial};
use crate::parse::Extent;
use crate::{Budget, Error, Reservation, Result, Snapshot, State};

const DAY_SECONDS: u32 = 86_400;
/// So many senders are told from authors between two looks at the clock.
const STRIDE: usize = 4096;
/// The memory that a group takes besides its name and its ids.
const GROUP_BYTES: usize = 300;

type Groups = BTreeMap<String, RoaringBitmap>;

pub(super) struct Tally<'a> {
    snapshot: &'a Snapshot,
    matching: &'a RoaringBitmap,
    budget: Budget,
    memory: Reservation,
}

impl<'a> Tally<'a> {
    pub(super) fn new(
        snapshot: &'a Snapshot,
        matching: &'a RoaringBitmap,
        budget: &Budget,
    ) -> Self {
        Self { snapshot, matching, budget: budget.with_grace(), memory: budget.reservation() }
    }

    /// Fills `counts` with at most `limit` groups, skipping the first `given`.
    pub(super) fn fill(
        &self,
        by: By,
        given: usize,
        limit: usize,
        counts: &mut Counts,
    ) -> Result<()> {
        let (index, matching, budget) = (&*self.snapshot.metadata, self.matching, &self.budget);
        let groups: Vec<(String, u64)> = match &by.source() {
            Source::Facet(facet) => ranked(self.groups(facet)?, matching, counts, budget)?,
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
            Source::Sender => self.by_sender(counts)?,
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
        if let Source::Facet(Facet::File | Facet::Directory) = by.source() {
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

    fn groups(&self, facet: &Facet) -> Result<Groups> {
        let mut groups = Groups::new();
        self.visit(facet, |name, ids| {
            let before = groups.len();
            groups.entry(name.to_owned()).or_default().extend(ids);
            self.memory.grow((groups.len() - before) * (GROUP_BYTES + name.len()) + 2 * ids.len())
        })?;
        Ok(groups)
    }

    /// A message has one sender, so this needs no set of ids for each, but only a number.
    fn by_sender(&self, counts: &mut Counts) -> Result<Vec<(String, u64)>> {
        const NOBODY: u32 = u32::MAX;
        let ids = self.matching.max().map_or(0, |last| last as usize + 1);
        self.memory.grow(ids * size_of::<u32>())?;
        // People are numbered as they are met. Each message goes to the first that it is from.
        let (mut numbers, mut senders) = (HashMap::<String, u32>::default(), vec![NOBODY; ids]);
        let mut rivals: Vec<(u32, u32)> = Vec::new();
        self.visit(&Facet::Person(Role::From), |name, ids| {
            let known = (numbers.len(), rivals.len());
            let number = *numbers.entry(name.to_owned()).or_insert(known.0 as u32);
            for &id in ids {
                match senders[id as usize] {
                    NOBODY => senders[id as usize] = number,
                    first => rivals.extend((first != number).then_some((id, number))),
                }
            }
            let of_names = (numbers.len() - known.0) * (GROUP_BYTES + name.len());
            self.memory.grow(of_names + (rivals.len() - known.1) * size_of::<(u32, u32)>())
        })?;
        let mut groups: Vec<(String, u64)> = vec![Default::default(); numbers.len()];
        numbers.into_iter().for_each(|(name, number)| groups[number as usize].0 = name);

        if !rivals.is_empty() {
            let graph = self.snapshot.graph(&self.budget)?;
            let true_senders = |rivals: &[(u32, u32)]| -> Result<Vec<(u32, u32)>> {
                self.budget.check_time()?;
                let mut found: Vec<(u32, u32)> = Vec::new();
                for &(id, number) in rivals {
                    let has_sent =
                        graph.head(DocId(id))?.sender.is_called(&groups[number as usize].0);
                    found.extend(has_sent.then_some((id, number)));
                }
                Ok(found)
            };
            rivals.sort_unstable();
            let found: Vec<Vec<(u32, u32)>> =
                rivals.par_chunks(STRIDE).map(true_senders).collect::<Result<_>>()?;
            found.into_iter().flatten().for_each(|(id, number)| senders[id as usize] = number);
        }
        senders.into_iter().filter(|&it| it != NOBODY).for_each(|it| groups[it as usize].1 += 1);
        groups.retain(|(name, count)| *count > 0 && !name.is_empty());
        counts.ungrouped = self.matching.len() - groups.iter().map(|(_, count)| count).sum::<u64>();
        groups.sort_unstable_by(|one, other| other.1.cmp(&one.1).then_with(|| one.0.cmp(&other.0)));
        self.budget.check_time().map(|()| groups)
    }

    /// Calls `visit` with each group of the matches and some of its ids, until it fails.
    fn visit(
        &self,
        facet: &Facet,
        mut visit: impl FnMut(&str, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let failure: OnceCell<Error> = OnceCell::new();
        let stop = || failure.get().is_some() || self.budget.is_out_of_time();
        self.snapshot.metadata.visit_groups(facet, self.matching, &stop, |name, ids| {
            if let Err(error) = visit(name, ids) {
                failure.get_or_init(|| error);
            }
        })?;
        failure.into_inner().map_or_else(|| self.budget.check_time(), Err)
    }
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
