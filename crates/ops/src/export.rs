//! The current metadata, as plain Parquet for other engines.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use klmcp_datadir::{DataDir, RecordId};
use klmcp_metadata::{Copies, Index};
use klmcp_query_router::{Archive, Error as ArchiveError, Snapshot};
use klmcp_store::{Reader, Store};

use crate::Result;

const NAME: &str = "messages.parquet";

/// What an export wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct Export {
    /// The file.
    pub path: PathBuf,
    /// Its rows.
    pub messages: u64,
    /// The generation that they are of.
    pub generation: u64,
}

/// Writes `messages.parquet` into `folder`, with one row for each message that searches show. An
/// earlier export is replaced once the new one is whole. The archive is only read.
pub fn export(dir: &DataDir, folder: &Path) -> Result<Export> {
    let snapshot: Arc<Snapshot> = Archive::new(dir.root()).snapshot()?;
    let (store, index): (&Store, &Index) = (snapshot.store(), snapshot.metadata());

    std::fs::create_dir_all(folder).map_err(klmcp_datadir::Error::io(folder))?;
    let draft = folder.join(format!(".{NAME}.{}.part", std::process::id()));
    let path = folder.join(NAME);
    let write = || -> Result<()> {
        let copies = || Stored { store, reader: store.reader() };
        let exported = index.export(&draft, copies);
        snapshot.damage().map_or(Ok(()), Err)?;
        exported.map_err(ArchiveError::from)?;
        let synced = File::open(&draft).and_then(|file| file.sync_all());
        synced.map_err(klmcp_datadir::Error::io(&draft))?;
        Ok(klmcp_datadir::rename(&draft, &path)?)
    };
    write().inspect_err(|_| drop(klmcp_datadir::remove(&draft)))?;
    Ok(Export { path, messages: index.live().len(), generation: snapshot.generation() })
}

struct Stored<'a> {
    store: &'a Store,
    reader: Reader<'a>,
}

impl Copies for Stored<'_> {
    fn read(
        &mut self,
        id: RecordId,
    ) -> std::result::Result<(&str, &[u8]), Box<dyn std::error::Error + Send + Sync>> {
        Ok((self.store.copy(id)?.list, self.reader.read(id)?))
    }
}
