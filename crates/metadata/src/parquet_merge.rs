//! Merges several Parquet files into one.

use std::fs::File;
use std::path::{Path, PathBuf};

use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{BooleanArray, RecordBatch, UInt32Array};
use arrow_select::filter::filter_record_batch;
use klmcp_datadir::DocId;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
use parquet::errors::ParquetError;

use crate::parquet_file::{self, BATCH_ROWS};
use crate::{Index, Result, Row};

impl Index {
    /// Writes the rows of the Parquet files `inputs` to `path`, without the messages that have a
    /// tombstone, and with the thread, received time and cover flag that they have now.
    pub fn merge_parquet(&self, inputs: &[PathBuf], path: &Path) -> Result<()> {
        parquet_file::write_batches(path, |writer| {
            for input in inputs {
                for batch in ParquetRecordBatchReader::try_new(File::open(input)?, BATCH_ROWS)? {
                    writer.write(&self.updated(&batch?)?)?;
                }
            }
            Ok(())
        })
    }

    fn updated(&self, batch: &RecordBatch) -> std::result::Result<RecordBatch, ParquetError> {
        let ids: &UInt32Array = (batch.column_by_name("id"))
            .and_then(|ids| ids.as_primitive_opt::<UInt32Type>())
            .ok_or_else(|| ParquetError::General("an input has no column `id`".to_owned()))?;
        let is_live = |id: &u32| self.live().contains(*id);
        let rows = ids.values().iter().copied().filter(is_live).map(|id| self.row(DocId(id)));
        let rows: Vec<Row> =
            rows.collect::<Result<_>>().map_err(|cause| ParquetError::External(cause.into()))?;
        let mask: BooleanArray = ids.values().iter().map(|id| Some(is_live(id))).collect();
        let (schema, mut columns, _) = filter_record_batch(batch, &mask)?.into_parts();
        for (name, values) in parquet_file::amendable_columns(rows.iter()) {
            columns[schema.index_of(name)?] = values;
        }
        Ok(RecordBatch::try_new(schema, columns)?)
    }
}
