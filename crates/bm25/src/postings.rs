//! Reads the dictionary and the posting lists of one field of one segment, block by block.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use tantivy::fieldnorm::FieldNormReader;
use tantivy::postings::{BlockSegmentPostings, TermInfo};
use tantivy::schema::IndexRecordOption;
use tantivy::termdict::TermStreamer;
use tantivy::{InvertedIndexReader, SegmentReader};

use crate::dictionary::Dictionary;
use crate::index::Stop;
use crate::schema::Field;
use crate::term::Lookup;

/// How many terms are read between calls to `stop`, which costs about as much as a rare term.
const TERMS_PER_CHECK: usize = 32;

pub(crate) struct FieldReader {
    inverted: Arc<InvertedIndexReader>,
    pub(crate) lengths: FieldNormReader,
    pub(crate) dictionary: Option<Dictionary>,
}

impl FieldReader {
    pub(crate) fn open(
        reader: &SegmentReader,
        field: Field,
        dictionary: Option<Dictionary>,
    ) -> tantivy::Result<Self> {
        Ok(Self {
            dictionary,
            inverted: reader.inverted_index(field.id())?,
            lengths: reader.get_fieldnorms_reader(field.id())?,
        })
    }

    /// The sum of the field's lengths, in terms.
    pub(crate) fn total_length(&self) -> u64 {
        self.inverted.total_num_tokens()
    }

    /// The lists of all terms that `lookup` stands for, however many.
    pub(crate) fn lists(&self, lookup: &Lookup) -> io::Result<Lists<'_>> {
        if let Some(dictionary) = &self.dictionary {
            dictionary.check(lookup).map_err(io::Error::other)?;
        }
        let mut terms: Vec<TermInfo> = Vec::new();
        match lookup {
            Lookup::Term(term) => terms.extend(self.inverted.terms().get(term)?),
            Lookup::Prefix(prefix) => {
                let mut stream: TermStreamer<'_> =
                    self.inverted.terms().range().ge(prefix).into_stream()?;
                while stream.advance() && stream.key().starts_with(prefix.as_bytes()) {
                    terms.push(stream.value().clone());
                }
            }
        }
        Ok(Lists { field: self, terms })
    }
}

/// Posting lists that count as one: those of a term, or of all terms with a prefix.
pub(crate) struct Lists<'a> {
    field: &'a FieldReader,
    terms: Vec<TermInfo>,
}

impl Lists<'_> {
    /// The number of postings. A row counts once for each list that holds it.
    pub(crate) fn len(&self) -> u64 {
        self.terms.iter().map(|term| u64::from(term.doc_freq)).sum()
    }

    /// The rows that any list holds, ascending.
    pub(crate) fn rows(&self) -> io::Result<Vec<u32>> {
        let mut rows: Vec<u32> = Vec::new();
        if self.terms.len() <= 1 {
            self.for_each_block(|block| rows.extend_from_slice(block))?;
            return Ok(rows);
        }
        let mut bits: Vec<u64> = vec![0; self.field.lengths.num_docs().div_ceil(64) as usize];
        self.for_each_block(|block| {
            block.iter().for_each(|&row| bits[row as usize / 64] |= 1 << (row % 64));
        })?;
        for (first_row, mut word) in (0..).step_by(64).zip(bits) {
            while word != 0 {
                rows.push(first_row + word.trailing_zeros());
                word &= word - 1;
            }
        }
        Ok(rows)
    }

    /// For each of the ascending `rows`, how often the terms occur in it.
    pub(crate) fn frequencies(&self, rows: &[u32]) -> io::Result<Vec<u32>> {
        self.frequencies_until(rows, &|| false)
    }

    /// Like [`frequencies`](Self::frequencies), but undercounts once `stop` returns true.
    pub(crate) fn frequencies_until(&self, rows: &[u32], stop: Stop<'_>) -> io::Result<Vec<u32>> {
        let mut frequencies = vec![0; rows.len()];
        for term in self.terms.chunks(TERMS_PER_CHECK).take_while(|_| !stop()).flatten() {
            add_frequencies(self.open(term, IndexRecordOption::WithFreqs)?, rows, &mut frequencies);
        }
        Ok(frequencies)
    }

    /// Calls `visit` with each posting among `rows`, and its frequency.
    pub(crate) fn for_each_in(
        &self,
        rows: Range<u32>,
        mut visit: impl FnMut(u32, u32),
    ) -> io::Result<()> {
        for term in &self.terms {
            let mut list = self.open(term, IndexRecordOption::WithFreqs)?;
            let mut start = list.seek(rows.start);
            while list.docs().get(start).is_some_and(|&row| row < rows.end) {
                let postings = list.docs().iter().zip(list.freqs()).skip(start);
                postings
                    .take_while(|(row, _)| **row < rows.end)
                    .for_each(|(&row, &count)| visit(row, count));
                list.advance();
                start = 0;
            }
        }
        Ok(())
    }

    fn for_each_block(&self, mut visit: impl FnMut(&[u32])) -> io::Result<()> {
        for term in &self.terms {
            let mut list: BlockSegmentPostings = self.open(term, IndexRecordOption::Basic)?;
            while !list.docs().is_empty() {
                visit(list.docs());
                list.advance();
            }
        }
        Ok(())
    }

    fn open(&self, term: &TermInfo, detail: IndexRecordOption) -> io::Result<BlockSegmentPostings> {
        self.field.inverted.read_block_postings_from_terminfo(term, detail)
    }
}

/// Adds the list's frequencies at `rows`. Blocks without any of the rows are not decoded, and rows
/// between two postings are skipped, so the cost follows the shorter side.
fn add_frequencies(mut list: BlockSegmentPostings, rows: &[u32], frequencies: &mut [u32]) {
    let mut next: usize = 0;
    while let Some(&row) = rows.get(next) {
        let start = list.seek(row);
        let before = next;
        for (&posting, &frequency) in list.docs().iter().zip(list.freqs()).skip(start) {
            next += count_below(&rows[next..], posting);
            match rows.get(next) {
                None => return,
                Some(&row) if row == posting => {
                    frequencies[next] += frequency;
                    next += 1;
                }
                Some(_) => {}
            }
        }
        if next == before {
            // The list has no posting at or after `row`.
            return;
        }
    }
}

/// How many of the sorted `values` are below `limit`. It gallops, so small counts are fastest.
#[inline]
pub(crate) fn count_below(values: &[u32], limit: u32) -> usize {
    if values.first().is_none_or(|&first| first >= limit) {
        return 0;
    }
    let mut low: usize = 1;
    while values.get(2 * low - 1).is_some_and(|&value| value < limit) {
        low *= 2;
    }
    low + values[low..values.len().min(2 * low - 1)].partition_point(|&value| value < limit)
}
