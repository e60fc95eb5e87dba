//! Searches and scores a set of segments as one.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use klmcp_datadir::{DocId, OpenFiles};
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use crate::pairs::Pair;
use crate::schema::Field;
use crate::score::{self, Word};
use crate::segment::Segment;
use crate::term::Lookup;
use crate::{Error, Result, Scope, Text};

/// Only this many words of a phrase are looked up. More would not narrow its candidates.
const MAX_PHRASE_WORDS: usize = 64;
/// How many words are scored in one pass. Bounds memory: a prefix holds an entry for each term.
const WORDS_PER_PASS: usize = 16;

/// Returns whether to cancel. Once it has returned true, it must keep doing so.
pub(crate) type Stop<'a> = &'a (dyn Fn() -> bool + Sync);

/// Segments that are searched as one. Opening maps them and reads next to nothing.
pub struct Index {
    /// In the order of their documents.
    pub(crate) segments: Vec<Arc<Segment>>,
}

impl Index {
    /// Opens the segments at `paths`, in any order. Their ranges of ids must not overlap.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        Self::open_among(paths, &OpenFiles::default())
    }

    /// Like [`open`](Self::open), but shares the `files` that are open already.
    pub fn open_among(paths: &[PathBuf], files: &OpenFiles) -> Result<Self> {
        let mut segments: Vec<Arc<Segment>> = Vec::with_capacity(paths.len());
        for path in paths {
            segments.extend(files.get_some(path, Segment::open)?);
        }
        segments.sort_by_key(|segment| *segment.id_range.start());
        for [before, after] in segments.array_windows() {
            if before.id_range.end() >= after.id_range.start() {
                return Err(Error::OutOfOrder(DocId(*after.id_range.start())));
            }
        }
        Ok(Self { segments })
    }

    /// Exactly the documents that match `text`. A prefix stands for all its words, however many.
    ///
    /// # Errors
    ///
    /// [`Error::Phrase`] if `text` [is a phrase](Text::is_phrase).
    pub fn matching(&self, text: &Text, scope: Scope) -> Result<RoaringBitmap> {
        Ok(self.matching_until(text, scope, &|| false)?.unwrap_or_default())
    }

    /// Like [`matching`](Self::matching), but returns `None` once `stop` returns true. `stop` must
    /// then keep returning true.
    pub fn matching_until(
        &self,
        text: &Text,
        scope: Scope,
        stop: Stop<'_>,
    ) -> Result<Option<RoaringBitmap>> {
        let lookup: Lookup = match text.lookups().pop() {
            Some(lookup) if !text.is_phrase() => lookup,
            _ => return Err(Error::Phrase),
        };
        self.union(scope, stop, |segment, field| segment.matching(field, &lookup))
    }

    /// A superset of the documents of `within` that match `text`. Confirm each with [`Text::find`].
    ///
    /// Each candidate has all the words in one field. A Bloom filter removes about 99% of those
    /// that lack one of the adjacent word pairs. A prefix is not part of any pair.
    pub fn phrase_candidates(
        &self,
        text: &Text,
        scope: Scope,
        within: &RoaringBitmap,
    ) -> Result<RoaringBitmap> {
        Ok(self.phrase_candidates_until(text, scope, within, &|| false)?.unwrap_or_default())
    }

    /// Like [`phrase_candidates`](Self::phrase_candidates), but returns `None` once `stop` returns
    /// true. `stop` must then keep returning true.
    pub fn phrase_candidates_until(
        &self,
        text: &Text,
        scope: Scope,
        within: &RoaringBitmap,
        stop: Stop<'_>,
    ) -> Result<Option<RoaringBitmap>> {
        let mut lookups: Vec<Lookup> = Vec::new();
        for lookup in text.lookups().into_iter().take(MAX_PHRASE_WORDS) {
            if !lookups.contains(&lookup) {
                lookups.push(lookup);
            }
        }
        let mut words = text.whole_words();
        words.truncate(MAX_PHRASE_WORDS);
        self.union(scope, stop, |segment, field| {
            segment.candidates(field, &lookups, &Pair::all_of(field, &words), within)
        })
    }

    fn union(
        &self,
        scope: Scope,
        stop: Stop<'_>,
        find: impl Fn(&Segment, Field) -> Result<RoaringBitmap> + Sync,
    ) -> Result<Option<RoaringBitmap>> {
        let in_segment = |segment: &Arc<Segment>| {
            let fields = scope.fields().iter().take_while(|_| !stop());
            fields.map(|&field| find(segment, field)).union()
        };
        let docs = Vec::from_par_iter(self.segments.par_iter().map(in_segment)).union()?;
        Ok((!stop()).then_some(docs))
    }

    /// One score for each of `docs`, in ascending order of id: the sum of BM25 over the words of
    /// `texts`, with the subject counting three times. It is 0 where no word occurs, and for an id
    /// that the index lacks.
    pub fn scores(&self, texts: &[(Text, Scope)], docs: &RoaringBitmap) -> Result<Vec<f32>> {
        Ok(self.scores_until(texts, docs, &|| false)?.unwrap_or_default())
    }

    /// Like [`scores`](Self::scores), but returns `None` once `stop` returns true. `stop` must then
    /// keep returning true.
    pub fn scores_until(
        &self,
        texts: &[(Text, Scope)],
        docs: &RoaringBitmap,
        stop: Stop<'_>,
    ) -> Result<Option<Vec<f32>>> {
        let mut sought: Vec<(Field, Lookup)> = Vec::new();
        for (text, scope) in texts {
            for lookup in text.lookups() {
                sought.extend(scope.fields().iter().map(|&field| (field, lookup.clone())));
            }
        }
        let mut scores: Vec<f32> = vec![0.0; docs.len() as usize];
        for pass in sought.chunks(WORDS_PER_PASS).take_while(|_| !stop()) {
            let words = pass.iter().take_while(|_| !stop());
            let words = words.map(|(field, lookup)| Word::look_up(&self.segments, *field, lookup));
            let words: Vec<Word<'_>> = words.collect::<Result<_>>()?;
            score::add_scores(&self.segments, &words, docs, &mut scores, stop)?;
        }
        Ok((!stop()).then_some(scores))
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Index").field("segments", &self.segments.len()).finish()
    }
}
