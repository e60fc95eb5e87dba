//! The Parquet file of a segment: plain columns that any engine opens.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, RecordBatch, StringArray, StructArray,
    TimestampMillisecondArray, UInt32Array,
};
use arrow_schema::ArrowError;
use klmcp_datadir::NewFile;
use klmcp_mail::{DiffStats, Mail, Person, Subject};
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use sha2::{Digest, Sha256};

use crate::texts::Texts;
use crate::{Error, Result, Row};

const SCHEMA_VERSION: u32 = 1;
/// Rows are converted to Arrow arrays in batches of this size, which bounds the extra memory.
pub(crate) const BATCH_ROWS: usize = 4096;
/// The writer holds one group of rows in memory.
const GROUP_ROWS: usize = 16 * BATCH_ROWS;

/// Hardly any value of these comes twice, so a dictionary would only add to them.
const DISTINCT_COLUMNS: [&str; 7] =
    ["id", "cite_key", "message_id", "date", "received", "body_length", "body_sha256"];

/// The trailers that have a column of their own; any other goes to `other_trailers`.
const TRAILER_COLUMNS: [&str; 9] = [
    "signed-off-by",
    "reviewed-by",
    "acked-by",
    "tested-by",
    "co-developed-by",
    "reported-by",
    "fixes",
    "link",
    "closes",
];

/// The columns that only the Parquet file has.
#[derive(Debug)]
pub(crate) struct Record {
    message_id: String,
    pub(crate) lists: BTreeSet<String>,
    from: Person,
    to: Texts,
    cc: Texts,
    subject: Subject,
    in_reply_to: Option<String>,
    references: Texts,
    pub(crate) files: BTreeSet<String>,
    functions: Texts,
    stats: Option<DiffStats>,
    pub(crate) patch_ids: Vec<String>,
    trailers: Vec<(String, String)>,
    body_offset: u32,
    body_length: u32,
    pub(crate) body_sha256: [u8; 32],
}

impl Record {
    pub(crate) fn new(mail: &Mail, raw: &[u8], list: &str) -> Self {
        let addresses =
            |people: &[Person]| Texts::set(people.iter().map(|one| one.address.as_str()));
        let hunks = mail.files().flat_map(|file| &file.hunks);
        let body_offset = body_offset(raw);
        Self {
            message_id: mail.message_id.clone(),
            lists: BTreeSet::from([list.to_owned()]),
            from: mail.sender.clone(),
            to: addresses(&mail.to),
            cc: addresses(&mail.cc),
            subject: mail.subject.clone(),
            in_reply_to: mail.parent.clone(),
            references: Texts::list(mail.references.iter().map(String::as_str)),
            files: mail.files().flat_map(|file| file.paths()).map(str::to_owned).collect(),
            functions: Texts::set(hunks.filter_map(|hunk| hunk.function(&mail.text))),
            stats: mail.stats(),
            patch_ids: mail.patch_ids(),
            trailers: mail
                .trailers
                .iter()
                .map(|one| (one.name.clone(), one.value.clone()))
                .collect(),
            body_offset: body_offset as u32,
            body_length: (raw.len() - body_offset) as u32,
            body_sha256: Sha256::digest(&mail.text).into(),
        }
    }

    /// Merges in the lists and recipients of another copy.
    pub(crate) fn add_copy(&mut self, copy: Self) {
        self.lists.extend(copy.lists);
        self.to = Texts::set(self.to.iter().chain(copy.to.iter()));
        self.cc = Texts::set(self.cc.iter().chain(copy.cc.iter()));
    }
}

fn body_offset(raw: &[u8]) -> usize {
    let mut starts = memchr::memchr_iter(b'\n', raw).map(|newline| newline + 1);
    let after_blank_line = |start: usize| match raw[start..] {
        [b'\n', ..] => Some(start + 1),
        [b'\r', b'\n', ..] => Some(start + 2),
        _ => None,
    };
    starts.find_map(after_blank_line).unwrap_or(raw.len())
}

/// A message's id, its row and the rest of its columns.
pub(crate) type Message<'a> = (u32, &'a Row, &'a Record);

pub(crate) fn write(path: &Path, messages: &[Message<'_>]) -> Result<()> {
    write_batches(path, |writer| {
        messages.chunks(BATCH_ROWS).try_for_each(|messages| writer.write(&batch(messages)?))
    })
}

pub(crate) fn write_batches(
    path: &Path,
    fill: impl FnOnce(&mut ArrowWriter<NewFile>) -> std::result::Result<(), ParquetError>,
) -> Result<()> {
    write_batches_like(path, || batch(&[]), fill)
}

/// Writes a Parquet file with the schema of the batch that `model` returns.
pub(crate) fn write_batches_like(
    path: &Path,
    model: impl FnOnce() -> std::result::Result<RecordBatch, ArrowError>,
    fill: impl FnOnce(&mut ArrowWriter<NewFile>) -> std::result::Result<(), ParquetError>,
) -> Result<()> {
    let file = NewFile::create(path)?;
    let write = || -> std::result::Result<(), ParquetError> {
        let builder = WriterProperties::builder();
        let builder = DISTINCT_COLUMNS.into_iter().fold(builder, |builder, name| {
            builder.set_column_dictionary_enabled(name.into(), false)
        });
        let properties = builder
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(3)?))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_max_row_group_row_count(Some(GROUP_ROWS))
            .build();
        let mut writer = ArrowWriter::try_new(file, model()?.schema(), Some(properties))?;
        fill(&mut writer)?;
        writer.close().map(drop)
    };
    write().map_err(|cause| {
        let cause: Box<dyn std::error::Error + Send + Sync> = match cause {
            ParquetError::External(inner) => inner,
            other => other.into(),
        };
        // Unwrap I/O errors, so that a full disk is reported the same way for every file.
        match cause.downcast::<std::io::Error>() {
            Ok(cause) => klmcp_datadir::Error::io(path)(*cause).into(),
            Err(other) => Error::Parquet { path: path.to_owned(), reason: other.to_string() },
        }
    })
}

