//! The reader of a catalog and its pool.

use std::ops::Range;
use std::path::{Path, PathBuf};

use klmcp_datadir::Result;
use roaring::RoaringBitmap;

use crate::lookup::Wanted;
use crate::segment::{Block, Segment};
use crate::{Catalog, Commit, CommitLookup, SegmentWriter, TreeCommit};

/// The trees of an archive, mapped into memory. The default has none.
#[derive(Default)]
pub struct Trees {
    catalog: Catalog,
    /// Each with the number of its first commit.
    segments: Vec<(u32, Segment)>,
}

impl Trees {
    /// Opens the catalog at `path`, and its segments.
    pub fn open(path: &Path) -> Result<Self> {
        Self::of(Catalog::read(path)?)
    }

    /// Opens the segments of a catalog that need not have been written.
    pub fn of(catalog: Catalog) -> Result<Self> {
        let mut segments: Vec<(u32, Segment)> = Vec::new();
        for path in &catalog.segments {
            let first: u32 = segments.last().map_or(0, |(first, last)| first + last.len());
            segments.push((first, Segment::open(path)?));
        }
        Ok(Self { catalog, segments })
    }

    /// The trees, and the names of the segments.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The first damage that a read has met.
    pub fn damage(&self) -> Option<klmcp_datadir::Error> {
        self.segments.iter().find_map(|(_, segment)| segment.texts.damage())
    }

    /// The numbers of each segment's commits.
    pub fn segment_numbers(&self) -> Vec<Range<u32>> {
        self.segments.iter().map(|(first, segment)| *first..first + segment.len()).collect()
    }

    /// The commits that match, once for each tree that has them: the oldest first, and then in the
    /// order of the trees.
    pub fn commits(&self, lookup: &CommitLookup) -> Result<Vec<TreeCommit>> {
        let Some(wanted) = Wanted::new(lookup) else { return Ok(Vec::new()) };
        let prefix: Vec<u8> = wanted.key_prefix();
        let mut found: Vec<TreeCommit> = Vec::new();
        for (first, segment) in &self.segments {
            let mut records = RoaringBitmap::new();
            segment.keys.scan(&prefix, |_, postings| {
                postings.for_each(|record| _ = records.insert(record))
            })?;
            let mut block = Block::default();
            for record in records {
                let commit: Commit = segment.read(record, &mut block)?;
                if wanted.matches(&commit) {
                    let trees = self.catalog.trees.iter();
                    let holders = trees.filter(|(_, members)| members.contains(first + record));
                    found.extend(
                        holders.map(|(tree, _)| TreeCommit::new(&tree.name, commit.clone())),
                    );
                }
            }
        }
        found.sort_by(|one, other| (one.time, &one.id).cmp(&(other.time, &other.id)));
        Ok(found)
    }

    /// The number of a commit in the pool, whether or not a tree has it. One that was
    /// [cut off](Commit::is_cut_off) counts only if that `may_be_cut_off`.
    pub fn number_of(&self, id: &[u8; 20], may_be_cut_off: bool) -> Result<Option<u32>> {
        for (first, segment) in self.segments.iter().rev() {
            if let Some((record, is_cut_off)) = segment.find(id)? {
                return Ok((may_be_cut_off || !is_cut_off).then_some(first + record));
            }
        }
        Ok(None)
    }

    /// Writes the segments from the one at `start` on as one, at `path`, without the commits that
    /// are in no tree. Returns the catalog that goes with it.
    pub fn merge(&self, start: usize, path: &Path) -> Result<Catalog> {
        let used: RoaringBitmap = self.catalog.used();
        let mut writer = SegmentWriter::create(path)?;
        let merged: &[(u32, Segment)] = self.segments.get(start..).unwrap_or_default();
        let base: u32 = merged.first().map_or(u32::MAX, |&(first, _)| first);
        for (first, segment) in merged {
            let mut block = Block::default();
            for number in used.range(*first..first + segment.len()) {
                writer.append(&segment.read(number - first, &mut block)?)?;
            }
        }
        writer.finish()?;

        let kept = self.catalog.segments.iter().take(start).cloned();
        let segments: Vec<PathBuf> = kept.chain([path.to_owned()]).collect();
        let mut catalog = Catalog { segments, trees: Vec::new() };
        for (tree, members) in &self.catalog.trees {
            let moved = used.range(base..).zip(base..=u32::MAX);
            let moved = moved.filter(|(old, _)| members.contains(*old)).map(|(_, new)| new);
            catalog.set(tree.clone(), members.range(..base).chain(moved).collect());
        }
        Ok(catalog)
    }
}
