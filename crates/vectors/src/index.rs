//! Searches a set of segments as one, by reading every code that is asked for.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use klmcp_datadir::{DocId, FileReader, OpenFiles, Paged};
use rayon::prelude::*;
use roaring::RoaringBitmap;

use crate::vector::{LANES, Probe};
use crate::writer::{CODES, FIRST_ID, FORMAT};
use crate::{Code, Error, Result, SegmentWriter, Vector};

/// One thread scans so many ids at a time, which takes well under a millisecond.
const STRIDE: u32 = 1 << 15;

#[derive(Debug)]
struct Segment {
    ids: Range<u32>,
    codes: Paged<[i16; LANES]>,
}

impl Segment {
    fn open(path: &Path) -> Result<Self> {
        let file = FileReader::open(path, FORMAT)?;
        let (first, codes): (u32, Paged<_>) = (file.value(FIRST_ID)?, file.paged(CODES)?);
        Ok(Self { ids: first..first.saturating_add(codes.len() as u32), codes })
    }
}

/// Segments that are searched as one. The default has none.
#[derive(Debug, Default)]
pub struct Index {
    segments: Vec<Arc<Segment>>,
}

impl Index {
    /// Opens the segments at `paths`. Each must start where the one before it ends.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        Self::open_among(paths, &OpenFiles::default())
    }

    /// Like [`open`](Self::open), but shares the `files` that are open already.
    pub fn open_among(paths: &[PathBuf], files: &OpenFiles) -> Result<Self> {
        let mut segments: Vec<Arc<Segment>> = Vec::new();
        for path in paths {
            let segment = files.get(path, Segment::open)?;
            if segments.last().is_some_and(|last| last.ids.end != segment.ids.start) {
                return Err(Error::OutOfOrder(DocId(segment.ids.start)));
            }
            segments.push(segment);
        }
        Ok(Self { segments })
    }

    /// The ids of each segment.
    pub fn segment_ids(&self) -> Vec<Range<u32>> {
        self.segments.iter().map(|segment| segment.ids.clone()).collect()
    }

    /// The first id after those of all segments.
    pub fn next_id(&self) -> DocId {
        DocId(self.segments.last().map_or(0, |last| last.ids.end))
    }

    /// The `limit` documents of `within` that are most like `sought`, the best first, each with its
    /// cosine. Only those with a positive one count. Some are missing once `stop` returns true.
    pub fn nearest(
        &self,
        sought: &Vector,
        within: &RoaringBitmap,
        limit: usize,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<(DocId, f32)>> {
        let probe = sought.probe();
        let strides = self.segments.iter().flat_map(|segment| {
            let starts = segment.ids.clone().step_by(STRIDE as usize);
            starts.map(move |start| {
                (segment, start..segment.ids.end.min(start.saturating_add(STRIDE)))
            })
        });
        let scan = |mut best: Best, (segment, ids): (&Arc<Segment>, Range<u32>)| -> Result<Best> {
            if within.range_cardinality(ids.clone()) > 0 && !stop() {
                let first = segment.ids.start;
                let codes = segment
                    .codes
                    .slice((ids.start - first) as usize..(ids.end - first) as usize)?;
                best.scan(&probe, ids, codes, within);
            }
            Ok(best)
        };
        let parts = strides.collect::<Vec<_>>().into_par_iter().try_fold(|| Best::new(limit), scan);
        let parts: Vec<Best> = parts.collect::<Result<_>>()?;
        let mut all: Vec<(Reverse<i16>, u32)> =
            parts.into_iter().flat_map(|part| part.kept).collect();
        all.sort_unstable();
        Ok(all.into_iter().take(limit).map(|(dot, id)| (DocId(id), Probe::cosine(dot.0))).collect())
    }

    /// The cosine of `sought` with each of `docs`; 0 for one that has no vector.
    pub fn likenesses(&self, sought: &Vector, docs: &RoaringBitmap) -> Result<Vec<f32>> {
        let probe = sought.probe();
        docs.iter().map(|id| Ok(Probe::cosine(probe.dot(&self.code(DocId(id))?.0)))).collect()
    }

    /// The code of `doc`, which is blank if no segment has one.
    pub fn code(&self, doc: DocId) -> Result<Code> {
        let at = self.segments.partition_point(|segment| segment.ids.end <= doc.0);
        Ok(match self.segments.get(at).filter(|segment| segment.ids.contains(&doc.0)) {
            Some(segment) => Code(*segment.codes.get((doc.0 - segment.ids.start) as usize)?),
            None => Code::default(),
        })
    }

    /// Writes all segments as one, with blanks for the ids that are not `live`.
    pub fn merge(&self, path: &Path, live: &RoaringBitmap) -> Result<()> {
        let first = self.segments.first().map_or(0, |segment| segment.ids.start);
        let mut writer = SegmentWriter::create(path, DocId(first))?;
        for segment in &self.segments {
            for (id, code) in segment.ids.clone().zip(segment.codes.all()?) {
                writer.push(&if live.contains(id) { Code(*code) } else { Code::default() })?;
            }
        }
        writer.finish()
    }

    /// The first damage that any read has found.
    pub fn damage(&self) -> Option<klmcp_datadir::Error> {
        self.segments.iter().find_map(|segment| segment.codes.unchecked().damage())
    }
}

/// At least the `limit` best of all that were met. They are met in ascending order of id.
struct Best {
    kept: Vec<(Reverse<i16>, u32)>,
    limit: usize,
    /// A further one must beat this.
    bar: i16,
}

impl Best {
    fn new(limit: usize) -> Self {
        Self { kept: Vec::new(), limit, bar: 0 }
    }

    fn scan(
        &mut self,
        probe: &Probe,
        ids: Range<u32>,
        codes: &[[i16; LANES]],
        within: &RoaringBitmap,
    ) {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2, which is all that the function needs.
            #[allow(unsafe_code)]
            return unsafe { self.scan_with_avx2(probe, ids, codes, within) };
        }
        self.scan_inline(probe, ids, codes, within);
    }

    /// The same code, compiled for registers of twice the width.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn scan_with_avx2(
        &mut self,
        probe: &Probe,
        ids: Range<u32>,
        codes: &[[i16; LANES]],
        within: &RoaringBitmap,
    ) {
        self.scan_inline(probe, ids, codes, within);
    }

    #[inline(always)]
    fn scan_inline(
        &mut self,
        probe: &Probe,
        ids: Range<u32>,
        codes: &[[i16; LANES]],
        within: &RoaringBitmap,
    ) {
        // A code takes less time than a step in the bitmap, so only the few good ones are checked.
        for (id, code) in ids.zip(codes) {
            let dot = probe.dot(code);
            if dot > self.bar && within.contains(id) {
                self.keep(dot, id);
            }
        }
    }

    fn keep(&mut self, dot: i16, id: u32) {
        self.kept.push((Reverse(dot), id));
        if self.kept.len() > self.limit.saturating_mul(2) {
            self.bar = self.kept.select_nth_unstable(self.limit).1.0.0;
            self.kept.truncate(self.limit);
        }
    }
}