/// The columns that an amendment can change.
pub(crate) fn amendable_columns<'a>(
    rows: impl Iterator<Item = &'a Row> + Clone,
) -> [(&'static str, ArrayRef); 3] {
    [
        ("received", times(rows.clone().map(|row| row.received))),
        ("tid", array::<UInt32Array, _>(rows.clone().map(|row| Some(row.thread.0)))),
        ("is_cover_letter", array::<BooleanArray, _>(rows.map(|row| Some(row.is_cover)))),
    ]
}

fn times(seconds: impl Iterator<Item = u32>) -> ArrayRef {
    let millis = seconds.map(|second| i64::from(second) * 1000);
    Arc::new(TimestampMillisecondArray::from_iter_values(millis).with_timezone_utc())
}

pub(crate) fn batch(messages: &[Message<'_>]) -> std::result::Result<RecordBatch, ArrowError> {
    let rows = || messages.iter().map(|&(_, row, _)| row);
    let records = || messages.iter().map(|&(_, _, record)| record);
    let text = |of: fn(&Record) -> Option<&String>| array::<StringArray, _>(records().map(of));
    let number = |of: fn(&Record) -> Option<u32>| array::<UInt32Array, _>(records().map(of));

    let mut columns: Vec<(String, ArrayRef)> = Vec::new();
    let mut add = |name: &str, values: ArrayRef| columns.push((name.to_owned(), values));
    add("id", array::<UInt32Array, _>(messages.iter().map(|&(id, ..)| Some(id))));
    add("cite_key", array::<StringArray, _>(rows().map(|row| Some(row.key.to_string()))));
    add("message_id", text(|record| Some(&record.message_id)));
    add("list", text(|record| record.lists.first()));
    add("cross_posted_to", lists(records().map(|record| record.lists.iter().skip(1))));
    add("from", text(|record| Some(&record.from.address)));
    add("from_name", text(|record| Some(&record.from.name)));
    add("to", lists(records().map(|record| record.to.iter())));
    add("cc", lists(records().map(|record| record.cc.iter())));
    add("subject_raw", text(|record| Some(&record.subject.raw)));
    add("subject_normalized", text(|record| Some(&record.subject.title)));
    add("subject_tags", lists(records().map(|record| &record.subject.tags)));
    add("date", times(rows().map(|row| row.date)));
    amendable_columns(rows()).into_iter().for_each(|(name, values)| add(name, values));
    add("in_reply_to", text(|record| record.in_reply_to.as_ref()));
    add("references", lists(records().map(|record| record.references.iter())));
    add("touched_files", lists(records().map(|record| &record.files)));
    add("touched_functions", lists(records().map(|record| record.functions.iter())));
    add("series_version", number(|record| record.subject.version));
    add("series_index", number(|record| record.subject.index));
    add("series_total", number(|record| record.subject.total));
    add(
        "has_patch",
        array::<BooleanArray, _>(records().map(|record| Some(record.stats.is_some()))),
    );
    let stats: [(&str, ArrayRef); 3] = [
        ("files", number(|record| Some(record.stats.as_ref()?.files))),
        ("insertions", number(|record| Some(record.stats.as_ref()?.insertions))),
        ("deletions", number(|record| Some(record.stats.as_ref()?.deletions))),
    ];
    add("patch_stats", Arc::new(StructArray::from(nullable(stats)?)));
    add("patch_ids", lists(records().map(|record| &record.patch_ids)));
    for column in TRAILER_COLUMNS {
        let named =
            records().map(|record| record.trailers.iter().filter(|(name, _)| name == column));
        add(&column.replace('-', "_"), lists(named.map(|named| named.map(|(_, value)| value))));
    }
    let others = records().map(|record| {
        let others =
            record.trailers.iter().filter(|(name, _)| !TRAILER_COLUMNS.contains(&name.as_str()));
        others.map(|(name, value)| format!("{name}: {value}"))
    });
    add("other_trailers", lists(others));
    add("body_offset", number(|record| Some(record.body_offset)));
    add("body_length", number(|record| Some(record.body_length)));
    add("body_sha256", array::<BinaryArray, _>(records().map(|record| Some(record.body_sha256))));
    add("schema_version", number(|_| Some(SCHEMA_VERSION)));
    nullable(columns)
}

/// Builds a batch whose columns are all nullable. Otherwise Arrow infers nullability from the
/// values, and batches would differ in schema.
pub(crate) fn nullable<N: AsRef<str>>(
    columns: impl IntoIterator<Item = (N, ArrayRef)>,
) -> std::result::Result<RecordBatch, ArrowError> {
    let columns = columns.into_iter().map(|(name, values)| (name, values, true));
    RecordBatch::try_from_iter_with_nullable(columns)
}

fn array<A: Array + FromIterator<T> + 'static, T>(values: impl Iterator<Item = T>) -> ArrayRef {
    Arc::new(values.collect::<A>())
}

pub(crate) fn lists(
    rows: impl Iterator<Item = impl IntoIterator<Item = impl AsRef<str>>>,
) -> ArrayRef {
    let mut builder: ListBuilder<StringBuilder> = ListBuilder::new(StringBuilder::new());
    for values in rows {
        builder.append_value(values.into_iter().map(Some));
    }
    Arc::new(builder.finish())
}
