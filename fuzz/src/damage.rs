//! Damages a file, and mends its frame or checksum so that the damage gets to a reader.

use std::fs;
use std::path::Path;

use klmcp_datadir::{FileReader, FileWriter, Generation};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

/// Seven bytes of input: the part, the kind of edit, a place in the part (two), and a value (three).
pub(crate) type Edit = [u8; 7];

/// Writes the container `sound` to `path` with `edits`. Its parts are its sections, so that a small
/// one is hit as often as a large one, and lastly the whole file.
///
/// Edited sections get a new frame, with checksums that hold. Otherwise the file keeps the frame of
/// the fixture, which has none, so that edits to the table of sections get to its parser.
pub(crate) fn container(sound: &FileReader, edits: &[Edit], path: &Path) {
    let names: Vec<&str> = sound.section_names().collect();
    let edits_of = |part: usize| edits_of(edits, part, names.len() + 1);

    let mut whole: Vec<u8> = sound.bytes().to_vec();
    if edits_of(names.len()).count() < edits.len() {
        let mut file = FileWriter::create(path, sound.format()).expect("a new file");
        for (part, name) in names.iter().enumerate() {
            let section = sound.section(name).expect("the fixture is sound");
            file.section(name, &edited(&section, edits_of(part))).expect("room for it");
        }
        file.finish().expect("room for it");
        whole = fs::read(path).expect("it was just written");
    }
    fs::write(path, edited(&whole, edits_of(names.len()))).expect("room for it");
}

/// Writes `generation` to `path`, with the size and checksum that the file `damaged` has now.
pub(crate) fn vouch_for(damaged: &Path, mut generation: Generation, path: &Path) {
    let bytes: Vec<u8> = fs::read(damaged).expect("it was just written");
    for file in generation.files.iter_mut().filter(|file| damaged.ends_with(&file.name)) {
        file.size = bytes.len() as u64;
        file.sha256 = data_encoding::HEXLOWER.encode(&Sha256::digest(&bytes));
    }
    fs::write(path, generation.to_json().expect("it was read from JSON")).expect("room for it");
}

/// Writes the generation file `sound` to `path` with `edits`. Its parts are its lines.
pub(crate) fn generation(sound: &[u8], edits: &[Edit], path: &Path) {
    let lines: Vec<&[u8]> = sound.split_inclusive(|&byte| byte == b'\n').collect();
    let edit = |(part, line): (usize, &&[u8])| edited(line, edits_of(edits, part, lines.len()));
    let mut json: Vec<u8> = lines.iter().enumerate().flat_map(edit).collect();
    if let Ok(mut fields) = serde_json::from_slice::<Map<String, Value>>(&json) {
        fields.shift_remove("sha256");
        let sum = Sha256::digest(Value::from(fields.clone()).to_string());
        fields.insert("sha256".to_owned(), data_encoding::HEXLOWER.encode(&sum).into());
        json = Value::from(fields).to_string().into_bytes();
    }
    fs::write(path, json).expect("room for it");
}

fn edits_of(edits: &[Edit], part: usize, parts: usize) -> impl Iterator<Item = &Edit> {
    edits.iter().filter(move |edit| usize::from(edit[0]) % parts == part)
}

fn edited<'a>(sound: &[u8], edits: impl Iterator<Item = &'a Edit>) -> Vec<u8> {
    let mut bytes: Vec<u8> = sound.to_vec();
    for &[_, kind, low, high, value @ ..] in edits {
        let at: usize = usize::from(u16::from_le_bytes([low, high])) % bytes.len().max(1);
        let run: usize = (usize::from(value[1] % 16) + 1).min(bytes.len() - at);
        match (kind % 8, &mut bytes[at..]) {
            (0, [byte, ..]) => *byte ^= 1 << (value[0] % 8),
            (1, [byte, ..]) => *byte = value[0],
            (2, rest) => rest.iter_mut().zip(value).for_each(|(byte, new)| *byte = new),
            (3, rest) => rest[..run].fill(value[0]),
            (4, rest) => rest[..run].fill(0xff),
            (5, _) => drop(bytes.drain(at..at + run)),
            (6, _) => bytes.truncate(at),
            // Four bytes, which is a row of many columns.
            _ => drop(bytes.splice(at..at, value.into_iter().chain([value[2]]))),
        }
    }
    bytes
}
