//! One Parquet file of all messages as they are now.
//!
//! A segment's own Parquet file lacks later overlays: other lists and their recipients, and a
//! cover's files. So the rows are rebuilt from the stored copies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use foldhash::HashMap;
use klmcp_datadir::{DocId, RecordId};
use klmcp_mail::Mail;
use parquet::errors::ParquetError;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use crate::parquet_file::{self, BATCH_ROWS, Message, Record, lists, nullable};
use crate::{Facet, Index, Kind, Lookup, Result, Row};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The minimum number of consecutive messages per thread, since neighbours share store blocks.
const RUN: usize = 64;

/// Gives the stored copies that an export is made from. Each thread has its own.
pub trait Copies {
    /// The names of the text columns that come from other tiers.
    const DERIVED_COLUMNS: &[&str];

    /// The list and the raw bytes of a copy.
    fn read(&mut self, id: RecordId) -> std::result::Result<(&str, &[u8]), Failure>;

    /// The values of [`DERIVED_COLUMNS`](Self::DERIVED_COLUMNS) for a message.
    fn derived(&mut self, doc: DocId) -> std::result::Result<Vec<Option<String>>, Failure>;
}

struct Exported {
    id: u32,
    row: Row,
    record: Record,
    authors: BTreeSet<String>,
    derived: Vec<Option<String>>,
}

impl Index {
    /// Writes a row for each live message to a new file at `path`, holding one group of rows in
    /// memory. It has a segment's columns, `lists`, `authors`, `kinds` and the derived ones.
    pub fn export<C: Copies>(&self, path: &Path, copies: impl Fn() -> C + Sync) -> Result<()> {
        let of_kind = |&kind: &Kind| Ok((kind.name(), self.lookup(&Lookup::Kind(kind))?));
        let kinds: Vec<(&str, RoaringBitmap)> =
            Kind::ALL.iter().map(of_kind).collect::<Result<_>>()?;
        let mut ids = self.live().iter();
        let mut next = || -> std::result::Result<Vec<Exported>, Failure> {
            let some = ids.by_ref().take(BATCH_ROWS).collect::<Vec<_>>().into_par_iter();
            let read = some.with_min_len(RUN).map_init(&copies, |from, id| self.exported(id, from));
            let mut messages: Vec<Exported> = read.collect::<std::result::Result<_, _>>()?;
            self.complete_covers(&mut messages, &mut copies())?;
            Ok(messages)
        };
        parquet_file::write_batches_like(
            path,
            || batch(&[], &kinds, C::DERIVED_COLUMNS),
            |writer| {
                loop {
                    match next().map_err(ParquetError::External)? {
                        messages if messages.is_empty() => return Ok(()),
                        messages => writer.write(&batch(&messages, &kinds, C::DERIVED_COLUMNS)?)?,
                    }
                }
            },
        )
    }

    fn exported(&self, id: u32, from: &mut impl Copies) -> std::result::Result<Exported, Failure> {
        let row = self.row(DocId(id))?;
        let (list, raw) = from.read(row.record)?;
        let mail = Mail::parse(raw);
        let mut record = Record::new(&mail, raw, list);
        for other in self.copies(DocId(id))?.into_iter().skip(1) {
            let (list, raw) = from.read(other)?;
            record.add_copy(Record::new(&Mail::parse(raw), raw, list));
        }
        let authors = mail.authors.into_iter().map(|author| author.address);
        Ok(Exported {
            id,
            row,
            record,
            derived: from.derived(DocId(id))?,
            authors: authors.filter(|it| !it.is_empty()).collect(),
        })
    }

    /// Adds each cover's files. The dictionary has them in lower case, so their original spelling
    /// is recovered from the diffs.
    fn complete_covers(
        &self,
        messages: &mut [Exported],
        from: &mut impl Copies,
    ) -> std::result::Result<(), Failure> {
        let covers = messages.iter().filter(|message| message.row.is_cover);
        let files: BTreeMap<String, RoaringBitmap> =
            self.groups(&Facet::File, &covers.map(|cover| cover.id).collect())?;
        let folded = |path: &str| path.trim_start_matches('/').to_lowercase();
        let nearby = messages.iter().flat_map(|message| &message.record.files);
        let mut spellings: HashMap<String, String> =
            nearby.map(|path| (folded(path), path.clone())).collect();
        for (path, covers) in files {
            if !spellings.contains_key(&path)
                && let Some(patch) = self.first_to_touch(&path)?
            {
                let touched: BTreeSet<String> = self.exported(patch.0, from)?.record.files;
                spellings.extend(touched.into_iter().map(|path| (folded(&path), path)));
            }
            for id in covers {
                let place = messages.partition_point(|message| message.id < id);
                let own: &mut BTreeSet<String> = &mut messages[place].record.files;
                own.insert(spellings.get(&path).unwrap_or(&path).clone());
            }
        }
        Ok(())
    }
}

fn batch(
    messages: &[Exported],
    kinds: &[(&str, RoaringBitmap)],
    derived: &[&str],
) -> std::result::Result<RecordBatch, arrow_schema::ArrowError> {
    let rows: Vec<Message<'_>> = messages.iter().map(|it| (it.id, &it.row, &it.record)).collect();
    let (schema, columns, _) = parquet_file::batch(&rows)?.into_parts();
    let kinds_of = |message: &Exported| {
        let id = message.id;
        kinds.iter().filter(move |(_, docs)| docs.contains(id)).map(|(name, _)| name)
    };
    let more: [(&str, ArrayRef); 3] = [
        ("lists", lists(messages.iter().map(|message| &message.record.lists))),
        ("authors", lists(messages.iter().map(|message| &message.authors))),
        ("kinds", lists(messages.iter().map(kinds_of))),
    ];
    let derived = derived.iter().enumerate().map(|(at, &name)| {
        let values = messages.iter().map(|message| message.derived.get(at)?.as_ref());
        (name, Arc::new(values.collect::<StringArray>()) as ArrayRef)
    });
    nullable(
        schema
            .fields()
            .iter()
            .map(|field| field.name().as_str())
            .zip(columns)
            .chain(more)
            .chain(derived),
    )
}
