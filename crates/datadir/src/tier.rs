//! The parts of an archive.

use serde::{Deserialize, Serialize};

/// A part of the archive, with a folder of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Tier {
    /// The raw mail, from which the others are rebuilt.
    Store,
    /// Rows, columns and exact terms.
    Metadata,
    /// Substrings of diffs.
    Trigram,
    /// Words of subjects and prose.
    Bm25,
    /// Series, and what became of each patch.
    Graph,
    /// Word vectors, and a vector for each message.
    Vectors,
}

impl Tier {
    /// Every tier, the store first.
    pub const ALL: &[Self] =
        &[Self::Store, Self::Metadata, Self::Trigram, Self::Bm25, Self::Graph, Self::Vectors];

    /// The name of the tier and of its folder.
    pub fn name(self) -> &'static str {
        match self {
            Self::Store => "store",
            Self::Metadata => "metadata",
            Self::Trigram => "trigram",
            Self::Bm25 => "bm25",
            Self::Graph => "graph",
            Self::Vectors => "vectors",
        }
    }
}
