//! The operator's jobs on a klmcp archive: sync, snapshots, status and takedowns.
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
mod maildir;
mod snapshot;
mod state;
mod status;
mod sync;
mod takedown;
mod verify;

pub use error::{Error, Result};
pub use export::{Export, export};
pub use klmcp_mirror::{Credential, Location, Scrubbed, ShardId, StorageError, Upstream};
pub use maildir::Maildir;
pub use snapshot::{Moved, PublishOptions, PullOptions, Transfer, publish, pull};
pub use status::{Behind, Failure, ReplicaStatus, Staleness, Status, SyncStatus};
pub use sync::{
    CredentialSource, Problem, SyncOptions, SyncReport, Watch, available, forget, sync,
};
pub use takedown::{compact, redact};
pub use verify::check_sync_state;
