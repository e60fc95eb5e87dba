//! The data directory as its callers use it.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use klmcp_datadir::{
    DataDir, Error, FileReader, FileWriter, Format, Paged, Scrub, Terms, TermsWriter, Tier, Writer,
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
        let mut asked = (0..80_000).step_by(7).chain([1 << 21, u32::MAX]).collect::<Vec<_>>();
        let both =
            asked.iter().copied().filter(|id| ids.binary_search(id).is_ok()).collect::<Vec<_>>();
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

    // The damage gets sound checksums, as a file that has none would be read.
    let sound = FileReader::open(&path, FORMAT).unwrap().section("terms.fst").unwrap().to_vec();
    let mut refused = [0; 3];
    for at in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[at] ^= 0x7f;
        let (damaged, merged) =
            (path.with_extension(at.to_string()), folder.path().join(at.to_string()));
        let mut file = FileWriter::create(&damaged, FORMAT).unwrap();
        file.section("terms.fst", &bytes).unwrap();
        file.section::<u8>("terms.postings", &[]).unwrap();
        file.finish().unwrap();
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

fn flip(path: &Path, at: usize, bit: usize) {
    let file = fs::File::options().read(true).write(true).open(path).unwrap();
    let mut byte = [0];
    file.read_exact_at(&mut byte, at as u64).unwrap();
    file.write_all_at(&[byte[0] ^ 1 << bit], at as u64).unwrap();
}

#[test]
fn no_flipped_bit_changes_a_section_or_switches_the_checksums_off() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    write(&path, FORMAT);
    let read = || -> Result<_, Error> {
        let file = FileReader::open(&path, FORMAT)?;
        assert!(file.has_checksums());
        let names: Vec<_> = file.section_names().map(str::to_owned).collect();
        Ok((names, file.section("odd")?.to_vec(), file.value::<[u64; 3]>("numbers")?))
    };
    let (sound, mut unnoticed) = (read().unwrap(), 0);
    for bit in 0..fs::read(&path).unwrap().len() * 8 {
        flip(&path, bit / 8, bit % 8);
        match read() {
            Ok(found) => {
                assert_eq!(found, sound);
                unnoticed += 1;
            }
            Err(error) => assert!(matches!(error, Error::Corrupt { .. }), "bit {bit}: {error}"),
        }
        flip(&path, bit / 8, bit % 8);
    }
    // The padding after three bytes, and after each of two checksums.
    assert_eq!(unnoticed, (5 + 4 + 4) * 8);
}

#[test]
fn only_the_pages_that_are_read_are_checked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let numbers: Vec<u32> = (0..40_000).collect();
    let mut file = FileWriter::create(&path, FORMAT).unwrap();
    for piece in bytemuck::cast_slice::<u32, u8>(&numbers).chunks(700) {
        file.append(piece).unwrap();
    }
    file.end_section("numbers").unwrap();
    file.finish().unwrap();
    // The middle number, where every binary search starts, becomes far larger.
    flip(&path, 16 + 4 * 20_000 + 3, 6);

    let file = FileReader::open(&path, FORMAT).unwrap();
    let paged: Paged<u32> = file.paged("numbers").unwrap();
    assert_eq!(paged.slice(0..19_968).unwrap(), &numbers[..19_968]);
    assert_eq!(paged.partition_point(|&number| number < 99).unwrap(), 99);
    assert!(paged.get(40_000).is_err() && file.bytes().damage().is_none());
    assert!(paged.partition_point(|&number| number < 30_000).is_err());
    assert!(file.bytes().damage().is_some());
    assert!(paged.all().is_err() && paged.slice(19_000..19_969).is_err());
    assert_eq!(paged.iter().filter(Result::is_err).count(), 256);
}

