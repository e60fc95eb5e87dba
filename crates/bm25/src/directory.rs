//! Presents the sections of a mapped segment to tantivy as a read-only directory.

use std::io;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use klmcp_datadir::{Bytes, FileReader, Paged};
use stable_deref_trait::StableDeref;
use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{FileHandle, OwnedBytes, WatchCallback, WatchHandle, WritePtr};
use tantivy::{Directory, HasLen};

/// The extension of tantivy's term dictionaries.
pub(crate) const DICTIONARY: &str = ".term";
/// Longer than any footer or header that tantivy reads around a dictionary.
pub(crate) const MAX_FRAMING_BYTES: usize = 1024;

/// The section that holds one of tantivy's files.
pub(crate) fn section_name(file: &Path) -> String {
    format!("tantivy/{}", file.display())
}

#[derive(Clone, Debug)]
pub(crate) struct Sections(pub(crate) FileReader);

impl Sections {
    fn open(&self, path: &Path) -> Result<Section, OpenReadError> {
        if !self.exists(path)? {
            return Err(OpenReadError::FileDoesNotExist(path.to_owned()));
        }
        Section::open(&self.0, &section_name(path)).map_err(|cause| unreadable(path, cause))
    }
}

impl Directory for Sections {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        Ok(Arc::new(self.open(path)?))
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        let wanted = section_name(path);
        Ok(self.0.section_names().any(|name| name == wanted))
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        Ok(self.open(path)?.pages.all().map_err(|cause| unreadable(path, cause))?.to_vec())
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

fn unreadable(path: &Path, cause: klmcp_datadir::Error) -> OpenReadError {
    OpenReadError::wrap_io_error(io::Error::other(cause), path.to_owned())
}

/// One of tantivy's files. Each range is verified when tantivy reads it.
#[derive(Debug)]
pub(crate) struct Section {
    pub(crate) pages: Paged<u8>,
    bytes: OwnedBytes,
    is_dictionary: bool,
}

impl Section {
    pub(crate) fn open(file: &FileReader, name: &str) -> klmcp_datadir::Result<Self> {
        let pages = file.paged(name)?;
        let bytes = OwnedBytes::new(Mapped(pages.unchecked().clone()));
        Ok(Self { pages, bytes, is_dictionary: name.ends_with(DICTIONARY) })
    }
}

impl HasLen for Section {
    fn len(&self) -> usize {
        self.pages.len()
    }
}

impl FileHandle for Section {
    fn read_bytes(&self, range: Range<usize>) -> io::Result<OwnedBytes> {
        // tantivy reads a dictionary whole on opening; `dictionary.rs` verifies only
        // the parts used.
        if !self.is_dictionary || range.len() <= MAX_FRAMING_BYTES {
            self.pages.slice(range.clone()).map_err(io::Error::other)?;
        }
        Ok(self.bytes.slice(range))
    }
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
