//! The snapshots that this archive descends from, and so may publish over: `mirror/lineage.json`.
//!
//! File names and generation numbers cannot show that: a rebuilt archive repeats them, and so do
//! two copies of one archive that are both written to.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Result, versioned};

/// The ids of the generations that this archive descends from.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Lineage {
    /// The generation that was last pulled.
    pub(super) pulled: Option<String>,
    /// For each storage, the generation last found there and the one meant to replace it. An
    /// interrupted publish may leave either.
    pub(super) published: BTreeMap<String, Vec<String>>,
}

impl Lineage {
    /// Loads the lineage. A lost or damaged file counts as empty, which costs one
    /// `publish --replace`.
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
