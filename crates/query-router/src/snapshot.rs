//! One generation of an archive, with all its tiers open.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use klmcp_datadir::{DataDir, Generation, OpenFiles, Tier};
use klmcp_store::{Shards, Store};
use klmcp_trees::{CommitLookup, Tree, TreeCommit, Trees};

use crate::archive::Settings;
use crate::graph::GraphTier;
use crate::{ListCoverage, Result, hidden};

/// The archive as of one commit. Nothing that a writer does changes what it answers.
pub struct Snapshot {
    pub(crate) generation: Generation,
    shards: Shards,
    pub(crate) settings: Settings,
    pub(crate) store: Arc<Store>,
    pub(crate) metadata: Arc<klmcp_metadata::Index>,
    pub(crate) trigram: klmcp_trigram::Index,
    pub(crate) bm25: klmcp_bm25::Index,
    pub(crate) trees: Arc<Trees>,
    pub(crate) graph: GraphTier,
    model: Option<Arc<klmcp_vectors::Model>>,
    vectors: klmcp_vectors::Index,
    fingerprint: u64,
    pub(crate) lists: OnceLock<Vec<ListCoverage>>,
}

impl Snapshot {
    pub(crate) fn open(dir: &DataDir, settings: Settings, files: &OpenFiles) -> Result<Self> {
        let generation = dir.generation()?;
        let paths = |tier: Tier, extension: &str| -> Vec<PathBuf> {
            dir.paths(&generation, tier, extension)
        };
        let mut store =
            Store::open_for_searches(&paths(Tier::Store, klmcp_store::EXTENSION), files)?;
        hidden::check(dir, &generation, &mut store)?;
        Ok(Self {
            store: Arc::new(store),
            metadata: Arc::new(klmcp_metadata::Index::open_among(
                &paths(Tier::Metadata, klmcp_metadata::EXTENSION),
                files,
            )?),
            trigram: klmcp_trigram::Index::open_among(
                &paths(Tier::Trigram, klmcp_trigram::EXTENSION),
                files,
            )?,
            bm25: klmcp_bm25::Index::open_among(&paths(Tier::Bm25, klmcp_bm25::EXTENSION), files)?,
            trees: match paths(Tier::Store, klmcp_trees::CATALOG_EXTENSION).last() {
                Some(catalog) => files.get(catalog, Trees::open)?,
                None => Arc::default(),
            },
            graph: GraphTier::open(dir, &generation, files)?,
            model: (paths(Tier::Vectors, klmcp_vectors::MODEL_EXTENSION).last())
                .map(|path| files.get(path, klmcp_vectors::Model::open))
                .transpose()?,
            vectors: klmcp_vectors::Index::open_among(
                &paths(Tier::Vectors, klmcp_vectors::EXTENSION),
                files,
            )?,
            fingerprint: u64::from_str_radix(&generation.id()[..10], 16).unwrap_or_default() | 1,
            lists: OnceLock::new(),
            shards: Shards::of(&generation)?,
            generation,
            settings,
        })
    }

    /// The generation's number.
    pub fn generation(&self) -> u64 {
        self.generation.number
    }

    /// The generation file: the list of files that this snapshot has open.
    pub fn generation_file(&self) -> &Generation {
        &self.generation
    }

    /// How far each git shard has been read.
    pub fn shards(&self) -> &Shards {
        &self.shards
    }

    /// Identifies this generation, even against one of the same number in a rebuilt archive. It is
    /// the same on a replica, and never 0.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// The metadata tier, for look-ups that need no query.
    pub fn metadata(&self) -> &klmcp_metadata::Index {
        &self.metadata
    }

    /// The store. It also has the mail that is withdrawn but not yet erased, so read only the copies
    /// that [`metadata`](Self::metadata) names.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The BM25 tier, for callers that do their own ranking. It also has the mail that is not
    /// [live](klmcp_metadata::Index::live).
    pub fn words(&self) -> &klmcp_bm25::Index {
        &self.bm25
    }

    /// The word vectors, and the vectors of all messages. `None` if no model has been trained.
    pub fn vectors(&self) -> Option<(&klmcp_vectors::Model, &klmcp_vectors::Index)> {
        self.model.as_deref().map(|model| (model, &self.vectors))
    }

    /// The first damage that any read of this snapshot has found. Check it after building an
    /// answer: a few readers, such as the walk in date order, cannot return an error.
    pub fn damage(&self) -> Option<klmcp_datadir::Error> {
        (self.metadata.damage())
            .or_else(|| self.store.damage())
            .or_else(|| self.trigram.damage())
            .or_else(|| self.bm25.damage())
            .or_else(|| self.trees.damage())
            .or_else(|| self.vectors.damage())
            .or_else(|| self.model.as_ref()?.damage())
            .or_else(|| self.graph.ready()?.damage())
    }

    /// The git trees whose commits are known, in the order in which they were first added.
    pub fn trees(&self) -> Vec<Tree> {
        self.trees.catalog().trees.iter().map(|(tree, _)| tree.clone()).collect()
    }

    /// The commits that match, once for each tree that has them: the oldest first, and then in the
    /// order of the trees.
    pub fn commits(&self, lookup: &CommitLookup) -> Result<Vec<TreeCommit>> {
        Ok(self.trees.commits(lookup)?)
    }

    /// The time that relative dates count from.
    pub fn now(&self) -> Timestamp {
        self.settings.now.unwrap_or_else(Timestamp::now)
    }

    /// [`now`](Self::now) in whole seconds, as a cursor keeps it.
    pub(crate) fn this_second(&self) -> Timestamp {
        Timestamp::from_second(self.now().as_second()).unwrap_or_default()
    }

    /// Whether an older mail parser built part of the index, so that a reindex may find more.
    pub fn is_reindex_advised(&self) -> bool {
        !self.metadata.live().is_empty()
            && self.generation.extraction_version < klmcp_mail::EXTRACTION_VERSION
    }
}
