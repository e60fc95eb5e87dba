//! The data directory as its callers use it.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use klmcp_datadir::{
    DataDir, Error, FileReader, FileWriter, Format, Terms, TermsWriter, Tier, Writer,
};
use sha2::{Digest, Sha256};

const FORMAT: Format = Format::new(*b"TEST", 2);

fn write(path: &Path, format: Format) {
    let mut file = FileWriter::create(path, format).unwrap();
    file.section("odd", b"abc").unwrap();
    file.section("numbers", &[1u64, 2, 3]).unwrap();
    file.finish().unwrap();
}

fn add(writer: &mut Writer, tier: Tier) -> PathBuf {
    let path = writer.new_file(tier, "test");
    write(&path, FORMAT);
    writer.add(tier, &path).unwrap();
    path
}

#[test]
fn a_file_is_refused_by_kind_version_or_any_truncation() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    write(&path, FORMAT);
    let file = FileReader::open(&path, Format::new(*b"TEST", 3)).unwrap();
    assert_eq!(*file.column::<u64>("numbers").unwrap(), [1, 2, 3]);
    assert!(matches!(file.column::<u16>("odd"), Err(Error::Corrupt { .. })));
    let open = |format| FileReader::open(&path, format).unwrap_err();
    assert!(matches!(open(Format::new(*b"TEST", 1)), Error::NewerFormat { found: 2, .. }));
    assert!(matches!(open(Format::new(*b"ELSE", 2)), Error::Corrupt { .. }));

    let whole = fs::read(&path).unwrap();
    drop(file);
    for length in 0..whole.len() {
        fs::write(&path, &whole[..length]).unwrap();
        assert!(matches!(open(FORMAT), Error::Corrupt { .. }), "cut at {length}");
    }
}

#[test]
fn terms_keep_their_ids_in_every_encoding() {
    let lists: [(&[u8], Vec<u32>); 7] = [
        (b"0-bits", (1003..1400).step_by(2).collect()),
        (b"0-bits-at-the-end", (u32::MAX - 300..=u32::MAX).collect()),
        (b"0-roaring", (0..500_000).step_by(99).collect()),
        (b"a-dense", (0..70_000).step_by(3).collect()),
        (b"a-gaps", vec![0, 127, 128, 1 << 21, u32::MAX]),
        (b"a-none", vec![]),
        (b"b-one", vec![u32::MAX]),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let mut file = FileWriter::create(&path, FORMAT).unwrap();
    let mut terms = TermsWriter::new(&mut file);
    lists.iter().for_each(|(key, ids)| terms.insert(key, ids).unwrap());
    terms.finish("terms").unwrap();
    file.finish().unwrap();

    let terms = Terms::open(&FileReader::open(&path, FORMAT).unwrap(), "terms").unwrap();
    for (key, ids) in &lists {
        let postings = terms.get(key).unwrap().unwrap();
        assert_eq!(postings.count().unwrap(), ids.len() as u64);
        assert_eq!(&postings.to_bitmap().unwrap().iter().collect::<Vec<_>>(), ids);
        let mut visited = Vec::new();
        postings.for_each(|id| visited.push(id)).unwrap();
        assert_eq!(&visited, ids);
        let mut asked = Vec::from_iter((0..80_000).step_by(7).chain([1 << 21, u32::MAX]));
        let both = Vec::from_iter(asked.iter().copied().filter(|id| ids.binary_search(id).is_ok()));
        postings.retain_in(&mut asked).unwrap();
        assert_eq!(asked, both);
    }
    let mut keys = Vec::new();
    let visit = |key: &[u8], _| {
        keys.push(key.to_vec());
        Ok(())
    };
    terms.scan(b"a-", visit).unwrap();
    assert_eq!(keys, [b"a-dense".as_slice(), b"a-gaps", b"a-none"]);
}

#[test]
fn no_damaged_byte_of_a_dictionary_is_a_panic() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let mut file = FileWriter::create(&path, FORMAT).unwrap();
    let mut terms = TermsWriter::new(&mut file);
    let keys = ["lark", "larks", "nest", "wren"];
    (0..).zip(keys).for_each(|(id, key)| terms.insert(key.as_bytes(), &[id]).unwrap());
    terms.finish("terms").unwrap();
    file.finish().unwrap();

    let (sound, mut refused) = (fs::read(&path).unwrap(), [0; 3]);
    for at in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[at] ^= 0x7f;
        let (damaged, merged) =
            (path.with_extension(at.to_string()), folder.path().join(at.to_string()));
        fs::write(&damaged, bytes).unwrap();
        let open = FileReader::open(&damaged, FORMAT).and_then(|file| Terms::open(&file, "terms"));
        let Ok(terms) = open else { continue };
        let mut file = FileWriter::create(&merged, FORMAT).unwrap();
        let outcomes = [
            keys.iter().try_for_each(|key| terms.get(key.as_bytes()).map(drop)),
            terms.scan(b"", |_, _| Ok(())),
            TermsWriter::new(&mut file).merge(&[&terms], |_, id| Some(id), |_, _| true),
        ];
        for (count, outcome) in refused.iter_mut().zip(outcomes) {
            *count += usize::from(matches!(outcome, Err(Error::Corrupt { .. })));
        }
    }
    assert!(!refused.contains(&0), "{refused:?}");
}

