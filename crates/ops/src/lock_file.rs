//! Lock files: a record of what an archive holds, and how it has drifted since.

use std::fs;
use std::path::Path;

use klmcp_datadir::DataDir;
use klmcp_provenance::Inventory;
use klmcp_query_router::Archive;

use crate::{Error, Result};

/// Writes the inventory of the archive to `file`.
pub fn freeze(dir: &DataDir, file: &Path) -> Result<Inventory> {
    let inventory = Inventory::of(&*Archive::new(dir.root()).snapshot()?)?;
    let written = inventory.to_json().map_err(Into::into).and_then(|json| fs::write(file, json));
    written.map_err(|cause| Error::CannotWrite { path: file.to_owned(), cause })?;
    Ok(inventory)
}

/// The inventory in `file`, and a line for each way in which the archive differs from it.
pub fn drift(dir: &DataDir, file: &Path) -> Result<(Inventory, Vec<String>)> {
    let inventory = Inventory::read(file)?;
    let drift = inventory.drift(&*Archive::new(dir.root()).snapshot()?)?;
    Ok((inventory, drift))
}
