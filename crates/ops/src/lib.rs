//! The operator's jobs on a klmcp archive: sync, snapshots, saved searches, status and takedowns.
//!
//! [`sync()`] joins the mirror to the ingest, and remembers in `DATA_DIR/mirror/` what is followed
//! and how upstream has behaved. That memory only ever saves requests: the archive's generation
//! alone says what was ingested. This crate knows neither MCP nor the terminal.
//!
//! ```no_run
//! use klmcp_datadir::DataDir;
//! use klmcp_ingest::Ingest;
//! use klmcp_ops::{Status, SyncOptions};
//!
//! let dir = DataDir::new("archive");
//! let mut options = SyncOptions::default();
//! options.upstream = Some("https://lists.example.org".parse()?);
//! options.follow = vec!["netdev".to_owned()];
//!
//! let report = klmcp_ops::sync(&dir, &options, &Ingest::new(&dir), &|shard| println!("{shard}"))?;
//! assert!(report.problems.is_empty());
//! assert!(Status::of(&dir)?.sync.is_some_and(|sync| sync.shards_behind.is_empty()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod export;
mod folder;
mod lock_file;
mod maildir;
mod saved;
mod snapshot;
mod state;
mod status;
mod sync;
mod takedown;
mod trees;
mod verify;
mod versioned;

pub use error::{Error, Result};
pub use export::{Export, export};
pub use klmcp_mirror::{CloneErasure, Credential, Location, ShardId, StorageError, Upstream};
pub use lock_file::{drift, freeze};
pub use maildir::Maildir;
pub use saved::{Deliveries, Destination, SaveOptions, SavedSearch, SavedSearches};
pub use snapshot::{Moved, PublishOptions, PullOptions, PullWatch, Transfer, publish, pull};
pub use status::{Behind, Failure, ReplicaStatus, Staleness, Status, SyncStatus};
pub use sync::{
    CredentialSource, Offer, Problem, Since, SyncOptions, SyncReport, SyncWatch, available,
    followed_since, forget, offers, sync,
};
pub use takedown::{compact, erase_from_clones, redact};
pub use trees::{add_tree, remove_tree, tree_sources};
pub use verify::{Findings, verify};
