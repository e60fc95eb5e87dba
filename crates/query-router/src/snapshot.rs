//! One generation of an archive, with all its tiers open.

use std::path::PathBuf;
use std::sync::OnceLock;

use jiff::Timestamp;
use klmcp_datadir::{DataDir, Generation, Tier};
use klmcp_store::Store;

use crate::archive::Settings;
use crate::{ListCoverage, Result};

/// The archive as of one commit. Nothing that a writer does changes what it answers.
pub struct Snapshot {
    pub(crate) generation: Generation,
    pub(crate) settings: Settings,
    pub(crate) store: Store,
    pub(crate) metadata: klmcp_metadata::Index,
    pub(crate) trigram: klmcp_trigram::Index,
    pub(crate) bm25: klmcp_bm25::Index,
    pub(crate) lists: OnceLock<Vec<ListCoverage>>,
}

impl Snapshot {
    pub(crate) fn open(dir: &DataDir, settings: Settings) -> Result<Self> {
        let generation: Generation = dir.generation()?;
        let paths = |tier: Tier, extension: &str| -> Vec<PathBuf> {
            dir.paths(&generation, tier, extension)
        };
        Ok(Self {
            store: Store::open(&paths(Tier::Store, klmcp_store::EXTENSION))?,
            metadata: klmcp_metadata::Index::open(&paths(
                Tier::Metadata,
                klmcp_metadata::EXTENSION,
            ))?,
            trigram: klmcp_trigram::Index::open(&paths(Tier::Trigram, klmcp_trigram::EXTENSION))?,
            bm25: klmcp_bm25::Index::open(&paths(Tier::Bm25, klmcp_bm25::EXTENSION))?,
            lists: OnceLock::new(),
            generation,
            settings,
        })
    }

    /// The number of the commit.
    pub fn generation(&self) -> u64 {
        self.generation.number
    }

    /// The metadata tier, for look-ups that need no query.
    pub fn metadata(&self) -> &klmcp_metadata::Index {
        &self.metadata
    }

    /// The time that relative dates count from.
    pub fn now(&self) -> Timestamp {
        self.settings.now.unwrap_or_else(Timestamp::now)
    }

    /// Whether an older mail parser built part of the index, so that a reindex may find more.
    pub fn is_reindex_advised(&self) -> bool {
        !self.metadata.live().is_empty()
            && self.generation.extraction_version < klmcp_mail::EXTRACTION_VERSION
    }
}
