//! The best documents for a long list of words, of which each may have any.

use std::cmp::Ordering;
use std::ops::Range;

use klmcp_datadir::DocId;
use rayon::prelude::*;
use roaring::RoaringBitmap;

use crate::index::Stop;
use crate::schema::Field;
use crate::score::Word;
use crate::term::Lookup;
use crate::{Index, Result};

/// One thread adds up the scores of so many rows at a time, which fit in its cache.
const STRIDE: u32 = 1 << 16;
/// So many scores are compared with the threshold at once.
const LANES: usize = 64;
/// A long query shares words with many subjects by chance, so they weigh half of what they do in a
/// search.
const SUBJECT_SHARE: f32 = 0.5;

impl Index {
    /// How many documents have `word`, which is in lower case, in the field that has it more often.
    pub fn frequency(&self, word: &str) -> Result<u64> {
        let (lookup, mut counts) = (Lookup::new(word, false), [0_u64; 2]);
        for segment in &self.segments {
            for (field, count) in Field::ALL.into_iter().zip(&mut counts) {
                *count += segment.read(|| segment.field(field).lists(&lookup))?.len();
            }
        }
        Ok(counts[0].max(counts[1]))
    }

    /// The `limit` documents of `within` with the highest sum of BM25 over `words`, and also those of
    /// `also`, a small part of `within`, that have any of them. Each word is in lower case, and comes
    /// with a factor. Some documents are missing once `stop` returns true.
    pub fn best_for_any(
        &self,
        words: &[(&str, f32)],
        within: &RoaringBitmap,
        also: &RoaringBitmap,
        limit: usize,
        stop: Stop<'_>,
    ) -> Result<Vec<(DocId, f32)>> {
        let sought = words.par_iter().flat_map_iter(|&(word, factor)| {
            [(Field::Subject, factor * SUBJECT_SHARE), (Field::Prose, factor)].map(
                |(field, factor)| {
                    Ok((Word::look_up(&self.segments, field, &Lookup::new(word, false))?, factor))
                },
            )
        });
        let sought: Vec<(Word<'_>, f32)> = sought.collect::<Result<_>>()?;
        let strides = self.segments.iter().enumerate().flat_map(|(number, segment)| {
            let len = segment.len() as u32;
            (0..len)
                .step_by(STRIDE as usize)
                .map(move |start| (number, start..len.min(start + STRIDE)))
        });
        let score = |mut best: Best, (number, rows): (usize, Range<u32>)| -> Result<Best> {
            let (ids, scores) = self.add_up(&sought, number, rows, within)?;
            let [first, last] = [ids.first(), ids.last()].map(|id| id.copied().unwrap_or(0));
            let asked = also.range(first..=last).filter_map(|id| ids.binary_search(&id).ok());
            best.asked.extend(
                asked.filter(|&at| scores[at] > 0.0).map(|at| (DocId(ids[at]), scores[at])),
            );
            best.offer(ids, &scores, limit, |id| within.contains(id) && !also.contains(id));
            Ok(best)
        };
        let strides = strides.collect::<Vec<_>>().into_par_iter().filter(|_| !stop());
        let parts: Vec<Best> = strides.try_fold(Best::default, score).collect::<Result<_>>()?;
        Ok(keep_best(
            parts.into_iter().flat_map(|part| [part.asked, part.kept]).flatten().collect(),
            also,
            limit,
        ))
    }

    /// The ids at `rows` of the segment `number`, and their scores. There are none if `within` has none
    /// of them.
    fn add_up(
        &self,
        words: &[(Word<'_>, f32)],
        number: usize,
        rows: Range<u32>,
        within: &RoaringBitmap,
    ) -> Result<(&[u32], Vec<f32>)> {
        let segment = &self.segments[number];
        segment.read(|| {
            let ids = &segment.ids()?[rows.start as usize..rows.end as usize];
            if within.range_cardinality(ids[0]..=ids[ids.len() - 1]) == 0 {
                return Ok(Default::default());
            }
            let mut scores: Vec<f32> = vec![0.0; ids.len()];
            for (Word { field, weight, lists }, factor) in words {
                let lengths = &segment.field(*field).lengths;
                lists[number].for_each_in(rows.clone(), |row, frequency| {
                    scores[(row - rows.start) as usize] +=
                        factor * weight.score(lengths.fieldnorm_id(row), frequency);
                })?;
            }
            Ok((ids, scores))
        })
    }
}

fn keep_best(mut all: Vec<(DocId, f32)>, also: &RoaringBitmap, limit: usize) -> Vec<(DocId, f32)> {
    if all.len() > limit {
        all.select_nth_unstable_by(limit, best_first);
        let rest = all.split_off(limit);
        all.extend(rest.into_iter().filter(|(doc, _)| also.contains(doc.0)));
    }
    all
}

/// The best of the documents that one thread has scored, in ascending order of id.
#[derive(Default)]
struct Best {
    /// Those that are wanted whatever their scores.
    asked: Vec<(DocId, f32)>,
    kept: Vec<(DocId, f32)>,
    /// A further one must beat this.
    bar: f32,
}

impl Best {
    /// Keeps at least the `limit` best that are allowed. `is_allowed` is slow, so it is called only for
    /// a score that could still be among the best.
    fn offer(
        &mut self,
        ids: &[u32],
        scores: &[f32],
        limit: usize,
        is_allowed: impl Fn(u32) -> bool,
    ) {
        for (ids, scores) in ids.chunks(LANES).zip(scores.chunks(LANES)) {
            // Without an early exit, this compiles to vector instructions.
            if !scores.iter().fold(false, |is_any, &score| is_any | (score > self.bar)) {
                continue;
            }
            for (&id, &score) in ids.iter().zip(scores) {
                if score > self.bar && is_allowed(id) {
                    self.keep(DocId(id), score, limit);
                }
            }
        }
    }

    fn keep(&mut self, doc: DocId, score: f32, limit: usize) {
        self.kept.push((doc, score));
        if self.kept.len() > limit.saturating_mul(2) {
            self.bar = self.kept.select_nth_unstable_by(limit, best_first).1.1;
            self.kept.truncate(limit);
        }
    }
}

fn best_first(one: &(DocId, f32), other: &(DocId, f32)) -> Ordering {
    other.1.total_cmp(&one.1).then(one.0.cmp(&other.0))
}
