//! The reader of a catalog and its pool.

use std::ops::Range;
use std::path::{Path, PathBuf};

use klmcp_datadir::Result;
use roaring::RoaringBitmap;

use crate::lookup::Wanted;
use crate::segment::{Block, Segment};
use crate::{Catalog, CommitKey, CommitLookup, Content, SegmentWriter, TreeCommit};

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

    /// Opens the segments of `catalog`, which need not have been written to disk.
    pub fn of(catalog: Catalog) -> Result<Self> {
        let mut segments: Vec<(u32, Segment)> = Vec::new();
        for path in &catalog.segments {
            let first = segments.last().map_or(0, |(first, last)| first + last.len());
            segments.push((first, Segment::open(path)?));
        }
        Ok(Self { catalog, segments })
    }

    /// The trees, and the names of the segments.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The first damage that any read has found.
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
        let prefix = wanted.key_prefix();
        let mut found: Vec<TreeCommit> = Vec::new();
        for (first, segment) in &self.segments {
            let mut records = RoaringBitmap::new();
            segment.keys.scan(&prefix, |_, postings| {
                postings.for_each(|record| _ = records.insert(record))
            })?;
            let mut block = Block::default();
            for record in records {
                let commit = segment.read(record, &mut block)?;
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

    /// Whether there is no tree.
    pub fn is_empty(&self) -> bool {
        self.catalog.trees.is_empty()
    }

    /// The commits that have any of `keys`, each once, with the first tree that has it. With a
    /// `filter`, only those whose content is known and passes it.
    pub fn with_keys(
        &self,
        keys: &[CommitKey],
        filter: Option<&dyn Fn(&Content) -> bool>,
    ) -> Result<Vec<TreeCommit>> {
        let mut found: Vec<TreeCommit> = Vec::new();
        for (first, segment) in &self.segments {
            let mut records = RoaringBitmap::new();
            for key in keys {
                let Some(postings) = segment.keys.get(&key.0)? else { continue };
                postings.for_each(|record| _ = records.insert(record))?;
            }
            let mut block = Block::default();
            for record in records {
                let mut trees = self.catalog.trees.iter();
                let Some((tree, _)) = trees.find(|(_, members)| members.contains(first + record))
                else {
                    continue;
                };
                let passes = match filter {
                    Some(filter) => {
                        segment.content(record)?.is_some_and(|content| filter(&content))
                    }
                    None => true,
                };
                if passes {
                    found.push(TreeCommit::new(&tree.name, segment.read(record, &mut block)?));
                }
            }
        }
        Ok(found)
    }

    /// The commits with these ascending `numbers`, whether or not a tree has them. They name no tree.
    pub fn numbered(&self, numbers: &[u32]) -> Result<Vec<TreeCommit>> {
        let mut found: Vec<TreeCommit> = Vec::new();
        for (first, segment) in &self.segments {
            let mut block = Block::default();
            for number in
                numbers.iter().filter(|&number| (*first..first + segment.len()).contains(number))
            {
                found.push(TreeCommit::new("", segment.read(number - first, &mut block)?));
            }
        }
        Ok(found)
    }

    /// The number of a commit in the pool, whether or not a tree has it. A record without its
    /// [content](crate::Commit::content) is returned only if `may_be_cut_off`.
    pub fn number_of(&self, id: &[u8; 20], may_be_cut_off: bool) -> Result<Option<u32>> {
        for (first, segment) in self.segments.iter().rev() {
            if let Some((record, is_cut_off)) = segment.find(id)? {
                return Ok((may_be_cut_off || !is_cut_off).then_some(first + record));
            }
        }
        Ok(None)
    }

    /// Merges the segments from index `start` on into one at `path`, dropping the commits that are
    /// in no tree. Returns the updated catalog.
    pub fn merge(&self, start: usize, path: &Path) -> Result<Catalog> {
        let used = self.catalog.used();
        let mut writer = SegmentWriter::create(path)?;
        let merged: &[(u32, Segment)] = self.segments.get(start..).unwrap_or_default();
        let base = merged.first().map_or(u32::MAX, |&(first, _)| first);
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
