//! The derived tier: which revisions make up each series, and what became of each patch and of
//! each bug.
//!
//! It is worked out in three steps, at ingest and whenever a git tree changes:
//!
//! 1. *Facts* come from one mail alone: "this is patch 2/5 of v3", "this says that patches 1 to 3
//!    were applied".
//! 2. *Links* join patches to their earlier revisions and to commits. What an id proves comes first,
//!    then what the changed lines show, and then titles, versions and times.
//! 3. A [`Verdict`] is a pure function of the linked facts, and so is a [`Bug`], given the
//!    verdicts on its fixes.
//!
//! A commit derives anew only what its changes can affect, and the result is the same as if all
//! were derived from scratch. This crate knows neither the query language nor git.
//!
//! ```no_run
//! use klmcp_datadir::{DataDir, DocId, Tier};
//! use klmcp_graph::{Graph, State};
//!
//! let dir = DataDir::new("/var/lib/klmcp");
//! let generation = dir.generation()?;
//! let paths = |extension| dir.paths(&generation, Tier::Graph, extension);
//! let graph = Graph::open(&paths(klmcp_graph::FACTS_EXTENSION), &paths(klmcp_graph::EXTENSION))?;
//! for doc in graph.in_state(State::Applied)? {
//!     println!("{:?}", graph.verdict(DocId(doc))?.map(|verdict| verdict.commits));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bug;
mod commit;
mod derive;
mod error;
mod evidence;
mod facts;
mod forest;
mod graph;
mod label;
mod rebuild;
mod record;
mod reports;
mod stable;
mod state;
mod storage;

pub use bug::{Bug, BugState, Closing, Culprit, Fix, FixSign, Reporter};
pub use commit::{Resolved, is_same_commit};
pub use derive::{Changes, Deriver, Outputs};
pub use error::{Error, Result};
pub use evidence::{Confidence, Evidence, Sign};
pub use facts::{
    Announcement, Head, Identity, Intent, Mention, PackedFacts, Relation, Release, Stage,
    cve_named, fixed_commits, prerequisite_links, reverted_title, stable_branch, version_named,
    words_of,
};
pub use forest::{Branch, Threaded, arrange};
pub use graph::Graph;
pub use label::Label;
pub use rebuild::extract_facts;
pub use record::{Link, Member, Place, Revision, Verdict};
pub use stable::{CveMail, CveStanding, branch_of_tree};
pub use state::State;
pub use storage::FactsWriter;

/// The extension of a file of facts. There is one for each segment of the index.
pub const FACTS_EXTENSION: &str = "facts";
/// The extension of a file of derived records.
pub const EXTENSION: &str = "graph";

/// Raise this whenever the same mail may give other facts or records. The next writer then builds
/// this tier anew, and leaves the others as they are.
pub const RULES_VERSION: u32 = 10;

/// A day in seconds, the unit of all dates.
const DAY: u32 = 86_400;
