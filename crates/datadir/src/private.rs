//! Folders that only their owner can access.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::{Result, disk};

/// Durably creates a folder and any missing parents, with mode 0700. An existing folder is
/// left unchanged.
pub fn create_private_folder(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    let parent = parent.unwrap_or(Path::new("."));
    create_private_folder(parent)?;
    // Recursive, so that it is no error if another process has just made it.
    disk::change(path, || DirBuilder::new().recursive(true).mode(0o700).create(path))?;
    disk::sync(parent)
}
