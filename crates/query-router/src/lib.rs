//! The query language: grammar, plan, execution and paging, on one snapshot of an archive.
//!
//! A query is parsed to a tree that knows no index, compiled to predicates, and evaluated to two
//! sets of messages: those that *surely* match and those that *possibly* do. AND, OR and NOT are
//! operations on those sets, across all tiers and before any limit. What is only possible is then
//! confirmed by the real matcher, lazily and in the order of the results. So work can be capped
//! without capping the answer: a call that runs out of [`Budget`] says so, and its cursor resumes.
//!
//! This crate knows nothing of MCP, and never writes.
//!
//! ```no_run
//! use klmcp_query_router::{Archive, Budget, Request};
//!
//! let snapshot = Archive::new("/var/lib/klmcp").snapshot()?;
//! let page = snapshot.search(&Request::new("dfn:fs/smb/ b:\"use after free\""), &Budget::unlimited())?;
//! for hit in &page.hits {
//!     println!("{} {}", hit.message.row.key, hit.message.mail.subject.raw);
//! }
//! # Ok::<(), klmcp_query_router::Error>(())
//! ```

mod archive;
mod batch;
mod budget;
mod cap;
mod count;
mod coverage;
mod cursor;
mod empty;
mod error;
mod find;
mod graph;
mod group;
mod hidden;
mod highlight;
mod holders;
mod lore;
mod memory;
mod message;
mod note;
mod order;
mod page;
mod parse;
mod plan;
mod scan;
mod scrubber;
mod search;
mod snapshot;
mod snippet;
mod standing;
mod syntax;
mod tier;

pub use archive::{Archive, Phrases, ScrubReport};
pub use budget::Budget;
pub use cap::{Cap, Cuts};
pub use count::{By, CountCursor, CountRequest, Counts};
pub use coverage::{Coverage, ListCoverage, MissingEpochs, ShardGaps};
pub use cursor::Cursor;
pub use error::{Error, ParseError, Result};
pub use highlight::Highlighter;
pub use klmcp_graph::{BugState, Resolved, State};
pub use klmcp_trees::{CommitLookup, Tree, TreeCommit};
pub use memory::Reservation;
pub use message::{Message, Named};
pub use note::Note;
pub use page::{Grouping, Hit, Page, Request, Sort};
pub use scrubber::{ScrubTurn, Scrubber};
pub use snapshot::Snapshot;
pub use standing::StandingQuery;
pub use syntax::range::{last_second_of, start_of};
pub use syntax::{PREFIXES, Prefix, QueryTemplate, join_arguments};
pub use tier::most_expensive_tier;
