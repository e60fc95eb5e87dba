//! Searches and scores a set of segments as one.

use std::fmt;
use std::path::PathBuf;

use klmcp_datadir::DocId;
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use crate::pairs::Pair;
use crate::schema::Field;
use crate::score::{self, Word};
use crate::segment::Segment;
use crate::term::Lookup;
use crate::{Error, Result, Scope, Text};

/// Segments that are searched as one. Opening maps them and reads next to nothing.
pub struct Index {
    /// In the order of their documents.
    pub(crate) segments: Vec<Segment>,
}

impl Index {
    /// Opens the segments at `paths`, in any order. Their ranges of ids must not overlap.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut segments: Vec<Segment> = Vec::with_capacity(paths.len());
        for path in paths {
            segments.extend(Segment::open(path)?);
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
        let lookup: Lookup = match text.lookups().pop() {
            Some(lookup) if !text.is_phrase() => lookup,
            _ => return Err(Error::Phrase),
        };
        self.union(scope, |segment, field| segment.matching(field, &lookup))
    }

    /// The documents of `within` that match `text`, and some that do not: [`Text::find`] decides.
    ///
    /// Each candidate holds all the words in one field. Of those that lack a pair of adjacent
    /// words, about one in a hundred is left. A prefix is in no pair.
    pub fn phrase_candidates(
        &self,
        text: &Text,
        scope: Scope,
        within: &RoaringBitmap,
    ) -> Result<RoaringBitmap> {
        let lookups: Vec<Lookup> = text.lookups();
        let words: Vec<&str> = text.whole_words();
        self.union(scope, |segment, field| {
            segment.candidates(field, &lookups, &Pair::all_of(field, &words), within)
        })
    }

    fn union(
        &self,
        scope: Scope,
        find: impl Fn(&Segment, Field) -> Result<RoaringBitmap> + Sync,
    ) -> Result<RoaringBitmap> {
        let in_segment =
            |segment: &Segment| scope.fields().iter().map(|&field| find(segment, field)).union();
        Vec::from_par_iter(self.segments.par_iter().map(in_segment)).union()
    }

    /// One score for each of `docs`, in ascending order of id: the sum of BM25 over the words of
    /// `texts`, with the subject counting three times. It is 0 where no word occurs, and for an id
    /// that the index lacks.
    pub fn scores(&self, texts: &[(Text, Scope)], docs: &RoaringBitmap) -> Result<Vec<f32>> {
        let mut words: Vec<Word<'_>> = Vec::new();
        for (text, scope) in texts {
            for lookup in text.lookups() {
                for &field in scope.fields() {
                    words.push(Word::look_up(&self.segments, field, &lookup)?);
                }
            }
        }
        score::scores(&self.segments, &words, docs)
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Index").field("segments", &self.segments.len()).finish()
    }
}
