//! A series as a timeline of its revisions, each with its review.

use askama::Template;
use klmcp_tools::parts::Part;
use klmcp_tools::review::{Check, Comment};
use klmcp_tools::series::Version;
use klmcp_tools::{ToolError, address, patch_diff, review, series};

use super::lines::Lines;
use super::shown;
use super::visit::{Frame, Visit, render};

#[derive(Template)]
#[template(path = "series.html")]
struct Page {
    frame: Frame,
    review: review::Output,
    /// The latest first.
    revisions: Vec<Revision>,
}

struct Revision {
    listed: Version,
    /// What changed since the revision before. Comparing takes time, so only one revision has this.
    changes: Option<patch_diff::Output>,
    /// Where the others have it. `None` for the first revision.
    changes_address: Option<String>,
}

pub(super) fn show(visit: &mut Visit<'_>) -> Result<String, ToolError> {
    let listed = visit.whole(&series::Request::new(visit.id()))?.versions;
    let review = visit.whole(&review::Request::of_message(visit.id()))?;
    let compared = visit.given("changes").unwrap_or(review.latest.cite_key.clone());
    let mut revisions: Vec<Revision> = Vec::new();
    for listed in listed {
        let lead =
            listed.cover.iter().chain(&listed.patches).find(|part| part.carried_from.is_none());
        let lead = lead
            .map(|part| &*part.message.cite_key)
            .filter(|_| !revisions.is_empty() && !listed.continued);
        let changes = match lead.filter(|&key| key == compared) {
            Some(key) => visit.optional(&patch_diff::Request::of_series(key))?,
            None => None,
        };
        let changes_address = lead.map(|key| visit.parameters.with("changes", key) + "#changes");
        revisions.push(Revision { listed, changes, changes_address });
    }
    revisions.reverse();
    render(&Page { frame: visit.frame(), review, revisions })
}

impl Page {
    fn comments(&self, version: &Version, part: &Part) -> Vec<&Comment> {
        self.review
            .comments
            .iter()
            .filter(|it| self.is_on(it.version, it.patch, version, part))
            .collect()
    }

    fn checks(&self, version: &Version, part: &Part) -> Vec<&Check> {
        self.review
            .checks
            .iter()
            .filter(|it| self.is_on(it.version, it.patch, version, part))
            .collect()
    }

    /// Whether what was said of `patch` of the version `number` is shown below `part` of `version`.
    fn is_on(&self, number: u32, patch: u32, version: &Version, part: &Part) -> bool {
        (number, patch) == (version.version, part.index)
            && self.place(number, patch).is_some_and(|it| std::ptr::eq(it, part))
    }

    /// A version may have been sent twice, and a comment does not say which it is on.
    fn place(&self, number: u32, patch: u32) -> Option<&Part> {
        let alike = self.revisions.iter().filter(|it| it.listed.version == number);
        alike
            .flat_map(Revision::parts)
            .filter(|part| part.index == patch)
            .max_by_key(|part| part.replies)
    }

    /// The comments on mail that the timeline lacks.
    fn other_comments(&self) -> Vec<&Comment> {
        self.review
            .comments
            .iter()
            .filter(|it| self.place(it.version, it.patch).is_none())
            .collect()
    }
}

impl Revision {
    fn parts(&self) -> impl Iterator<Item = &Part> {
        self.listed.cover.iter().chain(&self.listed.patches)
    }
}
