//! Checking all that a data directory holds.

use klmcp_datadir::{DataDir, Verification};

use crate::folder::Folder;
use crate::state::State;
use crate::{Error, Result, SavedSearches};

/// What [`verify()`] found. Each fault names its file and the remedy.
#[derive(Debug)]
#[non_exhaustive]
pub struct Findings {
    /// The result for the generation's files.
    pub archive: Verification,
    /// How many saved searches were read.
    pub searches: usize,
    /// The faults in saved searches and in the sync state.
    pub other_faults: Vec<Error>,
}

/// Verifies every file, without a lock. Clones are skipped: sync replaces a damaged one.
pub fn verify(dir: &DataDir) -> Result<Findings> {
    let archive: Verification = dir.verify()?;
    let mut other_faults: Vec<Error> =
        Vec::from_iter(State::load(&Folder::of(dir).state_path()).err());
    let searches = SavedSearches::of(dir);
    let names: Vec<String> = searches.names().unwrap_or_else(|error| {
        other_faults.push(error);
        Vec::new()
    });
    other_faults.extend(names.iter().filter_map(|name| searches.verify(name).err()));
    Ok(Findings { archive, searches: names.len(), other_faults })
}
