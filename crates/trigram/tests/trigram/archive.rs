//! An index over given texts, in a folder that goes with it.

use std::path::PathBuf;

use klmcp_datadir::DocId;
use klmcp_trigram::{Document, EXTENSION, Index, Pattern, Result, SegmentWriter};
use tempfile::TempDir;

pub(crate) struct Archive {
    pub(crate) index: Index,
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) folder: TempDir,
}

impl Archive {
    /// One segment, whose ids count from 0.
    pub(crate) fn of<T: AsRef<[u8]>>(texts: &[T]) -> Self {
        Self::of_segments(&[&(0..).zip(texts).collect::<Vec<_>>()])
    }

    pub(crate) fn of_segments<T: AsRef<[u8]>>(segments: &[&[(u32, T)]]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut paths = Vec::new();
        for docs in segments {
            let path = folder.path().join(format!("{}.{EXTENSION}", paths.len()));
            let mut writer = SegmentWriter::create(&path).unwrap();
            for (id, text) in *docs {
                writer.add(DocId(*id), &Document::new(text.as_ref()).unwrap()).unwrap();
            }
            writer.finish().unwrap();
            paths.push(path);
        }
        Self { index: Index::open(&paths).unwrap(), paths, folder }
    }

    pub(crate) fn candidates(&self, pattern: &Pattern) -> Vec<u32> {
        self.index.candidates(pattern).unwrap().docs().iter().collect()
    }

    pub(crate) fn search(&self, pattern: &Pattern) -> Vec<u32> {
        search(&self.index, pattern).unwrap()
    }
}

pub(crate) fn search(index: &Index, pattern: &Pattern) -> Result<Vec<u32>> {
    let candidates = index.candidates(pattern)?;
    let mut docs = Vec::new();
    for doc in candidates.docs() {
        if index.confirm(pattern, &candidates, DocId(doc))? {
            docs.push(doc);
        }
    }
    Ok(docs)
}
