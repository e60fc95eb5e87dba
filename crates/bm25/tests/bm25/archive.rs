//! An index over given texts, in a folder that goes with it.

use std::path::PathBuf;

use klmcp_bm25::{Document, EXTENSION, Index, Scope, SegmentWriter, Text};
use klmcp_datadir::DocId;
use roaring::RoaringBitmap;
use tempfile::TempDir;

#[derive(Clone, Debug)]
pub(crate) struct Doc {
    pub(crate) id: u32,
    pub(crate) subject: String,
    pub(crate) prose: Vec<String>,
}

pub(crate) fn doc(id: u32, subject: &str, prose: &str) -> Doc {
    Doc { id, subject: subject.to_owned(), prose: vec![prose.to_owned()] }
}

pub(crate) fn text(typed: &str) -> Text {
    Text::parse(typed).unwrap()
}

pub(crate) struct Archive {
    pub(crate) index: Index,
    pub(crate) all: RoaringBitmap,
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) folder: TempDir,
}

impl Archive {
    pub(crate) fn of(segments: &[&[Doc]]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut paths = Vec::new();
        for docs in segments {
            let path = folder.path().join(format!("{}.{EXTENSION}", paths.len()));
            let mut writer = SegmentWriter::create(&path).unwrap();
            for doc in *docs {
                let document = Document::new(&doc.subject, doc.prose.iter().map(String::as_str));
                writer.add(DocId(doc.id), &document).unwrap();
            }
            writer.finish().unwrap();
            paths.push(path);
        }
        let all = segments.iter().copied().flatten().map(|doc| doc.id).collect();
        Self { index: Index::open(&paths).unwrap(), all, paths, folder }
    }

    /// The matches of a word, or the candidates of a phrase.
    pub(crate) fn propose(&self, text: &Text, scope: Scope) -> RoaringBitmap {
        if text.is_phrase() {
            self.index.phrase_candidates(text, scope, &self.all).unwrap()
        } else {
            self.index.matching(text, scope).unwrap()
        }
    }
}
