//! Turns fetched files into the generation that readers see.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use klmcp_datadir::{DataDir, Error as FileError, FileEntry, Generation, Tier, Writer, remove};
use klmcp_mirror::Location;
use klmcp_query_router::{Archive, Error as OpenError};
use klmcp_trees::{CATALOG_EXTENSION, Catalog};

use crate::{Error, Result};

/// Opens `generation` as a server would, in the new folder `trial`. Valid checksums do not prove
/// that this release can read it: each file has its own format version.
pub(super) fn open_on_trial(
    trial: &Path,
    place: &Location,
    generation: &Generation,
    path: impl Fn(&FileEntry) -> PathBuf,
) -> Result<()> {
    DataDir::new(trial).link_generation(generation, path)?;
    let Err(error) = Archive::new(trial).snapshot() else { return Ok(remove(trial)?) };
    // Drop the remedy after the semicolon, which is meant for a local archive.
    let text = error.to_string().replace(&format!("{}/", trial.display()), "");
    let reason: String = text.split(';').next().unwrap_or_default().escape_debug().collect();
    Err(match error {
        OpenError::File(cause)
        | OpenError::Store(klmcp_store::Error::File(cause))
        | OpenError::Metadata(klmcp_metadata::Error::File(cause))
        | OpenError::Trigram(klmcp_trigram::Error::File(cause))
        | OpenError::Bm25(klmcp_bm25::Error::File(cause))
        | OpenError::Vectors(klmcp_vectors::Error::File(cause))
            if matches!(cause, FileError::NewerFormat { .. }) =>
        {
            Error::NewerSnapshot(place.to_string())
        }
        _ => Error::UnreadableSnapshot { place: place.to_string(), reason },
    })
}

/// The files of `held` that will still be in place, unchanged, when `generation` is committed.
pub(super) fn lasting<'a>(held: &'a Generation, generation: &Generation) -> Vec<&'a FileEntry> {
    let clashes = |file: &FileEntry| {
        generation.files.iter().any(|other| other.name == file.name && other != file)
    };
    let is_mended = held.files.iter().any(clashes);
    let lasts = |file: &&FileEntry| {
        generation.files.contains(file) && !(is_mended && file.name.ends_with(CATALOG_EXTENSION))
    };
    held.files.iter().filter(lasts).collect()
}

/// Commits `generation`. `fetched` says where each file is that the archive lacks.
pub(super) fn switch(
    mut writer: Writer,
    generation: Generation,
    fetched: impl Fn(&FileEntry) -> Option<PathBuf>,
) -> Result<()> {
    writer.rename_conflicting(&generation, mend_catalog)?;
    Ok(writer.adopt(generation, fetched)?)
}

/// Rewrites the catalog of git trees after renames. It is the only file that refers to others.
fn mend_catalog(
    writer: &mut Writer,
    moved: &BTreeMap<PathBuf, PathBuf>,
) -> klmcp_datadir::Result<()> {
    let old = writer.paths(Tier::Store, CATALOG_EXTENSION);
    // A damaged catalog is unusable anyway, and is about to be replaced.
    let Some(Ok(mut catalog)) = old.last().map(|path| Catalog::read(path)) else { return Ok(()) };
    for segment in &mut catalog.segments {
        *segment = moved.get(segment).unwrap_or(segment).clone();
    }
    let new = writer.new_file(Tier::Store, CATALOG_EXTENSION);
    catalog.write(&new)?;
    writer.replace(Tier::Store, &old, &new)
}
