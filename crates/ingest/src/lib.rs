//! Reads mail into the store and builds the other tiers from it. This is the only writer.
//!
//! Each shard is read in order by one thread, for the sake of its pack's delta chains; parsing,
//! compressing and indexing fan out over every core. Work is committed a segment at a time, all
//! tiers and the shard positions together, so an interrupted run keeps what it had done. The order
//! in which mail arrives changes no answer. This crate knows neither queries nor the network.
//!
//! ```
//! use klmcp_datadir::DataDir;
//! use klmcp_ingest::{Ingest, Source};
//!
//! # let folder = tempfile::tempdir()?;
//! let dir = DataDir::new(folder.path());
//! let mail = b"Message-ID: <1@example.org>\nSubject: hello\n\nworld\n";
//! let sources = ["netdev", "bpf"].map(|list| Source::mails(list, vec![mail.to_vec()]));
//!
//! let report = Ingest::new(&dir).run(&sources)?;
//! assert_eq!((report.copies, report.messages), (2, 1));
//! assert_eq!(Ingest::new(&dir).reindex()?.messages, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod baseline;
mod batch;
mod compact;
mod compare;
mod conflicts;
mod cover;
mod cut;
mod discover;
mod erase;
mod error;
mod files;
mod git;
mod graph;
mod indexer;
mod loss;
mod marks;
mod merge;
mod merge_policy;
mod name;
mod other_copies;
mod parsed;
mod redact;
mod redelivery;
mod reindex;
mod repair;
mod report;
mod run;
mod salvage;
mod segment;
mod shard;
mod source;
mod text_tiers;
mod threads;
mod tree;
mod upgrade;
mod vectors;
mod withdrawn;

pub use compact::Compaction;
pub use erase::has_pending_erasure;
pub use error::{Error, Result};
pub use loss::Loss;
pub use redact::{Redaction, Takedown};
pub use report::{Progress, Report, SourceProblem};
pub use run::Ingest;
pub use source::Source;
pub use tree::{TreeReport, TreeSource};

/// The largest mail that is ingested; well above what any list or large provider accepts.
const MAX_MAIL_BYTES: usize = 64 << 20;
