//! Indexes mail files and lists those that touch a path, newest first:
//! `cargo run --example who_touched -- fs/smb/ *.eml`

use std::error::Error;
use std::{env, fs};

use klmcp_datadir::RecordId;
use klmcp_mail::Mail;
use klmcp_metadata::{Direction, Entry, Index, Lookup, SegmentWriter, ThreadId};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (path, files) = arguments.split_first().ok_or("give a path and mail files")?;

    let mut writer = SegmentWriter::new(Index::default());
    for (number, file) in (0..).zip(files) {
        let raw = fs::read(file)?;
        let thread: ThreadId = writer.new_thread();
        writer.add(
            Entry::new(&Mail::parse(&raw), &raw, "files", u32::MAX),
            RecordId(number),
            thread,
        )?;
    }
    let folder: tempfile::TempDir = tempfile::tempdir()?;
    let segment = folder.path().join("index");
    writer.finish(&segment, &folder.path().join("rows.parquet"))?;

    let index = Index::open(&[segment])?;
    let docs = index.lookup(&Lookup::Path(path.clone()))?;
    for (_, doc) in index.by_date(&docs, Direction::Newest, None) {
        println!("{}", files[index.row(doc)?.record.0 as usize]);
    }
    Ok(())
}
