//! Finds the revision of a series that an argument names.

use std::collections::BTreeSet;
use std::sync::Arc;

use klmcp_datadir::DocId;
use klmcp_research::{Posting, Research, Revision, Series};

use crate::{ErrorCode, ToolError};

/// How much of a revision's changelog a reply shows.
pub(crate) const CHANGELOG_BYTES: usize = 2000;

/// The revisions that the `version` argument picks. Resends share a number.
pub(crate) fn wanted_revisions<'a>(
    series: &'a Series,
    typed: Option<&str>,
) -> Result<impl Iterator<Item = &'a Revision>, ToolError> {
    let mut versions = series.revisions.iter().map(|revision| revision.posting.version);
    let version: Option<u32> = match typed.map(|typed| typed.trim().to_lowercase()).as_deref() {
        None => None,
        Some("latest") => versions.next_back(),
        Some(typed) => {
            let number: Option<u32> = typed.trim_start_matches('v').parse().ok();
            let remedy = || format!("`version` is latest, or one of {}", version_numbers(series));
            let known = versions.find(|&version| Some(version) == number);
            Some(known.ok_or_else(|| ToolError::new(ErrorCode::NotFound, remedy()))?)
        }
    };
    Ok(series
        .revisions
        .iter()
        .filter(move |one| version.is_none_or(|wanted| one.posting.version == wanted)))
}

pub(crate) fn version_numbers(series: &Series) -> String {
    let versions: BTreeSet<u32> = series.revisions.iter().map(|one| one.posting.version).collect();
    versions.iter().map(u32::to_string).collect::<Vec<String>>().join(", ")
}

pub(crate) fn posting_of(research: &Research<'_>, doc: DocId) -> Result<Arc<Posting>, ToolError> {
    let remedy = "this mail is no patch or cover letter, and answers none that the archive has; lore_thread shows any patch in its thread";
    research.posting(doc)?.ok_or_else(|| ToolError::new(ErrorCode::NotFound, remedy))
}
