//! The snapshots that this archive descends from, and so may publish over: `mirror/lineage.json`.
//!
//! Neither names nor numbers can tell that: an archive that is built anew repeats them, and so do
//! two copies of one archive that are both written to.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Result, versioned};

/// Generations are named by their id.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Lineage {
    /// The last that was pulled.
    pub(super) pulled: Option<String>,
    /// By storage, the last that was found there and the one meant to replace it. A publish that
    /// is cut off leaves either.
    pub(super) published: BTreeMap<String, Vec<String>>,
}

impl Lineage {
    /// A file that is lost or damaged costs one `publish --replace`.
    pub(super) fn load(path: &Path) -> Self {
        fs::read(path).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
    }

    pub(super) fn save(&self, path: &Path) -> Result<()> {
        versioned::save(path, self)
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.pulled.iter().chain(self.published.values().flatten()).any(|known| known == id)
    }
}
