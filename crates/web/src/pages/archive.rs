//! What the archive holds, and what it cannot know.

use askama::Template;
use klmcp_query_router::{Coverage, Tree};
use klmcp_tools::{ToolError, address, guides};

use super::shown;
use super::visit::{Frame, Visit, render};

#[derive(Template)]
#[template(path = "archive.html")]
struct Page {
    frame: Frame,
    coverage: Coverage,
    trees: Vec<Tree>,
}

pub(super) fn show(visit: &mut Visit<'_>) -> Result<String, ToolError> {
    let snapshot = visit.service.snapshot()?;
    let coverage = snapshot.coverage(visit.budget)?;
    render(&Page { frame: visit.frame(), coverage, trees: snapshot.trees() })
}

/// Each paragraph of what no search finds: its first line, and its items.
fn unseen() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    guides::UNSEEN.trim().split("\n\n").map(|paragraph| {
        let mut parts = paragraph.split("\n- ");
        (parts.next().unwrap_or_default(), parts.collect())
    })
}

fn queue_of(list: &str) -> String {
    address::with("/queue", [("list", list)])
}
