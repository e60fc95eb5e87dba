//! BM25 for a given set of documents.
//!
//! The statistics are those of all segments together, and each document's terms are added in the
//! order of the query. So a score does not depend on how documents are split into segments, or on
//! which others are scored.

use std::sync::Arc;

use rayon::prelude::*;
use roaring::RoaringBitmap;
use tantivy::fieldnorm::FieldNormReader;
use tantivy::query::Bm25Weight;

use crate::Result;
use crate::index::Stop;
use crate::postings::Lists;
use crate::schema::Field;
use crate::segment::Segment;
use crate::term::Lookup;

/// How much more a word counts in the subject than in the prose.
const SUBJECT_BOOST: f32 = 3.0;

/// One word in one field. The terms of a prefix count as one word, so that a rare misspelling
/// among them does not outrank the usual form.
pub(crate) struct Word<'a> {
    pub(crate) field: Field,
    pub(crate) weight: Bm25Weight,
    /// One entry for each segment.
    pub(crate) lists: Vec<Lists<'a>>,
}

impl<'a> Word<'a> {
    pub(crate) fn look_up(
        segments: &'a [Arc<Segment>],
        field: Field,
        lookup: &Lookup,
    ) -> Result<Self> {
        let lists: Vec<Lists<'a>> = (segments.iter())
            .map(|segment| segment.read(|| segment.field(field).lists(lookup)))
            .collect::<Result<_>>()?;
        let postings: u64 = lists.iter().map(Lists::len).sum();
        let docs: u64 = segments.iter().map(|segment| segment.len()).sum();
        let length: f64 =
            segments.iter().map(|segment| segment.field(field).total_length() as f64).sum();
        let mean_length = (length / docs as f64) as f32;
        let weight =
            Bm25Weight::for_one_term_without_explain(postings.min(docs), docs, mean_length);
        let weight = match field {
            Field::Subject => weight.boost_by(SUBJECT_BOOST),
            Field::Prose => weight,
        };
        Ok(Self { field, weight, lists })
    }
}

/// Adds the words' scores to `scores`, which has one for each of `docs`. Segments are
/// scored in parallel.
pub(crate) fn add_scores(
    segments: &[Arc<Segment>],
    words: &[Word<'_>],
    docs: &RoaringBitmap,
    scores: &mut [f32],
    stop: Stop<'_>,
) -> Result<()> {
    let mut rest = scores;
    let mut shares: Vec<(usize, &mut [f32])> = Vec::new();
    for (number, segment) in segments.iter().enumerate().rev() {
        let before = docs.range_cardinality(..*segment.id_range.start());
        shares.extend(rest.split_off_mut(before as usize..).map(|share| (number, share)));
    }
    shares.retain(|(_, share)| !share.is_empty());
    shares.into_par_iter().filter(|_| !stop()).try_for_each(|(number, share)| -> Result<()> {
        let segment: &Segment = &segments[number];
        let (rows, places): (Vec<u32>, Vec<u32>) =
            segment.read(|| segment.rows_of(docs))?.map(|(row, place)| (row, place as u32)).unzip();
        for Word { field, weight, lists } in
            words.iter().filter(|word| word.lists[number].len() > 0)
        {
            let lengths: &FieldNormReader = &segment.field(*field).lengths;
            let frequencies = segment.read(|| lists[number].frequencies_until(&rows, stop))?;
            for ((&row, &place), frequency) in rows.iter().zip(&places).zip(frequencies) {
                if frequency > 0 {
                    share[place as usize] += weight.score(lengths.fieldnorm_id(row), frequency);
                }
            }
        }
        Ok(())
    })
}
