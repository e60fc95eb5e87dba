//! Searches files for a word, however they encode it.

use std::fs::{self, File};
use std::path::Path;

use klmcp_datadir::{FileReader, Format, Terms};
use klmcp_store::Store;
use parquet::file::reader::SerializedFileReader;

/// All the text in the files below a folder: a data directory, or the storage of snapshots. Files
/// are told apart by content, and the tiers' tombstones are ignored.
#[derive(Default)]
pub struct Traces {
    texts: Vec<(&'static str, String)>,
    trigrams: Vec<Vec<u8>>,
    bm25: Vec<klmcp_bm25::Index>,
}

impl Traces {
    /// Reads every file below `folder`.
    pub fn in_folder(folder: &Path) -> Self {
        let mut traces = Self::default();
        traces.read(folder);
        traces
    }

    /// The kinds of storage that hold `word`, such as `store` or `trigrams`. `word` must be in
    /// lower case, and no other text in the test may contain its last three letters.
    pub fn of(&self, word: &str) -> Vec<&'static str> {
        let holders = self.texts.iter().filter(|(_, text)| text.contains(word));
        let mut places: Vec<_> = holders.map(|(place, _)| *place).collect();
        if self.trigrams.iter().any(|key| word.as_bytes().ends_with(key)) {
            places.push("trigrams");
        }
        let found = |index: &klmcp_bm25::Index| {
            let text = klmcp_bm25::Text::parse(word).unwrap();
            !index.matching(&text, klmcp_bm25::Scope::Both).unwrap().is_empty()
        };
        // The BM25 tier holds only single words.
        if !word.contains(' ') && self.bm25.iter().any(found) {
            places.push("words");
        }
        places.sort();
        places.dedup();
        places
    }

    fn read(&mut self, path: &Path) {
        if path.is_dir() {
            return fs::read_dir(path).unwrap().for_each(|entry| self.read(&entry.unwrap().path()));
        }
        let bytes = fs::read(path).unwrap();
        self.add("bytes", &bytes);
        match bytes.get(..8).unwrap_or_default() {
            b"KLMCMAIL" => {
                // A body that is borrowed from another file is a trace in that file.
                let store = Store::open(&[path.to_owned()]).unwrap();
                for copy in store.copies() {
                    match store.reader().read(copy.unwrap().id) {
                        Err(klmcp_store::Error::NoSuchRecord(_)) => {}
                        raw => self.add("store", raw.unwrap()),
                    }
                }
            }
            b"KLMCMETA" => self.add("terms", &keys(path, *b"META", "terms").join(&0)),
            b"KLMCTRIG" => self.trigrams.extend(keys(path, *b"TRIG", "trigrams")),
            b"KLMCBM25" => self.bm25.push(klmcp_bm25::Index::open(&[path.to_owned()]).unwrap()),
            [b'P', b'A', b'R', b'1', ..] => {
                for row in SerializedFileReader::new(File::open(path).unwrap()).unwrap() {
                    self.add("parquet", row.unwrap().to_string().as_bytes());
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, place: &'static str, bytes: &[u8]) {
        self.texts.push((place, String::from_utf8_lossy(bytes).to_ascii_lowercase()));
    }
}

/// As [`Traces::of`], for the files below `folder`.
pub fn traces(folder: &Path, word: &str) -> Vec<&'static str> {
    Traces::in_folder(folder).of(word)
}

fn keys(path: &Path, kind: [u8; 4], name: &str) -> Vec<Vec<u8>> {
    let file = FileReader::open(path, Format::new(kind, u32::MAX)).unwrap();
    let mut keys = Vec::new();
    let visit = |key: &[u8], _| {
        keys.push(key.to_vec());
        Ok(())
    };
    Terms::open(&file, name).unwrap().scan(b"", visit).unwrap();
    keys
}
