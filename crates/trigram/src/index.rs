//! Searches a set of segments: first finds candidates, then confirms them.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use klmcp_datadir::{DocId, OpenFiles};
use rayon::prelude::*;
use roaring::{MultiOps, RoaringBitmap};

use crate::segment::Segment;
use crate::{Error, Pattern, Result, evaluate};

/// Segments that are searched as one. Opening maps them and reads next to nothing.
pub struct Index {
    /// In the order of their documents.
    pub(crate) segments: Vec<Arc<Segment>>,
}

/// The documents and chunks where a pattern may match. Valid only for the index and the pattern
/// that produced it.
#[derive(Clone, Debug)]
pub struct Candidates {
    docs: RoaringBitmap,
    /// For each segment its candidate chunks, or `None` if the trigrams rule none out.
    chunks: Vec<Option<RoaringBitmap>>,
}

impl Candidates {
    /// Every document that matches, and possibly others.
    pub fn docs(&self) -> &RoaringBitmap {
        &self.docs
    }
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
        segments.sort_by_key(|segment| segment.first_doc);
        match segments.array_windows().find(|[before, after]| before.last_doc >= after.first_doc) {
            Some([_, after]) => Err(Error::OutOfOrder(after.first_doc)),
            None => Ok(Self { segments }),
        }
    }

    /// The first damage that any read has found.
    pub fn damage(&self) -> Option<klmcp_datadir::Error> {
        self.segments.iter().find_map(|segment| segment.text.damage())
    }

    /// Finds where `pattern` may match, without reading any text. If the pattern requires no
    /// trigram, every document is a candidate.
    pub fn candidates(&self, pattern: &Pattern) -> Result<Candidates> {
        let in_segment = |segment: &Arc<Segment>| {
            let chunks = evaluate::chunks(pattern.plan(), &segment.trigrams)?;
            let docs = chunks
                .as_ref()
                .map_or_else(|| segment.all_docs(), |chunks| segment.docs_of(chunks))?;
            Ok((docs, chunks.map(RoaringBitmap::from_iter)))
        };
        let (docs, chunks): (Vec<RoaringBitmap>, _) =
            self.segments.par_iter().map(in_segment).collect::<Result<_>>()?;
        Ok(Candidates { docs: docs.union(), chunks })
    }

    /// Whether a line of `doc` matches `pattern`. Only its candidate chunks are decompressed, up to
    /// the first match. Calls from many threads share no lock.
    pub fn confirm(&self, pattern: &Pattern, candidates: &Candidates, doc: DocId) -> Result<bool> {
        let place = self.segments.partition_point(|segment| segment.last_doc < doc);
        let Some(segment) = self.segments.get(place) else { return Ok(false) };
        let possible = candidates.chunks.get(place).and_then(Option::as_ref);
        for chunk in segment.chunks_of(doc)? {
            if possible.is_none_or(|possible| possible.contains(chunk))
                && segment.with_text(chunk, |text| pattern.matches_any_line(text))?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Index").field("segments", &self.segments.len()).finish()
    }
}
