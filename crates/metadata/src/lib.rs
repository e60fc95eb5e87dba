//! The metadata tier: who sent what, where and when, and which files it touches.
//!
//! A segment is two files. The Parquet file has one row for each message, for DuckDB, Polars or
//! Spark; no look-up reads it. The index file has exact terms with their postings, and the few
//! columns that filtering and ordering need. What is learnt about a message after its segment was
//! written (another list, a thread merge, a cover's files, its removal) is an *overlay* in a later
//! segment: postings for an old id, an amended row or a tombstone. A [merge](Index::merge) folds
//! overlays in.
//!
//! This crate knows neither git nor the query language.
//!
//! ```
//! use klmcp_datadir::RecordId;
//! use klmcp_mail::Mail;
//! use klmcp_metadata::{Entry, Index, Lookup, Role, SegmentWriter};
//!
//! # let folder = tempfile::tempdir()?;
//! let raw = b"From: Ada Voss <ada@example.org>\nMessage-ID: <1@example.org>\n\nHello\n";
//! let mut writer = SegmentWriter::new(Index::default());
//! let thread = writer.new_thread();
//! let entry = Entry::new(&Mail::parse(raw), raw, "netdev", 1_700_000_000);
//! let doc = writer.add(entry, RecordId(0), thread)?;
//! let path = folder.path().join("1.meta");
//! writer.finish(&path, &folder.path().join("1.parquet"))?;
//!
//! let index = Index::open(&[path])?;
//! assert!(index.lookup(&Lookup::Person(Role::From, "voss".into()))?.contains(doc.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod amendments;
mod by_date;
mod changes;
mod columns;
mod entry;
mod error;
mod facet;
mod index;
mod key;
mod layout;
mod lookup;
mod merge;
mod parquet_export;
mod parquet_file;
mod parquet_merge;
mod paths;
mod people;
mod range;
mod row;
mod segment;
mod term;
mod texts;
mod words;
mod writer;

pub use by_date::{ByDate, DateKey, Direction};
pub use changes::segment_files;
pub use entry::Entry;
pub use error::{Error, Result};
pub use facet::Facet;
pub use index::Index;
pub use key::CiteKey;
pub use lookup::{CommitRole, Kind, Lookup};
pub use parquet_export::Copies;
pub use people::Role;
pub use range::Measure;
pub use row::{Rank, Row, ThreadId};
pub use term::Term;
pub use writer::SegmentWriter;

/// The extension of a segment's index file.
pub const EXTENSION: &str = "meta";
/// The extension of a segment's Parquet file.
pub const PARQUET_EXTENSION: &str = "parquet";
