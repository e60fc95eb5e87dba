//! Expands and resolves paths that have not passed through a shell.

use std::path::{Path, PathBuf};

use crate::Fault;

/// `path` with a leading `~` replaced by the home folder; `None` if it needs one and there is none.
///
/// MCP clients start servers without a shell, so nothing else expands the `~`.
pub fn expand_home(path: &Path) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(below) => dirs::home_dir().map(|home| home.join(below)),
        Err(_) => Some(path.to_owned()),
    }
}

/// Resolves a path from the configuration file against `folder`, so that it does not depend on the
/// working directory.
pub(crate) fn resolve(written: &str, folder: &Path) -> Result<PathBuf, Fault> {
    let refuse = |remedy: &str| Err(Fault::BadValue(remedy.to_owned()));
    // Reject likely mistakes, because an ingest would create the misnamed folder.
    if written.trim().is_empty() {
        return refuse("it is empty, so give a path or remove the key");
    }
    if written.trim() != written {
        return refuse("remove the white space around the path");
    }
    if written.starts_with('$') {
        return refuse("write a variable with braces, as `${HOME}`");
    }
    match expand_home(Path::new(written)) {
        Some(path) if !path.to_string_lossy().starts_with('~') => Ok(folder.join(path)),
        _ => refuse("that home folder is unknown, so write the path in full"),
    }
}
