//! What a reindex may have to drop after damage, and the remedy for each.

use std::fmt;
use std::path::{Path, PathBuf};

/// Something that a reindex had to drop.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// The generation file, and with it how far each shard had been read.
    Generation,
    /// Copies in a damaged file of the store.
    Mail {
        /// The file.
        path: PathBuf,
        /// How many; `None` if nothing in the file could be read.
        copies: Option<u64>,
    },
    /// Copies in a sound file of the store, whose bodies were in one that is damaged or missing.
    CrossPosts {
        /// The sound file.
        path: PathBuf,
        /// How many.
        copies: u64,
    },
    /// The removals in a damaged file of the store, as the index was lost with it.
    Removals,
    /// The file of takedowns.
    Takedowns,
    /// The commits of all git trees.
    Trees,
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let remedy = "sync or ingest the same sources again to bring it back";
        match self {
            Self::Generation => write!(
                formatter,
                "the generation file was made anew; the next sync or ingest compares every shard with the store"
            ),
            Self::Mail { path, copies: Some(copies) } => {
                write!(
                    formatter,
                    "{} was damaged, and {copies} mails were dropped; {remedy}",
                    name(path)
                )
            }
            Self::Mail { path, copies: None } => {
                write!(
                    formatter,
                    "{} was unreadable, and all its mail was dropped; {remedy}",
                    name(path)
                )
            }
            Self::CrossPosts { path, copies } => write!(
                formatter,
                "{copies} cross-posts in {} were dropped too, as their bodies were in an earlier file; {remedy}",
                name(path)
            ),
            Self::Removals => write!(
                formatter,
                "the index was lost too, so mail that a list removed may show; sync or ingest before you serve the archive"
            ),
            Self::Trees => write!(
                formatter,
                "a file of the git trees was damaged, and they are dropped; repeat each `klmcp tree add`"
            ),
            Self::Takedowns => write!(
                formatter,
                "the file of takedowns was damaged and is dropped; repeat each `klmcp redact` with --even-if-absent"
            ),
        }
    }
}

pub(crate) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
