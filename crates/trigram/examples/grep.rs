//! Indexes plain files, and prints their lines that match a regex.
//!
//! ```text
//! cargo run -p klmcp-trigram --example grep -- 'fn \w+_of\(' crates/trigram/src/*.rs
//! ```

use std::error::Error;
use std::{env, fs};

use klmcp_trigram::{DocId, Document, EXTENSION, Index, Pattern, SegmentWriter};
use tempfile::TempDir;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (regex, files) = arguments.split_first().ok_or("usage: grep REGEX FILE...")?;
    let pattern = Pattern::regex(regex, false)?;

    let folder: TempDir = tempfile::tempdir()?;
    let segment = folder.path().join("files").with_extension(EXTENSION);
    let mut writer = SegmentWriter::create(&segment)?;
    for (id, file) in (0..).zip(files) {
        writer.add(DocId(id), &Document::new(&fs::read(file)?)?)?;
    }
    writer.finish()?;

    let index = Index::open(&[segment])?;
    let candidates = index.candidates(&pattern)?;
    eprintln!("{} of {} files are candidates", candidates.docs().len(), files.len());
    for id in candidates.docs() {
        if !index.confirm(&pattern, &candidates, DocId(id))? {
            continue;
        }
        let file: &str = &files[id as usize];
        for (number, line) in (1..).zip(fs::read(file)?.split_inclusive(|&byte| byte == b'\n')) {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            if pattern.find(line).is_some() {
                println!("{file}:{number}:{}", String::from_utf8_lossy(line));
            }
        }
    }
    Ok(())
}
