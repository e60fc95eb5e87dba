//! Sorts the matches of a count into groups.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Timestamp;
use klmcp_datadir::DocId;
use klmcp_mail::{Mail, Person};
use klmcp_metadata::{Direction, Facet, Index, Role, Row, ThreadId};
use klmcp_store::Reader;
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use super::by::Source;
use super::{By, Counts};
use crate::{Result, Snapshot};

const DAY_SECONDS: u32 = 86_400;

pub(super) struct Tally<'a> {
    snapshot: &'a Snapshot,
    source: Source,
    /// The messages whose group only the mail itself can tell. They are [read](Self::read).
    pub(super) doubtful: RoaringBitmap,
    /// The senders of the others, and of those that were read.
    senders: BTreeMap<String, RoaringBitmap>,
}

impl<'a> Tally<'a> {
    /// Prepares for matches among `docs`.
    pub(super) fn new(snapshot: &'a Snapshot, by: By, docs: &RoaringBitmap) -> Result<Self> {
        let (mut seen, mut doubtful): (RoaringBitmap, RoaringBitmap) = Default::default();
        let mut senders: BTreeMap<String, RoaringBitmap> = BTreeMap::new();
        if let Source::Sender = by.source() {
            senders = snapshot.metadata.groups(&Facet::Person(Role::From), docs)?;
            doubtful.extend(senders.values().flatten().filter(|&id| !seen.insert(id)));
            for own in senders.values_mut().filter(|own| !own.is_disjoint(&doubtful)) {
                *own -= &doubtful;
            }
        }
        Ok(Self { snapshot, source: by.source(), doubtful, senders })
    }

    /// Reads the doubtful ones of these matches.
    pub(super) fn read(&mut self, docs: &[DocId]) -> Result<()> {
        let Snapshot { store, metadata, .. } = self.snapshot;
        let sender = |reader: &mut Reader<'_>, &doc: &DocId| -> Result<(String, DocId)> {
            let raw: &[u8] = reader.skim(metadata.row(doc)?.record)?.trim_ascii_start();
            let header_end: Option<usize> = raw.windows(2).position(|pair| pair == b"\n\n");
            let Person { address, name, .. } =
                Mail::parse(&raw[..header_end.map_or(raw.len(), |end| end + 2)]).sender;
            Ok((if address.is_empty() { name.to_lowercase() } else { address }, doc))
        };
        let docs = docs.par_iter().filter(|doc| self.doubtful.contains(doc.0));
        for (sender, doc) in docs.map_init(|| store.reader(), sender).collect::<Result<Vec<_>>>()? {
            self.senders.entry(sender).or_default().insert(doc.0);
        }
        Ok(())
    }

    /// Gives `counts` at most `limit` groups of `matching`, after the first `given`.
    pub(super) fn finish(
        self,
        matching: &RoaringBitmap,
        given: usize,
        limit: usize,
        counts: &mut Counts,
    ) -> Result<()> {
        let index: &Index = &self.snapshot.metadata;
        let groups: Vec<(String, u64)> = match &self.source {
            Source::Facet(facet) => ranked(index.groups(facet, matching)?, matching, counts),
            Source::Sender => ranked(self.senders, matching, counts),
            Source::Time(format) => by_time(index, matching, format)?,
            Source::Thread => {
                let mut threads: Vec<(u32, u64)> = by_column(index, matching, |row| row.thread.0)?;
                threads.sort_by_key(|&(thread, count)| (Reverse(count), thread));
                counts.group_count = threads.len();
                let page = threads.into_iter().skip(given).take(limit);
                let named = page.map(|(thread, count)| Ok((first_of(index, thread)?, count)));
                counts.groups = named.collect::<Result<_>>()?;
                return Ok(());
            }
        };
        counts.group_count = groups.len();
        counts.groups = groups.into_iter().skip(given).take(limit).collect();
        if let Source::Facet(Facet::File | Facet::Directory) = self.source {
            counts.groups.par_iter_mut().try_for_each(|(path, _)| respell(self.snapshot, path))?;
        }
        Ok(())
    }
}

/// The largest first, and then by name.
fn ranked(
    mut groups: BTreeMap<String, RoaringBitmap>,
    matching: &RoaringBitmap,
    counts: &mut Counts,
) -> Vec<(String, u64)> {
    groups.remove("");
    counts.ungrouped = matching.difference_len(&groups.values().union());
    let counted = groups.into_iter().map(|(name, docs)| (name, docs.intersection_len(matching)));
    let mut ranked: Vec<(String, u64)> = counted.filter(|&(_, count)| count > 0).collect();
    ranked.sort_by_key(|&(_, count)| Reverse(count));
    ranked
}

fn by_column(
    index: &Index,
    docs: &RoaringBitmap,
    value: impl Fn(Row) -> u32,
) -> Result<Vec<(u32, u64)>> {
    let mut counts: HashMap<u32, u64> = HashMap::default();
    for id in docs {
        *counts.entry(value(index.row(DocId(id))?)).or_default() += 1;
    }
    Ok(counts.into_iter().collect())
}

fn by_time(index: &Index, docs: &RoaringBitmap, format: &str) -> Result<Vec<(String, u64)>> {
    let mut periods: BTreeMap<String, u64> = BTreeMap::new();
    for (day, count) in by_column(index, docs, |row| row.date / DAY_SECONDS)? {
        let start: Timestamp =
            Timestamp::from_second((day * DAY_SECONDS).into()).unwrap_or_default();
        *periods.entry(start.strftime(format).to_string()).or_default() += count;
    }
    Ok(periods.into_iter().collect())
}

/// The cite key of a thread's earliest message.
fn first_of(index: &Index, thread: u32) -> Result<String> {
    let members: RoaringBitmap = index.thread(ThreadId(thread))?;
    let first = index.by_date(&members, Direction::Oldest, None).next();
    Ok(first.map(|(date, _)| date.key.to_string()).unwrap_or_default())
}

/// Gives a path of the index its capitals back.
fn respell(snapshot: &Snapshot, path: &mut String) -> Result<()> {
    let Some(doc) = snapshot.metadata.first_to_touch(path)? else { return Ok(()) };
    let mail: Mail = snapshot.mail(doc)?;
    let touched = mail.files().flat_map(|file| file.paths());
    let mut starts = touched.filter_map(|own| own.trim_start_matches('/').get(..path.len()));
    if let Some(spelled) = starts.find(|start| start.to_lowercase() == *path) {
        *path = spelled.to_owned();
    }
    Ok(())
}
