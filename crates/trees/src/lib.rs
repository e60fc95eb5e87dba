//! The commits of git trees, found by id, patch-id, title, or what their messages refer to.
//!
//! Kernel trees share nearly all their history, so each commit is kept once, in a pool of numbered
//! records, and a tree is a set of those numbers. Moving a branch, forward or back, only changes the
//! set. The pool is a row of segment files; one *catalog* file names them, and holds the trees.
//! This crate knows neither git nor queries.
//!
//! ```
//! use klmcp_trees::{Catalog, Commit, CommitLookup, SegmentWriter, Tree, Trees};
//!
//! # let folder = tempfile::tempdir()?;
//! let (segment, path) = (folder.path().join("1.commits"), folder.path().join("2.trees"));
//! let mut writer = SegmentWriter::create(&segment)?;
//! writer.append(&Commit { id: [0xab; 20], subject: "demo: Fix it".into(), ..Commit::default() })?;
//! writer.finish()?;
//!
//! let mut catalog = Catalog { segments: vec![segment], ..Catalog::default() };
//! catalog.set(Tree::new("linux", "master", &"ab".repeat(20)), [0].into());
//! catalog.write(&path)?;
//!
//! let found = Trees::open(&path)?.commits(&CommitLookup::Title("[PATCH] demo: fix it.".into()))?;
//! assert_eq!((found[0].tree.as_str(), &found[0].id[..7]), ("linux", "abababa"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod catalog;
mod commit;
mod lookup;
mod segment;
mod trees;
mod writer;

pub use catalog::{Catalog, Tree};
pub use commit::{Commit, Content, TreeCommit};
pub use lookup::{CommitKey, CommitLookup};
pub use trees::Trees;
pub use writer::SegmentWriter;

/// The extension of a segment file.
pub const SEGMENT_EXTENSION: &str = "commits";
/// The extension of the catalog file.
pub const CATALOG_EXTENSION: &str = "trees";