#[test]
fn no_flipped_bit_changes_what_a_dictionary_answers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let key = |number: u32| format!("{:x}", number.wrapping_mul(0x9e37_79b9));
    let ids = |number: u32| -> Vec<u32> {
        match number {
            0 => (0..500_000).step_by(99).collect(),
            1 => (0..30_000).step_by(3).collect(),
            2 => (0..900_000).step_by(700).collect(),
            _ => (number..number + number % 4).collect(),
        }
    };
    let mut numbers: Vec<u32> = (0..500).collect();
    numbers.sort_by_key(|&number| key(number));
    let mut file = FileWriter::create(&path, FORMAT).unwrap();
    let mut terms = TermsWriter::new(&mut file);
    numbers.iter().for_each(|&number| terms.insert(key(number).as_bytes(), &ids(number)).unwrap());
    terms.finish("terms").unwrap();
    file.finish().unwrap();

    // Each way of reading is tried alone, so that none hides behind another's error.
    let answers = || -> Vec<Result<String, Error>> {
        let open = || Terms::open(&FileReader::open(&path, FORMAT)?, "terms");
        let Ok(terms) = open() else { return Vec::new() };
        let mut answers = Vec::new();
        for number in (0..3).chain((3..520).step_by(7)) {
            let postings = || terms.get(key(number).as_bytes());
            let sum = || -> Result<_, Error> {
                let mut sum = 0;
                postings()?.map(|ids| ids.for_each(|id| sum += u64::from(id))).transpose()?;
                Ok(sum.to_string())
            };
            let retained = || -> Result<_, Error> {
                let mut asked = (0..900).map(|step| step * 33).collect();
                postings()?
                    .filter(|_| number < 3)
                    .map(|ids| ids.retain_in(&mut asked))
                    .transpose()?;
                Ok(asked.iter().sum::<u32>().to_string())
            };
            let count = postings().and_then(|ids| ids.map(|ids| ids.count()).transpose());
            answers.extend([count.map(|count| format!("{count:?}")), sum()]);
            answers.extend((number < 3).then(retained));
        }
        let mut keys = Vec::new();
        let scanned = terms.scan(b"a", |key, _| {
            keys.extend_from_slice(key);
            Ok(())
        });
        answers.push(scanned.map(|()| format!("{keys:?}")));
        answers
    };
    let sound: Vec<String> = answers().into_iter().map(Result::unwrap).collect();
    let mut refused = 0;
    for at in (0..fs::read(&path).unwrap().len()).step_by(61) {
        flip(&path, at, at % 8);
        for (answer, expected) in answers().into_iter().zip(&sound) {
            match answer {
                Ok(answer) => assert_eq!(answer, *expected, "byte {at}"),
                Err(_) => refused += 1,
            }
        }
        flip(&path, at, at % 8);
    }
    assert!(refused > 0);
}

/// Does all that is due at `now`. Returns the errors, and whether any file was cleared.
fn scrub_all(scrub: &mut Scrub, now: Instant) -> (Vec<String>, bool) {
    let steps: Vec<_> = std::iter::from_fn(|| scrub.step(now)).collect();
    let errors = steps.iter().filter_map(|step| Some(step.error.as_ref()?.to_string()));
    (errors.collect(), steps.iter().any(|step| step.has_cleared))
}

#[test]
fn a_scrub_takes_new_files_first_and_comes_back_to_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let dir = DataDir::new(folder.path());
    let mut writer = dir.lock().unwrap();
    let [old, new] = [Tier::Bm25, Tier::Store].map(|tier| add(&mut writer, tier));
    writer.commit().unwrap();
    let (mut scrub, start) = (Scrub::new(dir.clone()), Instant::now());
    scrub.follow(Some(&dir.generation().unwrap()));
    let sound = fs::read(&new).unwrap();
    fs::remove_file(&new).unwrap();
    assert!(matches!(scrub.step(start).unwrap().error, Some(Error::Missing(path)) if path == new));
    assert_eq!(scrub.unchecked_files(), 1);
    assert_eq!(scrub_all(&mut scrub, start), (vec![], false));

    // Restoring a file shows in its inode, and rot does not.
    fs::write(&new, sound).unwrap();
    scrub.look_for_changes();
    flip(&old, 20, 0);
    assert_eq!(scrub_all(&mut scrub, start), (vec![], true));
    assert!(scrub.faults().is_empty());
    let (errors, _) = scrub_all(&mut scrub, start + Duration::from_secs(10));
    assert!(errors.len() == 1 && errors[0].starts_with(old.to_str().unwrap()), "{errors:?}");
    assert_eq!(scrub.faults().len(), 1);

    // A file that a commit has deleted is no fault.
    writer.retire(&[old, new]).unwrap();
    writer.commit().unwrap();
    assert_eq!(scrub_all(&mut scrub, start + Duration::from_secs(20)), (vec![], false));
    scrub.follow(Some(&dir.generation().unwrap()));
    assert!(scrub.faults().is_empty());
}

#[test]
fn a_scrub_reads_a_large_file_in_steps_and_to_its_last_byte() {
    let folder = tempfile::tempdir().unwrap();
    let dir = DataDir::new(folder.path());
    let mut writer = dir.lock().unwrap();
    let (path, size) = (writer.new_file(Tier::Metadata, "parquet"), (1 << 20) + 5);
    fs::write(&path, vec![7; size]).unwrap();
    writer.add(Tier::Metadata, &path).unwrap();
    writer.commit().unwrap();
    assert!(dir.verify().unwrap().faults.is_empty());
    flip(&path, size - 1, 0);
    let mut scrub = Scrub::new(dir.clone());
    scrub.follow(Some(&dir.generation().unwrap()));
    let now = Instant::now();
    let steps =
        std::iter::from_fn(|| scrub.step(now)).map(|step| (step.bytes, step.error.is_some()));
    assert_eq!(steps.collect::<Vec<_>>(), [(1 << 20, false), (5, true)]);
}

#[test]
fn a_new_data_directory_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let dir = DataDir::new(folder.path().join("data"));
    drop(dir.lock().unwrap());
    assert_eq!(dir.root().metadata().unwrap().permissions().mode() & 0o777, 0o700);
}
