//! Lists, copies and restores whole folders.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Every file below `folder`, and its content.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files(&path))
        } else {
            found.extend([(path.clone(), fs::read(path).unwrap())])
        }
    }
    found
}

/// Every file below `folder`.
pub fn walk(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { walk(&path) } else { vec![path] }).collect()
}

/// Replaces the folder `to` with a copy of `from`.
pub fn copy_folder(from: &Path, to: &Path) {
    fs::remove_dir_all(to).ok();
    for path in walk(from) {
        let copy = to.join(path.strip_prefix(from).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(path, copy).unwrap();
    }
}

/// Returns a closure that restores `folder` to its current state.
pub fn save(folder: &Path) -> impl Fn() + use<> {
    fs::create_dir_all(folder).unwrap();
    let (folder, saved) = (folder.to_owned(), files(folder));
    move || {
        fs::remove_dir_all(&folder).unwrap();
        for (path, bytes) in &saved {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
    }
}
