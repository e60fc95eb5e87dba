//! Searches one segment in place. Its layout is described in [`crate::writer`].

use std::ops::RangeInclusive;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::{fmt, io};

use klmcp_datadir::{Bytes, FileReader, Paged};
use roaring::RoaringBitmap;
use tantivy::{SegmentReader, TantivyError};

use crate::dictionary::Dictionary;
use crate::directory::Sections;
use crate::pairs::Pair;
use crate::postings::{FieldReader, Lists, count_below};
use crate::schema::Field;
use crate::term::Lookup;
use crate::writer::{FORMAT, IDS, PAIR_OFFSETS, PAIRS};
use crate::{Index, Result};

/// A segment that has at least one document.
pub(crate) struct Segment {
    pub(crate) id_range: RangeInclusive<u32>,
    ids: Paged<u32>,
    pub(crate) tantivy: tantivy::Segment,
    pairs: Paged<u8>,
    pair_offsets: Paged<u64>,
    fields: [FieldReader; 2],
}

impl Index {
    /// The first damage that any read has found.
    pub fn damage(&self) -> Option<klmcp_datadir::Error> {
        self.segments.iter().find_map(|segment| segment.pairs.unchecked().damage())
    }
}

impl Segment {
    /// Maps the file at `path`. An empty segment is `None`.
    pub(crate) fn open(path: &Path) -> Result<Option<Self>> {
        let file = FileReader::open(path, FORMAT)?;
        let ids = file.paged(IDS)?;
        let pair_offsets = file.paged(PAIR_OFFSETS)?;
        let (tantivy, fields) = guard(file.bytes(), || open_tantivy(&file))?;
        if pair_offsets.len() != ids.len() + 1
            || fields.iter().any(|field| field.lengths.num_docs() as usize != ids.len())
        {
            return Err(file.corrupt("its columns differ in length").into());
        }
        let Some(last_row) = ids.len().checked_sub(1) else { return Ok(None) };
        let (first, last) = (*ids.get(0)?, *ids.get(last_row)?);
        if first > last {
            return Err(file.corrupt("its ids do not ascend").into());
        }
        let pairs = file.paged(PAIRS)?;
        Ok(Some(Self { id_range: first..=last, ids, tantivy, pairs, pair_offsets, fields }))
    }

    pub(crate) fn len(&self) -> u64 {
        self.ids.len() as u64
    }

    /// The id of each row.
    pub(crate) fn ids(&self) -> io::Result<&[u32]> {
        self.ids.all().map_err(io::Error::other)
    }

    pub(crate) fn field(&self, field: Field) -> &FieldReader {
        &self.fields[field as usize]
    }

    /// Runs `read`, and reports any failure or panic as damage to this file.
    pub(crate) fn read<T>(&self, read: impl FnOnce() -> io::Result<T>) -> Result<T> {
        guard(self.pairs.unchecked(), read)
    }

    /// The documents whose `field` holds what `lookup` stands for.
    pub(crate) fn matching(&self, field: Field, lookup: &Lookup) -> Result<RoaringBitmap> {
        self.read(|| self.docs_at(&self.field(field).lists(lookup)?.rows()?))
    }

    /// The documents of `within` whose `field` holds all of `lookups`, and may hold all of `pairs`.
    pub(crate) fn candidates(
        &self,
        field: Field,
        lookups: &[Lookup],
        pairs: &[Pair],
        within: &RoaringBitmap,
    ) -> Result<RoaringBitmap> {
        let wanted = within.range_cardinality(self.id_range.clone());
        if wanted == 0 {
            return Ok(RoaringBitmap::new());
        }
        self.read(|| {
            let reader = self.field(field);
            let mut words: Vec<Lists<'_>> =
                lookups.iter().map(|lookup| reader.lists(lookup)).collect::<io::Result<_>>()?;
            words.sort_by_cached_key(Lists::len);
            let (mut rows, others): (Vec<u32>, &[Lists<'_>]) = match words.split_first() {
                Some((rarest, others)) if rarest.len() < wanted => (rarest.rows()?, others),
                _ => (self.rows_of(within)?.map(|(row, _)| row).collect(), &words),
            };
            for word in others {
                let mut frequencies = word.frequencies(&rows)?.into_iter();
                rows.retain(|_| frequencies.next() != Some(0));
            }
            Ok(self.docs_at(&self.with_pairs(&rows, pairs)?)? & within)
        })
    }

    fn with_pairs(&self, rows: &[u32], pairs: &[Pair]) -> io::Result<Vec<u32>> {
        let mut kept: Vec<u32> = Vec::new();
        for &row in rows {
            let filter = self.pair_filter(row)?;
            if pairs.iter().all(|pair| pair.may_be_in(filter)) {
                kept.push(row);
            }
        }
        Ok(kept)
    }

    #[inline]
    pub(crate) fn pair_filter(&self, row: u32) -> io::Result<&[u8]> {
        (self.pair_offsets.slice(row as usize..row as usize + 2))
            .and_then(|ends| self.pairs.slice(ends[0] as usize..ends[1] as usize))
            .map_err(io::Error::other)
    }

    /// For each of `docs` in this segment: its row, and its index among the `docs` in
    /// [`Self::id_range`].
    pub(crate) fn rows_of(
        &self,
        docs: &RoaringBitmap,
    ) -> io::Result<impl Iterator<Item = (u32, usize)>> {
        let ids = self.ids()?;
        let mut row: usize = 0;
        Ok(docs.range(self.id_range.clone()).enumerate().filter_map(move |(place, id)| {
            row += count_below(&ids[row..], id);
            (ids.get(row) == Some(&id)).then_some((row as u32, place))
        }))
    }

    fn docs_at(&self, rows: &[u32]) -> io::Result<RoaringBitmap> {
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else {
            return Ok(RoaringBitmap::new());
        };
        let ids = self.ids.slice(first as usize..last as usize + 1).map_err(io::Error::other)?;
        RoaringBitmap::from_sorted_iter(
            rows.iter().map_while(|&row| ids.get(row.checked_sub(first)? as usize).copied()),
        )
        .ok()
        .filter(|docs| docs.len() == rows.len() as u64)
        .ok_or_else(|| io::Error::other("a posting list does not fit the ids"))
    }
}

fn open_tantivy(file: &FileReader) -> tantivy::Result<(tantivy::Segment, [FieldReader; 2])> {
    let index = tantivy::Index::open(Sections(file.clone()))?;
    let [segment]: [tantivy::Segment; 1] = (index.searchable_segments()?.try_into())
        .map_err(|_| TantivyError::InternalError("it is not one segment".to_owned()))?;
    let reader = SegmentReader::open(&segment)?;
    let open = |field: Field| FieldReader::open(&reader, field, Dictionary::open(file, field)?);
    Ok((segment, [open(Field::Subject)?, open(Field::Prose)?]))
}

/// Runs `read` and turns a panic into an error: tantivy trusts its files, and panics on many kinds
/// of damage that no checksum has caught.
fn guard<T, E: fmt::Display>(
    file: &Bytes,
    read: impl FnOnce() -> std::result::Result<T, E>,
) -> Result<T> {
    let reason: String = match panic::catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => "its postings cannot be decoded".to_owned(),
    };
    Err(file.damage().unwrap_or_else(|| file.corrupt(reason)).into())
}
