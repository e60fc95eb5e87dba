//! The series of a list, a path or a person, by who must act next.

use askama::Template;
use klmcp_tools::{ToolError, queue};

use super::shown;
use super::visit::{Frame, Parameters, Visit, render};

const ROWS: usize = 50;
/// In the order in which they need attention.
const GROUPS: [&str; 4] = ["needs_review", "waits_for_author", "ready_to_apply", "done"];

#[derive(Template)]
#[template(path = "queue.html")]
struct Page<'a> {
    frame: Frame,
    parameters: &'a Parameters,
    lists: Vec<String>,
    /// `None` until something is asked.
    queue: Option<queue::Output>,
}

pub(super) fn show(visit: &mut Visit<'_>) -> Result<String, ToolError> {
    let mut request = queue::Request::default();
    [request.list, request.file, request.person, request.since] =
        ["list", "file", "person", "since"].map(|name| visit.given(name));
    (request.group, request.limit) = (visit.choice("group")?, ROWS);
    let is_asked = request.list.is_some() || request.file.is_some() || request.person.is_some();
    let queue = is_asked.then(|| visit.paged(&request)).transpose()?;
    let lists = visit.service.snapshot()?.metadata().lists()?;
    render(&Page { frame: visit.frame(), parameters: visit.parameters, lists, queue })
}

fn by_group(queue: &queue::Output) -> impl Iterator<Item = &[queue::Row]> {
    queue.series.chunk_by(|one, next| one.group == next.group)
}

fn size_of_group(queue: &queue::Output, group: &str) -> usize {
    queue.groups.get(group).copied().unwrap_or(0)
}
