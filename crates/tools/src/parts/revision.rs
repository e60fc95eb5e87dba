//! Finds the revision of a series that an argument names.

use std::collections::BTreeSet;
use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_research::{Posting, Research};

use crate::{ErrorCode, ToolError};

/// How much of a revision's changelog a reply shows.
pub(crate) const CHANGELOG_BYTES: usize = 2000;

/// The one of `versions`, oldest first, that the `version` argument picks.
pub(crate) fn wanted_version(versions: &[u32], typed: &str) -> Result<u32, ToolError> {
    let typed = typed.trim().to_lowercase();
    let number = if typed == "latest" {
        versions.last().copied()
    } else {
        typed.trim_start_matches('v').parse().ok()
    };
    number.filter(|number| versions.contains(number)).ok_or_else(|| {
        let remedy = format!("`version` is latest, or one of {}", version_numbers(versions));
        ToolError::new(ErrorCode::NotFound, remedy)
    })
}

/// Resends share a number.
pub(crate) fn version_numbers(versions: &[u32]) -> String {
    let versions: BTreeSet<&u32> = versions.iter().collect();
    versions.into_iter().map(u32::to_string).collect::<Vec<String>>().join(", ")
}

pub(crate) fn posting_of(research: &Research<'_>, doc: DocId) -> Result<Arc<Posting>, ToolError> {
    research.posting(doc)?.ok_or_else(no_posting)
}

pub(crate) fn no_posting() -> ToolError {
    let remedy = "this mail is no patch or cover letter, and answers none that the archive has; lore_thread shows any patch in its thread";
    ToolError::new(ErrorCode::NotFound, remedy)
}
