//! Indexes plain files, and ranks those that hold a word or a phrase.
//!
//! A file's name is its subject, and its content is its prose.
//!
//! ```text
//! cargo run -p klmcp-bm25 --example rank -- 'posting list*' crates/bm25/src/*.rs
//! ```

use std::error::Error;
use std::{env, fs, io};

use klmcp_bm25::{DocId, Document, EXTENSION, Index, RoaringBitmap, Scope, SegmentWriter, Text};
use tempfile::TempDir;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (typed, files) = arguments.split_first().ok_or("usage: rank WORDS FILE...")?;
    let text = Text::parse(typed).ok_or("the query holds no word")?;

    let folder: TempDir = tempfile::tempdir()?;
    let segment = folder.path().join("files").with_extension(EXTENSION);
    let mut writer = SegmentWriter::create(&segment)?;
    for (id, file) in (0..).zip(files) {
        writer.add(DocId(id), &Document::new(file, [read(file)?.as_str()]))?;
    }
    writer.finish()?;

    let index = Index::open(&[segment])?;
    let mut docs = RoaringBitmap::new();
    if text.is_phrase() {
        let all: RoaringBitmap = (0..files.len() as u32).collect();
        for id in index.phrase_candidates(&text, Scope::Both, &all)? {
            let file: &str = &files[id as usize];
            if text.find(file).is_some() || text.find(&read(file)?).is_some() {
                docs.insert(id);
            }
        }
    } else {
        docs = index.matching(&text, Scope::Both)?;
    }

    let scores = index.scores(&[(text, Scope::Both)], &docs)?;
    let mut ranked: Vec<(f32, u32)> = scores.into_iter().zip(&docs).collect();
    ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
    for (score, id) in ranked {
        println!("{score:7.3} {}", files[id as usize]);
    }
    Ok(())
}

fn read(file: &str) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(file)?).into_owned())
}