#[test]
fn only_a_commit_shows_and_only_our_litter_is_swept() {
    let folder = tempfile::tempdir().unwrap();
    let dir = DataDir::new(folder.path());
    assert!(matches!(dir.generation(), Err(Error::NoArchive(_))));

    let mut writer = dir.lock().unwrap();
    assert!(matches!(dir.lock(), Err(Error::Locked(_))));
    let before = dir.stamp().unwrap();
    let committed = add(&mut writer, Tier::Store);
    assert!(dir.generation().unwrap().files.is_empty());
    writer.commit().unwrap();
    assert_ne!(dir.stamp().unwrap(), before);

    let abandoned = add(&mut writer, Tier::Store);
    let foreign = folder.path().join("store/2024.notes");
    fs::write(&foreign, "mine").unwrap();
    drop(writer);
    assert!(!abandoned.exists());
    fs::write(&abandoned, "left by a crash").unwrap();
    let _writer = dir.lock().unwrap();
    assert_eq!(dir.paths(&dir.generation().unwrap(), Tier::Store, "test"), [committed]);
    assert!(!abandoned.exists() && foreign.exists());
}

#[test]
fn a_lost_generation_file_costs_no_mail() {
    let folder = tempfile::tempdir().unwrap();
    let dir = DataDir::new(folder.path());
    let mut writer = dir.lock().unwrap();
    let stored = add(&mut writer, Tier::Store);
    add(&mut writer, Tier::Bm25);
    writer.commit().unwrap();
    drop(writer);
    fs::remove_file(folder.path().join("generation.json")).unwrap();

    assert!(matches!(dir.lock(), Err(Error::GenerationLost(_))));
    let writer = dir.lock_to_rebuild().unwrap();
    assert!(writer.is_salvaged());
    assert_eq!(writer.paths(Tier::Store, "test"), [stored]);
    assert!(writer.paths(Tier::Bm25, "test").is_empty());
}

#[test]
fn a_generation_is_refused_when_newer_or_naming_a_foreign_path() {
    let folder = tempfile::tempdir().unwrap();
    let dir = DataDir::new(folder.path());
    let mut writer = dir.lock().unwrap();
    add(&mut writer, Tier::Store);
    writer.commit().unwrap();
    let path = folder.path().join("generation.json");
    let json = fs::read_to_string(&path).unwrap();

    let mut fields: serde_json::Map<_, _> =
        serde_json::from_str(&json.replace("0000000001.test", "0000000001./../../x")).unwrap();
    fields.shift_remove("sha256");
    let checksum = Sha256::digest(serde_json::to_vec(&fields).unwrap());
    fields.insert("sha256".into(), data_encoding::HEXLOWER.encode(&checksum).into());
    fs::write(&path, serde_json::to_vec(&fields).unwrap()).unwrap();
    assert!(dir.generation().unwrap_err().to_string().contains("it lists"));
    fs::write(&path, r#"{"magic": "klmcp-generation", "format": 99}"#).unwrap();
    assert!(matches!(dir.generation(), Err(Error::NewerFormat { found: 99, .. })));
}

#[test]
fn no_flipped_bit_of_the_generation_file_changes_what_it_says() {
    let folder = tempfile::tempdir().unwrap();
    let dir = DataDir::new(folder.path());
    let mut writer = dir.lock().unwrap();
    add(&mut writer, Tier::Store);
    writer.commit().unwrap();
    let path = folder.path().join("generation.json");
    let json = fs::read(&path).unwrap();
    for at in 0..json.len() {
        let mut flipped = json.clone();
        flipped[at] ^= 1;
        fs::write(&path, flipped).unwrap();
        assert!(dir.generation().is_err(), "byte {at}");
    }
}

#[test]
fn a_replacement_takes_the_place_of_its_inputs() {
    let folder = tempfile::tempdir().unwrap();
    let dir = DataDir::new(folder.path());
    let mut writer = dir.lock().unwrap();
    let committed = add(&mut writer, Tier::Bm25);
    writer.commit().unwrap();
    let [fresh, last] = [(); 2].map(|()| add(&mut writer, Tier::Bm25));
    let merged = writer.new_file(Tier::Bm25, "test");
    write(&merged, FORMAT);
    writer.replace(Tier::Bm25, &[committed.clone(), fresh.clone()], &merged).unwrap();
    assert_eq!(writer.paths(Tier::Bm25, "test"), [merged, last]);
    assert!(committed.exists() && !fresh.exists());
    writer.commit().unwrap();
    assert!(!committed.exists());
}
