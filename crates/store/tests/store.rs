//! The store as its callers use it.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use klmcp_datadir::{FileReader, FileWriter, RecordId};
use klmcp_store::{BlobId, Error, NewCopy, Place, SegmentWriter, Store};

fn at(epoch: u32, position: u32) -> Place {
    Place { epoch, position }
}

fn copy(number: u32) -> NewCopy {
    let hops: String = (0..60)
        .map(|hop| format!("Received: by relay{hop}.example.org id {}\n", hop * number))
        .collect();
    let raw = format!("{hops}Subject: mail {number}\n\nbody\n").into_bytes();
    NewCopy { blob: BlobId([number as u8; 20]), place: at(0, number), archived: number, raw }
}

/// The last two ranges are never valid.
fn two_stretches(raw: &[u8]) -> Vec<Range<usize>> {
    vec![0..raw.len() / 100, raw.len() / 2..raw.len() / 2 + 9, 1..2, raw.len() * 3 / 4..raw.len()]
}

fn write(folder: &Path, paths: &mut Vec<PathBuf>, fill: impl FnOnce(&mut SegmentWriter)) -> Store {
    let path = folder.join(paths.len().to_string());
    let first = Store::open(paths).unwrap().next_id();
    let mut writer = SegmentWriter::create(&path, first).unwrap().setting_aside(two_stretches);
    fill(&mut writer);
    writer.finish().unwrap();
    paths.push(path);
    Store::open(paths).unwrap()
}

fn removals(store: &Store) -> klmcp_store::Removals {
    let mut all = klmcp_store::Removals::default();
    for removal in store.each_removal() {
        let (list, blob, place) = removal.unwrap();
        all.insert(list, blob, place);
    }
    all
}

#[test]
fn every_copy_comes_back_across_segments_and_dictionaries() {
    let (folder, mut paths) = (tempfile::tempdir().unwrap(), Vec::new());
    let mut copies: Vec<NewCopy> = (0..500).map(copy).collect();
    copies[3].raw.clear();
    copies[4].raw = (0..300_000u32).map(|n| (n % 251) as u8).collect();
    write(folder.path(), &mut paths, |writer| {
        assert_eq!(writer.append("small", &copies[..5]).unwrap(), RecordId(0));
        assert_eq!(writer.append("large", &copies[5..490]).unwrap(), RecordId(5));
    });
    write(folder.path(), &mut paths, |writer| writer.remove("small", BlobId([0; 20]), at(1, 0)));
    let store = write(folder.path(), &mut paths, |writer| {
        assert_eq!(writer.append("large", &copies[490..]).unwrap(), RecordId(490));
    });

    let mut reader = store.reader();
    for (stored, given) in store.copies().map(Result::unwrap).zip(&copies) {
        assert_eq!(
            (stored.blob, stored.place, stored.archived),
            (given.blob, given.place, given.archived)
        );
        assert_eq!(reader.read(stored.id).unwrap(), given.raw);
    }
    let (raw, half) = (&copies[7].raw, copies[7].raw.len() / 2);
    let rest = [&raw[raw.len() / 100..half], &raw[half + 9..]].concat();
    assert_eq!(reader.skim(RecordId(7)).unwrap(), rest);
    assert_eq!((store.copies().count(), store.copies_on("small").count()), (500, 5));
    assert!(matches!(reader.read(RecordId(500)), Err(Error::NoSuchRecord(_))));

    let alone = Store::open(&paths[2..]).unwrap();
    assert_eq!(alone.reader().read(RecordId(490)).unwrap(), copies[490].raw);
}

#[test]
fn a_merge_keeps_ids_and_removals_and_erases_from_dictionaries_too() {
    let (folder, mut paths) = (tempfile::tempdir().unwrap(), Vec::new());
    let mut copies: Vec<NewCopy> = (0..1000).map(copy).collect();
    // Much repeated, so that a dictionary learns it.
    let secret = b"X-Secret: the password of the wombat enclosure is swordfish\n";
    let is_secret = |number: u32| number.is_multiple_of(3);
    for number in (0..1000).filter(|&number| is_secret(number)) {
        copies[number as usize].raw.splice(0..0, *secret);
    }
    write(folder.path(), &mut paths, |writer| drop(writer.append("a", &copies[..900])));
    let store = write(folder.path(), &mut paths, |writer| {
        for (list, part) in ["b", "a"].into_iter().cycle().zip(copies[900..].chunks(10)) {
            writer.append(list, part).unwrap();
        }
        writer.remove("b", BlobId([9; 20]), at(1, 0));
    });
    let merged_path = folder.path().join("merged");
    store.merge(&merged_path, two_stretches, |copy| is_secret(copy.id.0)).unwrap();

    let shows_secret = |path: &Path| fs::read(path).unwrap().windows(9).any(|w| w == b"swordfish");
    assert!(shows_secret(&paths[0]) && !shows_secret(&merged_path));
    let merged = Store::open(&[merged_path]).unwrap();
    assert_eq!(merged.next_id(), RecordId(1000));
    for (old, new) in store.copies().map(Result::unwrap).zip(merged.copies().map(Result::unwrap)) {
        assert_eq!(
            (old.id, old.list, old.blob, old.place),
            (new.id, new.list, new.blob, new.place)
        );
        assert_eq!(new.is_erased, is_secret(new.id.0));
        let expected = if new.is_erased { &[][..] } else { &copies[new.id.0 as usize].raw };
        assert_eq!(merged.reader().read(new.id).unwrap(), expected);
    }
    assert!(removals(&merged).cancels("b", BlobId([9; 20]), at(0, 0)));
}

