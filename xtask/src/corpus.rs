//! The raw mail of a mirror, list by list and in order.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use klmcp_datadir::{DataDir, Tier};
use klmcp_store::{NewCopy, Reader, Store};

use crate::program::{Cost, klmcp};

pub(crate) struct Corpus(Store);

impl Corpus {
    /// Reads `mirror` by ingesting it into a new archive in `dir`.
    pub(crate) fn ingest(mirror: &Path, dir: &Path) -> anyhow::Result<Self> {
        Cost::of(klmcp(dir)?.arg("ingest").arg(mirror))?;
        Self::open(dir)
    }

    pub(crate) fn open(dir: &Path) -> anyhow::Result<Self> {
        let dir: DataDir = DataDir::new(dir);
        let paths: Vec<PathBuf> =
            dir.paths(&dir.generation()?, Tier::Store, klmcp_store::EXTENSION);
        Ok(Self(Store::open(&paths)?))
    }

    pub(crate) fn lists(&self) -> anyhow::Result<BTreeSet<&str>> {
        self.0.copies().map(|copy| Ok(copy?.list)).collect()
    }

    pub(crate) fn mails(&self, list: &str) -> impl Iterator<Item = anyhow::Result<NewCopy>> {
        let mut reader: Reader<'_> = self.0.reader();
        self.0.copies_on(list).map(move |copy| {
            let copy = copy?;
            Ok(copy.with_bytes(reader.read(copy.id)?.to_vec()))
        })
    }
}
