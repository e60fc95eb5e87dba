//! Packs files into a store and reads them back: `cargo run --example pack -- FILE...`

use std::error::Error;
use std::{env, fs};

use klmcp_store::{BlobId, NewCopy, Place, SegmentWriter, Store};

fn main() -> Result<(), Box<dyn Error>> {
    let mut copies: Vec<NewCopy> = Vec::new();
    for (position, file) in (0..).zip(env::args_os().skip(1)) {
        let place = Place { epoch: 0, position };
        copies.push(NewCopy { blob: BlobId([0; 20]), place, archived: 0, raw: fs::read(file)? });
    }

    let folder: tempfile::TempDir = tempfile::tempdir()?;
    let path = folder.path().join("segment");
    let mut writer = SegmentWriter::create(&path, Store::default().next_id())?;
    writer.append("files", &copies)?;
    writer.finish()?;
    println!("packed into {} bytes", fs::metadata(&path)?.len());

    let store = Store::open(&[path])?;
    for copy in store.copies() {
        let id = copy?.id;
        println!("record {}: {} bytes", id.0, store.reader().read(id)?.len());
    }
    Ok(())
}
