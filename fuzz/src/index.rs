//! The files of an archive: damaged, opened and searched.

use std::fs;
use std::panic;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use klmcp_datadir::{DataDir, FileReader, Generation};
use klmcp_query_router::Budget;
use klmcp_store::Redactions;
use klmcp_tools::{ErrorCode, Service};
use tempfile::TempDir;

use crate::archive::{FIXTURE, archive};
use crate::calls::{self, Call};
use crate::damage::{self, Edit};

const GENERATION: &str = "generation.json";

/// A copy of the fixture, which is sound between inputs.
struct Scratch {
    folder: TempDir,
    generation: Generation,
    files: Vec<(PathBuf, Vec<u8>)>,
}

static COPY: LazyLock<Scratch> = LazyLock::new(|| {
    let (fixture, folder): (DataDir, TempDir) =
        (DataDir::new(FIXTURE), TempDir::new().expect("a temporary folder"));
    let generation: Generation = fixture.generation().expect("the fixture opens");
    let names = generation.files.iter().map(|file| Path::new(file.tier.name()).join(&file.name));
    // Only a merge reads Parquet, and it checks the file's checksum first.
    let names = names.filter(|name| name.extension().is_some_and(|found| found != "parquet"));
    let files = names.map(|name| (fs::read(fixture.root().join(&name)).expect("its file"), name));
    let listing: Vec<u8> = generation.to_json().expect("it was read from JSON");
    let copy = |(bytes, name): (Vec<u8>, PathBuf)| {
        let path = folder.path().join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(&path, &bytes).map(|()| (path, bytes))
    };
    let files = files.chain([(listing, GENERATION.into())]).map(copy).collect::<Result<_, _>>();
    // libFuzzer's hook aborts, even where fst or tantivy panic and a tier makes an error of that.
    panic::set_hook(Box::new(|panic| {
        *LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner) = panic.to_string();
    }));
    Scratch { files: files.expect("the fixture is copied"), folder, generation }
});

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

/// The first byte chooses a file, the second a call, and the rest are edits to the file. The call
/// may give any answer or error, but no panic may get out of the libraries.
pub fn index(input: &[u8]) {
    let &[file, call, ref edits @ ..] = input else { return };
    let copy: &Scratch = &COPY;
    let outcome = panic::catch_unwind(|| {
        let (path, sound): &(PathBuf, Vec<u8>) = &copy.files[usize::from(file) % copy.files.len()];
        let edits: &[Edit] = edits.as_chunks().0;
        replace(copy, path, sound, edits);
        let failure: Option<ErrorCode> = read(copy.folder.path(), path, calls::chosen(call));
        fs::write(path, sound).expect("room for it");
        assert!(failure.is_none() || !edits.is_empty(), "{failure:?} from a sound archive");
        failure
    });
    // The server makes this code of a panic.
    if matches!(outcome, Err(_) | Ok(Some(ErrorCode::Internal))) {
        eprintln!("{}", LAST_PANIC.lock().unwrap_or_else(PoisonError::into_inner));
        std::process::abort();
    }
}

/// Puts an edited `sound` at `path`.
fn replace(copy: &Scratch, path: &Path, sound: &[u8], edits: &[Edit]) {
    fs::remove_file(path).expect("the file is there");
    if path.ends_with(GENERATION) {
        damage::generation(sound, edits, path);
    } else {
        let name: &Path = path.strip_prefix(copy.folder.path()).expect("it is in the copy");
        let original = FileReader::open_any(&Path::new(FIXTURE).join(name));
        damage::container(&original.expect("the fixture opens"), edits, path);
        // Else the file would be refused for its size or checksum, and never be read.
        damage::vouch_for(path, copy.generation.clone(), &copy.folder.path().join(GENERATION));
    }
}

fn read(root: &Path, damaged: &Path, call: &Call) -> Option<ErrorCode> {
    if damaged.extension().is_some_and(|found| found == Redactions::EXTENSION) {
        return Redactions::open(&[damaged.to_owned()]).err().map(|_| ErrorCode::BadArchive);
    }
    let service: Service = Service::new(archive(root)).expect("a service");
    if let Ok(snapshot) = service.archive().snapshot() {
        snapshot.coverage(&Budget::unlimited()).ok();
    }
    let mut arguments: serde_json::Value = calls::arguments(call);
    // Few hits make for many runs.
    if call.0 == "lore_search" {
        arguments["limit"] = 4.into();
    }
    service.call(call.0, &arguments).err().map(|error| error.code)
}

/// Were the checksums not mended, every input would end at them and find nothing.
#[test]
fn edits_get_past_the_checksums() {
    let copy: &Scratch = &COPY;
    drop(panic::take_hook());
    let mut refusals: Vec<String> = Vec::new();
    for (path, sound) in copy.files.iter().filter(|(path, _)| !path.ends_with(GENERATION)) {
        let name = path.strip_prefix(copy.folder.path()).unwrap();
        let original = FileReader::open_any(&Path::new(FIXTURE).join(name)).unwrap();
        for part in 0..original.section_names().count() as u8 {
            // Four bytes too many.
            replace(copy, path, sound, &[[part, 7, 0, 0, 1, 2, 3]]);
            let service = Service::new(archive(copy.folder.path())).unwrap();
            let outcome = service.call("lore_count", &serde_json::json!({ "query": "is:patch" }));
            refusals.extend(outcome.err().map(|error| error.message));
        }
        replace(copy, path, sound, &[]);
    }
    assert!(refusals.iter().any(|message| message.contains("its columns differ in length")));
    assert!(refusals.iter().all(|message| !message.contains("checksum")), "{refusals:#?}");
}
