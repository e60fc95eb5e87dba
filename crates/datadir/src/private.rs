//! Folders that are one user's own.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::{Result, disk};

/// Makes a folder, and any that are missing above it, durable and closed to other users. One that
/// exists is left as it is.
pub fn create_private_folder(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let parent: Option<&Path> = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    let parent: &Path = parent.unwrap_or(Path::new("."));
    create_private_folder(parent)?;
    // Recursive, so that it is no error if another process has just made it.
    disk::change(path, || DirBuilder::new().recursive(true).mode(0o700).create(path))?;
    disk::sync(parent)
}
