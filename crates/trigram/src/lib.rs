//! A substring and regex index over lines of bytes.
//!
//! A document is cut at line ends into chunks of about 8 KB, which are kept compressed, and each
//! trigram lists the chunks that hold it. A search has two steps. [`Index::candidates`] turns the
//! lists into a superset of the matching documents, and [`Index::confirm`] runs the real matcher
//! over one document's candidate chunks. So the caller can filter and order the candidates first,
//! and confirm only as many as it needs.
//!
//! This crate does not know mail or diffs, which documents are deleted, or which segments make up
//! an archive. It neither syncs nor removes a file.
//!
//! ```
//! use klmcp_trigram::{DocId, Document, Index, Pattern, SegmentWriter};
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("0.tri");
//! let mut writer = SegmentWriter::create(&path)?;
//! writer.add(DocId(3), &Document::new(b"-\tkfree(skb);\n+\tkfree_skb(skb);\n")?)?;
//! writer.add(DocId(7), &Document::new(b"+\tkfree(skb);\n")?)?;
//! writer.finish()?;
//!
//! let index = Index::open(&[path])?;
//! let removed = Pattern::regex(r"^-\s*kfree\(", false)?;
//! let candidates = index.candidates(&removed)?;
//! assert!(candidates.docs().contains(3));
//! assert!(index.confirm(&removed, &candidates, DocId(3))?);
//! assert!(!index.confirm(&removed, &candidates, DocId(7))?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod codec;
mod document;
mod error;
mod evaluate;
mod index;
mod lanes;
mod lists;
mod merge;
mod pattern;
mod plan;
mod planner;
mod regex;
mod segment;
mod substring;
mod syntax;
mod trigram;
mod writer;

pub use document::Document;
pub use error::{Error, Result};
pub use index::{Candidates, Index};
pub use klmcp_datadir::DocId;
pub use pattern::Pattern;
pub use roaring::RoaringBitmap;
pub use writer::SegmentWriter;

/// The file name extension of a segment.
pub const EXTENSION: &str = "tri";
