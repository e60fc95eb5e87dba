//! Word search and BM25 ranking on tantivy, with an analyzer for kernel prose.
//!
//! A document has a subject and runs of prose. The index answers with sets of ids, and scores any
//! set on request, so the caller can combine it with other indexes before it ranks. It keeps no
//! positions and no text: for a phrase it proposes candidates, which the caller confirms with
//! [`Text::find`].
//!
//! This crate does not know mail, which documents are deleted, or which segments make up an
//! archive. It neither syncs nor removes a file.
//!
//! ```
//! use klmcp_bm25::{DocId, Document, Index, Scope, SegmentWriter, Text};
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("0.bm25");
//! let mut writer = SegmentWriter::create(&path)?;
//! writer.add(DocId(3), &Document::new("net: fix a leak", ["Call __skb_unlink() first."]))?;
//! writer.add(DocId(7), &Document::new("fs: unlink faster", ["No leak here."]))?;
//! writer.finish()?;
//!
//! let index = Index::open(&[path])?;
//! let unlink = Text::parse("unlink").ok_or("no word")?;
//! let docs = index.matching(&unlink, Scope::Both)?;
//! assert_eq!(docs.iter().collect::<Vec<_>>(), [3, 7]);
//!
//! let scores = index.scores(&[(unlink, Scope::Both)], &docs)?;
//! assert!(scores[1] > scores[0], "the subject weighs more");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # The `kernel_prose` analyzer
//!
//! A *word* is a run of Unicode letters, digits and `_`, or one CJK character. Case is ignored.
//! Nothing is stemmed, stripped of accents, or dropped for being common or long.
//!
//! | Typed | Finds | Does not find |
//! |---|---|---|
//! | `unlink` | `Unlink`, `__skb_unlink` | `unlinked` |
//! | `skb_unlink` | `skb_unlink()` | `__skb_unlink`, `skb unlink` |
//! | `unl*` | `unlock`, `skb_unlink` | `runlevel` |
//! | `a@b.org` | `<a@b.org>`, `https://x/r/a@b.org/T/` | `z.a@b.org`, `a@b.org.uk` |
//! | `CVE-2024-1234` | `cve 2024 1234`, `fix_CVE-2024-1234` | `CVE-2024-12345` |
//! | `use-after-free` | `use after free` | `use_after_free`, `reuse after free` |

mod any_of;
mod compound;
mod dictionary;
mod directory;
mod document;
mod error;
mod index;
mod merge;
mod pairs;
mod postings;
mod schema;
mod score;
mod segment;
mod term;
mod text;
mod words;
mod writer;

pub use document::Document;
pub use error::{Error, Result};
pub use index::Index;
pub use klmcp_datadir::DocId;
pub use roaring::RoaringBitmap;
pub use schema::Scope;
pub use text::Text;
pub use words::words;
pub use writer::SegmentWriter;

/// The file name extension of a segment.
pub const EXTENSION: &str = "bm25";
