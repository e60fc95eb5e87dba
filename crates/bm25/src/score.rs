//! BM25 for a given set of documents.
//!
//! The statistics are those of all segments together, and each document's terms are added in the
//! order of the query. So a score does not depend on how documents are split into segments, or on
//! which others are scored.

use roaring::RoaringBitmap;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::query::Bm25Weight;

use crate::Result;
use crate::postings::Lists;
use crate::schema::Field;
use crate::segment::Segment;
use crate::term::Lookup;

/// How much more a word counts in the subject than in the prose.
const SUBJECT_BOOST: f32 = 3.0;

/// Sums the scores of a set of documents, one word after another.
pub(crate) struct Scorer<'a> {
    shares: Vec<Share<'a>>,
    scores: Vec<f32>,
}

/// The documents to score that lie in one segment.
struct Share<'a> {
    segment: &'a Segment,
    rows: Vec<u32>,
    /// For each row, the place of its score.
    places: Vec<u32>,
}

impl<'a> Scorer<'a> {
    pub(crate) fn new(segments: &'a [Segment], docs: &RoaringBitmap) -> Self {
        let share = |segment: &'a Segment| {
            let before: u64 = docs.range_cardinality(..*segment.id_range.start());
            let (rows, places): (Vec<u32>, Vec<u32>) = (segment.rows_of(docs))
                .map(|(row, place)| (row, before as u32 + place as u32))
                .unzip();
            Share { segment, rows, places }
        };
        Self {
            shares: segments.iter().map(share).collect(),
            scores: vec![0.0; docs.len() as usize],
        }
    }

    /// Adds one word's score. The terms of a prefix count as one word, so that a rare misspelling
    /// among them does not outrank the usual form.
    pub(crate) fn add(&mut self, field: Field, lookup: &Lookup) -> Result<()> {
        let lists: Vec<Lists<'_>> = (self.shares.iter())
            .map(|share| share.segment.read(|| share.segment.field(field).lists(lookup)))
            .collect::<Result<_>>()?;
        let weight: Bm25Weight = self.weight(field, lists.iter().map(Lists::len).sum());
        for (share, lists) in self.shares.iter().zip(&lists) {
            if share.rows.is_empty() || lists.len() == 0 {
                continue;
            }
            let lengths: &FieldNormReader = &share.segment.field(field).lengths;
            let frequencies: Vec<u32> = share.segment.read(|| lists.frequencies(&share.rows))?;
            for ((&row, &place), frequency) in share.rows.iter().zip(&share.places).zip(frequencies)
            {
                if frequency > 0 {
                    self.scores[place as usize] +=
                        weight.score(lengths.fieldnorm_id(row), frequency);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> Vec<f32> {
        self.scores
    }

    fn weight(&self, field: Field, postings: u64) -> Bm25Weight {
        let segments = || self.shares.iter().map(|share| share.segment);
        let docs: u64 = segments().map(Segment::len).sum();
        let length: f64 =
            segments().map(|segment| segment.field(field).total_length() as f64).sum();
        let mean_length: f32 = (length / docs as f64) as f32;
        let weight: Bm25Weight =
            Bm25Weight::for_one_term_without_explain(postings.min(docs), docs, mean_length);
        match field {
            Field::Subject => weight.boost_by(SUBJECT_BOOST),
            Field::Prose => weight,
        }
    }
}
