//! The raw mail of a mirror, list by list and in order.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use klmcp_datadir::{DataDir, Tier};
use klmcp_store::{NewCopy, Store};

use crate::program::{Cost, klmcp};

/// The archive that an evaluation asks about.
#[derive(clap::Args)]
pub(crate) struct Choice {
    /// The mail to ingest and ask about
    #[arg(required_unless_present = "data_dir", conflicts_with = "data_dir")]
    mirror: Option<PathBuf>,
    /// An archive to ask about instead
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl Choice {
    /// Its data directory. A mirror is ingested into `scratch`.
    pub(crate) fn prepare<'a>(&'a self, scratch: &'a Path) -> anyhow::Result<&'a Path> {
        if let Some(mirror) = &self.mirror {
            Corpus::ingest(mirror, scratch)?;
        }
        Ok(self.data_dir.as_deref().unwrap_or(scratch))
    }
}

pub(crate) struct Corpus(Store);

impl Corpus {
    /// Reads `mirror` by ingesting it into a new archive in `dir`.
    pub(crate) fn ingest(mirror: &Path, dir: &Path) -> anyhow::Result<Self> {
        Cost::of(klmcp(dir)?.arg("ingest").arg(mirror))?;
        Self::open(dir)
    }

    pub(crate) fn open(dir: &Path) -> anyhow::Result<Self> {
        let dir = DataDir::new(dir);
        let paths = dir.paths(&dir.generation()?, Tier::Store, klmcp_store::EXTENSION);
        Ok(Self(Store::open(&paths)?))
    }

    pub(crate) fn lists(&self) -> anyhow::Result<BTreeSet<&str>> {
        self.0.copies().map(|copy| Ok(copy?.list)).collect()
    }

    pub(crate) fn mails(&self, list: &str) -> impl Iterator<Item = anyhow::Result<NewCopy>> {
        let mut reader = self.0.reader();
        self.0.copies_on(list).map(move |copy| {
            let copy = copy?;
            Ok(copy.with_bytes(reader.read(copy.id)?.to_vec()))
        })
    }
}

/// Copies the archive in `from`. Its files never change, so links will do.
pub(crate) fn link(from: &Path, to: &Path) -> anyhow::Result<()> {
    let (from, to) = (DataDir::new(from), DataDir::new(to));
    let generation = from.generation()?;
    for file in &generation.files {
        std::fs::create_dir_all(to.root().join(file.tier.name()))?;
        std::fs::hard_link(from.path(file), to.path(file))?;
    }
    Ok(std::fs::write(to.root().join("generation.json"), generation.to_json()?)?)
}