#[test]
fn a_removal_cancels_earlier_copies_on_its_own_list() {
    let (folder, blob) = (tempfile::tempdir().unwrap(), BlobId([1; 20]));
    let store = write(folder.path(), &mut Vec::new(), |writer| {
        writer.remove("netdev", blob, at(1, 5));
        writer.remove("netdev", blob, at(0, 2));
    });
    let removals = removals(&store);
    assert!(removals.cancels("netdev", blob, at(0, 900)));
    assert!(!removals.cancels("netdev", blob, at(1, 6)));
    assert!(!removals.cancels("bpf", blob, at(0, 0)));
    assert!(!removals.cancels("netdev", BlobId([2; 20]), at(0, 0)));
}

#[test]
fn a_flipped_bit_is_an_error() {
    let (folder, mut paths) = (tempfile::tempdir().unwrap(), Vec::new());
    drop(write(folder.path(), &mut paths, |writer| drop(writer.append("netdev", &[copy(9)]))));
    let mut bytes = fs::read(&paths[0]).unwrap();
    bytes[90] ^= 4;
    fs::write(&paths[0], bytes).unwrap();
    let store = Store::open(&paths).unwrap();
    let error = store.reader().read(RecordId(0)).unwrap_err();
    assert!(matches!(error, Error::File(klmcp_datadir::Error::Corrupt { .. })), "{error}");
}

#[test]
fn a_damaged_length_is_refused_before_room_is_made_for_it() {
    let (folder, mut paths) = (tempfile::tempdir().unwrap(), Vec::new());
    drop(write(folder.path(), &mut paths, |writer| drop(writer.append("netdev", &[copy(9)]))));
    // It is written with sound checksums, as a file that has none would be read.
    let (sound, damaged) = (FileReader::open_any(&paths[0]).unwrap(), folder.path().join("bad"));
    let mut file = FileWriter::create(&damaged, sound.format()).unwrap();
    for name in sound.section_names() {
        let mut bytes = sound.section(name).unwrap().to_vec();
        if name == "blocks" {
            // The highest byte of the first one's length.
            bytes[15] = 0x80;
        }
        file.section(name, &bytes).unwrap();
    }
    file.finish().unwrap();
    let error = Store::open(&[damaged]).unwrap().reader().read(RecordId(0)).unwrap_err();
    assert!(error.to_string().contains("not of its stated length"), "{error}");
}

#[test]
fn no_flipped_bit_changes_a_copy_or_a_removal() {
    let (folder, mut paths) = (tempfile::tempdir().unwrap(), Vec::new());
    drop(write(folder.path(), &mut paths, |writer| {
        writer.append("netdev", &[copy(0), copy(1)]).unwrap();
        writer.remove("netdev", copy(1).blob, at(0, 2));
    }));
    let answers = || -> Vec<Option<String>> {
        let Ok(store) = Store::open(&paths) else { return Vec::new() };
        let id = RecordId(0);
        vec![
            store.reader().read(id).ok().map(|raw| String::from_utf8_lossy(raw).into_owned()),
            store.copy(id).ok().map(|copy| format!("{copy:?}")),
            store.each_removal().collect::<Result<Vec<_>, _>>().ok().map(|all| format!("{all:?}")),
        ]
    };
    let (sound, expected, mut refused) = (fs::read(&paths[0]).unwrap(), answers(), [0; 3]);
    for at in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[at] ^= 1 << (at % 8);
        fs::write(&paths[0], bytes).unwrap();
        for (kind, answer) in answers().into_iter().enumerate() {
            assert!(answer.is_none() || answer == expected[kind], "byte {at}: {answer:?}");
            refused[kind] += usize::from(answer.is_none());
        }
    }
    assert!(!refused.contains(&0), "{refused:?}");
}
