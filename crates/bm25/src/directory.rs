//! Shows tantivy the sections of a mapped segment as a directory that cannot be changed.

use std::io;
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use klmcp_datadir::{Bytes, FileReader};
use stable_deref_trait::StableDeref;
use tantivy::Directory;
use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{FileHandle, OwnedBytes, WatchCallback, WatchHandle, WritePtr};

/// The section that holds one of tantivy's files.
pub(crate) fn section_name(file: &Path) -> String {
    format!("tantivy/{}", file.display())
}

#[derive(Clone, Debug)]
pub(crate) struct Sections(pub(crate) FileReader);

impl Sections {
    fn read(&self, path: &Path) -> Result<Bytes, OpenReadError> {
        if !self.exists(path)? {
            return Err(OpenReadError::FileDoesNotExist(path.to_owned()));
        }
        (self.0.section(&section_name(path)))
            .map_err(|cause| OpenReadError::wrap_io_error(io::Error::other(cause), path.to_owned()))
    }
}

impl Directory for Sections {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        Ok(Arc::new(OwnedBytes::new(Mapped(self.read(path)?))))
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        let wanted: String = section_name(path);
        Ok(self.0.section_names().any(|name| name == wanted))
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        Ok(self.read(path)?.to_vec())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::wrap_io_error(read_only(), path.to_owned()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Err(read_only())
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::IoError { io_error: Arc::new(read_only()), filepath: path.to_owned() })
    }
}

fn read_only() -> io::Error {
    io::ErrorKind::ReadOnlyFilesystem.into()
}

/// A section that tantivy can borrow from without a copy.
struct Mapped(Bytes);

impl Deref for Mapped {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

// SAFETY: `Bytes` derefs to a fixed range of a memory map that it keeps alive, so the address stays
// the same when the value moves and is valid until it is dropped.
#[allow(unsafe_code)]
unsafe impl StableDeref for Mapped {}
