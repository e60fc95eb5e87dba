//! What mail means together: threads, patch series and their revisions, and who works on what.
//!
//! Series and states come from the graph tier. This crate reads the mail that they name, and works
//! out the rest at the time of asking: outlines, range-diffs, reviews and look-alikes. It knows
//! neither MCP nor any file format of the archive.
//!
//! ```no_run
//! use klmcp_query_router::{Archive, Budget};
//! use klmcp_research::Research;
//!
//! let snapshot = Archive::new("/var/lib/klmcp").snapshot()?;
//! let budget = Budget::unlimited();
//! let research = Research::new(&snapshot, &budget);
//! for doc in snapshot.named("1@example.org")?.docs {
//!     let Some(posting) = research.posting(klmcp_datadir::DocId(doc))? else { continue };
//!     for revision in &research.series(&posting)?.revisions {
//!         println!("v{}: {} patches", revision.posting.version, revision.posting.patches.len());
//!     }
//! }
//! # Ok::<(), klmcp_query_router::Error>(())
//! ```

mod activity;
mod applicable;
mod bug;
mod changelog;
mod contributor;
mod credit;
mod fate;
mod likeness;
mod maintainer_role;
mod maintainers;
mod origin;
mod outline;
mod pairing;
mod paths;
mod person;
mod posting;
mod queue;
mod range_diff;
mod renames;
mod research;
mod review;
mod seen;
mod series;
mod sets;
mod thread;
mod trim;

pub use activity::{Activity, Topic};
pub use applicable::{Applicable, Unappliable};
pub use bug::{Cve, Fix, Introduced, OnBranch, Story};
pub use contributor::Contributor;
pub use credit::{Credit, Route};
pub use fate::{Cause, Evidence, Fate, FollowUp};
pub use klmcp_graph::{
    Confidence, CveStanding, FixSign, Link, Relation, Reporter, Sign, Stage, cve_named,
};
pub use maintainer_role::MaintainerRole;
pub use maintainers::{Maintainers, MaintainersError, Section};
pub use origin::Origin;
pub use outline::Outline;
pub use pairing::{Pair, pair_patches};
pub use person::is_same_person;
pub use posting::{Member, Posting};
pub use queue::{Queue, Queued, Turn, Wait, Waits};
pub use range_diff::PatchChange;
pub use research::Research;
pub use review::{
    Answer, Check, Comment, Later, LooseTag, Place, Prerequisite, Review, Since, TagReason,
    lines_around,
};
pub use seen::{
    BugKind, Change, Crash, Description, Feature, Features, Method, Pasted, Seen, Sighting,
};
pub use series::{Listed, Progress, Revision, Series};
pub use thread::{Node, Thread};
pub use trim::{gist, trimmed_text};
