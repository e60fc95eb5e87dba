//! Keeps the graph tier in step with the index and the git trees, in the same commits.

use std::ops::Range;
use std::path::PathBuf;

use klmcp_datadir::{DocId, Tier, Writer};
use klmcp_graph::{Changes, Deriver, EXTENSION, FACTS_EXTENSION, Graph, Outputs, extract_facts};
use klmcp_metadata::Index;
use klmcp_trees::Trees;
use roaring::RoaringBitmap;

use crate::merge::open_metadata;
use crate::segment::open_store;
use crate::{Result, tree};

/// A file of records is merged with the later ones once they have 1/N as many records. Each
/// file costs a look-up, and they are small beside the other tiers, so they merge early.
const MERGE_SHARE: usize = 2;
/// Smaller files count as having this many records.
const MIN_RECORDS: usize = 256;

fn open(writer: &Writer) -> Result<Graph> {
    let paths = |extension: &str| writer.paths(Tier::Graph, extension);
    Ok(Graph::open(&paths(FACTS_EXTENSION), &paths(EXTENSION))?)
}

fn new_outputs(writer: &mut Writer) -> Outputs {
    std::array::from_fn(|_| writer.new_file(Tier::Graph, EXTENSION))
}

/// Derives what the index's newest segment has changed.
pub(crate) fn follow_index(writer: &mut Writer) -> Result<()> {
    let paths = writer.paths(Tier::Metadata, klmcp_metadata::EXTENSION);
    let earlier = &paths[..paths.len().saturating_sub(1)];
    let (before, metadata) = (Index::open(earlier)?, Index::open(&paths)?);
    // Most further copies change only a message's lists and received time, which no rule reads.
    let mut amended = RoaringBitmap::new();
    for id in metadata.changed_after(earlier.len()) & before.live() {
        let (old, new) = (before.row(DocId(id))?, metadata.row(DocId(id))?);
        amended.extend(((old.thread, old.is_cover) != (new.thread, new.is_cover)).then_some(id));
    }
    let changes = Changes {
        added: metadata.live() - before.live(),
        amended,
        removed: before.live() - metadata.live(),
        commits: RoaringBitmap::new(),
    };
    update(writer, &metadata, &tree::open(writer)?, &changes)
}

/// Derives what has changed as the commits `numbers` have joined or left one of `trees`.
pub(crate) fn follow_trees(
    writer: &mut Writer,
    trees: &Trees,
    numbers: RoaringBitmap,
) -> Result<()> {
    let metadata = open_metadata(writer)?;
    if metadata.live().is_empty() || numbers.is_empty() {
        return Ok(());
    }
    update(writer, &metadata, trees, &Changes { commits: numbers, ..Changes::default() })?;
    merge_if_due(writer).map(drop)
}

fn update(writer: &mut Writer, metadata: &Index, trees: &Trees, changes: &Changes) -> Result<()> {
    let outputs = new_outputs(writer);
    let written = Deriver { graph: &open(writer)?, metadata, trees }.update(changes, &outputs)?;
    Ok(written.iter().try_for_each(|path| writer.add(Tier::Graph, path))?)
}

/// Derives all records, for a tier that has its facts and nothing else.
pub(crate) fn derive_all(writer: &mut Writer) -> Result<()> {
    let (metadata, trees) = (open_metadata(writer)?, tree::open(writer)?);
    let outputs = new_outputs(writer);
    let written =
        Deriver { graph: &open(writer)?, metadata: &metadata, trees: &trees }.all(&outputs)?;
    Ok(written.iter().try_for_each(|path| writer.add(Tier::Graph, path))?)
}

/// Builds the tier anew if it is missing, as in an archive of release 0.1.0, or was made by other
/// rules. Returns whether it did.
pub(crate) fn rebuild_if_outdated(writer: &mut Writer) -> Result<bool> {
    let segments = klmcp_metadata::segment_files(writer.pending()).count();
    if open(writer)?.is_current(segments) {
        return Ok(false);
    }
    let old = [FACTS_EXTENSION, EXTENSION].map(|kind| writer.paths(Tier::Graph, kind)).concat();
    writer.retire(&old)?;
    let (store, metadata) = (open_store(writer)?, open_metadata(writer)?);
    for ids in metadata.segment_ids() {
        let path = writer.new_file(Tier::Graph, FACTS_EXTENSION);
        extract_facts(&store, &metadata, ids, &path)?;
        writer.add(Tier::Graph, &path)?;
    }
    derive_all(writer).map(|()| true)
}

/// Merges the facts of a `run` of the index's segments. The text of the messages that this drops
/// also goes from the records, where one that is overridden may still quote it.
pub(crate) fn merge_facts(writer: &mut Writer, run: Range<usize>, metadata: &Index) -> Result<()> {
    let graph = open(writer)?;
    let mut dropped = RoaringBitmap::new();
    for ids in metadata.segment_ids().into_iter().take(run.end).skip(run.start) {
        dropped.insert_range(ids);
    }
    let quoting = graph.files_quoting(&(dropped - metadata.live()))?;
    let records = writer.paths(Tier::Graph, EXTENSION);
    let facts = &writer.paths(Tier::Graph, FACTS_EXTENSION)[run.clone()];
    let mut inputs = facts.iter().chain(quoting.iter().map(|&number| &records[number]));
    inputs.try_for_each(|path| writer.check(path))?;

    let mut merged: Vec<(&[PathBuf], PathBuf)> =
        vec![(facts, writer.new_file(Tier::Graph, FACTS_EXTENSION))];
    graph.merge_facts(run, metadata.live(), &merged[0].1)?;
    for number in quoting {
        let path = writer.new_file(Tier::Graph, EXTENSION);
        graph.merge_records(number..number + 1, &path)?;
        merged.push((&records[number..=number], path));
    }
    Ok(merged.iter().try_for_each(|(old, new)| writer.replace(Tier::Graph, old, new))?)
}

/// Merges files of records if that is due, and returns whether it was.
pub(crate) fn merge_if_due(writer: &mut Writer) -> Result<bool> {
    let sizes: Vec<usize> =
        open(writer)?.record_counts().into_iter().map(|it| it.max(MIN_RECORDS)).collect();
    let is_due = |&at: &usize| sizes[at] <= MERGE_SHARE * sizes[at + 1..].iter().sum::<usize>();
    (0..sizes.len()).find(is_due).map_or(Ok(false), |start| merge_from(writer, start))
}

/// Merges the files of records from the one numbered `start` on, and returns whether there were
/// several.
pub(crate) fn merge_from(writer: &mut Writer, start: usize) -> Result<bool> {
    let old = &writer.paths(Tier::Graph, EXTENSION)[start..];
    if old.len() < 2 {
        return Ok(false);
    }
    old.iter().try_for_each(|path| writer.check(path))?;
    let new = writer.new_file(Tier::Graph, EXTENSION);
    open(writer)?.merge_records(start..start + old.len(), &new)?;
    writer.replace(Tier::Graph, old, &new)?;
    Ok(true)
}
