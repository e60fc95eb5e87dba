//! All segments together, for reading.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use klmcp_datadir::{Access, Error as FileError, OpenFiles, RecordId};

use crate::guard::Guard;
use crate::layout::{CopyRow, RemovalRow};
use crate::segment::Segment;
use crate::{BlobId, Error, Place, Reader, Result, StoredCopy};

/// The store as of one set of segment files. The default is the empty store.
#[derive(Default)]
pub struct Store {
    pub(crate) segments: Vec<Arc<Segment>>,
    /// By the first id of their segments.
    pub(crate) guards: Vec<(u32, Guard)>,
}

impl Store {
    /// Opens segment files. `paths` must be in the order of their record ids.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let open = |path: &PathBuf| Segment::open(path, Access::Normal).map(Arc::new);
        Ok(Self { segments: paths.iter().map(open).collect::<Result<_>>()?, ..Self::default() })
    }

    /// Like [`open`](Self::open), for a reader that fetches a mail here and there. The store is far
    /// larger than memory, so reading around each block would push the index out of the page cache.
    pub fn open_for_searches(paths: &[PathBuf], files: &OpenFiles) -> Result<Self> {
        let open = |path: &PathBuf| files.get(path, |path| Segment::open(path, Access::Random));
        Ok(Self { segments: paths.iter().map(open).collect::<Result<_>>()?, ..Self::default() })
    }

    /// Opens files that may be damaged, and leaves out those that are not there or cannot be read at
    /// all. The caller must compare each mail that it reads with its blob id.
    pub fn open_to_salvage(paths: &[PathBuf]) -> Result<Self> {
        let mut store = Self::default();
        for path in paths {
            match Segment::open_to_salvage(path) {
                Err(Error::File(FileError::Corrupt { .. } | FileError::Missing(_))) => {}
                segment => store.segments.push(Arc::new(segment?)),
            }
        }
        Ok(store)
    }

    /// The id that the next copy will get.
    pub fn next_id(&self) -> RecordId {
        RecordId(self.segments.last().map_or(0, |last| last.ids().end))
    }

    /// The record ids of each segment. There is a gap only where damaged mail was dropped.
    pub fn segment_ids(&self) -> Vec<Range<u32>> {
        self.segments.iter().map(|segment| segment.ids()).collect()
    }

    /// Where a copy came from.
    pub fn copy(&self, id: RecordId) -> Result<StoredCopy<'_>> {
        let (segment, row) = self.locate(id)?;
        segment.describe(id, row)
    }

    /// Every copy, removed ones included, in the order stored.
    pub fn copies(&self) -> impl Iterator<Item = Result<StoredCopy<'_>>> {
        self.segments.iter().flat_map(|segment| segment.all_copies())
    }

    /// Like [`copies`](Self::copies), for one list.
    pub fn copies_on(&self, list: &str) -> impl Iterator<Item = Result<StoredCopy<'_>>> {
        self.segments
            .iter()
            .filter(move |segment| segment.lists.iter().any(|name| name == list))
            .flat_map(|segment| segment.all_copies())
            .filter(move |copy| !matches!(copy, Ok(copy) if copy.list != list))
    }

    /// The copies whose bodies are stored as those of the copies for which `is_base` holds.
    pub fn borrowers(&self, is_base: impl Fn(RecordId) -> bool) -> Result<Vec<RecordId>> {
        let mut ids: Vec<RecordId> = Vec::new();
        for segment in &self.segments {
            let rows = segment.all_shared()?.iter().filter(|row| is_base(RecordId(row.base)));
            ids.extend(rows.map(|row| RecordId(row.id)));
        }
        Ok(ids)
    }

    /// Every removal as it was [recorded](crate::SegmentWriter::remove).
    pub fn each_removal(&self) -> impl Iterator<Item = Result<(&str, BlobId, Place)>> {
        self.segments.iter().flat_map(|segment| {
            segment.removals.iter().map(|row| {
                let &RemovalRow { blob, list, epoch, position } = row?;
                Ok((segment.list(list)?, BlobId(blob), Place { epoch, position }))
            })
        })
    }

    /// The first damage that any read has found.
    pub fn damage(&self) -> Option<klmcp_datadir::Error> {
        self.segments.iter().find_map(|segment| segment.data.damage())
    }

    /// A new reader. Each thread needs its own.
    pub fn reader(&self) -> Reader<'_> {
        Reader::new(self)
    }

    pub(crate) fn locate(&self, id: RecordId) -> Result<(&Segment, &CopyRow)> {
        let after = self.segments.partition_point(|segment| segment.first <= id.0);
        let segment = self.segments[..after].last().filter(|segment| segment.ids().contains(&id.0));
        let segment = segment.ok_or(Error::NoSuchRecord(id))?;
        Ok((segment, segment.copies.get((id.0 - segment.first) as usize)?))
    }
}
