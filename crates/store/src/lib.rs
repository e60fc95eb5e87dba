//! The raw store: every archived copy of every mail, compressed, and every removal.
//!
//! The store is the truth from which the index tiers are rebuilt, so it also keeps where each copy
//! came from. It grows a segment file at a time, and only a [merge](Store::merge) can erase. It
//! does not know MIME: mail is bytes.
//!
//! ```
//! use klmcp_store::{BlobId, NewCopy, Place, SegmentWriter, Store};
//!
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("1.mail");
//! let copy = NewCopy {
//!     blob: BlobId([7; 20]),
//!     place: Place { epoch: 0, position: 0 },
//!     archived: 1_700_000_000,
//!     raw: b"Subject: hello\n\nworld\n".to_vec(),
//! };
//! let mut writer = SegmentWriter::create(&path, Store::default().next_id())?;
//! let id = writer.append("netdev", &[copy])?;
//! writer.finish()?;
//!
//! let store = Store::open(&[path])?;
//! assert_eq!(store.copy(id)?.list, "netdev");
//! assert!(store.reader().read(id)?.ends_with(b"world\n"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod aside;
mod dictionary;
mod error;
mod gaps;
mod guard;
mod layout;
mod merge;
mod pack;
mod reader;
mod record;
mod redactions;
mod removals;
mod segment;
mod shards;
mod shared;
mod store;
mod writer;

pub use aside::Aside;
pub use error::{Error, Result};
pub use gaps::{Gap, GapCause, Gaps};
pub use reader::Reader;
pub use record::{BlobId, NewCopy, Place, StoredCopy};
pub use redactions::Redactions;
pub use removals::Removals;
pub use shards::{PerShard, ShardNotes, ShardPosition, Shards, SourceStamp};
pub use store::Store;
pub use writer::SegmentWriter;

/// The extension of a segment file.
pub const EXTENSION: &str = "mail";
