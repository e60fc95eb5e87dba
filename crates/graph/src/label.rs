//! The sets of mail that queries ask for, apart from the states of patches.

use std::fmt;

use klmcp_datadir::DocId;
use serde::{Deserialize, Serialize};

use crate::BugState;

/// A name under which the tier lists messages.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Label {
    /// It reports a bug.
    Report,
    /// It reports a bug in this state.
    Bug(BugState),
    /// It reports a bug that has a reproducer.
    Reproducer,
    /// It reports a bug that this posting is a fix for.
    FixedByPatch(DocId),
    /// It reports a bug that a commit with these first seven digits is a fix for.
    FixedByCommit(String),
    /// It announces or rejects this CVE, or is a posting or a backport of its fix.
    Cve(String),
    /// The same, for any CVE that is not rejected.
    AnyCve,
    /// Its commit is in this stable branch.
    Stable(String),
    /// Its commit was backported to some stable branch.
    AnyStable,
    /// Its commit did not apply to a stable branch, and is not known to have got there since.
    FailedInStable,
}

/// The key under which it is stored.
impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Report => write!(out, "is:report"),
            Self::Bug(state) => write!(out, "bug:{}", state.name()),
            Self::Reproducer => write!(out, "has:repro"),
            Self::FixedByPatch(doc) => write!(out, "patch:{}", doc.0),
            Self::FixedByCommit(digits) => write!(out, "commit:{digits}"),
            Self::Cve(id) => write!(out, "cve:{id}"),
            Self::AnyCve => write!(out, "cve:*"),
            Self::Stable(branch) => write!(out, "stable:{branch}"),
            Self::AnyStable => write!(out, "stable:any"),
            Self::FailedInStable => write!(out, "stable:failed"),
        }
    }
}
